import type { Database } from "bun:sqlite";
import { ErrandError } from "../core/error.ts";
import type { Records } from "../core/store.ts";
import { DISK_FULL, type DiskReserve, isDiskFull } from "./disk-reserve.ts";

export class SqliteRecords implements Records {
  constructor(
    private readonly db: Database,
    private readonly reserve: DiskReserve,
  ) {}

  async get<T>(collection: string, key: string): Promise<T | undefined> {
    const row = this.db
      .query<{ value: string }, string[]>("SELECT value FROM records WHERE collection = ? AND key = ?")
      .get(collection, key);
    return row ? JSON.parse(row.value) : undefined;
  }

  async put(collection: string, key: string, value: unknown): Promise<void> {
    try {
      this.db.query("INSERT OR REPLACE INTO records VALUES (?, ?, ?)").run(collection, key, JSON.stringify(value));
    } catch (error) {
      throw isDiskFull(error) ? new ErrandError("unavailable", DISK_FULL, { retryAfterSecs: 5 }) : error;
    }
  }

  async delete(collection: string, key: string): Promise<void> {
    this.reserve.use(() => this.db.query("DELETE FROM records WHERE collection = ? AND key = ?").run(collection, key));
  }

  async list<T>(collection: string, keyPrefix: string): Promise<T[]> {
    return this.db
      .query<{ value: string }, string[]>(
        "SELECT value FROM records WHERE collection = ?1 AND key >= ?2 AND key < ?2 || char(0x10FFFF) ORDER BY key",
      )
      .all(collection, keyPrefix)
      .map(({ value }) => JSON.parse(value));
  }
}
