import { backoffMs } from "../../core/time.ts";
import type { Attempt } from "../attempt.ts";

const FIRST_WAIT_MS = 1000;
const LONGEST_WAIT_MS = 30_000;
/** An address that has never answered may be wrong, and is given up on sooner: most of all, one of many. */
const FIRST_SITE_MS = 30_000;
const FURTHER_SITE_MS = 3000;

/** One row's waits for a site that is busy or down. */
export class Backoff {
  #waits = 0;
  #totalMs = 0;

  constructor(
    private readonly limitSecs: number,
    private readonly reached: ReadonlySet<string | undefined>,
  ) {}

  /** How long to wait now, or nothing if that would pass the limit. */
  next({ url = "", retryAfterSecs }: NonNullable<Attempt["transient"]>): number | undefined {
    const isExpectedBack = retryAfterSecs !== undefined || this.reached.has(URL.parse(url)?.origin);
    const siteMs = isExpectedBack ? Infinity : this.reached.size === 0 ? FIRST_SITE_MS : FURTHER_SITE_MS;
    const leftMs = Math.min(this.limitSecs * 1000, siteMs) - this.#totalMs;
    const ms = retryAfterSecs
      ? retryAfterSecs * 1000
      : backoffMs(this.#waits++, FIRST_WAIT_MS, Math.min(LONGEST_WAIT_MS, leftMs));
    if (leftMs <= 0 || ms > leftMs) return undefined;
    this.#totalMs += ms;
    return ms;
  }
}
