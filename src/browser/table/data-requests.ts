import { clip } from "../../core/page-text.ts";
import { within } from "../../core/time.ts";
import { type Entry, endpointOf } from "../ledger/entries.ts";
import type { Ledger } from "../ledger/ledger.ts";
import { DURATIONS } from "../ledger/rules.ts";

/**
 * The ledger's requests while a table is read. An action's wait leaves out those that repeat, as a poll, and those are
 * the very ones that bring a list its rows.
 */
export class DataRequests implements Disposable {
  /** The last that failed. */
  failure?: string;
  count = 0;
  readonly #open = new Set<Entry>();
  /** Endpoints that are not waited for again. */
  readonly #unanswered = new Set<string>();

  constructor(private readonly ledger: Ledger) {
    ledger.observers.add(this.#changed);
  }

  get isBusy(): boolean {
    return this.#open.size > 0;
  }

  readonly #changed = (entry: Entry, isNew: boolean): void => {
    const { kind, status = 0, error, endedAt } = entry;
    if (isNew && kind === "request" && !this.#unanswered.has(endpointOf(entry))) {
      this.count++;
      this.#open.add(entry);
    } else if (endedAt !== undefined || status >= 400) this.#end(entry, status >= 400 ? `HTTP ${status}` : error);
  };

  #end(entry: Entry, problem?: string): void {
    if (this.#open.delete(entry) && problem)
      this.failure = `A request of the page failed: ${clip(entry.url, 200)} (${problem}).`;
  }

  /** Waits for those that are under way now. */
  async answered(signal: AbortSignal): Promise<void> {
    for (const entry of [...this.#open]) {
      while (this.#open.has(entry) && performance.now() < entry.since + DURATIONS.read) {
        signal.throwIfAborted();
        await within(200, this.ledger.changed.next);
      }
      if (this.#open.has(entry)) this.#unanswered.add(endpointOf(entry));
      this.#end(entry, `no answer within ${DURATIONS.read / 1000} s`);
    }
  }

  [Symbol.dispose](): void {
    this.ledger.observers.delete(this.#changed);
  }
}
