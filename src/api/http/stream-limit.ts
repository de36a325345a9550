import { ErrandError } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import { PerCallerCounter } from "../../tasks/per-caller-counter.ts";

/** Bounds the event streams that each caller holds open, over all ports. */
export class StreamLimit {
  readonly #open = new PerCallerCounter();
  readonly #max: number;

  constructor(maxPerCaller: number) {
    this.#max = maxPerCaller;
  }

  get open(): number {
    return this.#open.total;
  }

  /** Refuses if the caller could not open one more. An adapter asks before it starts the work that it will stream. */
  checkLimit(caller: Caller): void {
    if (this.#open.of(caller) < this.#max) return;
    const message = `You have ${this.#max} streams open, the most allowed (ERRAND_MAX_STREAMS_PER_CALLER).`;
    throw new ErrandError("busy", message, { retryAfterSecs: 5 });
  }

  /** Counts a stream until the signal aborts. */
  acquire(caller: Caller, until: AbortSignal): void {
    this.checkLimit(caller);
    this.#open.add(caller, 1);
    until.addEventListener("abort", () => this.#open.add(caller, -1), { once: true });
  }
}
