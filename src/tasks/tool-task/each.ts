import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import { type FilePart, fileNamesIn, readableText } from "../../core/message.ts";
import { PageError, type PageEvent } from "../../core/page.ts";
import { BrowserWorkError } from "../../core/page-text.ts";
import type { JsonSchema } from "../../core/schema.ts";
import type { RunContext } from "../../core/tool.ts";
import { callOf, type RowCounts, type RowResult } from "../../core/tool-task.ts";
import type { Work } from "../../core/work.ts";
import type { Workspace } from "../../core/workspace.ts";
import { type Row, type Table, tableOf, uniqueColumns } from "../../files/table.ts";
import { maskError } from "../../tools/errors.ts";
import { SERVER_STOPPING } from "../abort-reasons.ts";
import { finishBrowserWork, withFailures } from "../browser-work.ts";
import type { WorkerDeps } from "../deps.ts";
import { answerParts } from "../result.ts";
import { createRunContext, type TurnSetup } from "../run-context.ts";
import type { TaskLog } from "../task-log.ts";
import { argumentsOfRow, takesNumber } from "./arguments.ts";
import { checkRows, RESULTS_FILE, requireValues } from "./check.ts";
import { workOf } from "./work.ts";

const ROW_OVER = new ErrandError("canceled", "The row has ended.");
/** A spreadsheet takes 32,767. */
const CELL_CHARS = 32_000;

function cell(text: string): string {
  return text.length <= CELL_CHARS
    ? text
    : `${text.slice(0, CELL_CHARS).toWellFormed()}… (cut from ${text.length} characters)`;
}

function summary({ total, succeeded, failed, unknown }: RowCounts): string {
  if (succeeded === total) return `${total} of ${total} rows succeeded.`;
  const counts = [failed && `${failed} failed`, unknown && `${unknown} unknown`].filter(Boolean).join(", ");
  return `${total - succeeded} of ${total} rows did not succeed (${counts}).`;
}

/**
 * Calls a task's tool once for each row. The rows, each row's side-effect mark and each result are events, so whichever
 * server takes the task up goes on from the journal alone.
 */
