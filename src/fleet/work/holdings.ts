import { type ContextRef, contextKey } from "../../core/task.ts";
import { NOT_HERE } from "./calls.ts";
import { Holding, type HoldingEvents, type Visit } from "./holding.ts";
import type { Line } from "./line.ts";
import type { Site } from "./site.ts";

/** The contexts that this node holds. */
export class Holdings {
  readonly #site: Site;
  readonly #line: Line;
  readonly #all = new Map<string, Holding>();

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
  async visit<T>(ref: ContextRef, work: (holding: Holding) => Promise<T> | T, visit: Visit = {}): Promise<T> {
    const known = this.#all.get(contextKey(ref));
    if (known?.closing) {
      await known.ended;
      return await this.visit(ref, work, { ...visit, seen: undefined });
    }
    const holding = known ?? this.#add(ref, visit.seen);
    return await holding.visit(() => work(holding), visit);
  }

  /** Each context goes to the other nodes as soon as its running turn is over. */
  async handOver(): Promise<void> {
    const holdings = [...this.#all.values()];
    for (const holding of holdings) {
      holding.leaving = true;
      holding.settle();
    }
    await Promise.all(holdings.map(({ ended }) => ended));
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
    const events: HoldingEvents = {
      swept: (turn) => background(this.#line.remove(turn)),
      returned: (turn) => this.#line.add(turn),
      released: () => this.#all.delete(key),
    };
    const holding = new Holding(this.#site, ref, events, seen);
    this.#all.set(key, holding);
    return holding;
  }
}
