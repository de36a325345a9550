import { type ObjectInfo, type ObjectStore, Objm } from "@nats-io/obj";
import type { StoredFile } from "../../core/store.ts";
import { sleep } from "../../core/time.ts";
import { type Client, type ManagedConnection, unavailable } from "./connection.ts";
import type { Entry } from "./kv.ts";
import { type KvStores, storeName } from "./layout.ts";
import { failIfFull, JETSTREAM_FULL, type Reserve } from "./reserve.ts";

const CHUNK_BYTES = 256 * 1024;
const AFTER_FULL_MS = 200;

/** Objects that are removed together. */
export interface Group {
  key: string;
  /** They stay while this task does. With neither this nor `lasting`, they are orphans once they are old. */
  taskId?: string;
  lasting?: boolean;
}

/** Written before its object, because the object store can only list all of its names at once. */
export interface ObjectRecord extends Group {
  name: string;
  at: number;
}

/** The object store, with reads that keep to the reader's pace and removals that leave nothing behind. */
export class Objects {
  readonly #conn: ManagedConnection;
  readonly #kv: KvStores;
  readonly #reserve: Reserve;
  #store?: ObjectStore;

  constructor(conn: ManagedConnection, kv: KvStores, reserve: Reserve) {
    this.#reserve = reserve;
    this.#conn = conn;
    this.#kv = kv;
  }

  async put(group: Group, name: string, content: Blob, signal?: AbortSignal): Promise<void> {
    if (this.#reserve.isFull) throw JETSTREAM_FULL;
    const { notes, objects } = this.#kv;
    const [{ last_seq }] = await Promise.all([
      objects.state(undefined, signal),
      notes.put(group.key, JSON.stringify({ ...group, name, at: Date.now() } satisfies ObjectRecord), signal),
    ]);
    // Knowing where its chunks start spares each reader a search of the whole stream.
    const metadata = { after: String(last_seq) };
    const meta = { name: `${group.key}/${name}`, metadata, options: { max_chunk_size: CHUNK_BYTES } };
    // The client removes the chunks of an upload that fails.
    const upload = async (client: Client) => (await this.#open(client)).put(meta, content.stream()).catch(failIfFull);
    // Another's upload may be what fills JetStream, and it is gone a moment later.
    const again = (error: unknown) => (error === JETSTREAM_FULL ? sleep(AFTER_FULL_MS, signal) : Promise.reject(error));
    await this.#conn.retry(upload, signal).catch((error) => again(error).then(() => this.#conn.retry(upload, signal)));
  }

  async open(key: string, name: string, signal?: AbortSignal): Promise<StoredFile | undefined> {
    const info = await this.#info(key, name, signal);
    if (!info) return undefined;
    return { size: info.size, read: (start, end) => streamOf(this.#bytes(info, start, end, signal)) };
  }

  async removeGroup(key: string): Promise<void> {
    const { notes } = this.#kv;
    if (await notes.last(key)) for await (const record of notes.walk(key)) await this.removeRecorded(record);
  }

  async removeRecorded(record: Entry): Promise<void> {
    const { notes, objects } = this.#kv;
    const info = await this.#info(record.key, record.json<ObjectRecord>().name);
    if (info) {
      for await (const chunk of this.#chunks(info)) await objects.remove(chunk.seq);
      await objects.remove(info.revision);
    }
    await notes.remove(record.seq);
  }

  async *#bytes(info: ObjectInfo, start: number, end: number, signal?: AbortSignal): AsyncIterable<Uint8Array> {
    if (start >= end) return;
    let offset = 0;
    for await (const { data } of this.#chunks(info, signal)) {
      if (offset + data.length > start) yield data.subarray(Math.max(0, start - offset), end - offset);
      offset += data.length;
      if (offset >= Math.min(end, info.size)) return;
    }
    throw unavailable("The file was replaced or removed while it was being read");
  }

  async *#chunks(info: ObjectInfo, signal?: AbortSignal): AsyncIterable<Entry> {
    let left = info.chunks;
    if (left === 0) return;
    for await (const chunk of this.#kv.objects.walk(`C.${info.nuid}`, Number(info.metadata?.after), signal)) {
      yield chunk;
      if (--left === 0) return;
    }
  }

  #info(key: string, name: string, signal?: AbortSignal): Promise<ObjectInfo | null> {
    return this.#conn.retry(async (client) => (await this.#open(client)).info(`${key}/${name}`), signal);
  }

  async #open({ jsm }: Client): Promise<ObjectStore> {
    this.#store ??= await new Objm(jsm.jetstream()).open(storeName(this.#conn.name, "objects"), false);
    return this.#store;
  }
}

function streamOf(chunks: AsyncIterable<Uint8Array>): ReadableStream<Uint8Array> {
  const reader = chunks[Symbol.asyncIterator]();
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await reader.next();
      if (done) stream.close();
      else stream.enqueue(value);
    },
  });
}
