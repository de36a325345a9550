import type { Database } from "bun:sqlite";
import { ErrandError } from "../core/error.ts";
import { applyEvent, type TaskEvent } from "../core/event.ts";
import type { Retention, TaskPage, TaskQuery } from "../core/store.ts";
import {
  type Caller,
  COMMAND_LINE_CALLER,
  isFinished,
  needsRequestKey,
  type Task,
  type TaskState,
} from "../core/task.ts";
import { SearchIndex } from "./search-index.ts";

type Value = string | number;

interface SnapshotRow {
  num: number;
  snapshot: string;
}

/** One more row than was asked for, if there is a next page. */
interface Matches {
  rows: SnapshotRow[];
  total: number;
}

type ExpiredRow = Pick<Task, "id" | "owner" | "updatedAt">;

export interface TaskWrite {
  task: Task;
  events: TaskEvent[];
  isNew: boolean;
}

/** A batch's rows count too, since a search finds it by them. */
export const changesState = (events: TaskEvent[]): boolean =>
  events.some(({ type }) => type === "status" || type === "rows");

/** A reader takes a row at a time, so this is about all that a stalled one holds. */
const CHARS_PER_ROW = 32 * 1024;
const UNFINISHED = "('queued', 'running', 'input-required', 'auth-required')";

export function fileBytes(task: Task): number {
  return task.artifacts
    .flatMap(({ parts }) => parts)
    .reduce((sum, part) => sum + ("size" in part ? part.size : 0), (task.traceBytes ?? 0) + (task.bodyBytes ?? 0));
}

export function parseCursor(cursor: string): number[] {
  const position = /^(\d{1,15})-(\d{1,15})$/.exec(cursor);
  if (!position) throw new ErrandError("invalid", "The page token is not one that this server gave out.");
  return position.slice(1).map(Number);
}

/**
 * The journal's SQL. A task is stored as a snapshot at each change of state, and the events since.
 * `LIMIT +?` keeps SQLite from planning the query anew for each value.
 */
export class TaskTable {
  readonly search: SearchIndex;

  constructor(private readonly db: Database) {
    this.search = new SearchIndex(db);
  }

  /** Stores a task's new events, and its snapshot if it is new or has changed state. Gives the first row of events. */
  write({ task, events, isNew }: TaskWrite): string | undefined {
    const { id } = task;
    let first: string | undefined;
    let bytes = 0;
    let run = "";
    for (const event of events) {
      run += `${run ? "," : "["}${JSON.stringify(event)}`;
      if (run.length < CHARS_PER_ROW && event !== events.at(-1)) continue;
      this.db.query("INSERT INTO events VALUES (?, ?, ?)").run(id, event.seq, `${run}]`);
      first ??= `${run}]`;
      bytes += run.length;
      run = "";
    }
    if (isNew || changesState(events)) this.#writeSnapshot(task, isNew, bytes);
    return first;
  }

