import { untilAborted } from "../../core/abort.ts";
import type { BrowserSession } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import type { TaskChange } from "../../core/event.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import { type FilePart, fileNamesIn, readableText } from "../../core/message.ts";
import { receiptOf } from "../../core/receipt.ts";
import { sleep } from "../../core/time.ts";
import type { RegisteredTool, RunContext } from "../../core/tool.ts";
import { callOf, type RowResult } from "../../core/tool-task.ts";
import type { Work } from "../../core/work.ts";
import type { Workspace } from "../../core/workspace.ts";
import type { Row } from "../../files/table.ts";
import { maskError } from "../../tools/errors.ts";
import { SERVER_STOPPING } from "../abort-reasons.ts";
import { type Attempt, attempt, isRefusedLogin } from "../attempt.ts";
import type { WorkerDeps } from "../deps.ts";
import { Login } from "../login.ts";
import { answerParts } from "../result.ts";
import type { TurnSetup } from "../run-context.ts";
import type { TaskLog } from "../task-log.ts";
import { argumentsOfRow } from "../tool-task/arguments.ts";
import type { TraceRecorder } from "../trace-recorder.ts";
import { StandingApprovals } from "./approvals.ts";
import { Backoff } from "./backoff.ts";
import { MessageLock } from "./message-lock.ts";
import { Reruns, rowIdOf } from "./reruns.ts";
import { cell } from "./results.ts";
import type { RowLog } from "./row-log.ts";
import type { SavedLogin } from "./saved-login.ts";
import { StopRule } from "./stop-rule.ts";

export const MAY_HAVE_ACTED = "This row may have acted: check before running it again.";
const SIGNED_OUT = "The site has signed Errand out.";
const NOT_RUN = new ErrandError("canceled", "The batch has stopped.");
const DEFAULT_MAX_FAILURES = 5;
const DEFAULT_MAX_WAIT_SECS = 600;
const POLL_MS = 100;

interface BatchParts {
  log: TaskLog;
  trace: TraceRecorder;
  work: Work;
  rowLog: RowLog;
  savedLogin: SavedLogin;
  record(change: TaskChange): void;
}

/** Runs one row after another, in a browser of its own. */
interface Lane {
  browser?: BrowserSession;
  /** A row has used its page. */
  isDirty?: boolean;
}

/** One row, through all its tries. */
interface RowRun {
  row: number;
  lane: Lane;
  files: FilePart[];
}

/** The workspace, with a list of only what is saved through this view of it. */
function viewOf(workspace: Workspace, saved: FilePart[]): Workspace {
  const noted = (file: FilePart): FilePart => {
    saved.push(file);
    return file;
  };
  const own: Partial<Workspace> = {
    saved,
    save: (...args) => workspace.save(...args).then(noted),
    adopt: (...args) => workspace.adopt(...args).then(noted),
  };
  return Object.setPrototypeOf(own, workspace);
}

