import type { Caller } from "../../../core/task.ts";

const inUse = new Set<string>();

/**
 * A task's prompt cache key. A caller's next task gets the same key, and so finds the system prompt and tools cached.
 * Tasks that run at once get different ones, since OpenAI's cache for one key overflows at about 15 requests a minute.
 */
export class CacheKey implements Disposable {
  readonly value: string;

  constructor(caller: Caller) {
    const prefix = `errand-${Bun.hash(caller).toString(36)}`;
    let slot = 0;
    while (inUse.has(`${prefix}-${slot}`)) slot++;
    this.value = `${prefix}-${slot}`;
    inUse.add(this.value);
  }

  [Symbol.dispose](): void {
    inUse.delete(this.value);
  }
}
