import { KeyedSemaphore } from "../core/keyed-semaphore.ts";
import type { ContextOptions } from "../core/options.ts";
import type { Records } from "../core/store.ts";
import { type ContextRef, contextKey } from "../core/task.ts";

export const CONTEXT_OPTIONS_RECORDS = "context-options";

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
    return (await this.#inOrder.run(key, () => this.records.get<Stored>(CONTEXT_OPTIONS_RECORDS, key)))?.options;
  }

  save(context: ContextRef, options: ContextOptions): Promise<void> {
    const key = contextKey(context);
    const stored: Stored = { key, options, at: Date.now() };
    return this.#inOrder.run(key, () => this.records.put(CONTEXT_OPTIONS_RECORDS, key, stored));
  }

  forget(context: ContextRef): Promise<void> {
    const key = contextKey(context);
    return this.#inOrder.run(key, () => this.records.delete(CONTEXT_OPTIONS_RECORDS, key));
  }
}