  #writeSnapshot(task: Task, isNew: boolean, bytes: number): void {
    const { id, state, updatedAt } = task;
    const snapshot = JSON.stringify(task);
    // Keys are random, so each one that the index keeps makes later commits write more pages.
    const key = (needsRequestKey(task) && task.request?.key) || null;
    if (!isNew && isFinished(state))
      bytes = this.#number("SELECT total(length(run)) FROM events WHERE task_id = ?", [id]);
    const values = [id, state, updatedAt, snapshot, isFinished(state) ? bytes + snapshot.length + fileBytes(task) : 0];
    if (isNew) {
      if (task.request)
        this.db.query("UPDATE tasks SET request_key = NULL WHERE request_key = ?").run(task.request.key);
      this.db
        .query(
          `INSERT INTO tasks (id, state, updated_at, snapshot, bytes, owner, context_id, request_key)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)`,
        )
        .run(...values, task.owner, task.contextId, key);
    } else {
      this.db
        .query(
          "UPDATE tasks SET state = ?2, updated_at = ?3, snapshot = ?4, bytes = ?5, request_key = iif(?6, request_key, NULL) WHERE id = ?1",
        )
        .run(...values, key !== null);
    }
  }

  get(id: string): Task | undefined {
    const row = this.db.query<SnapshotRow, [string]>("SELECT snapshot FROM tasks WHERE id = ?").get(id);
    return row ? this.#revive(row) : undefined;
  }

  getByRequestKey(key: string): Task | undefined {
    const row = this.db.query<SnapshotRow, [string]>("SELECT snapshot FROM tasks WHERE request_key = ?").get(key);
    return row ? this.#revive(row) : undefined;
  }

  state(id: string): TaskState | undefined {
    return this.db.query<Pick<Task, "state">, [string]>("SELECT state FROM tasks WHERE id = ?").get(id)?.state;
  }

  /** The events after `afterSeq`: all of them, or those in the next few rows. */
  events(id: string, afterSeq: number, rows = -1): TaskEvent[] {
    return this.db
      .query<{ run: string }, Value[]>(
        "SELECT run FROM events WHERE task_id = ? AND last_seq > ? ORDER BY last_seq LIMIT +?",
      )
      .all(id, afterSeq, rows)
      .flatMap(({ run }): TaskEvent[] => JSON.parse(run))
      .filter(({ seq }) => seq > afterSeq);
  }

  /** A search sees the tasks that `search` has been updated with. */
  list(owner: Caller, query: TaskQuery): TaskPage {
    const { limit, cursor } = query;
    const after = cursor ? parseCursor(cursor) : undefined;
    const { rows, total } = query.search ? this.#searched(owner, query, after) : this.#filtered(owner, query, after);
    const tasks = rows.slice(0, limit).map((row) => this.#revive(row));
    const nextCursor = rows.length > limit ? `${tasks.at(-1)?.updatedAt}-${rows[limit - 1]?.num}` : undefined;
    return { tasks, total, nextCursor };
  }

  #searched(owner: Caller, query: TaskQuery, after?: number[]): Matches {
    const { nums, total } = this.search.find(owner, query, query.limit + 1, after);
    // A command that shares the folder may have changed it since, and a num is used again.
    const row = this.db.query<SnapshotRow, Value[]>("SELECT num, snapshot FROM tasks WHERE num = ? AND owner = ?");
    return { rows: nums.flatMap((num) => row.get(num, owner) ?? []), total };
  }

  #filtered(
    owner: Caller,
    { contextId, states, updatedSince, updatedUntil, limit }: TaskQuery,
    after?: number[],
  ): Matches {
    let filter = "owner = ?";
    const values: Value[] = [owner];
    const narrow = (clause: string, ...more: Value[]): void => {
      filter += ` AND ${clause}`;
      values.push(...more);
    };
    if (states) narrow(`state IN (${states.map(() => "?").join()})`, ...states);
    if (contextId !== undefined) narrow("context_id = ?", contextId);
    if (updatedSince !== undefined) narrow("updated_at >= ?", updatedSince);
    if (updatedUntil !== undefined) narrow("updated_at <= ?", updatedUntil);
    const source = contextId === undefined ? "tasks" : "tasks INDEXED BY tasks_by_context";
    const counted = contextId === undefined && updatedSince === undefined && updatedUntil === undefined;
    const total = this.#number(
      `SELECT ${counted ? "total(tasks) FROM totals" : `count(*) FROM ${source}`} WHERE ${filter}`,
      values,
    );

    if (after) narrow("(updated_at, num) < (?, ?)", ...after);
    const rows = this.db
      .query<SnapshotRow, Value[]>(
        `SELECT num, snapshot FROM ${source} WHERE ${filter} ORDER BY updated_at DESC, num DESC LIMIT +?`,
      )
      .all(...values, limit + 1);
    return { rows, total };
  }

  /** What the last server left unfinished, in the order that it was accepted. */
  unfinished(): Task[] {
    return this.db
      .query<SnapshotRow, [string]>(
        `SELECT num, snapshot FROM totals CROSS JOIN tasks USING (owner, state)
         WHERE state IN ${UNFINISHED} AND owner != ? ORDER BY num`,
      )
      .all(COMMAND_LINE_CALLER)
      .map((row) => this.#revive(row));
  }

  remove(id: string): void {
    this.db.query("DELETE FROM tasks WHERE id = ?").run(id);
  }

  /** Drops up to `limit` tasks. A killed command's task is never resumed, so it may go unfinished. */
  expire({ maxAgeMs, maxBytes }: Retention, limit: number): ExpiredRow[] {
    const select = (rest: string) =>
      this.db.query<ExpiredRow, Value[]>(`SELECT id, owner, updated_at AS updatedAt FROM tasks WHERE ${rest}`);
    const oldest = select(`state NOT IN ${UNFINISHED} OR (owner = ? AND updated_at < ?) ORDER BY num LIMIT +?`);
    const cutoff = Date.now() - maxAgeMs;
    const expired = oldest.all(COMMAND_LINE_CALLER, cutoff, limit).filter(({ updatedAt }) => updatedAt < cutoff);
    for (const { id } of expired) this.remove(id);

    const oldestOfHeaviest = select(
      `owner = (SELECT owner FROM totals GROUP BY owner ORDER BY total(bytes) DESC LIMIT 1)
       AND state NOT IN ${UNFINISHED} ORDER BY updated_at, num LIMIT 1`,
    );
    while (expired.length < limit && this.#number("SELECT total(bytes) FROM totals", []) > maxBytes) {
      const row = oldestOfHeaviest.get();
      if (!row) break;
      this.remove(row.id);
      expired.push(row);
    }
    return expired;
  }

  #number(sql: string, values: Value[]): number {
    return this.db.query(sql).values(...values)[0]?.[0] as number;
  }

  #revive({ snapshot }: SnapshotRow): Task {
    const task: Task = JSON.parse(snapshot);
    if (!isFinished(task.state)) for (const event of this.events(task.id, task.seq)) applyEvent(task, event);
    return task;
  }
}
