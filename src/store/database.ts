import { Database } from "bun:sqlite";
import { closeSync, mkdirSync, openSync, statSync } from "node:fs";
import { join } from "node:path";
import { ErrandError, messageOf } from "../core/error.ts";
import { ownEntries } from "./disk-files.ts";
import { DISK_FULL, isDiskFull } from "./disk-reserve.ts";

/** Entry N takes the format from version N to N + 1. Released entries never change. */
const MIGRATIONS = [
  `CREATE TABLE tasks (
     num INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, owner TEXT NOT NULL, context_id TEXT NOT NULL,
     state TEXT NOT NULL, updated_at INTEGER NOT NULL, bytes INTEGER NOT NULL DEFAULT 0, snapshot TEXT NOT NULL);
   CREATE INDEX tasks_by_time ON tasks (owner, updated_at);
   CREATE INDEX tasks_by_state ON tasks (owner, state, updated_at);
   CREATE INDEX tasks_by_context ON tasks (owner, context_id, updated_at);
   -- A row holds a run of a task's events as a JSON array, up to the one numbered last_seq.
   CREATE TABLE events (task_id TEXT, last_seq INTEGER, run TEXT NOT NULL, PRIMARY KEY (task_id, last_seq)) WITHOUT ROWID;
   CREATE TABLE records (collection TEXT, key TEXT, value TEXT NOT NULL, PRIMARY KEY (collection, key)) WITHOUT ROWID;

   -- Running totals, so that neither a list nor retention has to count every task.
   CREATE TABLE totals (owner TEXT, state TEXT, tasks INTEGER, bytes INTEGER, PRIMARY KEY (owner, state)) WITHOUT ROWID;
   CREATE TRIGGER task_added AFTER INSERT ON tasks BEGIN
     INSERT INTO totals VALUES (new.owner, new.state, 1, new.bytes)
       ON CONFLICT DO UPDATE SET tasks = tasks + 1, bytes = bytes + new.bytes;
   END;
   CREATE TRIGGER task_changed AFTER UPDATE ON tasks BEGIN
     UPDATE totals SET tasks = tasks - 1, bytes = bytes - old.bytes WHERE owner = old.owner AND state = old.state;
     INSERT INTO totals VALUES (new.owner, new.state, 1, new.bytes)
       ON CONFLICT DO UPDATE SET tasks = tasks + 1, bytes = bytes + new.bytes;
   END;
   CREATE TRIGGER task_removed AFTER DELETE ON tasks BEGIN
     UPDATE totals SET tasks = tasks - 1, bytes = bytes - old.bytes WHERE owner = old.owner AND state = old.state;
     DELETE FROM events WHERE task_id = old.id;
   END;`,

  `-- See search-index.ts. A row's key is its task's updated_at, and then the low bits of its num.
   CREATE VIRTUAL TABLE search USING fts5(
     tokens, num UNINDEXED, tokenize = "ascii tokenchars '_'", columnsize = 0);
   CREATE TABLE search_backlog (num INTEGER PRIMARY KEY, old_key INTEGER);
   INSERT INTO search_backlog (num) SELECT num FROM tasks;
   CREATE TRIGGER search_added AFTER INSERT ON tasks BEGIN
     INSERT INTO search_backlog (num) VALUES (new.num) ON CONFLICT DO NOTHING;
   END;
   CREATE TRIGGER search_changed AFTER UPDATE ON tasks BEGIN
     INSERT INTO search_backlog VALUES (old.num, (old.updated_at << 20) + (old.num & 0xFFFFF)) ON CONFLICT DO NOTHING;
   END;
   CREATE TRIGGER search_removed AFTER DELETE ON tasks BEGIN
     INSERT INTO search_backlog VALUES (old.num, (old.updated_at << 20) + (old.num & 0xFFFFF)) ON CONFLICT DO NOTHING;
   END;`,

  `ALTER TABLE tasks ADD COLUMN request_key TEXT;
   CREATE INDEX tasks_by_request ON tasks (request_key) WHERE request_key IS NOT NULL;`,

  `-- No table changes. But earlier versions would ignore a stored task's new options, such as writes, and must not run it.
   INSERT INTO search (search) VALUES ('optimize');`,
];
/** Earlier formats left deleted text in the search index and in free pages. */
const FIRST_ERASING_FORMAT = 4;

export function databasePath(dataDir: string): string {
  return join(dataDir, "errand.db");
}

