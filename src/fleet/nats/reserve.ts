import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { isNoRoom, type ManagedConnection } from "./connection.ts";
import type { JetStreamKv } from "./kv.ts";

const RESERVE_BYTES = 4 * 2 ** 20;
/** What must fit beside the reserve for JetStream not to count as full. */
const MARGIN_BYTES = 2 ** 20;
const CHUNK_BYTES = 256 * 1024;

export const JETSTREAM_FULL = new ErrandError("unavailable", "The fleet's storage in NATS JetStream is full.", {
  retryAfterSecs: 5,
});

/**
 * Space set aside in JetStream. A full JetStream refuses every write, so the reserve is then given up for those that
 * must go on: leases, claims, cancels and retention. The fleet is full until the reserve fits again.
 */
export class Reserve {
  isFull = false;
  #refilling = false;

  constructor(
    private readonly conn: ManagedConnection,
    private readonly kv: JetStreamKv,
    private readonly log: Logger,
  ) {}

  async spend(): Promise<void> {
    this.#setFull(true);
    await this.kv.purge();
  }

  /** Sets the reserve aside if it is not. */
  async hold(): Promise<void> {
    if (this.#refilling) return;
    this.#refilling = true;
    try {
      if (!(await this.isHeld())) await this.#refill();
      this.#setFull(false);
    } catch (error) {
      if (error !== JETSTREAM_FULL) throw error;
      await this.spend();
    } finally {
      this.#refilling = false;
    }
  }

  async isHeld(): Promise<boolean> {
    const { subjects = {} } = await this.kv.state("held.*");
    return Object.keys(subjects).length >= RESERVE_BYTES / this.#chunkBytes;
  }

  get #chunkBytes(): number {
    return Math.min(CHUNK_BYTES, this.conn.maxPayload >> 1);
  }

  /** The margin goes first, so that the whole reserve is there only if both fitted. */
  async #refill(): Promise<void> {
    const chunk = new Uint8Array(this.#chunkBytes);
    for (const [name, bytes] of Object.entries({ margin: MARGIN_BYTES, held: RESERVE_BYTES })) {
      for (let index = 0; index < bytes / chunk.length; index++) {
        const subject = `${this.kv.prefix}${name}.${index}`;
        await this.conn.retry(({ jsm }) => jsm.jetstream().publish(subject, chunk).catch(failIfFull));
      }
    }
    await this.kv.removeAll("margin.*");
  }

  #setFull(isFull: boolean): void {
    if (isFull && !this.isFull) this.log.error("JetStream is full, so new tasks are refused until there is room");
    if (!isFull && this.isFull) this.log.info("JetStream has room again");
    this.isFull = isFull;
  }
}

/** For writes that may not use the reserve: they fail, where others are tried again. */
export function failIfFull(error: unknown): never {
  throw isNoRoom(error) ? JETSTREAM_FULL : error;
}
