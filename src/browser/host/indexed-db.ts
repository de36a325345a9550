// These functions run in a page, so each is self-contained. They read and write Playwright's format.
import type { IndexedDatabase } from "../../core/browser.ts";

type Store = IndexedDatabase["stores"][number];

/** By Playwright's names for them. */
export const typedArrayClasses = () => ({
  i8: Int8Array,
  ui8: Uint8Array,
  ui8c: Uint8ClampedArray,
  i16: Int16Array,
  ui16: Uint16Array,
  i32: Int32Array,
  ui32: Uint32Array,
  f32: Float32Array,
  f64: Float64Array,
  bi64: BigInt64Array,
  bui64: BigUint64Array,
});
export type TypedArrays = ReturnType<typeof typedArrayClasses>;

/** Each database in turn, while they fit in `room` characters of JSON. `omitted` says what was left out, and why. */
export async function readDatabases(
  room: number,
  typedArrays: TypedArrays,
): Promise<{ databases: IndexedDatabase[]; omitted: string[] }> {
  const BATCH = 50;
  const omitted = new Set<string>();
  const result = <T>(request: IDBRequest<T>): Promise<T> =>
    new Promise((resolve, reject) => {
      request.onsuccess = () => resolve(request.result);
      request.onerror = () => reject(request.error);
    });
  const base64 = (buffer: ArrayBufferLike, from = 0, length = buffer.byteLength): string => {
    if (length > room) throw new RangeError();
    return btoa(Array.from(new Uint8Array(buffer, from, length), (byte) => String.fromCharCode(byte)).join(""));
  };

  /** As `{value}` if JSON can hold it, else as `{valueEncoded}`. */
  const field = (name: string, whole: unknown): object => {
    const seen = new Map<unknown, number>();
    let plain = true;
    const special = (encoded: unknown): unknown => {
      plain = false;
      return encoded;
    };
    const encode = (value: unknown): unknown => {
      if (typeof value === "string" || typeof value === "boolean") return value;
      if (value === null) return { v: "null" };
      if (Object.is(value, -0)) return special({ v: "-0" });
      if (Number.isFinite(value)) return value;
      if (typeof value === "bigint") return special({ bi: String(value) });
      if (typeof value !== "object") return special({ v: String(value) });
      if (value instanceof Date) return special({ d: value.toJSON() });
      if (value instanceof RegExp) return special({ r: { p: value.source, f: value.flags } });
      if (value instanceof Error) return special({ e: { n: value.name, m: value.message, s: value.stack } });
      if (value instanceof ArrayBuffer) return special({ ab: { b: base64(value) } });
      for (const [k, type] of Object.entries(typedArrays))
        if (value instanceof type)
          return special({ ta: { k, b: base64(value.buffer, value.byteOffset, value.byteLength) } });
      if (seen.has(value)) return special({ ref: seen.get(value) });
      seen.set(value, seen.size + 1);
      if (Array.isArray(value)) return ["a", ...Array.from(value, encode)];
      if (value instanceof Set) return special(["s", ...Array.from(value, encode)]);
      if (value instanceof Map) return special(["m", ...[...value].flat().map(encode)]);
      if (Object.getPrototypeOf(value) !== Object.prototype) throw new TypeError(value.constructor.name);
      return ["o", ...Object.entries(value).flatMap(([key, inner]) => [key, encode(inner)])];
    };
    const encoded = encode(whole);
    return plain ? { [name]: whole } : { [`${name}Encoded`]: encoded };
  };

  const pathOf = ({ keyPath }: IDBObjectStore | IDBIndex): object =>
    keyPath === null ? {} : Array.isArray(keyPath) ? { keyPathArray: keyPath } : { keyPath };

  const readStore = async (store: IDBObjectStore): Promise<Store> => {
    const records: Store["records"] = [];
    const indexes = Array.from(store.indexNames, (name) => store.index(name)).map((index) => ({
      ...{ name: index.name, multiEntry: index.multiEntry, unique: index.unique },
      ...pathOf(index),
    }));
    for (let range: IDBKeyRange | null = null; ; ) {
      const keys: IDBValidKey[] = await result(store.getAllKeys(range, BATCH));
      for (const [at, value] of (await result(store.getAll(range, BATCH))).entries()) {
        try {
          records.push({ ...(store.keyPath === null && field("key", keys[at])), ...field("value", value) });
          room -= JSON.stringify(records.at(-1)).length;
        } catch (error) {
          if (!(error instanceof TypeError)) throw error;
          omitted.add(`records of ${JSON.stringify(store.transaction.db.name)} that hold a ${error.message}`);
        }
        if (room < 0) throw new RangeError();
      }
      if (keys.length < BATCH)
        return { name: store.name, autoIncrement: store.autoIncrement, ...pathOf(store), indexes, records };
      range = IDBKeyRange.lowerBound(keys.at(-1), true);
    }
  };

  const databases: IndexedDatabase[] = [];
  for (const { name = "" } of await indexedDB.databases()) {
    const opening = indexedDB.open(name);
    // It was deleted meanwhile, and must not be made again.
    opening.onupgradeneeded = () => opening.transaction?.abort();
    const db = await result(opening);
    const before = room;
    try {
      const names = [...db.objectStoreNames];
      const transaction = names.length > 0 ? db.transaction(names) : undefined;
      const stores: Store[] = [];
      for (const store of names) if (transaction) stores.push(await readStore(transaction.objectStore(store)));
      databases.push({ name, version: db.version, stores });
    } catch (error) {
      if (!(error instanceof RangeError)) throw error;
      omitted.add(`${JSON.stringify(name)}, which is too large`);
      room = before;
    } finally {
      db.close();
    }
  }
  return { databases, omitted: [...omitted] };
}

