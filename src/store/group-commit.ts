import type { Database } from "bun:sqlite";
import { ErrandError, messageOf } from "../core/error.ts";
import type { TaskEvent } from "../core/event.ts";
import type { Logger } from "../core/log.ts";
import { isSettled, type Task } from "../core/task.ts";
import { DISK_FULL, type DiskReserve, isDiskFull } from "./disk-reserve.ts";
import { failForLackOfRoom, SMALL_WRITE_BYTES } from "./no-room.ts";
import type { TaskTable, TaskWrite } from "./task-table.ts";

const RETRY_MS = 250;

interface PendingWrite extends TaskWrite {
  stored: PromiseWithResolvers<void>;
  /** The first row of its events, as stored. */
  firstRow?: string;
  /** It stands for a write that had no room. */
  isFailure?: boolean;
}

interface GroupCommitDeps {
  db: Database;
  table: TaskTable;
  reserve: DiskReserve;
  log: Logger;
  committed(write: TaskWrite, firstRow?: string): void;
}

/** Progress does not wait for the disk: it gets there with the next commit that does. */
function mustSurvivePowerCut(event: TaskEvent): boolean {
  return event.type === "status" ? isSettled(event.state) : event.type === "input" || event.type === "side-effect";
}

/** The journal's writes. One commit serves everything that happened in a turn of the event loop. */
export class GroupCommit {
  /** Why the last commit failed, while some of it is still unwritten. */
  problem?: string;
  readonly #transaction: (writes: PendingWrite[]) => void;
  readonly #pending = new Map<string, PendingWrite>();
  /** Copies of tasks that are ahead of what could be stored. */
  readonly #refused = new WeakMap<Task, Promise<void>>();
  #closed = false;

  constructor(private readonly deps: GroupCommitDeps) {
    this.#transaction = deps.db.transaction((writes: PendingWrite[]) => {
      for (const write of writes) write.firstRow = deps.table.write(write);
    }).immediate;
  }

  /** With no event, the task is new. */
  add(task: Task, event?: TaskEvent): Promise<void> {
    const refusal = this.#refused.get(task);
    if (refusal) return refusal;
    if (this.#pending.size === 0) setImmediate(() => this.#commit());
    const write = this.#pending.getOrInsertComputed(task.id, () => ({
      task,
      events: [],
      isNew: !event,
      stored: Promise.withResolvers(),
    }));
    write.task = task;
    if (event) write.events.push(event);
    return write.stored.promise;
  }

  close(): void {
    this.#commit();
    this.#closed = true;
  }

  #commit(): void {
    if (this.#closed || this.#pending.size === 0) return;
    const error = this.#tryWrite([...this.#pending.values()]);
    if (error && !this.problem) this.deps.log.error({ err: error }, "The journal cannot be written");
    if (error && isDiskFull(error)) this.#writeWhatFits();
    this.problem = undefined;
    if (this.#pending.size === 0 || !error) return;
    // New tasks are refused, since nobody has their ids yet. Accepted tasks' events wait until they can be written.
    const problem = isDiskFull(error) ? DISK_FULL : `The journal cannot be written: ${messageOf(error)}.`;
    for (const write of this.#pending.values()) if (write.isNew) this.#refuse(write, problem);
    if (this.#pending.size === 0) return;
    this.problem = problem;
    setTimeout(() => this.#commit(), RETRY_MS).unref();
  }

  /** A task that needs much room fails, and the others get the reserve. */
  #writeWhatFits(): void {
    const { db, table, reserve, log } = this.deps;
    for (const write of [...this.#pending.values()]) {
      const { task, events, isNew, isFailure } = write;
      if (isNew || isFailure || JSON.stringify([task, events]).length <= SMALL_WRITE_BYTES) continue;
      const stored = this.#tryWrite([write]) ? table.get(task.id) : undefined;
      if (!stored) continue;
      this.#refuse(write, DISK_FULL);
      const failure = { task: stored, events: failForLackOfRoom(stored, events, DISK_FULL), isNew, isFailure: true };
      this.#pending.set(task.id, { ...failure, stored: Promise.withResolvers() });
    }
    reserve.spend();
    try {
      // A write that failed has grown the log by all the room there was.
      db.run("PRAGMA wal_checkpoint(TRUNCATE)");
    } catch (err) {
      log.debug({ err }, "The write-ahead log could not be truncated");
    }
    for (const write of [...this.#pending.values()]) this.#tryWrite([write]);
  }

  #refuse({ task, stored }: PendingWrite, reason: string): void {
    this.#pending.delete(task.id);
    this.#refused.set(task, stored.promise);
    stored.reject(new ErrandError("unavailable", reason, { retryAfterSecs: 5 }));
  }

  /** Gives the error, if it fails. */
  #tryWrite(writes: PendingWrite[]): unknown {
    const { db, committed } = this.deps;
    const syncs = writes.some(({ isNew, events }) => isNew || events.some(mustSurvivePowerCut));
    try {
      if (!syncs) db.run("PRAGMA synchronous = NORMAL");
      this.#transaction(writes);
    } catch (error) {
      return error;
    } finally {
      if (!syncs) db.run("PRAGMA synchronous = FULL");
    }
    for (const { task } of writes) this.#pending.delete(task.id);
    for (const write of writes) {
      write.stored.resolve();
      committed(write, write.firstRow);
    }
    return undefined;
  }
}
