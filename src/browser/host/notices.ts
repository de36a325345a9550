const MAX_NOTICES = 12;

/** What happened around the page, kept until a tool reports it. A page cannot make it grow without bound. */
export class Notices {
  readonly #texts = new Set<string>();
  #dropped = 0;

  /** Gives a way to take it back, which is false if it has been told. */
  add(text: string): () => boolean {
    const [oldest = text] = this.#texts.add(text);
    if (this.#texts.size > MAX_NOTICES && this.#texts.delete(oldest)) this.#dropped++;
    return () => this.#texts.delete(text);
  }

  take(): string[] {
    const texts = [...(this.#dropped > 0 ? [`(${this.#dropped} earlier notices left out.)`] : []), ...this.#texts];
    this.#texts.clear();
    this.#dropped = 0;
    return texts;
  }
}
