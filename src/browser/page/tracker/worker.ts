// Runs in each worker and wraps its timers, because a worker may delay an action's work before it sends it.
import "./held-messages.ts";
import { withClockAhead } from "./clock.ts";
import { apply, clearTimeout, type Native, NativeProxy, now, setTimeout, sliceList } from "./natives.ts";

/** How long a message's or a timer's callback is given to start its next timer or request. */
const PAUSE_MS = 25;
const ROUNDS = 40;

interface Timer {
  setAt: number;
  delayMs: number;
  interval: boolean;
  run(): void;
}

const scope = globalThis as unknown as Record<string | symbol, Native>;
const timers = new Map<unknown, Timer>();
let transactions = 0;
let changes = 0;

for (const name of ["Timeout", "Interval"]) {
  const interval = name === "Interval";
  scope[`set${name}`] = new NativeProxy(scope[`set${name}`] as Native, {
    apply(native, self, args) {
      const [callback, delay] = args;
      if (typeof callback !== "function") return apply(native, self, args);
      const run = (): void => {
        if (!interval) timers.delete(id);
        apply(callback, globalThis, sliceList(args, 2));
      };
      const id = apply(native, self, [run, delay]);
      timers.set(id, { setAt: now(), delayMs: Number(delay) || 0, interval, run });
      return id;
    },
  });
  scope[`clear${name}`] = new NativeProxy(scope[`clear${name}`] as Native, {
    apply(native, self, args) {
      timers.delete(args[0]);
      return apply(native, self, args);
    },
  });
}

IDBDatabase.prototype.transaction = new NativeProxy(IDBDatabase.prototype.transaction, {
  apply(native, self, args) {
    const transaction: IDBTransaction = apply(native, self, args);
    transactions++;
    changes++;
    for (const type of ["complete", "abort"]) transaction.addEventListener(type, () => transactions--);
    return transaction;
  },
});

async function idle(): Promise<void> {
  for (let round = 0, seen = -1; round < ROUNDS && (seen !== changes || transactions > 0); round++) {
    seen = changes;
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
  }
}

/** Runs the next timeout that was set within `ageMs`, or else each interval once. Says whether there was any. */
async function forward(ageMs: number, maxTimerMs: number, withIntervals: boolean): Promise<boolean> {
  const since = now() - ageMs;
  await idle();
  const dueAt = ({ setAt, delayMs }: Timer): number => setAt + delayMs;
  const near = [...timers]
    .filter(([, { delayMs }]) => delayMs <= maxTimerMs)
    .sort(([, a], [, b]) => dueAt(a) - dueAt(b));
  const next = near.find(([, { setAt, interval }]) => !interval && setAt >= since);
  const due = next ? [next] : near.filter(([, { interval }]) => interval && withIntervals);
  for (const [id, timer] of due) {
    if (!timer.interval) clearTimeout(id as number);
    withClockAhead(Math.max(0, dueAt(timer) - now()), timer.run);
  }
  if (due.length > 0) await idle();
  return next !== undefined;
}

Object.defineProperty(globalThis, Symbol.for("errand.forward"), { value: forward });