export class RowRunner {
  #rows: Row[] = [];
  readonly #results = new Map<number, RowResult>();
  /** The last row that may have acted. */
  #marked?: number;
  #loaded?: Promise<void>;
  #saved?: FilePart;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly log: TaskLog,
    private readonly workspace: Workspace,
    /** Binds the browser to a signal, and says whether its pages were reloaded. */
    private readonly beginBrowser: (signal: AbortSignal) => boolean,
  ) {}

  /** Gives the task's answer, or throws the count of rows that did not succeed. */
  async run(setup: TurnSetup): Promise<string> {
    const { turn } = setup;
    const call = callOf(setup.message);
    const { args = {}, each } = call;
    await this.#load();
    const work = await workOf(this.deps, setup);
    const { input } = work;
    if (this.#rows.length === 0) {
      const rows = typeof each === "string" ? await this.#readFile(setup, input) : checkRows(each);
      requireValues(call, rows);
      this.#rows = rows;
      this.log.record({ type: "rows", rows: this.#rows });
    }
    this.#settleMarkedRow(SERVER_STOPPING);
    for (const [index, row] of this.#rows.entries()) {
      if (this.#results.has(index + 1)) continue;
      // Between two rows nothing is in doubt.
      if (turn.stopRequested) turn.abort(SERVER_STOPPING);
      turn.signal.throwIfAborted();
      const given = typeof each === "string" ? argumentsOfRow(row, args as Row, input) : { ...(args as Row), ...row };
      await this.#runRow(setup, index + 1, work, given);
    }
    turn.restartClock();
    this.beginBrowser(turn.signal);
    const counts = this.log.task.rows as RowCounts;
    const answer = `${summary(counts)} See ${(await this.#save()).filename}.`;
    if (counts.succeeded < counts.total) throw new ErrandError("failed", answer);
    return answer;
  }

  /** For a task that ends early: its results say how far it got. */
  async stop(reason: ErrandError): Promise<void> {
    await this.#load();
    this.#settleMarkedRow(reason);
    if (this.#rows.length > 0) await this.#save();
  }

  async #runRow(setup: TurnSetup, row: number, work: Work, args: Row): Promise<void> {
    const { deps, log, workspace } = this;
    const { turn } = setup;
    const over = new AbortController();
    const signal = AbortSignal.any([turn.signal, over.signal]);
    const filesBefore = workspace.saved.length;
    const sideEffect = async (): Promise<void> => {
      signal.throwIfAborted();
      if (this.#marked !== row) log.record({ type: "side-effect", row });
      this.#marked = row;
      await untilAborted(log.stored, signal);
    };
    turn.restartClock(over);
    const ctx = createRunContext(deps, { ...setup, signal, sideEffect, pagesReloaded: this.beginBrowser(signal) });
    const result = await this.#resultOf(row, ctx, work, args).finally(() => over.abort(ROW_OVER));
    if (result.status !== "succeeded") turn.signal.throwIfAborted();
    const files = fileNamesIn(workspace.saved.slice(filesBefore));
    try {
      if (files.length > 0) await deps.store.files.keep(workspace, files);
      result.files = files.length > 0 ? files : undefined;
    } catch (thrown) {
      throw new ErrandError("failed", `The files of row ${row} could not be stored. ${maskError(ctx, thrown).message}`);
    } finally {
      this.#record(result);
    }
    // Also lets other work run between rows that never wait.
    await untilAborted(log.stored, turn.signal);
  }

  /** A row is over when the requests that it began are, as a task is. */
  async #resultOf(row: number, ctx: RunContext, work: Work, args: Row): Promise<RowResult> {
    const { browser, secrets, signal, outputSchema } = ctx;
    let failures: PageEvent[] = [];
    try {
      const value = await work.run(ctx, args).finally(async () => {
        if (browser) failures = await finishBrowserWork(browser, secrets, signal);
      });
      if (failures.length > 0) throw new BrowserWorkError(failures);
      signal.throwIfAborted();
      const parts = await answerParts(value, outputSchema, secrets);
      return { row, status: "succeeded", output: cell(readableText(parts ?? [])) };
    } catch (thrown) {
      const error = maskError(ctx, thrown);
      const events = [...(error instanceof PageError ? error.page.events : []), ...(browser?.unansweredWrites() ?? [])];
      // A lost browser or an unanswered request says nothing of what the site did.
      const isInDoubt = error.kind === "unavailable" || events.some(({ type }) => type === "outcome-unknown");
      const status = isInDoubt && this.#marked === row ? "unknown" : "failed";
      return { row, status, error: cell(withFailures(error, failures).message) };
    }
  }

  #record(result: RowResult): void {
    this.#results.set(result.row, result);
    this.log.record({ type: "row", ...result });
  }

  #settleMarkedRow({ message }: ErrandError): void {
    const row = this.#marked;
    if (row === undefined || this.#results.has(row)) return;
    this.#record({
      row,
      status: "unknown",
      error: `${message} This row may have acted: check before running it again.`,
    });
  }

  async #readFile(setup: TurnSetup, input: JsonSchema | undefined): Promise<Row[]> {
    const [{ readRows }, { workspaceFile }] = await Promise.all([
      import("../../files/rows.ts"),
      import("../../files/source.ts"),
    ]);
    const { filename } = setup.message.parts[1] as FilePart;
    const ctx = createRunContext(this.deps, setup);
    const isNumberColumn = (header: string): boolean => takesNumber(header, input);
    const rows = checkRows(
      await readRows({ ...workspaceFile(ctx, filename), isNumberColumn, warn: ctx.warn }, ctx.signal),
    );
    if (JSON.stringify(rows).length <= LIMITS.bodyBytes) return rows;
    throw new ErrandError(
      "too-large",
      `The rows of ${filename} are over ${LIMITS.bodyBytes} bytes. Send several tasks.`,
    );
  }

  /** Reads what earlier servers did. */
  #load(): Promise<void> {
    const { journal, files } = this.deps.store;
    const { id, seq, rows } = this.log.task;
    this.#loaded ??= (async () => {
      if (!rows) return;
      await this.log.stored;
      for await (const event of journal.follow(id, 0, new AbortController().signal)) {
        if (event.type === "rows") this.#rows = event.rows;
        if (event.type === "row") this.#results.set(event.row, event);
        if (event.type === "side-effect") this.#marked = event.row;
        if (event.seq < seq) continue;
        return await files.restore(this.workspace, [...this.#results.values().flatMap(({ files = [] }) => files)]);
      }
      throw new ErrandError("unavailable", "The task's earlier rows could not be read from the journal.");
    })();
    return this.#loaded;
  }

  async #save(): Promise<FilePart> {
    const { saveTable } = await import("../../files/rows.ts");
    const scope = { workspace: this.workspace, secrets: this.deps.secrets, signal: new AbortController().signal };
    this.#saved ??= await saveTable(scope, RESULTS_FILE, this.#table());
    return this.#saved;
  }

  #table(): Table<unknown> {
    const given = tableOf(this.#rows);
    const hasFiles = this.#results.values().some(({ files }) => files);
    const own = ["status", "output", "error", ...(hasFiles ? ["files"] : [])];
    const rows = given.rows.map((cells, index) => {
      const { status = "not_run", output = "", error = "", files = [] } = this.#results.get(index + 1) ?? {};
      return [...cells, status, output, error, files.join("\n")].slice(0, cells.length + own.length);
    });
    return { columns: [...uniqueColumns([...own, ...given.columns]).slice(own.length), ...own], rows };
  }
}
