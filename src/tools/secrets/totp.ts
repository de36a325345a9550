import type { TOTP } from "otpauth";
import type { Records } from "../../core/store.ts";
import { sleep } from "../../core/time.ts";

const COLLECTION = "totp-periods";
/** A code with less time left than this might expire before its form is sent. */
const LEAST_LEFT_MS = 1000;

/** Hands out each period's code once, since sites refuse a code that was used (RFC 6238, section 5.2). */
export class TotpCodes {
  readonly #records?: Records;
  readonly #lastPeriod = new Map<string, number>();

  /** With records, a code that was used before a restart or on another node counts too. */
  constructor(records?: Records) {
    this.#records = records;
  }

  /** Waits for the next period if this one's code is used. */
  async next(totp: TOTP, signal?: AbortSignal): Promise<string> {
    // By key and not by name, as two entries may be one account.
    const key = Bun.SHA256.hash(totp.secret.bytes, "hex").slice(0, 16);
    for (;;) {
      const timestamp = Date.now();
      const left = totp.remaining({ timestamp });
      if (left >= LEAST_LEFT_MS && (await this.#claim(key, timestamp + left))) return totp.generate({ timestamp });
      await sleep(left, signal);
    }
  }

  /** A period is known by the time at which it ends. */
  async #claim(key: string, period: number): Promise<boolean> {
    if (this.#lastPeriod.get(key) === period) return false;
    this.#lastPeriod.set(key, period);
    if ((await this.#records?.get<number>(COLLECTION, key)) === period) return false;
    await this.#records?.put(COLLECTION, key, period);
    return true;
  }
}
