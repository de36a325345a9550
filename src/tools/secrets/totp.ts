import type { TOTP } from "otpauth";
import type { Queue } from "../../core/queue.ts";
import type { Records } from "../../core/store.ts";
import { sleep } from "../../core/time.ts";

const COLLECTION = "totp-periods";
/** A code with less time left than this might expire before its form is sent. */
const LEAST_LEFT_MS = 1000;

/** With it, a code that was used before a restart or on another node counts too. */
export interface SharedState extends Pick<Queue, "exclusively"> {
  records: Records;
}

/** Gives out each period's code once, since sites refuse a code that was used (RFC 6238, section 5.2). */
export class TotpCodes {
  readonly #shared?: SharedState;
  readonly #lastPeriod = new Map<string, number>();

  constructor(shared?: SharedState) {
    this.#shared = shared;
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
    if (!this.#shared) return true;
    const { records, exclusively } = this.#shared;
    let claimed = false;
    await exclusively(`totp-${key}`, async () => {
      if (((await records.get<number>(COLLECTION, key)) ?? 0) >= period) return;
      await records.put(COLLECTION, key, period);
      claimed = true;
    });
    return claimed;
  }
}
