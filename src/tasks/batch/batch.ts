import { ErrandError } from "../../core/error.ts";
import type { TaskChange } from "../../core/event.ts";
import { LIMITS } from "../../core/limits.ts";
import type { FilePart } from "../../core/message.ts";
import type { JsonSchema } from "../../core/schema.ts";
import { callOf, type RowCounts } from "../../core/tool-task.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Row } from "../../files/table.ts";
import { SERVER_STOPPING } from "../abort-reasons.ts";
import type { Context } from "../context.ts";
import type { WorkerDeps } from "../deps.ts";
import { createRunContext, type TurnSetup } from "../run-context.ts";
import type { TaskLog } from "../task-log.ts";
import { takesNumber } from "../tool-task/arguments.ts";
import { checkRows, RESULTS_FILE, requireValues, SENT_RESULTS_FILE } from "../tool-task/check.ts";
import { workOf } from "../tool-task/work.ts";
import type { TraceRecorder } from "../trace-recorder.ts";
import { maskedRows, readSentBack, resultsTable } from "./results.ts";
import { RowLog } from "./row-log.ts";
import { MAY_HAVE_ACTED, RowRunner } from "./row-runner.ts";
import { SavedLogin } from "./saved-login.ts";

function summary({ total, succeeded, failed, unknown }: RowCounts): string {
  if (succeeded === total) return `${total} of ${total} rows succeeded.`;
  const notRun = total - succeeded - failed - unknown;
  const counts = [failed && `${failed} failed`, unknown && `${unknown} unknown`, notRun && `${notRun} not run`];
  return `${total - succeeded} of ${total} rows did not succeed (${counts.filter(Boolean).join(", ")}).`;
}

/** A task with `each`: it reads the rows, has them run, and writes their results. */
export class Batch {
  readonly #rowLog: RowLog;
  readonly #savedLogin: SavedLogin;
  #loaded?: Promise<void>;
  #saved?: FilePart;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly log: TaskLog,
    private readonly trace: TraceRecorder,
    private readonly workspace: Workspace,
    private readonly context: Context,
  ) {
    this.#rowLog = new RowLog(log.task.id);
    this.#savedLogin = new SavedLogin(deps.store.records, log.task.id, context);
  }

  /** Gives the task's answer, or throws the count of rows that did not succeed. */
  async run(setup: TurnSetup): Promise<string> {
    const { deps, log, trace } = this;
    await this.#load();
    const work = await workOf(deps, setup);
    if (log.task.rows) await this.#savedLogin.restore();
    else await this.#recordRows(setup, work.input);
    this.#settleActingRows(SERVER_STOPPING);
    const batch = { log, trace, work, rowLog: this.#rowLog, savedLogin: this.#savedLogin, record: this.#record };
    const stopped = await new RowRunner(deps, setup, batch).run();
    // Each row has its own.
    trace.skipLastPage();
    const counts = log.task.rows as RowCounts;
    const answer = `${summary(counts)} See ${(await this.#save()).filename}.`;
    if (counts.succeeded === counts.total) return answer;
    throw new ErrandError("failed", stopped ? `${answer} ${stopped}` : answer);
  }

  /** If the task ends early, its results say how far it got. */
  async end(error: ErrandError | undefined): Promise<void> {
    await this.#load();
    if (error) this.#settleActingRows(error);
    const { rows } = this.#rowLog;
    if (rows.length === 0) return;
    // Only now is it known which columns are passwords.
    const { task } = this.log;
    const values = new Set(maskedRows(rows, this.context.secrets.typedPasswords).flatMap(Object.values));
    task.rowText = [...values].join(" ").slice(0, task.rowText?.length).toWellFormed();
    await Promise.all([this.#savedLogin.remove(), this.#save()]);
  }

  readonly #record = (change: TaskChange): void => {
    this.#rowLog.apply(change);
    this.log.record(change);
  };

  async #recordRows(setup: TurnSetup, input: JsonSchema | undefined): Promise<void> {
    const call = callOf(setup.message);
    const file = typeof call.each === "string" ? (setup.message.parts[1] as FilePart).filename : undefined;
    const { rows, earlier } =
      setup.options.retried ??
      readSentBack(file ? await this.#readFile(setup, file, input) : checkRows(call.each), file === SENT_RESULTS_FILE);
    requireValues(call, rows);
    this.#record({ type: "rows", rows, earlierIds: earlier?.map(({ id }) => id ?? null) });
    for (const [index, { id, result }] of (earlier ?? []).entries()) {
      if (result) this.#record({ type: "row", row: index + 1, ...result, skipped: true, earlierId: id });
    }
    const { size } = this.#rowLog.results;
    const text = `Of the rows that were sent back, ${size} had the status succeeded or unknown, and did not run again.`;
    if (size > 0) this.#record({ type: "warning", text });
  }

  async #readFile(setup: TurnSetup, filename: string, input: JsonSchema | undefined): Promise<Row[]> {
    const [{ readRows }, { workspaceFile }] = await Promise.all([
      import("../../files/rows.ts"),
      import("../../files/source.ts"),
    ]);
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

  #settleActingRows({ message }: ErrandError): void {
    for (const row of this.#rowLog.acting)
      this.#record({ type: "row", row, status: "unknown", error: `${message} ${MAY_HAVE_ACTED}` });
  }

  /** Reads what earlier servers did. */
  #load(): Promise<void> {
    const { journal, files } = this.deps.store;
    const task = { ...this.log.task };
    this.#loaded ??= (async () => {
      if (!task.rows) return;
      await this.log.stored;
      const { results } = await this.#rowLog.load(journal, task);
      await files.restore(this.workspace, [...results.values().flatMap(({ files = [] }) => files)]);
    })();
    return this.#loaded;
  }

  async #save(): Promise<FilePart> {
    const { saveTable } = await import("../../files/rows.ts");
    const scope = { workspace: this.workspace, secrets: this.context.secrets, signal: new AbortController().signal };
    this.#saved ??= await saveTable(
      scope,
      RESULTS_FILE,
      resultsTable(this.#rowLog, this.context.secrets.typedPasswords),
    );
    return this.#saved;
  }
}
