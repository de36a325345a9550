import {
  JetStreamApiCodes,
  JetStreamApiError,
  type StreamInfoRequestOptions,
  type StreamState,
} from "@nats-io/jetstream";
import { type ManagedConnection, REQUEST_MS } from "./connection.ts";

/** A scan asks for this many messages one by one before it sets up a consumer for the rest. */
const ONE_BY_ONE = 32;
const PER_FETCH = 500;
const CONFLICT: number[] = [
  JetStreamApiCodes.StreamWrongLastSequence,
  JetStreamApiCodes.StreamWrongLastSequenceUnknown,
];
const ALREADY_GONE = /not found|no message found|EOF/;

/** Any text as one part of a subject or key. */
export function hashKey(...texts: string[]): string {
  return Bun.SHA256.hash(JSON.stringify(texts), "base64url").slice(0, 22);
}

export class KvEntry {
  constructor(
    readonly key: string,
    /** Its place in the stream, which for a key-value bucket is its revision. */
    readonly seq: number,
    readonly data: Uint8Array,
  ) {}

  get text(): string {
    return new TextDecoder().decode(this.data);
  }

  json<T>(): T {
    return JSON.parse(this.text);
  }
}

/** One JetStream stream or bucket, by key. Reads go to its leader, and every call outlasts a change of leader. */
export class JetStreamKv {
  constructor(
    private readonly conn: ManagedConnection,
    readonly stream: string,
    readonly prefix: string,
  ) {}

  last(key: string, signal?: AbortSignal): Promise<KvEntry | undefined> {
    return this.#get({ last_by_subj: this.prefix + key }, signal);
  }

  at(seq: number, signal?: AbortSignal): Promise<KvEntry | undefined> {
    return this.#get({ seq }, signal);
  }

  /** What matches the filter, oldest first, read only as fast as it is used. */
  async *walk(filter: string, afterSeq = 0, signal?: AbortSignal): AsyncIterable<KvEntry> {
    for (let seq = afterSeq; ; ) {
      const entry = await this.#get({ seq: seq + 1, next_by_subj: this.prefix + filter }, signal);
      if (!entry) return;
      yield entry;
      seq = entry.seq;
    }
  }

  /** Like `walk`, for what may be many small entries. A key that is written meanwhile may come twice. */
  async *scan(filter: string, afterSeq = 0, signal?: AbortSignal): AsyncIterable<KvEntry> {
    let seq = afterSeq;
    let count = 0;
    for await (const entry of this.walk(filter, seq, signal)) {
      yield entry;
      seq = entry.seq;
      if (++count === ONE_BY_ONE) break;
    }
    if (count < ONE_BY_ONE) return;
    try {
      for await (const entry of this.#fetch(filter, seq)) {
        yield entry;
        seq = entry.seq;
      }
    } catch {
      // A consumer only saves time: the walk makes up for one that failed, or whose replica lags.
    }
    yield* this.walk(filter, seq, signal);
  }

  async put(key: string, text: string, signal?: AbortSignal): Promise<number> {
    return (await this.conn.retry(({ jsm }) => jsm.jetstream().publish(this.prefix + key, text), signal)).seq;
  }

  /** Writes only if the key's newest entry is still `expected` (0 for none). Gives the new one, or else undefined. */
  compareAndSet(key: string, text: string, expected: number, signal?: AbortSignal): Promise<number | undefined> {
    return this.conn.retry(async ({ jsm }) => {
      try {
        const expect = { lastSubjectSequence: expected };
        return (await jsm.jetstream().publish(this.prefix + key, text, { expect })).seq;
      } catch (error) {
        if (!(error instanceof JetStreamApiError && CONFLICT.includes(error.code))) throw error;
        const found = await this.last(key, signal);
        // A new leader may have judged by what it had not yet caught up with.
        if ((found?.seq ?? 0) === expected) throw error;
        // An earlier try may have been stored, and only its acknowledgement lost.
        return found?.text === text ? found.seq : undefined;
      }
    }, signal);
  }

  /**
   * Removes that one entry, so never a newer value of its key, and leaves no marker. Of several entries with one key
   * the oldest must go first: otherwise NATS 2.9 loses track of the rest.
   */
  remove(seq: number, signal?: AbortSignal): Promise<void> {
    return this.conn.retry(async ({ jsm }) => {
      await jsm.streams.deleteMessage(this.stream, seq, false).catch((error) => {
        if (!(error instanceof JetStreamApiError && ALREADY_GONE.test(error.message))) throw error;
      });
    }, signal);
  }

  /** Removes everything. Never purge by a filter: NATS 2.9.10 goes on counting what that removes against its limit. */
  async purge(): Promise<void> {
    await this.conn.retry(({ jsm }) => jsm.streams.purge(this.stream));
  }

  /** Removes what matches the filter, one by one. */
  async removeAll(filter: string, afterSeq = 0, signal?: AbortSignal): Promise<void> {
    for await (const { seq } of this.walk(filter, afterSeq, signal)) await this.remove(seq, signal);
  }

  /** With a filter, it also lists the keys that match. */
  async state(filter?: string, signal?: AbortSignal): Promise<StreamState> {
    const options = filter ? ({ subjects_filter: this.prefix + filter } as StreamInfoRequestOptions) : undefined;
    return (await this.conn.retry(({ jsm }) => jsm.streams.info(this.stream, options), signal)).state;
  }

  async #get(query: object, signal?: AbortSignal): Promise<KvEntry | undefined> {
    const found = await this.conn.retry(
      ({ jsm }) => jsm.streams.getMessage(this.stream, query as { seq: number }),
      signal,
    );
    return found ? this.#entry(found) : undefined;
  }

  async *#fetch(filter: string, afterSeq: number): AsyncIterable<KvEntry> {
    const options = { filter_subjects: this.prefix + filter, opt_start_seq: afterSeq + 1, inactive_threshold: 10_000 };
    const consumer = await this.conn.retry(({ jsm }) => jsm.jetstream().consumers.get(this.stream, options));
    try {
      for (let left = (await consumer.info(true)).num_pending; left > 0; ) {
        const batch = await consumer.fetch({ max_messages: Math.min(left, PER_FETCH), expires: 1000 });
        // The consumer may be lost with its server.
        const giveUp = setTimeout(() => batch.stop(), 2 * REQUEST_MS);
        const messages = await Array.fromAsync(batch).finally(() => clearTimeout(giveUp));
        for (const message of messages) yield this.#entry(message);
        left = messages.at(-1)?.info.pending ?? 0;
      }
    } finally {
      consumer.delete().catch(() => {});
    }
  }

  #entry({ subject, seq, data }: { subject: string; seq: number; data: Uint8Array }): KvEntry {
    return new KvEntry(subject.slice(this.prefix.length), seq, data);
  }
}
