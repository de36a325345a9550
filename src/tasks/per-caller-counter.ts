import type { Caller } from "../core/task.ts";

/** A count for each caller, and in all. */
export class PerCallerCounter {
  readonly #counts = new Map<Caller, number>();
  #total = 0;

  get total(): number {
    return this.#total;
  }

  of(caller: Caller): number {
    return this.#counts.get(caller) ?? 0;
  }

  add(caller: Caller, change: number): void {
    const count = this.of(caller) + change;
    if (count === 0) this.#counts.delete(caller);
    else this.#counts.set(caller, count);
    this.#total += change;
  }
}
