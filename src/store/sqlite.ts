import { existsSync } from "node:fs";
import { join } from "node:path";
import type { TaskEvent } from "../core/event.ts";
import type { Logger } from "../core/log.ts";
import type { Store } from "../core/store.ts";
import type { Task } from "../core/task.ts";
import { taskIdOf } from "../core/workspace.ts";
import type { Settings } from "../settings.ts";
import { databasePath, lockDataDir, openDatabase } from "./database.ts";
import { DiskFiles } from "./disk-files.ts";
import { DiskReserve } from "./disk-reserve.ts";
import { SqliteJournal } from "./sqlite-journal.ts";
import { SqliteRecords } from "./sqlite-records.ts";
import { TaskTable } from "./task-table.ts";

export interface LocalStore extends Store {
  /** The tasks that this process should take up again. */
  unfinished(): Task[];
}

/** A server has the folder to itself among servers. A command shares it, and leaves the server's work alone. */
export function openLocalStore(settings: Settings, role: "server" | "command", log: Logger): LocalStore {
  const lock = role === "server" ? lockDataDir(settings.dataDir) : undefined;
  const db = openDatabase(settings.dataDir);
  const journal = new SqliteJournal(db, new DiskReserve(settings.dataDir), log);
  const files = new DiskFiles(join(settings.dataDir, "files"), settings.maxWorkspaceBytes);
  if (lock) files.removeOrphans((id) => journal.has(taskIdOf(id)));
  return {
    journal,
    files,
    records: new SqliteRecords(db),
    unfinished: () => (lock ? journal.unfinished() : []),
    problem: () => journal.problem(),
    async close() {
      journal.close();
      db.close();
      lock?.close();
    },
  };
}

/** One task with all its events, whether or not a server is running. */
export function readTask(dataDir: string, id: string): { task: Task; events: TaskEvent[] } | undefined {
  if (!existsSync(databasePath(dataDir))) return undefined;
  using db = openDatabase(dataDir);
  const table = new TaskTable(db);
  const task = table.get(id);
  return task && { task, events: table.events(id, 0) };
}
