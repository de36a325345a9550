import { type ContextRef, isFinished, type Task } from "../../core/task.ts";
import { backoffMs, sleep } from "../../core/time.ts";
import { contextHash } from "../nats/layout.ts";
import type { SeenClaim } from "./claims.ts";
import type { MemberDeps, TaskRef } from "./deps.ts";
import { packContext, unpackContext } from "./hand-over.ts";
import { WRONG_NODE } from "./rpc.ts";

export const claimKey = (ref: ContextRef): string => `context.${contextHash(ref)}`;

export interface ClaimedContextEvents {
  /** The turn has reached the worker without being asked for by name, so it may still be in the fleet's queue. */
  swept(turn: TaskRef): void;
  /** The context has been let go with this turn still to run. */
  returned(turn: TaskRef): Promise<void>;
  released(): void;
}

/** A task that this node may write, and the place of its turn. */
export interface StoredTask {
  task: Task;
  turnSeq: number;
}

export interface UseOptions {
  /** The claim as it was just read, which saves reading it again. */
  seen?: SeenClaim;
  /** The task that prompted the use, and is known not to be in the queue. */
  taskId?: string;
  /** The first task of a context that nobody else knows of. It is stored while the claim is made, and not read back. */
  first?: Promise<StoredTask | undefined>;
}

/** This node's hold on one context, from claiming it until it is neither in use nor remembered. */
export class ClaimedContext {
  /** Its tasks that the worker has, by id. */
  readonly runs = new Map<string, Promise<void>>();
  /** It takes on no more turns, and goes to another node when those under way are done. */
  leaving = false;
  closing = false;
  readonly #ended = Promise.withResolvers<void>();
  readonly #deps: MemberDeps;
  readonly #ref: ContextRef;
  readonly #events: ClaimedContextEvents;
  #claimSeq?: number;
  #users = 0;
  #readTo = 0;
  #ready: Promise<void>;

  constructor(deps: MemberDeps, { owner, contextId }: ContextRef, events: ClaimedContextEvents, seen?: SeenClaim) {
    this.#deps = deps;
    this.#ref = { owner, contextId };
    this.#events = events;
    this.#ready = this.#claim(seen);
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** Does the work once the worker has every turn that was accepted before now, in order. */
  async use<T>(work: () => Promise<T> | T, { taskId, first }: UseOptions): Promise<T> {
    const claiming = this.#claimSeq === undefined;
    this.#users += 1;
    try {
      this.#ready = this.#ready.then(async () => {
        const stored = await first;
        if (stored && this.#readTo === 0) this.#start(stored);
        else await this.#takeTurns(taskId);
      });
      await this.#ready;
      if (this.#deps.nats.lease.current() !== this.#deps.term) throw WRONG_NODE;
      return await work();
    } catch (error) {
      // If the turns cannot be read, some other node may do better.
      await this.#ready.catch(() => (this.leaving = true));
      throw error;
    } finally {
      this.#users -= 1;
      // A full node claims a context to cancel a task in it, or to record a dead node's. The rest should not wait here.
      if (claiming && this.#users === 0 && this.#deps.worker.decline(this.#ref)) this.leaving = true;
      this.releaseIfUnused();
    }
  }

  /** Stops its work at once, recording nothing. */
  abandon(): void {
    this.leaving = true;
    void this.#deps.worker.release(this.#ref);
  }

  /** Lets go, if nothing needs the context here any more. */
  releaseIfUnused(): void {
    const needed = this.#users > 0 || this.runs.size > 0 || (this.#deps.worker.holds(this.#ref) && !this.leaving);
    if (needed || this.closing) return;
    this.closing = true;
    this.#ended.resolve(this.#deps.background(this.#close()));
  }

  async #claim(seen?: SeenClaim): Promise<void> {
    const { claims, term } = this.#deps;
    const claim = seen ?? (await claims.look(claimKey(this.#ref), term.signal));
    this.#claimSeq = await claims.take(claim);
    if (!this.#claimSeq) throw WRONG_NODE;
    if (claim.parked) await unpackContext(this.#deps, this.#ref, claim.parked);
  }

  async #takeTurns(named?: string): Promise<void> {
    const { nats, term } = this.#deps;
    if (this.leaving) return;
    for await (const entry of nats.kv.turns.scan(`${contextHash(this.#ref)}.*`, this.#readTo, term.signal)) {
      const turn = entry.json<TaskRef>();
      this.#readTo = entry.seq;
      if (this.runs.has(turn.id)) continue;
      const task = await this.#take(turn);
      if (this.leaving) return;
      if (turn.id !== named) this.#events.swept(turn);
      if (task && !isFinished(task.state)) this.#start({ task, turnSeq: entry.seq });
      else await nats.kv.turns.remove(entry.seq, term.signal);
    }
  }

  /** A task and its turn are written side by side, so the task may come a moment later; or, if that failed, never. */
  async #take(turn: TaskRef): Promise<Task | undefined> {
    const { nats, term, store } = this.#deps;
    const deadline = performance.now() + nats.lease.ms;
    for (let tries = 0; ; tries++) {
      const task = await store.journal.take(turn, term);
      if (task || performance.now() > deadline) return task;
      await sleep(backoffMs(tries, 5, nats.lease.tickMs), term.signal);
    }
  }

  #start(stored: StoredTask): void {
    const { nats, term, background } = this.#deps;
    if (nats.lease.current() !== term || this.leaving) return;
    const run = this.#run(stored).finally(() => {
      this.runs.delete(stored.task.id);
      this.releaseIfUnused();
    });
    this.runs.set(stored.task.id, background(run));
  }

  async #run({ task, turnSeq }: StoredTask): Promise<void> {
    const { nats, term, store, worker } = this.#deps;
    let failed = false;
    store.journal.onWriteFailure(task, () => {
      failed = true;
      this.abandon();
    });
    await worker.run(task);
    if (isFinished(task.state) && !failed) await nats.kv.turns.remove(turnSeq, term.signal);
    else await store.files.release(store.files.workspace(task.owner, task.id));
  }

  async #close(): Promise<void> {
    const { nats, term, claims, worker } = this.#deps;
    const seq = this.#claimSeq;
    try {
      if (!seq) return;
      const parked = !term.signal.aborted && (await packContext(this.#deps, this.#ref));
      await worker.release(this.#ref);
      await (parked ? claims.park(claimKey(this.#ref), seq, parked) : claims.release(seq));
    } finally {
      this.#events.released();
    }
    if (!this.leaving) return;
    for await (const entry of nats.kv.turns.scan(`${contextHash(this.#ref)}.*`, 0, term.signal)) {
      await this.#events.returned(entry.json());
    }
  }
}
