import { KeyedSemaphore } from "../core/keyed-semaphore.ts";
import type { ContextOptions } from "../core/options.ts";
import type { Records } from "../core/store.ts";
import { type ContextRef, contextKey } from "../core/task.ts";

const COLLECTION = "context-options";

interface Stored {
  key: string;
  options: ContextOptions;
  at: number;
}

/** A context's options outlast its browser and its server, so that none of its turns runs with another login. */
export class ContextOptionsStore {
  readonly #inOrder = new KeyedSemaphore(1);

  constructor(private readonly records: Records) {}

  async load(context: ContextRef): Promise<ContextOptions | undefined> {
    const key = contextKey(context);
    return (await this.#inOrder.run(key, () => this.records.get<Stored>(COLLECTION, key)))?.options;
  }

  save(context: ContextRef, options: ContextOptions): Promise<void> {
    const key = contextKey(context);
    const stored: Stored = { key, options, at: Date.now() };
    return this.#inOrder.run(key, () => this.records.put(COLLECTION, key, stored));
  }

  forget(context: ContextRef): Promise<void> {
    const key = contextKey(context);
    return this.#inOrder.run(key, () => this.records.delete(COLLECTION, key));
  }

  /** Drops those of contexts that have had no turn for this long. */
  async expire(maxAgeMs: number): Promise<void> {
    for (const { key, at } of await this.records.list<Stored>(COLLECTION, "")) {
      if (Date.now() - at > maxAgeMs) await this.records.delete(COLLECTION, key);
    }
  }
}
