import type { TaskPage, TaskQuery } from "../../core/store.ts";
import { type Caller, isFinished } from "../../core/task.ts";
import { parseCursor } from "../../store/task-table.ts";
import type { Nats } from "../nats/index.ts";
import { contextToken } from "../nats/layout.ts";
import { type Entry, token } from "../nats/shelf.ts";
import { readTask } from "./pages.ts";
import { type Row, readLedger } from "./rows.ts";

const FORGET_MS = 300_000;

type Line = Pick<Row, "id" | "state" | "updatedAt"> & { seq: number };

interface View {
  lines: Map<string, Line>;
  readTo: number;
  forget?: Timer;
}

function lineOf(entry: Entry): Line {
  const { id, state, updatedAt } = entry.json<Row>();
  return { id, state, updatedAt, seq: entry.seq };
}

const newerFirst = (a: Line, b: Pick<Line, "updatedAt" | "seq">): number => b.updatedAt - a.updatedAt || b.seq - a.seq;

/** JetStream cannot sort or count, so a node copies the part of the index that it is asked for, and keeps up with it. */
export class Listing {
  readonly #nats: Nats;
  readonly #views = new Map<string, View>();

  constructor(nats: Nats) {
    this.#nats = nats;
  }

  async list(owner: Caller, { contextId, states, updatedSince = 0, limit, cursor }: TaskQuery): Promise<TaskPage> {
    const [updatedAt = Number.MAX_SAFE_INTEGER, seq = 0] = cursor ? parseCursor(cursor) : [];
    const filter = contextId === undefined ? `${token(owner)}.>` : `${contextToken({ owner, contextId })}.*`;
    const underWay = contextId !== undefined && states !== undefined && !states.some(isFinished);
    const lines = await (underWay ? this.#linesUnderWay(filter) : this.#lines(filter));
    const matching = lines.filter((line) => line.updatedAt >= updatedSince && (states?.includes(line.state) ?? true));
    const rest = matching.filter((line) => newerFirst(line, { updatedAt, seq }) > 0).sort(newerFirst);
    const page = rest.slice(0, limit);
    const found = await Promise.all(page.map(({ id }) => readTask(this.#nats, id)));
    // A task may have moved on, or gone, since its row was read.
    const tasks = found.flatMap((it) => (it && (states?.includes(it.task.state) ?? true) ? [it.task] : []));
    const last = rest.length > limit ? page.at(-1) : undefined;
    return { tasks, total: matching.length, nextCursor: last && `${last.updatedAt}-${last.seq}` };
  }

  /** APIs ask this of a context on every call, and the turns are far fewer to search than the index. */
  async #linesUnderWay(filter: string): Promise<Line[]> {
    const { turns, index } = this.#nats.shelves;
    const rows = await Array.fromAsync(turns.scan(filter), ({ key }) => index.last(key));
    return rows.flatMap((entry) => (entry ? [lineOf(entry)] : []));
  }

  async #lines(filter: string): Promise<Line[]> {
    const { shelves, lease } = this.#nats;
    // After a break in the lease, NATS may have started afresh.
    const name = `${lease.current()?.id} ${filter}`;
    const view = this.#views.get(name) ?? { lines: new Map<string, Line>(), readTo: 0 };
    this.#views.set(name, view);
    clearTimeout(view.forget);
    view.forget = setTimeout(() => this.#views.delete(name), FORGET_MS).unref();

    const [{ last_seq }, { ledger }] = await Promise.all([shelves.index.state(), readLedger(shelves)]);
    for await (const entry of shelves.index.scan(filter, view.readTo)) {
      const line = lineOf(entry);
      if (line.seq > (view.lines.get(line.id)?.seq ?? 0)) view.lines.set(line.id, line);
    }
    view.readTo = Math.max(view.readTo, last_seq);
    for (const { id, state, seq } of view.lines.values()) {
      // A line that is unfinished here may be of a task that finished and expired while nobody asked.
      if (seq <= ledger.expired && (isFinished(state) || !(await shelves.index.at(seq)))) view.lines.delete(id);
    }
    return [...view.lines.values()];
  }
}
