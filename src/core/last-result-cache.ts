const KEEP_MS = 60_000;

/** The last result for each owner, for a while, so that paging through a long document works on it only once. */
export class LastResultCache<T> {
  readonly #entries = new WeakMap<object, { key: string; value: T; expiry: Timer }>();

  get(owner: object, key: string): T | undefined {
    const entry = this.#entries.get(owner);
    return entry?.key === key ? entry.value : undefined;
  }

  set(owner: object, key: string, value: T): T {
    clearTimeout(this.#entries.get(owner)?.expiry);
    const expiry = setTimeout(() => this.#entries.delete(owner), KEEP_MS).unref();
    this.#entries.set(owner, { key, value, expiry });
    return value;
  }
}
