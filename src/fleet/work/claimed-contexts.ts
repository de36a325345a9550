import { type ContextRef, contextKey } from "../../core/task.ts";
import { ClaimedContext, type ClaimedContextEvents, type UseOptions } from "./claimed-context.ts";
import type { MemberDeps } from "./deps.ts";
import { WRONG_NODE } from "./rpc.ts";
import type { WorkQueue } from "./work-queue.ts";

/** The contexts that this node holds. */
export class ClaimedContexts {
  readonly #all = new Map<string, ClaimedContext>();

  constructor(
    private readonly deps: MemberDeps,
    private readonly queue: WorkQueue,
  ) {
    deps.worker.on("context-ended", deps.term.signal, (ref) => this.#all.get(contextKey(ref))?.releaseIfUnused());
  }

  has(ref: ContextRef): boolean {
    const claimed = this.#all.get(contextKey(ref));
    return claimed !== undefined && !claimed.closing;
  }

  /** Claims the context if need be. Throws WRONG_NODE if it is another node's. */
  async use<T>(ref: ContextRef, work: (claimed: ClaimedContext) => Promise<T> | T, use: UseOptions = {}): Promise<T> {
    const known = this.#all.get(contextKey(ref));
    if (known?.closing) {
      await known.ended;
      return await this.use(ref, work, { ...use, seen: undefined });
    }
    const claimed = known ?? this.#add(ref, use.seen);
    return await claimed.use(() => work(claimed), use);
  }

  /** Each context goes to the other nodes as soon as its running turn is over. */
  async handOver(): Promise<void> {
    const claimedContexts = [...this.#all.values()];
    for (const claimed of claimedContexts) {
      claimed.leaving = true;
      claimed.releaseIfUnused();
    }
    await Promise.all(claimedContexts.map(({ ended }) => ended));
  }

  /** Resolves when no task is running any more. */
  async abandon(): Promise<void> {
    const claimedContexts = [...this.#all.values()];
    for (const claimed of claimedContexts) claimed.abandon();
    await Promise.all(claimedContexts.flatMap(({ runs }) => [...runs.values()]));
  }

  #add(ref: ContextRef, seen: UseOptions["seen"]): ClaimedContext {
    const { worker, term, background } = this.deps;
    if (worker.stopping || term.signal.aborted) throw WRONG_NODE;
    const key = contextKey(ref);
    const events: ClaimedContextEvents = {
      swept: (turn) => background(this.queue.remove(turn)),
      returned: (turn) => this.queue.add(turn),
      released: () => this.#all.delete(key),
    };
    const claimed = new ClaimedContext(this.deps, ref, events, seen);
    this.#all.set(key, claimed);
    return claimed;
  }
}
