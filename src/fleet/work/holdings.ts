import { type ContextRef, contextKey } from "../../core/task.ts";
import { NOT_HERE } from "./calls.ts";
import { Holding, type Visit } from "./holding.ts";
import type { Line } from "./line.ts";
import type { Site } from "./site.ts";

/** The contexts that this node holds. */
export class Holdings {
  readonly #site: Site;
  readonly #line: Line;
  readonly #all = new Map<string, Holding>();
  #empty?: () => void;
  readonly #returning = new Set<Promise<void> | undefined>();

  constructor(site: Site, line: Line) {
    this.#site = site;
    this.#line = line;
    site.worker.contexts.onEnded = (ref) => this.#all.get(contextKey(ref))?.settle();
  }

  has(ref: ContextRef): boolean {
    const holding = this.#all.get(contextKey(ref));
    return holding !== undefined && !holding.closing;
  }

  /** Claims the context if need be. Throws NOT_HERE if it is another node's. */
  async visit<T>(
    ref: ContextRef,
    work: (holding: Holding) => Promise<T> | T,
    { seen, taskId }: Visit = {},
  ): Promise<T> {
    const known = this.#all.get(contextKey(ref));
    if (known?.closing) {
      await known.closing;
      return await this.visit(ref, work, { taskId });
    }
    const holding = known ?? this.#add(ref, seen);
    return await holding.visit(() => work(holding), taskId);
  }

  /** Each context goes to the other nodes as soon as its running turn is over. */
  async handOver(): Promise<void> {
    for (const holding of this.#all.values()) {
      holding.leaving = true;
      holding.settle();
    }
    if (this.#all.size > 0) await new Promise<void>((resolve) => (this.#empty = resolve));
    await Promise.all(this.#returning);
  }

  /** Resolves when no task is running any more. */
  async abandon(): Promise<void> {
    const holdings = [...this.#all.values()];
    for (const holding of holdings) holding.abandon();
    await Promise.all(holdings.flatMap(({ runs }) => [...runs.values()]));
  }

  #add(ref: ContextRef, seen: Visit["seen"]): Holding {
    const { worker, term, background } = this.#site;
    if (worker.stopping || term.signal.aborted) throw NOT_HERE;
    const key = contextKey(ref);
    const closed = (): void => {
      this.#all.delete(key);
      if (worker.stopping) this.#returning.add(holding.closing);
      if (this.#all.size === 0) this.#empty?.();
    };
    const holding: Holding = new Holding(
      this.#site,
      ref,
      { closed, swept: (turn) => background(this.#line.remove(turn)), returned: (turn) => this.#line.add(turn) },
      seen,
    );
    this.#all.set(key, holding);
    return holding;
  }
}
