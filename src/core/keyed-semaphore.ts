/** Lets only so much work with one key run at once; the rest waits its turn. */
export class KeyedSemaphore {
  readonly #slots = new Map<string, { running: number; waiting: (() => void)[] }>();

  constructor(private readonly limit: number) {}

  waiting(key: string): number {
    return this.#slots.get(key)?.waiting.length ?? 0;
  }

  async run<T>(key: string, work: () => Promise<T>): Promise<T> {
    const slot = this.#slots.getOrInsert(key, { running: 0, waiting: [] });
    if (slot.running < this.limit) slot.running += 1;
    else await new Promise<void>((resolve) => slot.waiting.push(resolve));
    try {
      return await work();
    } finally {
      const next = slot.waiting.shift();
      if (next) next();
      else if (--slot.running === 0) this.#slots.delete(key);
    }
  }
}
