import type { Database } from "bun:sqlite";
import { searchTerms, searchTokens } from "../core/search.ts";
import type { TaskQuery } from "../core/store.ts";
import type { Caller, Task, TaskState } from "../core/task.ts";

/** Owner, context and state are tokens too, so that neither a count nor a page reads the table of tasks. */
function filterToken(...values: string[]): string {
  return `__${Bun.SHA256.hash(JSON.stringify(values), "hex").slice(0, 24)}`;
}

const stateToken = (state: TaskState): string => `__${state.replace("-", "")}`;
const anyOf = (tokens: string[]): string => `(${tokens.join(" OR ") || '""'})`;

/** As the migration's triggers compute it. Rows then lie in the order of a list, and a time range is a range of keys. */
const keyOf = (updatedAt: number, num: number): bigint => (BigInt(updatedAt) << 20n) + BigInt(num % 2 ** 20);
const LATEST_MS = 2 ** 42;

/**
 * Full-text search, on FTS5. Triggers note which tasks have changed, and those are indexed later and in bulk, which costs
 * a fraction of doing it in each commit. An upgrade only has to note them all.
 */
export class SearchIndex {
  constructor(private readonly db: Database) {}

  get isCurrent(): boolean {
    return !this.db.query("SELECT 1 FROM search_backlog LIMIT 1").get();
  }

  /** Indexes up to `limit` changed tasks, and says how many there were. Call it in a transaction. */
  update(limit: number): number {
    const changed = this.db
      .query<{ num: number; snapshot: string | null }, [number]>(
        "SELECT num, snapshot FROM search_backlog LEFT JOIN tasks USING (num) ORDER BY num LIMIT +?",
      )
      .all(limit);
    const last = changed.at(-1)?.num ?? 0;
    this.db.query("DELETE FROM search WHERE rowid IN (SELECT old_key FROM search_backlog WHERE num <= ?)").run(last);
    this.db.query("DELETE FROM search_backlog WHERE num <= ?").run(last);
    const rows = changed.flatMap(({ num, snapshot }) => (snapshot ? { num, task: JSON.parse(snapshot) as Task } : []));
    // FTS5 writes a new segment whenever a key is lower than the one before.
    for (const { num, task } of rows.sort((a, b) => a.task.updatedAt - b.task.updatedAt)) {
      const { owner, contextId, state, updatedAt } = task;
      const filters = [filterToken(owner), filterToken(owner, contextId), stateToken(state)];
      this.db
        .query("INSERT INTO search (rowid, tokens, num) VALUES (?, ?, ?)")
        .run(keyOf(updatedAt, num), searchTokens(task) + filters.join(" "), num);
    }
    return changed.length;
  }

  /** Rewrites the index without the words of deleted rows. */
  merge(): void {
    this.db.run("INSERT INTO search (search) VALUES ('optimize')");
  }

  /** The row numbers of up to `limit` matches that come after the position `after`, newest first. */
  find(owner: Caller, query: TaskQuery, limit: number, after?: number[]): { nums: number[]; total: number } {
    const { search = "", contextId, states, updatedSince = 0, updatedUntil = LATEST_MS } = query;
    const terms = searchTerms(search).map((term) =>
      term.map(({ token, isPrefix }) => `"${token}"${isPrefix ? "*" : ""}`),
    );
    if (terms.length === 0) return { nums: [], total: 0 };
    const scope = contextId === undefined ? filterToken(owner) : filterToken(owner, contextId);
    const inState = states ? [states.map(stateToken)] : [];
    const match = [...terms, [scope], ...inState].map(anyOf).join(" AND ");
    const keyAt = (ms: number, num = 0): bigint => keyOf(Math.min(Math.max(ms, 0), LATEST_MS), num);
    const [from, to] = [keyAt(updatedSince), keyAt(updatedUntil + 1)];
    const pageEnd = after && (after[0] ?? 0) <= updatedUntil ? keyAt(after[0] ?? 0, after[1]) : to;

    const matches = "FROM search WHERE search MATCH ? AND rowid >= ? AND rowid < ?";
    const [[total] = []] = this.db.query(`SELECT count(*) ${matches}`).values(match, from, to);
    const page = this.db.query(`SELECT num ${matches} ORDER BY rowid DESC LIMIT +?`);
    return {
      nums: page.values(match, from, pageEnd, limit).flat() as number[],
      total: total as number,
    };
  }
}
