import type { Database } from "bun:sqlite";
import { EventEmitter } from "node:events";
import { ErrandError, messageOf } from "../core/error.ts";
import type { TaskEvent } from "../core/event.ts";
import type { Logger } from "../core/log.ts";
import type { Journal, Retention, TaskPage, TaskQuery } from "../core/store.ts";
import { type Caller, isFinished, type Task } from "../core/task.ts";
import type { DiskReserve } from "./disk-reserve.ts";
import { changesState, TaskTable, type TaskWrite } from "./task-table.ts";

const EXPIRED_PER_COMMIT = 500;
const INDEXED_PER_COMMIT = 500;
const RETRY_MS = 250;
const DISK_FULL = "The disk that holds the data folder is full.";

/** What the next commit writes. One commit serves everything that happened in a turn of the event loop. */
class Batch {
  readonly writes = new Map<string, TaskWrite>();
  /** Apart from `stored`, because a failed commit refuses new tasks and keeps the rest for another try. */
  created?: PromiseWithResolvers<void>;
  readonly stored = Promise.withResolvers<void>();
}

export class SqliteJournal implements Journal {
  readonly #db: Database;
  readonly #table: TaskTable;
  readonly #reserve: DiskReserve;
  readonly #log: Logger;
  readonly #write: (batch: Batch) => void;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #batch?: Batch;
  #writeProblem?: string;
  #closed = false;

  constructor(db: Database, reserve: DiskReserve, log: Logger) {
    this.#db = db;
    this.#table = new TaskTable(db);
    this.#reserve = reserve;
    this.#log = log;
    this.#write = db.transaction(({ writes }: Batch) => {
      for (const write of writes.values()) this.#table.write(write);
    }).immediate;
  }

  problem(): string | undefined {
    return this.#writeProblem ?? (this.#reserve.hold() ? undefined : DISK_FULL);
  }

  create(task: Task): Promise<void> {
    const batch = this.#nextBatch();
    batch.writes.set(task.id, { task, events: [], isNew: true });
    batch.created ??= Promise.withResolvers();
    return batch.created.promise;
  }

  append(task: Task, event: TaskEvent): Promise<void> {
    const batch = this.#nextBatch();
    const write = batch.writes.getOrInsert(task.id, { task, events: [], isNew: false });
    write.task = task;
    write.events.push(event);
    return batch.stored.promise;
  }

  async get(id: string): Promise<Task | undefined> {
    return this.#table.get(id);
  }

  async getByRequestKey(key: string): Promise<Task | undefined> {
    const id = this.#table.idByRequestKey(key);
    return id ? this.#table.get(id) : undefined;
  }

  async list(owner: Caller, query: TaskQuery): Promise<TaskPage> {
    if (query.search) await this.#updateSearch();
    return this.#table.list(owner, query);
  }

  has(id: string): boolean {
    return this.#table.state(id) !== undefined;
  }

  unfinished(): Task[] {
    return this.#table.unfinished();
  }

  /** Each reader pulls from the table at its own pace, so a slow one costs no memory and holds up nobody. */
  async *follow(id: string, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent> {
    let wake = (): void => {};
    const onChange = (): void => wake();
    this.#changes.on(`task ${id}`, onChange);
    signal.addEventListener("abort", onChange);
    try {
      for (let seq = afterSeq; !signal.aborted && !this.#closed; ) {
        const events = this.#table.events(id, seq, 1);
        for (const event of events) {
          yield event;
          if (event.type === "status" && isFinished(event.state)) return;
          seq = event.seq;
        }
        if (events.length > 0) continue;
        const state = this.#table.state(id);
        if (!state || isFinished(state)) return;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      this.#changes.off(`task ${id}`, onChange);
      signal.removeEventListener("abort", onChange);
    }
  }

  watch(owner: Caller, changed: (id: string) => void): () => void {
    this.#changes.on(`owner ${owner}`, changed);
    return () => this.#changes.off(`owner ${owner}`, changed);
  }

  async expire(retention: Retention): Promise<Pick<Task, "id" | "owner">[]> {
    const expired: Pick<Task, "id" | "owner">[] = [];
    const expireSome = this.#db.transaction(() => this.#table.expire(retention, EXPIRED_PER_COMMIT)).immediate;
    while (!this.#closed) {
      const some = expireSome();
      expired.push(...some);
      if (some.length < EXPIRED_PER_COMMIT) break;
      await new Promise(setImmediate);
    }
    // Retention runs every few seconds, which keeps the backlog short. The words of what it dropped go too.
    this.#updateSearch().catch((error) => this.#log.warn({ err: error }, "The search index could not be updated"));
    return expired;
  }

  async #updateSearch(): Promise<void> {
    const { search } = this.#table;
    // Under load the backlog is never empty for long, so a pass that finds little ends it.
    while (!this.#closed && !search.isCurrent) {
      if (this.#db.transaction(() => search.update(INDEXED_PER_COMMIT)).immediate() < INDEXED_PER_COMMIT) return;
      await new Promise(setImmediate);
    }
  }

  close(): void {
    this.#commit();
    this.#closed = true;
  }

  #nextBatch(): Batch {
    if (!this.#batch) setImmediate(() => this.#commit());
    this.#batch ??= new Batch();
    return this.#batch;
  }

  #commit(): void {
    const batch = this.#batch;
    if (!batch || this.#closed) return;
    try {
      this.#write(batch);
    } catch (error) {
      this.#retryLater(batch, error);
      return;
    }
    this.#batch = undefined;
    this.#writeProblem = undefined;
    batch.created?.resolve();
    batch.stored.resolve();
    for (const [id, { task, events, isNew }] of batch.writes) {
      this.#changes.emit(`task ${id}`);
      if (isNew || changesState(events)) this.#changes.emit(`owner ${task.owner}`, id);
    }
  }

  /** New tasks are refused, since nobody has their ids yet. Accepted tasks' events are kept until they can be written. */
  #retryLater(batch: Batch, error: unknown): void {
    if (!this.#writeProblem) this.#log.error({ err: error }, "The journal cannot be written");
    this.#writeProblem = `The journal cannot be written: ${messageOf(error)}.`;
    this.#reserve.spend();
    for (const [id, { isNew }] of batch.writes) if (isNew) batch.writes.delete(id);
    batch.created?.reject(new ErrandError("unavailable", this.#writeProblem));
    batch.created = undefined;
    setTimeout(() => this.#commit(), RETRY_MS).unref();
  }
}
