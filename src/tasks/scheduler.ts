import { ErrandError } from "../core/error.ts";
import type { Caller } from "../core/task.ts";
import type { Settings } from "../settings.ts";
import { Tally } from "./tally.ts";

const RETRY_AFTER_SECS = 5;

export function queueFull(settings: Settings, limit: "maxQueued" | "maxQueuedPerCaller"): ErrandError {
  const name = limit === "maxQueued" ? "ERRAND_MAX_QUEUED" : "ERRAND_MAX_QUEUED_PER_CALLER";
  const message = `The queue is full (${name} is ${settings[limit]}). Try again shortly.`;
  return new ErrandError("busy", message, { retryAfterSecs: RETRY_AFTER_SECS });
}

/** Shares a fixed number of slots fairly: callers take turns, and each caller's own work keeps its order. */
export class Scheduler {
  /** Turns that were accepted and have not started. */
  readonly backlog = new Tally();
  /** Tasks waiting for an answer. */
  readonly waiting = new Tally();
  /** Called when a slot comes free and nobody here is waiting for it. */
  onSpare?: () => void;
  readonly #settings: Settings;
  readonly #lines = new Map<Caller, Set<() => void>>();
  #running = 0;

  constructor(settings: Settings) {
    this.#settings = settings;
  }

  get running(): number {
    return this.#running;
  }

  requireRoom(owner: Caller): void {
    const { maxQueued, maxQueuedPerCaller } = this.#settings;
    if (this.backlog.total >= maxQueued) throw queueFull(this.#settings, "maxQueued");
    if (this.backlog.of(owner) >= maxQueuedPerCaller) throw queueFull(this.#settings, "maxQueuedPerCaller");
  }

  /** Calls `granted` once a slot is the owner's, at once if one is free. Gives a way to leave the line. */
  request(owner: Caller, granted: () => void): () => void {
    const line = this.#lines.get(owner) ?? new Set();
    this.#lines.set(owner, line.add(granted));
    this.#grant();
    return () => {
      if (line.delete(granted) && line.size === 0) this.#lines.delete(owner);
    };
  }

  release(): void {
    this.#running -= 1;
    this.#grant();
    if (this.#running < this.#settings.concurrency) this.onSpare?.();
  }

  #grant(): void {
    for (const [owner, line] of this.#lines) {
      if (this.#running >= this.#settings.concurrency) return;
      const [next] = line;
      // Going to the back of the map is what makes callers take turns.
      this.#lines.delete(owner);
      if (!next) continue;
      line.delete(next);
      if (line.size > 0) this.#lines.set(owner, line);
      this.#running += 1;
      next();
    }
  }
}
