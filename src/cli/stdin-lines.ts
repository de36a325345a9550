import { createInterface, type Interface } from "node:readline";

/** Standard input, a line for each question. It is left alone until the first, for the sake of shell loops and background jobs. */
export class StdinLines implements Disposable {
  #input?: Interface;
  #lines?: AsyncIterator<string>;

  constructor(private readonly signal?: AbortSignal) {}

  /** Undefined once the input has ended, or the signal has aborted. */
  async next(): Promise<string | undefined> {
    this.#input ??= createInterface({ input: process.stdin, terminal: false, signal: this.signal });
    this.#lines ??= this.#input[Symbol.asyncIterator]();
    return (await this.#lines.next()).value;
  }

  [Symbol.dispose](): void {
    this.#input?.close();
  }
}
