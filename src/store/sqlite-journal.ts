import type { Database } from "bun:sqlite";
import { EventEmitter } from "node:events";
import type { TaskEvent } from "../core/event.ts";
import type { Logger } from "../core/log.ts";
import type { Journal, Retention, TaskPage, TaskQuery } from "../core/store.ts";
import { type Caller, isFinished, type Task } from "../core/task.ts";
import { DISK_FULL, type DiskReserve } from "./disk-reserve.ts";
import { GroupCommit } from "./group-commit.ts";
import { changesState, TaskTable, type TaskWrite } from "./task-table.ts";

const EXPIRED_PER_COMMIT = 500;
const INDEXED_PER_COMMIT = 500;

const REMEMBERED_CHARS = 2048;

/** What one commit stored of a task. */
interface Commit {
  afterSeq: number;
  seq: number;
  finished: boolean;
  /** Its first events as JSON, unless they are long. */
  row?: string;
}

export class SqliteJournal implements Journal {
  readonly table: TaskTable;
  readonly #writes: GroupCommit;
  readonly #changes = new EventEmitter().setMaxListeners(0);
  /** For each unfinished task that this process writes, so that a reader who keeps up need not ask the database. */
  readonly #lastCommits = new Map<string, Commit>();
  #closed = false;

  constructor(
    private readonly db: Database,
    private readonly reserve: DiskReserve,
    private readonly log: Logger,
  ) {
    this.table = new TaskTable(db);
    const committed = ({ task, events, isNew }: TaskWrite, row?: string): void => {
      const { seq } = task;
      const commit = {
        afterSeq: seq - events.length,
        finished: isFinished(task.state),
        seq,
        row: row && row.length <= REMEMBERED_CHARS ? row : undefined,
      };
      this.#lastCommits.set(task.id, commit);
      // A quick task ends in the commit that stores it, just before its caller begins to follow it.
      if (commit.finished) setImmediate(() => this.#lastCommits.delete(task.id));
      this.#changes.emit(`task ${task.id}`, commit);
      if (isNew || changesState(events)) this.#changes.emit(`owner ${task.owner}`, task.id);
    };
    this.#writes = new GroupCommit({ db, table: this.table, reserve, log, committed });
  }

  problem(): string | undefined {
    return this.#writes.problem ?? (this.reserve.hold() ? undefined : DISK_FULL);
  }

  create(task: Task): Promise<void> {
    return this.#writes.add(task);
  }

  append(task: Task, event: TaskEvent): Promise<void> {
    return this.#writes.add(task, event);
  }

  async get(id: string): Promise<Task | undefined> {
    return this.table.get(id);
  }

  async getByRequestKey(key: string): Promise<Task | undefined> {
    return this.table.getByRequestKey(key);
  }

  async list(owner: Caller, query: TaskQuery): Promise<TaskPage> {
    if (query.search) await this.#updateSearch();
    return this.table.list(owner, query);
  }

  /** Each reader pulls from the table at its own pace, so a slow one costs no memory and holds up nobody. */
  async *follow(id: string, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent> {
    let wake = (): void => {};
    let last = this.#lastCommits.get(id);
    const onAbort = (): void => wake();
    const onChange = (commit: Commit): void => {
      last = commit;
      wake();
    };
    this.#changes.on(`task ${id}`, onChange);
    signal.addEventListener("abort", onAbort);
    try {
      for (let seq = afterSeq; !signal.aborted && !this.#closed; ) {
        const isCurrent = last?.seq === seq && !last.finished;
        const row = last?.afterSeq === seq && last.row;
        const events: TaskEvent[] = row ? JSON.parse(row) : isCurrent ? [] : this.table.events(id, seq, 1);
        for (const event of events) {
          yield event;
          if (event.type === "status" && isFinished(event.state)) return;
          seq = event.seq;
        }
        if (events.length > 0) continue;
        if (!isCurrent && !this.#isUnfinished(id)) return;
        await new Promise<void>((resolve) => {
          wake = resolve;
        });
      }
    } finally {
      this.#changes.off(`task ${id}`, onChange);
      signal.removeEventListener("abort", onAbort);
    }
  }

  #isUnfinished(id: string): boolean {
    const state = this.table.state(id);
    return state !== undefined && !isFinished(state);
  }

  watch(owner: Caller, changed: (id: string) => void): () => void {
    this.#changes.on(`owner ${owner}`, changed);
    return () => this.#changes.off(`owner ${owner}`, changed);
  }

  async remove({ id, owner }: Task): Promise<void> {
    this.reserve.use(() => this.table.remove(id));
    this.#changes.emit(`owner ${owner}`, id);
    // Its words would stay in the index until that is merged, and its old pages in the write-ahead log.
    await this.#updateSearch();
    this.reserve.use(() => this.table.search.merge());
    this.db.run("PRAGMA wal_checkpoint(TRUNCATE)");
  }

  async expire(retention: Retention): Promise<Pick<Task, "id" | "owner">[]> {
    const expired: Pick<Task, "id" | "owner">[] = [];
    const expireSome = this.db.transaction(() => this.table.expire(retention, EXPIRED_PER_COMMIT)).immediate;
    while (!this.#closed) {
      const some = this.reserve.use(expireSome);
      expired.push(...some);
      if (some.length < EXPIRED_PER_COMMIT) break;
      await new Promise(setImmediate);
    }
    // Retention runs every few seconds, which keeps the backlog short. The words of what it dropped go too.
    this.#updateSearch().catch((error) => this.log.warn({ err: error }, "The search index could not be updated"));
    return expired;
  }

  async #updateSearch(): Promise<void> {
    const { search } = this.table;
    // Under load the backlog is never empty for long, so a pass that finds little ends it.
    while (!this.#closed && !search.isCurrent) {
      if (this.db.transaction(() => search.update(INDEXED_PER_COMMIT)).immediate() < INDEXED_PER_COMMIT) return;
      await new Promise(setImmediate);
    }
  }

  close(): void {
    this.#writes.close();
    this.#closed = true;
  }
}
