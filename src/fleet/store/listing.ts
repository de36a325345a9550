import { searchMatcher, searchTokens } from "../../core/search.ts";
import type { TaskPage, TaskQuery } from "../../core/store.ts";
import { type Caller, isFinished } from "../../core/task.ts";
import { parseCursor } from "../../store/task-table.ts";
import type { Nats } from "../nats/index.ts";
import { hashKey, type KvEntry } from "../nats/kv.ts";
import { contextHash, removalsRecord } from "../nats/layout.ts";
import { type IndexRow, readRetentionState } from "./index-rows.ts";
import { readTask } from "./segments.ts";

const FORGET_MS = 300_000;
const READS_AT_ONCE = 64;

type ListedTask = Pick<IndexRow, "id" | "state" | "updatedAt" | "tokens"> & { seq: number };

interface CachedIndex {
  rows: Map<string, ListedTask>;
  readTo: number;
  /** The place of the caller's removals record when the rows were first read. */
  removals?: number;
  forget?: Timer;
}

function listedTask(entry: KvEntry): ListedTask {
  const { id, state, updatedAt, tokens } = entry.json<IndexRow>();
  return { id, state, updatedAt, tokens, seq: entry.seq };
}

const newerFirst = (a: ListedTask, b: Pick<ListedTask, "updatedAt" | "seq">): number =>
  b.updatedAt - a.updatedAt || b.seq - a.seq;

/** JetStream cannot sort or count, so a node copies the part of the index that it is asked for, and keeps up with it. */
export class Listing {
  readonly #caches = new Map<string, CachedIndex>();

  constructor(private readonly nats: Nats) {}

  async list(owner: Caller, query: TaskQuery): Promise<TaskPage> {
    const {
      contextId,
      states,
      search,
      updatedSince = 0,
      updatedUntil = Number.POSITIVE_INFINITY,
      limit,
      cursor,
    } = query;
    const [updatedAt = Number.MAX_SAFE_INTEGER, seq = 0] = cursor ? parseCursor(cursor) : [];
    const filter = contextId === undefined ? `${hashKey(owner)}.>` : `${contextHash({ owner, contextId })}.*`;
    const inProgress = contextId !== undefined && states !== undefined && !states.some(isFinished);
    const rows = await (inProgress ? this.#unfinishedRows(filter) : this.#rows(owner, filter));
    const filtered = rows.filter(
      (row) => row.updatedAt >= updatedSince && row.updatedAt <= updatedUntil && (states?.includes(row.state) ?? true),
    );
    const matching = search ? await this.#search(filtered, search) : filtered;
    const rest = matching.filter((row) => newerFirst(row, { updatedAt, seq }) > 0).sort(newerFirst);
    const page = rest.slice(0, limit);
    const found = await Promise.all(page.map(({ id }) => readTask(this.nats, id)));
    // A task may have moved on, or gone, since its row was read.
    const tasks = found.flatMap((it) => (it && (states?.includes(it.task.state) ?? true) ? [it.task] : []));
    const last = rest.length > limit ? page.at(-1) : undefined;
    return { tasks, total: matching.length, nextCursor: last && `${last.updatedAt}-${last.seq}` };
  }

  async #search(rows: ListedTask[], search: string): Promise<ListedTask[]> {
    const unread = rows.filter(({ tokens }) => tokens === undefined);
    const read = async (row: ListedTask): Promise<void> => {
      const found = await readTask(this.nats, row.id);
      row.tokens = found && searchTokens(found.task);
    };
    while (unread.length > 0) await Promise.all(unread.splice(-READS_AT_ONCE).map(read));
    const matches = searchMatcher(search);
    return rows.filter(({ tokens = "" }) => matches(tokens));
  }

  /** APIs ask this of a context on every call, and the turns are far fewer to search than the index. */
  async #unfinishedRows(filter: string): Promise<ListedTask[]> {
    const { turns, index } = this.nats.kv;
    const entries = await Array.fromAsync(turns.scan(filter), ({ key }) => index.last(key));
    return entries.flatMap((entry) => (entry ? [listedTask(entry)] : []));
  }

  async #rows(owner: Caller, filter: string): Promise<ListedTask[]> {
    const { kv, lease } = this.nats;
    // After a break in the lease, NATS may have started afresh.
    const name = `${lease.current()?.id} ${filter}`;
    const [{ last_seq }, { progress }, removals] = await Promise.all([
      kv.index.state(),
      readRetentionState(kv),
      kv.records.last(removalsRecord(owner)).then((entry) => entry?.seq),
    ]);
    const known = this.#caches.get(name);
    const cache: CachedIndex = known && known.removals === removals ? known : { rows: new Map(), readTo: 0, removals };
    this.#caches.set(name, cache);
    clearTimeout(known?.forget);
    cache.forget = setTimeout(() => this.#caches.delete(name), FORGET_MS).unref();

    for await (const entry of kv.index.scan(filter, cache.readTo)) {
      const row = listedTask(entry);
      if (row.seq > (cache.rows.get(row.id)?.seq ?? 0)) cache.rows.set(row.id, row);
    }
    cache.readTo = Math.max(cache.readTo, last_seq);
    for (const { id, state, seq } of cache.rows.values()) {
      // A row that is unfinished here may be of a task that finished and expired while nobody asked.
      if (seq <= progress.expired && (isFinished(state) || !(await kv.index.at(seq)))) cache.rows.delete(id);
    }
    return [...cache.rows.values()];
  }
}
