import { queueFull, requireQueueBytes } from "../core/queue.ts";
import type { Caller } from "../core/task.ts";
import type { Settings } from "../settings.ts";
import { PerCallerCounter } from "./per-caller-counter.ts";

/** Shares a fixed number of slots fairly: callers take turns, and each caller's own work keeps its order. */
export class Scheduler {
  /** Turns that were accepted and have not started. */
  readonly backlog = new PerCallerCounter();
  readonly backlogBytes = new PerCallerCounter();
  /** Tasks waiting for an answer. */
  readonly waiting = new PerCallerCounter();
  readonly #queues = new Map<Caller, Set<() => void>>();
  #running = 0;

  constructor(
    private readonly settings: Settings,
    private readonly onFreeSlot: () => void,
  ) {}

  get running(): number {
    return this.#running;
  }

  requireCapacity(owner: Caller, bytes = 0): void {
    const { maxQueued, maxQueuedPerCaller } = this.settings;
    if (this.backlog.total >= maxQueued) throw queueFull(this.settings, "maxQueued");
    if (this.backlog.of(owner) >= maxQueuedPerCaller) throw queueFull(this.settings, "maxQueuedPerCaller");
    requireQueueBytes(this.settings, bytes, { total: this.backlogBytes.total, own: this.backlogBytes.of(owner) });
  }

  /** Calls `granted` once a slot is the owner's, at once if one is free. Gives a way to leave the queue. */
  request(owner: Caller, granted: () => void): () => void {
    const queue = this.#queues.getOrInsert(owner, new Set()).add(granted);
    this.#grant();
    return () => {
      if (queue.delete(granted) && queue.size === 0) this.#queues.delete(owner);
    };
  }

  release(): void {
    this.#running -= 1;
    this.#grant();
    if (this.#running < this.settings.concurrency) this.onFreeSlot();
  }

  #grant(): void {
    for (const [owner, queue] of this.#queues) {
      if (this.#running >= this.settings.concurrency) return;
      const [next] = queue;
      // Going to the back of the map is what makes callers take turns.
      this.#queues.delete(owner);
      if (!next) continue;
      queue.delete(next);
      if (queue.size > 0) this.#queues.set(owner, queue);
      this.#running += 1;
      next();
    }
  }
}