/** Gives the format that it found. */
function migrate(db: Database, dataDir: string): number {
  const { user_version: version } = db.query("PRAGMA user_version").get() as { user_version: number };
  if (version > MIGRATIONS.length) {
    const known = `format ${version}; this one reads up to ${MIGRATIONS.length}`;
    throw new ErrandError("unsupported", `${dataDir} was written by a newer Errand (${known}). Upgrade Errand.`);
  }
  if (version === MIGRATIONS.length) return version;
  for (const migration of MIGRATIONS.slice(version)) db.run(migration);
  db.run(`PRAGMA user_version = ${MIGRATIONS.length}`);
  return version;
}

function eraseFreePages(db: Database): void {
  try {
    db.run("VACUUM; PRAGMA wal_checkpoint(TRUNCATE)");
  } catch (error) {
    // It needs room for a copy of the database, which is no reason not to start.
    if (!isDiskFull(error)) throw error;
  }
}

function damaged(dataDir: string, cause: string): ErrandError {
  const afresh = `move errand.db* and files/ out of ${dataDir} to start afresh`;
  const advice = `Nothing was deleted. Restore it from a backup, or ${afresh}.`;
  return new ErrandError("unavailable", `The database ${databasePath(dataDir)} ${cause}. ${advice}`);
}

/** Why start-up stops, for an error that came from the data folder. */
export function unusable(dataDir: string, error: unknown): ErrandError {
  if (error instanceof ErrandError) return error;
  if (isDiskFull(error)) return new ErrandError("unavailable", `${DISK_FULL} Free some space for ${dataDir}.`);
  if (/^SQLITE_(CORRUPT|NOTADB)/.test((error as ErrnoException).code ?? "")) {
    return damaged(dataDir, `is corrupt (${messageOf(error)})`);
  }
  const advice = "Set ERRAND_DATA_DIR to a folder that this user can write.";
  return new ErrandError("unavailable", `The data folder ${dataDir} cannot be used: ${messageOf(error)}. ${advice}`);
}

function createPrivately(dataDir: string, path: string): void {
  mkdirSync(dataDir, { recursive: true, mode: 0o700 });
  // Closing any descriptor of a file drops the process's locks on it, so one that exists is left alone.
  try {
    closeSync(openSync(path, "wx", 0o600));
  } catch (error) {
    if ((error as ErrnoException).code !== "EEXIST") throw error;
  }
}

const sizeOf = (path: string): number | undefined => statSync(path, { throwIfNoEntry: false })?.size;

/** With a new database, every stored file would look like an orphan. */
function refuseLostDatabase(dataDir: string): void {
  const size = sizeOf(databasePath(dataDir));
  if (size || (!sizeOf(`${databasePath(dataDir)}-wal`) && ownEntries(join(dataDir, "files")).next().done)) return;
  // Another process may just have made it.
  if (sizeOf(databasePath(dataDir))) return;
  throw damaged(dataDir, `is ${size === 0 ? "empty" : "missing"}, but the folder holds the data of earlier tasks`);
}

/** A database of up to `checkBytes` is read whole, to find damage now and not in the middle of some task. */
export function openDatabase(dataDir: string, checkBytes = 0): Database {
  try {
    refuseLostDatabase(dataDir);
    createPrivately(dataDir, databasePath(dataDir));
    const db = new Database(databasePath(dataDir), { strict: true });
    db.run("PRAGMA busy_timeout = 5000; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON");
    // What is deleted or replaced is overwritten, and not left in a free page.
    db.run("PRAGMA secure_delete = ON");
    if ((sizeOf(databasePath(dataDir)) ?? 0) <= checkBytes) {
      const [[verdict] = []] = db.query("PRAGMA quick_check(1)").values();
      if (verdict !== "ok") throw damaged(dataDir, `is corrupt (${String(verdict).split("\n").at(-1)})`);
    }
    const format = db.transaction(() => migrate(db, dataDir)).immediate();
    if (format > 0 && format < FIRST_ERASING_FORMAT) eraseFreePages(db);
    return db;
  } catch (error) {
    throw unusable(dataDir, error);
  }
}

/** Holds the folder for one server. The system lets go of the lock however the process ends. */
export function lockDataDir(dataDir: string): { close(): void } {
  const path = join(dataDir, "server.lock");
  try {
    createPrivately(dataDir, path);
    const lock = new Database(path);
    lock.run("PRAGMA journal_mode = OFF");
    lock.run("BEGIN EXCLUSIVE");
    return lock;
  } catch (error) {
    if ((error as ErrnoException).code !== "SQLITE_BUSY") throw unusable(dataDir, error);
    const advice = "Stop it, or give this one its own ERRAND_DATA_DIR.";
    throw new ErrandError("unavailable", `Another Errand server is using the data folder ${dataDir}. ${advice}`);
  }
}
