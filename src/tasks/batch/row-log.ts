import { ErrandError } from "../../core/error.ts";
import type { TaskChange } from "../../core/event.ts";
import type { Journal } from "../../core/store.ts";
import type { Task } from "../../core/task.ts";
import type { RowResult } from "../../core/tool-task.ts";
import type { Row } from "../../files/table.ts";
import { rowIdOf } from "./reruns.ts";

/** How far a batch has got, from its events alone, so that whichever server takes it up can go on. */
export class RowLog {
  rows: Row[] = [];
  /** For rows that were sent back: the ids that they came with. */
  earlierIds: (string | null)[] = [];
  readonly results = new Map<number, RowResult>();
  /** The rows that may have acted, and have no result. */
  readonly acting = new Set<number>();
  /** The origins that have answered. */
  readonly reached = new Set<string | undefined>();
  /** No row starts before this time. */
  notBefore = 0;

  constructor(private readonly taskId: string) {}

  async load(journal: Journal, { seq, rows }: Task): Promise<this> {
    if (!rows) return this;
    for await (const event of journal.follow(this.taskId, 0, new AbortController().signal)) {
      this.apply(event);
      if (event.seq >= seq) return this;
    }
    throw new ErrandError("unavailable", "The task's earlier rows could not be read from the journal.");
  }

  apply(event: TaskChange): void {
    if (event.type === "rows") [this.rows, this.earlierIds] = [event.rows, event.earlierIds ?? []];
    if (event.type === "side-effect" && event.row) this.acting.add(event.row);
    if (event.type === "row" || event.type === "row-again") this.acting.delete(event.row);
    if (event.type === "row") this.results.set(event.row, event);
    if (event.type === "row-again") this.notBefore = Math.max(this.notBefore, event.notBefore ?? 0);
    if (event.type === "step" && event.step.ok && event.step.url) this.reached.add(URL.parse(event.step.url)?.origin);
  }

  /** The id of the row's last run, in this task or an earlier one. */
  idOf(row: number): string {
    const result = this.results.get(row);
    return (result ? result.earlierId : this.earlierIds[row - 1]) ?? rowIdOf(this.taskId, row);
  }
}
