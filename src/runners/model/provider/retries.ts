import { ErrandError } from "../../../core/error.ts";
import { backoffMs } from "../../../core/time.ts";
import type { ProviderFailure } from "./errors.ts";

const FIRST_WAIT_MS = 250;
const LONGEST_BACKOFF_MS = 15_000;
const LONGEST_ASKED_WAIT_MS = 600_000;
const MIN_TRIES = 5;
/** How long the waits for one reply may add up to. A rate limit is usually counted by the minute. */
const RETRY_BUDGET_MS = { overloaded: 180_000, transient: 30_000 };

/** The waits between the tries for one reply. */
export class Retries {
  #failures = 0;
  #waitedMs = 0;

  /** How long to wait now. Throws when it is time to give up, or when `leftMs` would run out during the wait. */
  next({ kind, message, retryAfterMs = 0 }: ProviderFailure, leftMs: number): number {
    const waitMs = Math.max(retryAfterMs, backoffMs(this.#failures++, FIRST_WAIT_MS, LONGEST_BACKOFF_MS));
    const giveUp = (why: string): ErrandError => new ErrandError("failed", `${message} ${why}`);
    if (retryAfterMs > Math.min(leftMs, LONGEST_ASKED_WAIT_MS)) {
      throw giveUp(`It asks for a wait of ${Math.ceil(retryAfterMs / 1000)} s, which is too long for this task.`);
    }
    const patienceMs = kind === "overloaded" ? RETRY_BUDGET_MS.overloaded : RETRY_BUDGET_MS.transient;
    if (waitMs > leftMs || (this.#failures >= MIN_TRIES && this.#waitedMs >= patienceMs)) {
      throw giveUp(`It was tried ${this.#failures} times in ${Math.round(this.#waitedMs / 1000)} s.`);
    }
    this.#waitedMs += waitMs;
    return waitMs;
  }
}
