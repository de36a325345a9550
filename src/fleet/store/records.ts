import { ErrandError } from "../../core/error.ts";
import { BATCH_LOGINS, type Records } from "../../core/store.ts";
import { PROFILE_COLLECTIONS } from "../../store/profiles.ts";
import { UNKNOWN_KEY } from "../nats/cipher.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey, type KvEntry } from "../nats/kv.ts";

/** Keys that agree up to their first slash lie together, so that listing them reads no others. */
function folderOf(collection: string, key: string): string {
  return `${hashKey(collection)}.${hashKey(key.split("/", 1)[0] ?? "")}`;
}

function placeOf(collection: string, key: string): string {
  return `${folderOf(collection, key)}.${hashKey(key)}`;
}

/** Records in a key-value bucket, encrypted when the fleet has a key. */
export class NatsRecords implements Records {
  constructor(private readonly nats: Nats) {}

  async get<T>(collection: string, key: string): Promise<T | undefined> {
    const entry = await this.nats.kv.records.last(placeOf(collection, key));
    return entry && (await this.#open<T>(entry)).value;
  }

  async put(collection: string, key: string, value: unknown): Promise<void> {
    const { kv, payloads, cipher } = this.nats;
    if (!cipher.hasKey && [...PROFILE_COLLECTIONS, BATCH_LOGINS].includes(collection)) {
      throw new ErrandError("unsupported", "A fleet saves logins only encrypted, and ERRAND_FLEET_KEY is not set.");
    }
    const place = placeOf(collection, key);
    const old = await kv.records.last(place);
    await kv.records.put(place, await payloads.pack(cipher.encrypt({ key, value }, place), { lasting: true }));
    if (old) await payloads.discard(old.text);
  }

  async delete(collection: string, key: string): Promise<void> {
    const { kv, payloads } = this.nats;
    const old = await kv.records.last(placeOf(collection, key));
    if (!old) return;
    await kv.records.remove(old.seq);
    await payloads.discard(old.text);
  }

  async list<T>(collection: string, keyPrefix: string): Promise<T[]> {
    const filter = keyPrefix.includes("/") ? `${folderOf(collection, keyPrefix)}.*` : `${hashKey(collection)}.>`;
    const found = new Map<string, T>();
    for await (const entry of this.nats.kv.records.scan(filter)) {
      // One value under a key that was given up must not hide the others.
      const record = await this.#open<T>(entry).catch((error) => {
        if (error !== UNKNOWN_KEY) throw error;
        this.nats.log.warn({ collection }, UNKNOWN_KEY.message);
      });
      if (record?.key.startsWith(keyPrefix)) found.set(record.key, record.value);
    }
    return [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, value]) => value);
  }

  async #open<T>({ key, text }: KvEntry): Promise<{ key: string; value: T }> {
    return this.nats.cipher.decrypt(await this.nats.payloads.unpack(text), key);
  }
}
