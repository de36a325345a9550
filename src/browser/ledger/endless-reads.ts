// Remembers the reads that do not end, such as long polls, so that each costs one long wait.
import type { Entry } from "./entries.ts";

const KEPT = 1000;
/** A read that is answered sooner than this may not be endless after all. */
const SLOW_MS = 10_000;
/** A long poll is answered early when there is news, and is then sent again at once. */
const NEXT_ROUND_MS = 1000;

/** By key, with the time of an early answer that no next round has followed yet. */
type Known = Map<string, number | undefined>;

/** Those that a page's load began. They are shared, so that new contexts do not wait for them. */
const atLoad: Known = new Map();

/** Drops the query values that change from one round to the next. */
function keyOf(url: string): string {
  return url.slice(0, 500).replace(/[?#].*/s, (query) => query.replace(/=[^&]*\d[^&]*/g, "="));
}

export class EndlessReads {
  readonly #own: Known = new Map();

  remember({ url, cause, since, endless }: Entry): void {
    if (!endless && performance.now() - since < SLOW_MS) return;
    const known = cause === "load" ? atLoad : this.#own;
    if (known.size >= KEPT) known.clear();
    known.set(keyOf(url), undefined);
  }

  /** For the end of the body, since a long poll may send its headers at once. */
  answered({ url, since }: Entry): void {
    const [key, now] = [keyOf(url), performance.now()];
    for (const known of [this.#own, atLoad]) if (known.has(key) && now - since < SLOW_MS) known.set(key, now);
  }

  /** Says whether a read that is being sent is known to be endless. */
  sent(url: string): boolean {
    const key = keyOf(url);
    const known = atLoad.has(key) ? atLoad : this.#own;
    const answeredAt = known.get(key);
    if (answeredAt !== undefined && performance.now() - answeredAt > NEXT_ROUND_MS) known.delete(key);
    if (known.has(key)) known.set(key, undefined);
    return known.has(key);
  }
}
