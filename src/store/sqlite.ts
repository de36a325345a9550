import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskEvent } from "../core/event.ts";
import type { Logger } from "../core/log.ts";
import type { Store } from "../core/store.ts";
import type { Task } from "../core/task.ts";
import { taskIdOf } from "../core/workspace.ts";
import type { Settings } from "../settings.ts";
import { databasePath, lockDataDir, openDatabase, unusable } from "./database.ts";
import { DiskFiles } from "./disk-files.ts";
import { DiskReserve } from "./disk-reserve.ts";
import { SqliteJournal } from "./sqlite-journal.ts";
import { SqliteRecords } from "./sqlite-records.ts";
import { TaskTable } from "./task-table.ts";

/** A larger database would hold up the start; `errand doctor` checks any. */
const CHECKED_AT_START_BYTES = 64 * 2 ** 20;

export interface LocalStore extends Store {
  /** The tasks that this process should take up again. */
  unfinished(): Task[];
}

/** A server has the folder to itself among servers. A command shares it, and leaves the server's work alone. */
export function openLocalStore(settings: Settings, role: "server" | "command", log: Logger): LocalStore {
  const lock = role === "server" ? lockDataDir(settings.dataDir) : undefined;
  const reserve = new DiskReserve(settings.dataDir);
  if (lock && !reserve.hasRoom) reserve.spend();
  const db = openDatabase(settings.dataDir, lock ? CHECKED_AT_START_BYTES : 0);
  const journal = new SqliteJournal(db, reserve, log);
  const files = new DiskFiles(join(settings.dataDir, "files"), settings.maxWorkspaceBytes);
  let unfinished: Task[];
  try {
    unfinished = lock ? journal.table.unfinished() : [];
    const count = lock && files.removeOrphans((id) => journal.table.state(taskIdOf(id)) !== undefined);
    if (count) log.info({ count }, "Removed files that belong to no task, which the last server left behind");
  } catch (error) {
    throw unusable(settings.dataDir, error);
  }
  return {
    journal,
    files,
    records: new SqliteRecords(db, reserve),
    unfinished: () => unfinished.splice(0),
    problem: () => journal.problem(),
    async close() {
      journal.close();
      db.close();
      lock?.close();
    },
  };
}

/** One task with all its events, whether or not a server is running. */
export function readStoredTask(dataDir: string, id: string): { task: Task; events: TaskEvent[] } | undefined {
  if (!existsSync(databasePath(dataDir))) return undefined;
  using db = openDatabase(dataDir);
  const table = new TaskTable(db);
  const task = table.get(id);
  return task && { task, events: table.events(id, 0) };
}
