import { ErrandError } from "../../core/error.ts";
import type { Records } from "../../core/store.ts";
import { PROFILE_COLLECTIONS } from "../../store/profiles.ts";
import type { Nats } from "../nats/index.ts";
import { UNKNOWN_KEY } from "../nats/seal.ts";
import { type Entry, token } from "../nats/shelf.ts";

/** Keys that agree up to their first slash lie together, so that listing them reads no others. */
function folderOf(collection: string, key: string): string {
  return `${token(collection)}.${token(key.split("/", 1)[0] ?? "")}`;
}

function placeOf(collection: string, key: string): string {
  return `${folderOf(collection, key)}.${token(key)}`;
}

/** Records in a key-value bucket, encrypted when the fleet has a key. */
export class NatsRecords implements Records {
  constructor(private readonly nats: Nats) {}

  async get<T>(collection: string, key: string): Promise<T | undefined> {
    const entry = await this.nats.shelves.records.last(placeOf(collection, key));
    return entry && (await this.#open<T>(entry)).value;
  }

  async put(collection: string, key: string, value: unknown): Promise<void> {
    const { shelves, parcels, seal } = this.nats;
    if (!seal.hasKey && PROFILE_COLLECTIONS.includes(collection)) {
      throw new ErrandError("unsupported", "A fleet saves logins only encrypted, and ERRAND_FLEET_KEY is not set.");
    }
    const place = placeOf(collection, key);
    const old = await shelves.records.last(place);
    await shelves.records.put(place, await parcels.pack(seal.close({ key, value }, place), { lasting: true }));
    if (old) await parcels.discard(old.text);
  }

  async delete(collection: string, key: string): Promise<void> {
    const { shelves, parcels } = this.nats;
    const old = await shelves.records.last(placeOf(collection, key));
    if (!old) return;
    await shelves.records.remove(old.seq);
    await parcels.discard(old.text);
  }

  async list<T>(collection: string, keyPrefix: string): Promise<T[]> {
    const filter = keyPrefix.includes("/") ? `${folderOf(collection, keyPrefix)}.*` : `${token(collection)}.>`;
    const found = new Map<string, T>();
    for await (const entry of this.nats.shelves.records.scan(filter)) {
      // One value under a key that was given up must not hide the others.
      const record = await this.#open<T>(entry).catch((error) => {
        if (error !== UNKNOWN_KEY) throw error;
        this.nats.log.warn({ collection }, UNKNOWN_KEY.message);
      });
      if (record?.key.startsWith(keyPrefix)) found.set(record.key, record.value);
    }
    return [...found].sort(([a], [b]) => (a < b ? -1 : 1)).map(([, value]) => value);
  }

  async #open<T>({ key, text }: Entry): Promise<{ key: string; value: T }> {
    return this.nats.seal.open(await this.nats.parcels.unpack(text), key);
  }
}
