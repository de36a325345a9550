import { type ContextRef, isFinished, type Task } from "../../core/task.ts";
import { backoffMs, sleep } from "../../core/time.ts";
import type { Context } from "../../tasks/context.ts";
import { CONTEXT_LOST, SERVER_STOPPING } from "../../tasks/task-run.ts";
import { contextToken } from "../nats/layout.ts";
import { NOT_HERE } from "./calls.ts";
import type { SeenClaim } from "./claims.ts";
import { packContext, unpackContext } from "./hand-over.ts";
import type { Site, Turn } from "./site.ts";

export const claimKey = (ref: ContextRef): string => `context.${contextToken(ref)}`;

export interface HoldingEvents {
  /** The turn has reached the worker without being asked for by name, so it may still be in the fleet's queue. */
  swept(turn: Turn): void;
  /** The context has been let go with this turn still to run. */
  returned(turn: Turn): Promise<void>;
  released(): void;
}

/** A task that this node may write, and the place of its turn. */
export interface StoredTask {
  task: Task;
  turnSeq: number;
}

export interface Visit {
  /** The claim as it was just read, which saves reading it again. */
  seen?: SeenClaim;
  /** The task that prompted the visit, and is known not to be in the queue. */
  taskId?: string;
  /** The first task of a context that nobody else knows of. It is stored while the claim is made, and not read back. */
  first?: Promise<StoredTask | undefined>;
}

/** This node's hold on one context, from claiming it until it is neither in use nor remembered. */
export class Holding {
  /** Its tasks that the worker has, by id. */
  readonly runs = new Map<string, Promise<void>>();
  /** It takes on no more turns, and goes to another node when those under way are done. */
  leaving = false;
  closing = false;
  readonly #ended = Promise.withResolvers<void>();
  readonly #site: Site;
  readonly #ref: ContextRef;
  readonly #events: HoldingEvents;
  #claimSeq?: number;
  #visitors = 0;
  #readTo = 0;
  #ready: Promise<void>;

  constructor(site: Site, { owner, contextId }: ContextRef, events: HoldingEvents, seen?: SeenClaim) {
    this.#site = site;
    this.#ref = { owner, contextId };
    this.#events = events;
    this.#ready = this.#claim(seen);
  }

  get ended(): Promise<void> {
    return this.#ended.promise;
  }

  /** Does the work once the worker has every turn that was accepted before now, in order. */
  async visit<T>(work: () => Promise<T> | T, { taskId, first }: Visit): Promise<T> {
    const claiming = this.#claimSeq === undefined;
    this.#visitors += 1;
    try {
      this.#ready = this.#ready.then(async () => {
        const stored = await first;
        if (stored && this.#readTo === 0) this.#start(stored);
        else await this.#takeTurns(taskId);
      });
      await this.#ready;
      if (this.#site.nats.lease.current() !== this.#site.term) throw NOT_HERE;
      return await work();
    } catch (error) {
      // If the turns cannot be read, some other node may do better.
      await this.#ready.catch(() => (this.leaving = true));
      throw error;
    } finally {
      this.#visitors -= 1;
      if (claiming) this.#declineIfFull();
      this.settle();
    }
  }

  /** Stops its work at once, recording nothing. */
  abandon(): void {
    this.leaving = true;
    const context = this.#context;
    for (const ticket of context?.tickets ?? []) ticket.abort(CONTEXT_LOST);
    if (context) void this.#site.worker.contexts.end(context);
  }

  /** Lets go, if nothing needs the context here any more. */
  settle(): void {
    const needed = this.#visitors > 0 || this.runs.size > 0 || (this.#context && !this.leaving);
    if (needed || this.closing) return;
    this.closing = true;
    this.#ended.resolve(this.#site.background(this.#close()));
  }

  get #context(): Context | undefined {
    return this.#site.worker.contexts.find(this.#ref);
  }

  async #claim(seen?: SeenClaim): Promise<void> {
    const { claims, term } = this.#site;
    const claim = seen ?? (await claims.look(claimKey(this.#ref), term.signal));
    this.#claimSeq = await claims.take(claim);
    if (!this.#claimSeq) throw NOT_HERE;
    if (claim.parked) await unpackContext(this.#site, this.#ref, claim.parked);
  }

  async #takeTurns(named?: string): Promise<void> {
    const { nats, term } = this.#site;
    if (this.leaving) return;
    for await (const entry of nats.shelves.turns.scan(`${contextToken(this.#ref)}.*`, this.#readTo, term.signal)) {
      const turn = entry.json<Turn>();
      this.#readTo = entry.seq;
      if (this.runs.has(turn.id)) continue;
      const task = await this.#take(turn);
      if (this.leaving) return;
      if (turn.id !== named) this.#events.swept(turn);
      if (task && !isFinished(task.state)) this.#start({ task, turnSeq: entry.seq });
      else await nats.shelves.turns.remove(entry.seq, term.signal);
    }
  }

  /** A task and its turn are written side by side, so the task may come a moment later; or, if that failed, never. */
  async #take(turn: Turn): Promise<Task | undefined> {
    const { nats, term, store } = this.#site;
    const deadline = performance.now() + nats.lease.ms;
    for (let tries = 0; ; tries++) {
      const task = await store.journal.take(turn, term);
      if (task || performance.now() > deadline) return task;
      await sleep(backoffMs(tries, 5, nats.lease.tickMs), term.signal);
    }
  }

  #start(stored: StoredTask): void {
    const { nats, term, background } = this.#site;
    if (nats.lease.current() !== term || this.leaving) return;
    const run = this.#run(stored).finally(() => {
      this.runs.delete(stored.task.id);
      this.settle();
    });
    this.runs.set(stored.task.id, background(run));
  }

  async #run({ task, turnSeq }: StoredTask): Promise<void> {
    const { nats, term, store, worker } = this.#site;
    let broken = false;
    store.journal.whenBroken(task, () => {
      broken = true;
      this.abandon();
    });
    await worker.run(task);
    if (isFinished(task.state) && !broken) await nats.shelves.turns.remove(turnSeq, term.signal);
    else await store.files.release(store.files.workspace(task.owner, task.id));
  }

  /** A full node claims a context to cancel a task in it, or to record a dead node's. The rest should not wait here. */
  #declineIfFull(): void {
    const { worker, nats } = this.#site;
    const tickets = this.#context?.tickets ?? [];
    const waiting = tickets.length > 0 && tickets.every(({ phase }) => phase === "queued");
    if (!waiting || this.#visitors > 0 || worker.scheduler.running < nats.settings.concurrency) return;
    this.leaving = true;
    for (const ticket of tickets) ticket.abort(SERVER_STOPPING);
  }

  async #close(): Promise<void> {
    const { nats, term, claims, worker } = this.#site;
    const seq = this.#claimSeq;
    try {
      if (!seq) return;
      const context = this.#context;
      const parked = context && !term.signal.aborted && (await packContext(this.#site, context));
      if (context) await worker.contexts.end(context);
      await (parked ? claims.park(claimKey(this.#ref), seq, parked) : claims.release(seq));
    } finally {
      this.#events.released();
    }
    if (!this.leaving) return;
    for await (const entry of nats.shelves.turns.scan(`${contextToken(this.#ref)}.*`, 0, term.signal)) {
      await this.#events.returned(entry.json());
    }
  }
}
