/** Wakes those who wait for something to change. */
export class ChangeSignal {
  #next = Promise.withResolvers<void>();

  get next(): Promise<void> {
    return this.#next.promise;
  }

  notify(): void {
    this.#next.resolve();
    this.#next = Promise.withResolvers();
  }
}

/** For commands whose failure, such as at a closed target, shows soon enough elsewhere. */
export function ignore(): undefined {}
