import { untilAborted } from "../core/abort.ts";
import { ErrandError } from "../core/error.ts";
import { LIMITS } from "../core/limits.ts";
import type { Caller } from "../core/task.ts";
import type { Scheduler } from "./scheduler.ts";

type Phase = "queued" | "running" | "waiting" | "paused" | "resuming" | "left";

const TURN_OVER = new ErrandError("canceled", "The task has ended.");

/** One turn's place in its context and in the queue, with its abort signal and its wall clock. */
export class TurnHandle<Context extends { owner: Caller; turns: TurnHandle<Context>[] }> {
  /** The server is stopping, and this turn is in its grace period. */
  stopRequested = false;
  readonly signal: AbortSignal;
  readonly #controller = new AbortController();
  readonly #atFront = Promise.withResolvers<void>();
  readonly #left = Promise.withResolvers<void>();
  #phase: Phase = "queued";
  #dequeue?: () => void;
  #wallClockSecs = 0;
  #usedMs = 0;
  #runningSince = 0;
  #clock?: Timer;

  /** `bytes` is what its request weighs while it is queued. */
  constructor(
    readonly context: Context,
    private readonly scheduler: Scheduler,
    private readonly bytes: number,
    private readonly whole?: TurnHandle<Context>,
  ) {
    this.signal = whole ? AbortSignal.any([whole.signal, this.#controller.signal]) : this.#controller.signal;
    if (whole) {
      this.#phase = "resuming";
      return;
    }
    scheduler.backlog.add(context.owner, 1);
    scheduler.backlogBytes.add(context.owner, bytes);
    if (context.turns.push(this) === 1) this.#atFront.resolve();
  }

  get phase(): Phase {
    return this.#phase;
  }

  get left(): Promise<void> {
    return this.#left.promise;
  }

  /** While it is running. */
  timeLeftMs(): number {
    return this.#wallClockSecs * 1000 - this.#usedMs - (performance.now() - this.#runningSince);
  }

  abort(reason: ErrandError): void {
    this.#controller.abort(reason);
  }

  /** Waits for the context's earlier turns and then for a slot, and starts the clock. */
  async start(wallClockSecs: number): Promise<void> {
    this.#wallClockSecs = wallClockSecs;
    if (!this.whole && this.context.turns[0] !== this) await untilAborted(this.#atFront.promise, this.signal);
    await this.#takeSlot();
  }

  /** A part of this turn with a slot, a clock and a signal of its own, such as a row. */
  part(): TurnHandle<Context> {
    return new TurnHandle(this.context, this.scheduler, 0, this);
  }

  requireCapacityToWait(): void {
    if (this.#phase !== "running" && this.#phase !== "paused")
      throw new ErrandError("invalid", "Only one question can be open at a time.");
    if (this.scheduler.waiting.of(this.context.owner) < LIMITS.waitingTasksPerCaller) return;
    throw new ErrandError(
      "busy",
      `This caller already has ${LIMITS.waitingTasksPerCaller} tasks waiting for an answer.`,
    );
  }

  /** Gives up the slot and stops the clock meanwhile. The context stays this turn's. */
  async pause<T>(until: Promise<T>, phase: "paused" | "waiting" = "paused"): Promise<T> {
    this.#enter(phase);
    const value = await untilAborted(until, this.signal);
    this.#enter("resuming");
    await this.#takeSlot();
    return value;
  }

  /** Pauses for the caller's answer. */
  async waitFor<T>(answer: Promise<T>): Promise<T> {
    if (this.#phase !== "paused") return await this.pause(answer, "waiting");
    this.#enter("waiting");
    return await untilAborted(answer, this.signal).finally(() => this.#enter("paused"));
  }

  /** Ends the turn, and with it whatever the runner left going. */
  leave(): void {
    this.#dequeue?.();
    this.#enter("left");
    this.abort(TURN_OVER);
    if (this.whole) return;
    const { turns } = this.context;
    turns.splice(turns.indexOf(this), 1);
    if (turns[0]) turns[0].#atFront.resolve();
    this.#left.resolve();
  }

  async #takeSlot(): Promise<void> {
    this.signal.throwIfAborted();
    const granted = Promise.withResolvers<void>();
    this.#dequeue = this.scheduler.request(this.context.owner, () => {
      if (this.#phase === "left") return this.scheduler.release();
      this.#enter("running");
      granted.resolve();
    });
    if (this.#phase !== "running") await untilAborted(granted.promise, this.signal);
  }

  /** Gives back what the old phase held, and takes what the new one does. */
  #enter(next: Phase): void {
    const { owner } = this.context;
    const previous = this.#phase;
    if (previous === "left") return;
    this.#phase = next;
    if (previous === "queued") {
      this.scheduler.backlog.add(owner, -1);
      this.scheduler.backlogBytes.add(owner, -this.bytes);
    }
    if (previous === "waiting") this.scheduler.waiting.add(owner, -1);
    if (previous === "running") {
      clearTimeout(this.#clock);
      this.#usedMs += performance.now() - this.#runningSince;
      this.scheduler.release();
    }
    if (next === "waiting") this.scheduler.waiting.add(owner, 1);
    if (next === "running") this.#startClock();
  }

  #startClock(): void {
    clearTimeout(this.#clock);
    this.#runningSince = performance.now();
    this.#clock = setTimeout(() => this.#timeOut(), Math.max(0, this.#wallClockSecs * 1000 - this.#usedMs));
  }

  #timeOut(): void {
    const limit = `${this.#wallClockSecs} s (ERRAND_WALL_CLOCK_SECS, or the request's wall_clock_secs)`;
    this.abort(new ErrandError("timeout", `Timed out: the work passed its wall clock limit of ${limit}.`));
  }
}
