// Chromium reports neither timers nor what caused a request, so the page's ways of starting work are wrapped.

import { SMALL_WINDOW, VIEWPORT } from "../viewport.ts";
import type { WorkKind } from "./causes.ts";
import { noteTimer, noteTimerRound } from "./popups.ts";
import "./clipboard.ts";
import { CHANNEL, SHORT_TIMER_MS } from "./channel.ts";
import { follow, hook, hookGetter } from "./hook.ts";
import {
  apply,
  clearTimeout,
  dictionary,
  listen,
  type Native,
  nextTask,
  promiseThen,
  publish,
  requestAnimationFrame,
  slice,
  sliceList,
  sourceOf,
} from "./natives.ts";
import { BACKGROUND, enter, finish, noteObserver, resume, start, type Work } from "./pending-work.ts";
import "./request-hooks.ts";
import "./wanted-features.ts";
import { carriesNoWork } from "./library-timers.ts";

const IDLE_MS = 1500;
const REPLY_MS = 500;

function hookScheduler(set: string, clears: string[], scheduled: Record<string, Work | undefined>): void {
  const takesDelay = set.startsWith("set");
  hook(window, set, (call, args) => {
    const callback = args[0];
    if (typeof callback !== "function") return call();
    const delayMs = takesDelay ? +args[1] || 0 : 0;
    const source: string = sourceOf(callback);
    noteTimer(source);
    const family = `${source.length} ${slice(source, 0, 80)}`;
    const runEarly = (): void => {
      clearTimeout(id);
      apply(args[0], window, sliceList(args, 2));
    };
    const kind = {
      key: `${delayMs} ${family}`,
      family,
      label: "a timer",
      delayMs,
      source: slice(source, 0, 2000),
      timeoutMs: set === "requestIdleCallback" ? IDLE_MS : undefined,
      runEarly: set === "setTimeout" ? runEarly : undefined,
    };
    const begin = (): Work => (carriesNoWork(set, delayMs, source) ? BACKGROUND : start(kind));
    args[0] = function (this: unknown, ...given: unknown[]): unknown {
      resume(scheduled[id] ?? BACKGROUND);
      noteTimerRound(source);
      if (set !== "setInterval") delete scheduled[id];
      try {
        return apply(callback, this, given);
      } finally {
        // Whether an interval is still followed depends on what this round did.
        if (scheduled[id]) scheduled[id] = begin();
      }
    };
    // An idle period comes only after a frame.
    if (set === "requestIdleCallback") requestAnimationFrame(() => {});
    const id: number = call();
    scheduled[id] = begin();
    return id;
  });
  for (const clear of clears) {
    hook(window, clear, (call, args) => {
      const id = +args[0];
      finish(scheduled[id] ?? BACKGROUND);
      delete scheduled[id];
      return call();
    });
  }
}

const timers = dictionary<Work>();
hookScheduler("setTimeout", ["clearTimeout"], timers);
hookScheduler("setInterval", ["clearInterval"], timers);
hookScheduler("requestAnimationFrame", ["cancelAnimationFrame"], dictionary());
hookScheduler("requestIdleCallback", ["cancelIdleCallback"], dictionary());

const READING = { key: "read", label: "a streamed response", timeoutMs: REPLY_MS, loopMs: 3000 };
hook(ReadableStreamDefaultReader.prototype, "read", (call) => follow(call(), start(READING)));
hook(ReadableStream.prototype, Symbol.asyncIterator, (call) => {
  const chunks = call();
  hook(chunks, "next", (next) => follow(next(), start(READING)));
  return chunks;
});
for (const name of ["text", "arrayBuffer"]) {
  hook(Blob.prototype, name, (call) => follow(call(), start({ key: name, label: "a file being read" })));
}

/** Follows work that ends with one of the target's events. */
function followEvents(target: EventTarget, types: string[], kind: WorkKind): void {
  const work = start(kind);
  if (work === BACKGROUND) return;
  for (let i = 0; i < types.length; i++) listen(target, types[i], () => resume(work), { once: true, capture: true });
}

function hookEvents(owner: object | undefined, names: string[], types: string[], label: string, on?: Native): void {
  for (const name of names) {
    hook(owner, name, (call, _, self) => {
      const result = call();
      followEvents(on?.(result) ?? self, types, { key: label, label, timeoutMs: REPLY_MS });
      return result;
    });
  }
}

hookEvents(WebSocket.prototype, ["send"], ["message", "close"], "a reply on a WebSocket");
hookEvents(Worker.prototype, ["postMessage"], ["message", "error"], "a reply from a worker");
hookEvents(
  FileReader.prototype,
  ["readAsText", "readAsDataURL", "readAsArrayBuffer"],
  ["loadend"],
  "a file being read",
);
hookEvents(History.prototype, ["back", "forward", "go"], ["popstate"], "a move in the history", () => window);
hookEvents(IDBFactory.prototype, ["open"], ["success", "error"], "a database", (request) => request);
// Unlike a reply, its end is sure to come.
hook(IDBDatabase.prototype, "transaction", (call) => {
  const transaction = call();
  followEvents(transaction, ["complete", "abort"], { key: "transaction", label: "a transaction" });
  return transaction;
});

// Frameworks render in slices, which they chain by messages.
hook(MessagePort.prototype, "postMessage", (call) => {
  const work = start({ key: "message", label: "rendering", loopMs: 3000 });
  nextTask(() => enter(work));
  const result = call();
  nextTask(() => finish(work));
  return result;
});
hook((window as { Scheduler?: { prototype: object } }).Scheduler?.prototype, "postTask", (call, args) =>
  args[1]?.delay > SHORT_TIMER_MS ? call() : follow(call(), start({ key: "task", label: "rendering" })),
);
hook(Document.prototype, "startViewTransition", (call) => {
  const transition = call();
  const work = start({ key: "transition", label: "a view transition" });
  const done = (): void => finish(work);
  promiseThen(transition.finished, done, done);
  return transition;
});

// Chromium holds this promise until the page's `load` event.
hookGetter(Object.getPrototypeOf(document.fonts), "ready", (ready: Promise<unknown>) => {
  const work = start({ key: "fonts", label: "fonts", timeoutMs: REPLY_MS });
  promiseThen(ready, () => resume(work));
  return ready;
});

// Some pages lay themselves out by it.
hookGetter(window, "outerHeight", (height) => (height === SMALL_WINDOW.height ? VIEWPORT.height : height));

// An observer makes its first report after the next frame.
for (const { prototype } of [IntersectionObserver, ResizeObserver]) {
  hook(prototype, "observe", (call) => {
    noteObserver();
    const work = start({ key: "observe", label: "rendering", timeoutMs: 100 });
    if (work !== BACKGROUND) requestAnimationFrame(() => nextTask(() => nextTask(() => finish(work))));
    return call();
  });
}

hook(Element.prototype, "attachShadow", (call) => {
  publish(CHANNEL.shadow);
  return call();
});

hook(HTMLElement.prototype, "attachInternals", (call, _, element) => {
  const internals = call();
  listen(element, CHANNEL.internals, ({ detail }: CustomEvent<string>) => {
    const value = internals[detail];
    if (typeof value === "string") publish(CHANNEL.internals, value);
  });
  return internals;
});
