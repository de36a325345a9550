import { ReadableStream } from "node:stream/web";
import type { ObjectInfo } from "@nats-io/obj";
import { ErrandError } from "../../core/error.ts";
import type { StoredFile } from "../../core/store.ts";
import { sleep } from "../../core/time.ts";
import { type Client, type ManagedConnection, unavailable } from "./connection.ts";
import { hashKey, type KvEntry } from "./kv.ts";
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
  /** Where its chunks are, even if its upload was cut short. Version 0.1 wrote none. */
  chunks?: { nuid: string; after: number };
}

/** The object store, with reads that keep to the reader's pace and removals that leave nothing behind. */
export class Objects {
  constructor(
    private readonly conn: ManagedConnection,
    private readonly kv: KvStores,
    private readonly reserve: Reserve,
  ) {}

  async put(group: Group, name: string, content: Blob, signal?: AbortSignal): Promise<void> {
    if (this.reserve.isFull) throw JETSTREAM_FULL;
    const old = await this.#info(group.key, name, signal);
    const upload = (): Promise<void> =>
      this.conn.retry((client) => this.#upload(client, group, name, content, signal), signal);
    await upload().catch(async (error) => {
      if (error !== JETSTREAM_FULL) throw error;
      // Another's upload may be what fills JetStream, and that is gone a moment later.
      await sleep(AFTER_FULL_MS, signal);
      await upload();
    });
    if (old) await this.#remove(old);
  }

  /** In the object store's format. Its client would clean up by a filtered purge; see `JetStreamKv.purge`. */
  async #upload({ jsm }: Client, group: Group, name: string, content: Blob, signal?: AbortSignal): Promise<void> {
    const { notes, objects } = this.kv;
    const publish = (key: string, data: Uint8Array | string): Promise<unknown> =>
      jsm
        .jetstream()
        .publish(objects.prefix + key, data)
        .catch(failIfFull);
    // Knowing where its chunks start spares each reader a search of the whole stream.
    const [nuid, after] = [hashKey(crypto.randomUUID()), (await objects.state(undefined, signal)).last_seq];
    const record: ObjectRecord = { ...group, name, at: Date.now(), chunks: { nuid, after } };
    await notes.put(group.key, JSON.stringify(record), signal);
    try {
      const chunkBytes = Math.min(CHUNK_BYTES, this.conn.maxPayload);
      const hash = new Bun.CryptoHasher("sha256");
      const { size } = content;
      for (let start = 0; start < size; start += chunkBytes) {
        const chunk = await content
          .slice(start, start + chunkBytes)
          .bytes()
          .catch(unreadable);
        hash.update(chunk);
        await publish(`C.${nuid}`, chunk);
      }
      const info: Omit<ObjectInfo, "revision"> = {
        bucket: storeName(this.conn.name, "objects"),
        name: `${group.key}/${name}`,
        nuid,
        size,
        chunks: Math.ceil(size / chunkBytes),
        digest: `SHA-256=${hash.digest().toBase64({ alphabet: "base64url" })}`,
        mtime: new Date().toISOString(),
        deleted: false,
        metadata: { after: String(after) },
        options: { max_chunk_size: chunkBytes },
      };
      await publish(metaKey(info.name), JSON.stringify(info));
    } catch (error) {
      await objects.removeAll(`C.${nuid}`, after, signal);
      throw error;
    }
  }

  async open(key: string, name: string, signal?: AbortSignal): Promise<StoredFile | undefined> {
    const info = await this.#info(key, name, signal);
    if (!info) return undefined;
    const read: StoredFile["read"] = (start, end) =>
      ReadableStream.from(this.#bytes(info, start, end, signal)) as never;
    return { size: info.size, read };
  }

  async removeGroup(key: string): Promise<void> {
    const { notes } = this.kv;
    if (await notes.last(key)) for await (const record of notes.walk(key)) await this.removeRecorded(record);
  }

  async removeRecorded(record: KvEntry): Promise<void> {
    const { notes, objects } = this.kv;
    const { name, chunks } = record.json<ObjectRecord>();
    const info = await this.#info(record.key, name);
    if (info) await this.#remove(info);
    if (chunks && chunks.nuid !== info?.nuid) await objects.removeAll(`C.${chunks.nuid}`, chunks.after);
    await notes.remove(record.seq);
  }

  async #remove(info: ObjectInfo): Promise<void> {
    for await (const chunk of this.#chunks(info)) await this.kv.objects.remove(chunk.seq);
    await this.kv.objects.remove(info.revision);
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

  async *#chunks(info: ObjectInfo, signal?: AbortSignal): AsyncIterable<KvEntry> {
    let left = info.chunks;
    if (left === 0) return;
    for await (const chunk of this.kv.objects.walk(`C.${info.nuid}`, Number(info.metadata?.after), signal)) {
      yield chunk;
      if (--left === 0) return;
    }
  }

  async #info(key: string, name: string, signal?: AbortSignal): Promise<ObjectInfo | undefined> {
    const entry = await this.kv.objects.last(metaKey(`${key}/${name}`), signal);
    return entry && { ...entry.json<ObjectInfo>(), revision: entry.seq };
  }
}

/** The client that version 0.1 stored with encodes a name as Latin-1, and cannot store any other. */
function metaKey(name: string): string {
  const bytes = Buffer.from(name, /[\u0100-\uffff]/.test(name) ? "utf8" : "latin1");
  return `M.${bytes.toBase64({ alphabet: "base64url" })}`;
}

/** Trying again would not bring a local file back. */
function unreadable(cause: unknown): never {
  throw new ErrandError("failed", "A file was removed while it was being stored.", { cause });
}