/** Into an origin that has none of them. It also takes the encoding of Playwright's earlier versions. */
export async function writeDatabases(databases: IndexedDatabase[], typedArrays: TypedArrays): Promise<void> {
  const bytes = (text: string): ArrayBuffer => Uint8Array.from(atob(text), (char) => char.charCodeAt(0)).buffer;

  // biome-ignore lint/suspicious/noExplicitAny: a profile's JSON; what is malformed throws, and is reported
  const decode = (value: any, seen: unknown[] = []): unknown => {
    if (typeof value !== "object" || value === null) return value;
    if (value.a) return decode(["a", ...value.a], seen);
    if (value.o) return decode(["o", ...value.o.flatMap(({ k, v }: Record<string, unknown>) => [k, v])], seen);
    if (Array.isArray(value)) {
      const [tag, ...items] = value;
      const made: object = tag === "a" ? [] : tag === "s" ? new Set() : tag === "m" ? new Map() : {};
      seen.push(made);
      const inner = items.map((item) => decode(item, seen));
      for (const [at, item] of inner.entries()) {
        if (Array.isArray(made)) made.push(item);
        else if (made instanceof Set) made.add(item);
        else if (at % 2 === 0) continue;
        else if (made instanceof Map) made.set(inner[at - 1], item);
        else Object.defineProperty(made, inner[at - 1] as string, { value: item, enumerable: true });
      }
      return made;
    }
    if ("ref" in value) return seen[value.ref - 1];
    if ("v" in value) return value.v === "undefined" ? undefined : value.v === "null" ? null : Number(value.v);
    if ("d" in value) return new Date(value.d ?? Number.NaN);
    if ("bi" in value) return BigInt(value.bi);
    if ("r" in value) return new RegExp(value.r.p, value.r.f);
    if ("e" in value) return Object.assign(new Error(value.e.m), { name: value.e.n, stack: value.e.s });
    if ("ab" in value) return bytes(value.ab.b);
    return new typedArrays[value.ta.k as "ui8"](bytes(value.ta.b));
  };

  for (const { name, version, stores } of databases) {
    const opening = indexedDB.open(name, version);
    opening.onupgradeneeded = () => {
      for (const { name, keyPath, keyPathArray, autoIncrement, indexes, records } of stores) {
        const store = opening.result.createObjectStore(name, { keyPath: keyPathArray ?? keyPath, autoIncrement });
        for (const index of indexes) store.createIndex(index.name, index.keyPathArray ?? index.keyPath ?? "", index);
        for (const { key, keyEncoded, value, valueEncoded } of records)
          store.add(
            valueEncoded === undefined ? value : decode(valueEncoded),
            (key ?? decode(keyEncoded)) as IDBValidKey,
          );
      }
    };
    await new Promise((resolve, reject) => {
      opening.onsuccess = resolve;
      opening.onerror = () => reject(opening.error);
    });
    opening.result.close();
  }
}
