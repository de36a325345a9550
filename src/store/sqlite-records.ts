import type { Database } from "bun:sqlite";
import type { Records } from "../core/store.ts";

export class SqliteRecords implements Records {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async get<T>(collection: string, key: string): Promise<T | undefined> {
    const row = this.#db
      .query<{ value: string }, string[]>("SELECT value FROM records WHERE collection = ? AND key = ?")
      .get(collection, key);
    return row ? JSON.parse(row.value) : undefined;
  }

  async put(collection: string, key: string, value: unknown): Promise<void> {
    this.#db.query("INSERT OR REPLACE INTO records VALUES (?, ?, ?)").run(collection, key, JSON.stringify(value));
  }

  async delete(collection: string, key: string): Promise<void> {
    this.#db.query("DELETE FROM records WHERE collection = ? AND key = ?").run(collection, key);
  }

  async list<T>(collection: string, keyPrefix: string): Promise<T[]> {
    return this.#db
      .query<{ value: string }, string[]>(
        "SELECT value FROM records WHERE collection = ?1 AND key >= ?2 AND key < ?2 || char(0x10FFFF) ORDER BY key",
      )
      .all(collection, keyPrefix)
      .map(({ value }) => JSON.parse(value));
  }
}