/** Runs the rows that have no result yet. */
export class RowRunner {
  readonly #pending: number[];
  readonly #login: Login;
  readonly #stop: StopRule;
  readonly #reruns: Reruns;
  readonly #lock?: MessageLock;
  readonly #questions = new KeyedSemaphore(1);
  readonly #approvals = new StandingApprovals();
  #tool?: RegisteredTool;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly setup: TurnSetup,
    private readonly batch: BatchParts,
  ) {
    const { rows, results } = batch.rowLog;
    const { turn, options } = setup;
    this.#pending = rows.map((_, index) => index + 1).filter((row) => !results.has(row));
    this.#login = new Login(deps, turn.context, options.login);
    this.#stop = new StopRule(options.maxFailures ?? DEFAULT_MAX_FAILURES);
    this.#reruns = new Reruns(deps.store, turn.context.owner);
    if ((options.concurrency ?? 1) > 1) this.#lock = new MessageLock();
  }

  /** Gives the reason if it stopped early. */
  async run(): Promise<string | undefined> {
    const { turn, options, message } = this.setup;
    const { browser } = turn.context;
    const { rows, results } = this.batch.rowLog;
    const { tool } = callOf(message);
    this.#tool = tool ? await this.deps.registry.find(tool, "caller", options.policy, turn.context.owner) : undefined;
    if (browser?.used) await this.#login.share(browser);
    await this.#saveLogin(browser);
    const lanes = Array.from({ length: Math.min(options.concurrency ?? 1, this.#pending.length) }, (_, index) => ({
      browser: index === 0 ? browser : turn.context.furtherBrowser(),
    }));
    const ended = Promise.allSettled(lanes.map((lane, index) => this.#runLane(lane, index > 0))).then(async (all) => {
      await Promise.all(lanes.slice(1).map((lane) => lane.browser?.close()));
      if (browser) this.#login.update(browser);
      if (!turn.stopRequested || this.#stop.reason || results.size === rows.length) return all;
      await this.#saveLogin(browser, true).finally(() => turn.abort(SERVER_STOPPING));
      return all;
    });
    // Each row takes a slot of its own, so that other callers are served between rows.
    const fault = (await turn.pause(ended).finally(() => ended)).find((lane) => lane.status === "rejected");
    if (fault) throw fault.reason;
    return this.#stop.reason;
  }

  async #runLane(lane: Lane, isFurther: boolean): Promise<void> {
    const waitsForOthers = (): boolean => isFurther && Boolean(this.batch.work.runsAlone) && this.#pending.length > 0;
    try {
      while (await this.#mayStart(waitsForOthers)) {
        const row = this.#pending.shift();
        if (row === undefined) return;
        await this.#runRow({ row, lane, files: [] });
        // Also lets other work run between rows that never wait.
        await untilAborted(this.batch.log.stored, this.setup.turn.signal);
      }
    } catch (error) {
      this.#stop.reason ??= "A row could not be recorded.";
      throw error;
    }
  }

  get #isStopping(): boolean {
    const { turn } = this.setup;
    return turn.stopRequested || turn.signal.aborted || this.#stop.reason !== undefined;
  }

  /** Waits for as long as the site has asked. False if the batch is stopping. */
  async #mayStart(waits = (): boolean => false): Promise<boolean> {
    while (!this.#isStopping && (Date.now() < this.batch.rowLog.notBefore || waits())) await sleep(POLL_MS);
    return !this.#isStopping;
  }

  async #runRow(run: RowRun): Promise<void> {
    const { log, rowLog, record } = this.batch;
    const { row } = run;
    const [earlierId, rowId] = [rowLog.earlierIds[row - 1], rowIdOf(log.task.id, row)];
    const rerun = earlierId ? await this.#reruns.claim(earlierId, rowId) : undefined;
    if (rerun && rerun.rowId !== rowId) {
      const [task] = rerun.rowId.split("/");
      const error = rerun.status === "unknown" ? `Task ${task} has taken it up. ${MAY_HAVE_ACTED}` : undefined;
      return record({ type: "row", row, status: rerun.status, error, skipped: true, earlierId: rerun.rowId });
    }
    const tried = await this.#tryUntilDecided(run);
    const result = tried && (await this.#resultOf(run, tried));
    if (rerun) await (result ? this.#reruns.save({ ...rerun, status: result.status }) : this.#reruns.withdraw(rerun));
    if (!result) return record({ type: "row-again", row });
    try {
      if (result.files) await this.deps.store.files.keep(this.setup.workspace, result.files);
    } catch (thrown) {
      result.files = undefined;
      const { message } = maskError({ log: this.deps.log, secrets: this.setup.turn.context.secrets }, thrown);
      throw new ErrandError("failed", `The files of row ${row} could not be stored. ${message}`);
    } finally {
      record({ type: "row", ...result });
    }
    // In a dry run, a row that got as far as its write has done all that it can.
    const isDry = tried.writes.some(({ sent }) => sent === false);
    this.#stop.rowEnded(
      isDry ? { ...tried, error: undefined } : tried,
      tried.transient?.url ?? run.lane.browser?.page?.url,
    );
    if (tried.error) return;
    this.#lock?.rowSucceeded();
    await this.#saveLogin(run.lane.browser);
  }

  /** Gives nothing if the batch stopped, and the row is still to be run. */
  async #tryUntilDecided(run: RowRun): Promise<Attempt | undefined> {
    const { rowLog, record, trace } = this.batch;
    const { options, turn } = this.setup;
    const { row, lane } = run;
    const backoff = new Backoff(options.maxWaitSecs ?? DEFAULT_MAX_WAIT_SECS, rowLog.reached);
    do {
      const tried = await this.#login.around({
        browser: lane.browser,
        run: () => this.#try(run, (ctx) => this.#work(ctx, row)),
        signIn: (work) => this.#try(run, work, true),
        signedIn: () => this.#saveLogin(lane.browser, true),
        again: (text) => record({ type: "row-again", row, text }),
        warn: (text) => record({ type: "warning", text }),
      });
      const { error, effect, transient } = tried;
      if (transient && effect !== "none")
        rowLog.notBefore = Math.max(rowLog.notBefore, Date.now() + (backoff.next(transient) ?? 0));
      if (!error || effect !== "none") return tried;
      if (error === NOT_RUN || turn.signal.aborted) return undefined;
      if (error === this.#login.failure) {
        this.#stop.reason ??= error.message;
        await trace.recordLastPage(lane.browser);
        return undefined;
      }
      const ms = transient && options.retry !== "never" ? backoff.next(transient) : undefined;
      if (ms === undefined) return tried;
      const text = `Waiting ${Math.ceil(ms / 1000)} s to try again. ${error.message.split("\n", 1)[0]}`;
      record({ type: "row-again", row, text, notBefore: Date.now() + ms });
    } while (await this.#mayStart());
  }

  async #work(ctx: RunContext, row: number): Promise<string> {
    const { work, rowLog } = this.batch;
    const { args = {}, each } = callOf(this.setup.message);
    const values = rowLog.rows[row - 1] as Row;
    const given =
      typeof each === "string" ? argumentsOfRow(values, args as Row, work.input) : { ...(args as Row), ...values };
    return cell(readableText((await answerParts(await work.run(ctx, given), ctx.outputSchema, ctx.secrets)) ?? []));
  }

  /** One try at a row or at the login, with a slot and a wall clock of its own, from the page that rows start on. */
  async #try(run: RowRun, work: (ctx: RunContext) => unknown, signsIn = false): Promise<Attempt> {
    const { lane } = run;
    const { browser, isDirty } = lane;
    const turn = this.setup.turn.part();
    try {
      await turn.start(this.setup.options.wallClockSecs).catch(() => {});
      if (this.#isStopping) return { error: NOT_RUN, writes: [], effect: "none" };
      // Rows of one browser tool are the steps of one job.
      lane.isDirty = !signsIn && !this.#tool?.traits;
      const clean = async (ctx: RunContext): Promise<unknown> => {
        if (isDirty) await browser?.reset(this.#login.state?.tabs.at(-1));
        return await work(ctx);
      };
      const ownTool = !signsIn && this.#tool?.source === "operator" && !this.#tool.readOnly;
      const tried = await attempt(this.deps, this.#setupOf(run, turn, signsIn), clean, { signsIn, ownTool });
      // From here its pages may be parked, to make room for others.
      await browser?.end({ more: true });
      return tried;
    } finally {
      turn.leave();
    }
  }

  #setupOf({ row, lane: { browser }, files }: RowRun, turn: TurnSetup["turn"], signsIn: boolean): TurnSetup {
    const { setup, batch } = this;
    const { log, rowLog, record } = batch;
    const lock = this.#lock;
    const marks = new Set<unknown>();
    return {
      ...setup,
      turn,
      browser,
      workspace: viewOf(setup.workspace, files),
      memory: new Map(turn.context.memory),
      steps: batch.trace.stepsOf(row, browser),
      onStep: (step) => rowLog.apply({ type: "step", step }),
      ask: (question, kind) => {
        const ask = (): Promise<string> => setup.ask(question, kind);
        const inTurn = (): Promise<string> =>
          kind?.approval ? this.#approvals.ask(kind.approval, rowLog.rows[row - 1] as Row, ask) : ask();
        return turn.pause(this.#questions.run("", inTurn));
      },
      record: (change) => {
        if (change.type !== "write") return setup.record(change);
        setup.record({ ...change, write: { ...change.write, row } });
        if (signsIn || !isRefusedLogin(change.write)) return;
        const others = rowLog.rows.filter((_, index) => index + 1 !== row && !rowLog.results.has(index + 1));
        this.#stop.loginRefused(change.write, rowLog.rows[row - 1] as Row, others);
      },
      async sideEffect(kind) {
        turn.signal.throwIfAborted();
        if (!marks.has(kind?.observed)) record({ type: "side-effect", row: signsIn ? undefined : row, ...kind });
        marks.add(kind?.observed);
        await untilAborted(log.stored, turn.signal);
      },
      aroundCall:
        lock &&
        browser &&
        ((tool, call) =>
          lock.run(
            tool,
            browser,
            (wait) => turn.pause(wait),
            () => (this.#stop.isLoginRefused ? Promise.reject(NOT_RUN) : call()),
          )),
    };
  }

  async #resultOf(
    { row, lane, files }: RowRun,
    { value, error, effect, writes, signedOut }: Attempt,
  ): Promise<RowResult> {
    const receipt = receiptOf(writes);
    const kept = { row, files: files.length > 0 ? fileNamesIn(files) : undefined, receipt };
    if (!error) return { ...kept, status: "succeeded", output: value as string };
    const said = [
      signedOut && !error.message.includes("signed") && SIGNED_OUT,
      error.message,
      effect !== "none" && MAY_HAVE_ACTED,
    ];
    return {
      ...kept,
      status: effect === "none" ? "failed" : "unknown",
      error: cell(said.filter(Boolean).join(" ")),
      page: await this.batch.trace.capture(lane.browser, `row-${row}.jpg`),
    };
  }

  async #saveLogin(browser: BrowserSession | undefined, now = false): Promise<void> {
    if (!browser || !this.#login.isCurrent(browser) || this.setup.turn.signal.aborted) return;
    await this.batch.savedLogin
      .save(browser, this.#login.state?.tabs.slice(-1) ?? [], { now })
      .catch((err) => this.deps.log.warn({ err }, "A batch's login could not be saved"));
  }
}
