import { type Caller, type ContextRef, contextKey } from "../core/task.ts";
import { CONTEXT_CLOSED, CONTEXT_IDLE, SERVER_STOPPING } from "./abort-reasons.ts";
import { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";

/** The contexts that this node holds, bounded in number and in idle time. */
export class ContextRegistry {
  /** Both in order of last use, so the first idle one is the one idle longest. */
  readonly #all = new Map<string, Context>();
  readonly #byOwner = new Map<Caller, Set<Context>>();
  readonly #disposing = new Set<Promise<void>>();
  readonly #idleSweep: Timer;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly onEnded: (context: ContextRef) => void,
  ) {
    const idleMs = deps.settings.a2aContextIdleSecs * 1000;
    this.#idleSweep = setInterval(() => this.#endIdle(idleMs), Math.min(idleMs / 10, 5000)).unref();
  }

  get size(): number {
    return this.#all.size;
  }

  all(): Iterable<Context> {
    return this.#all.values();
  }

  of(owner: Caller): Context[] {
    return [...(this.#byOwner.get(owner) ?? [])];
  }

  find(ref: ContextRef): Context | undefined {
    return this.#all.get(contextKey(ref));
  }

  /** The context, made if need be. */
  obtain(ref: ContextRef): Context {
    const known = this.find(ref);
    if (known) return known;
    const context = new Context(ref, this.deps);
    this.#add(context);
    return context;
  }

  /** After a turn or a visit. A context that holds nothing is dropped, and one that does may push out an older one. */
  touch(context: Context): void {
    if (this.find(context) !== context) return;
    const { singleContext, maxContexts, maxContextsPerCaller } = this.deps.settings;
    const finished = context.endsWhenIdle || !(context.used || singleContext);
    const reason = context.endsWhenIdle ? CONTEXT_CLOSED : CONTEXT_IDLE;
    if (finished && context.turns.length === 0) return void this.end(context, reason);
    context.lastUsedAt = Date.now();
    this.#remove(context);
    const owned = this.#add(context);
    if (owned.size > maxContextsPerCaller) this.#endLongestIdle(owned, context);
    if (this.#all.size > maxContexts) this.#endLongestIdle(this.#all.values(), context);
  }

  /** Its unfinished turns are canceled, and the next with its id starts afresh. */
  end(context: Context, reason = CONTEXT_IDLE): Promise<void> {
    if (this.find(context) !== context) return Promise.resolve();
    this.#remove(context);
    const turns = [...context.turns];
    for (const turn of turns) turn.abort(reason);
    const disposed = Promise.all(turns.map(({ left }) => left))
      .then(() => context.dispose(reason === CONTEXT_CLOSED))
      .catch((error) => this.deps.log.warn({ err: error }, "A context did not close cleanly"))
      .finally(() => {
        this.#disposing.delete(disposed);
        this.onEnded(context);
      });
    this.#disposing.add(disposed);
    return disposed;
  }

  async close(): Promise<void> {
    clearInterval(this.#idleSweep);
    for (const context of this.#all.values()) void this.end(context, SERVER_STOPPING);
    await Promise.all(this.#disposing);
  }

  #add(context: Context): Set<Context> {
    this.#all.set(contextKey(context), context);
    return this.#byOwner.getOrInsert(context.owner, new Set()).add(context);
  }

  #remove(context: Context): void {
    this.#all.delete(contextKey(context));
    const owned = this.#byOwner.get(context.owner);
    if (owned?.delete(context) && owned.size === 0) this.#byOwner.delete(context.owner);
  }

  /** A context with a turn under way is never pushed out: the queue's limits bound those. */
  #endLongestIdle(contexts: Iterable<Context>, newest: Context): void {
    for (const context of contexts) {
      if (context !== newest && context.turns.length === 0) return void this.end(context);
    }
  }

  #endIdle(idleMs: number): void {
    for (const context of this.#all.values()) {
      if (Date.now() - context.lastUsedAt < idleMs) return;
      if (context.turns.length === 0) void this.end(context);
    }
  }
}
