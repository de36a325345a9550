// Wraps the page's timers, to follow them and to run them early.
import { DURATIONS } from "../../ledger/rules.ts";
import type { WorkKind } from "./causes.ts";
import { CHANNEL } from "./channel.ts";
import { withClockAhead } from "./clock.ts";
import { hook } from "./hook.ts";
import {
  apply,
  clearTimeout,
  dictionary,
  max,
  nextTask,
  now,
  requestAnimationFrame,
  sliceList,
  subscribe,
} from "./natives.ts";
import { BACKGROUND, enterOwn, finish, latest, resume, start, type Work } from "./pending-work.ts";

const IDLE_MS = 1500;

interface Scheduled {
  work: Work;
  kind: WorkKind;
  dueAt: number;
}

type Schedule = Record<string, Scheduled | undefined>;

const timers: Schedule = dictionary();
let runningOwn = false;

function hookScheduler(set: string, clear: string, schedule: Schedule): void {
  const interval = set === "setInterval";
  const isTimer = interval || set === "setTimeout";
  hook(window, set, (call, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return call();
    const delayMs = isTimer ? +args[1] || 0 : 0;
    const forward = (aheadMs: number): void => {
      if (!interval) clearTimeout(id);
      withClockAhead(aheadMs, () => apply(args[0], window, sliceList(args, 2)));
    };
    const kind: WorkKind = {
      key: `${set} ${delayMs}`,
      label: "a timer",
      delayMs,
      interval,
      timeoutMs: set === "requestIdleCallback" ? IDLE_MS : undefined,
      forward: isTimer ? forward : undefined,
    };
    const arm = (): void => {
      schedule[id] = { work: start(kind), kind, dueAt: now() + delayMs };
    };
    args[0] = function (this: unknown, ...given: unknown[]): unknown {
      if (!runningOwn) resume(latest(schedule[id]?.work ?? BACKGROUND));
      if (!interval) delete schedule[id];
      try {
        return apply(callback, this, given);
      } finally {
        // Whether an interval is still followed depends on what this round did.
        if (schedule[id] && !runningOwn) arm();
      }
    };
    // An idle period comes only after a frame.
    if (set === "requestIdleCallback") requestAnimationFrame(() => {});
    const id: number = call();
    arm();
    return id;
  });
  hook(window, clear, (call, args) => {
    const id = +args[0];
    finish(schedule[id]?.work ?? BACKGROUND);
    delete schedule[id];
    return call();
  });
}

hookScheduler("setTimeout", "clearTimeout", timers);
hookScheduler("setInterval", "clearInterval", timers);
hookScheduler("requestAnimationFrame", "cancelAnimationFrame", dictionary());
hookScheduler("requestIdleCallback", "cancelIdleCallback", dictionary());

function forwardOwn(id: string): void {
  const timer = timers[id];
  if (!timer) return;
  enterOwn();
  runningOwn = true;
  try {
    timer.kind.forward?.(max(0, timer.dueAt - now()));
  } finally {
    runningOwn = false;
  }
}

subscribe(CHANNEL.forwardOwn, ({ detail }) => {
  for (const id in timers) {
    const { work, kind } = timers[id] as Scheduled;
    const { delayMs = 0, interval } = kind;
    const limit = interval ? DURATIONS.ownInterval : detail === "all" ? DURATIONS.timerAfterSave : 0;
    // An interval that an action began long ago is the page's own by now.
    if ((interval || !work.cause) && delayMs > DURATIONS.tick && delayMs <= limit) nextTask(() => forwardOwn(id));
  }
});
