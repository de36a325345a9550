import { isFailure, type PageEvent } from "../../core/page.ts";

const MAX_NOTICES = 12;

/** What happened around the page, kept until a tool reports it. A page cannot make it grow without bound. */
export class Notices {
  readonly #events = new Map<string, PageEvent>();
  #dropped = 0;

  /** Gives a way to take it back, which is false if it has been told. */
  add(notice: PageEvent | string): () => boolean {
    const key = JSON.stringify(notice);
    this.#events.set(key, typeof notice === "string" ? { type: "notice", text: notice } : notice);
    if (this.#events.size > MAX_NOTICES) {
      // No flood of other events may push a failure out.
      this.#events.delete(this.#events.entries().find(([, event]) => !isFailure(event))?.[0] ?? key);
      this.#dropped++;
    }
    return () => this.#events.delete(key);
  }

  /** What has not been told by now is no failure of the next turn. */
  newTurn(): void {
    for (const event of this.#events.values()) if (isFailure(event)) event.fatal = false;
  }

  /** With `only`, the others are kept. */
  take(only?: (event: PageEvent) => boolean): PageEvent[] {
    const taken = [...this.#events].filter(([, event]) => only?.(event) ?? true);
    for (const [key] of taken) this.#events.delete(key);
    const events = taken.map(([, event]) => event);
    if (only || this.#dropped === 0) return events;
    const text = `(${this.#dropped} earlier notices left out.)`;
    this.#dropped = 0;
    return [{ type: "notice", text }, ...events];
  }
}
