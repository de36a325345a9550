import type { BrowserSession } from "../core/browser.ts";
import { maskValue, type Secrets } from "../core/secrets.ts";
import type { LastPage, Screenshot, TraceLevel } from "../core/trace.ts";
import type { Workspace } from "../core/workspace.ts";
import { sideWorkspaceId } from "../core/workspace.ts";
import type { StartedStep, StepRecorder } from "../tools/call.ts";
import type { WorkerDeps } from "./deps.ts";
import type { TaskLog } from "./task-log.ts";

/** A quicker step is over before anyone could read of its start, and is spared that write. */
const SLOW_STEP_MS = 300;
const CAPTURE_MS = 5000;
/** A page that hangs must not hold up a cancel for long. */
const STOPPED_CAPTURE_MS = 1500;

export interface TracedTurn {
  level: TraceLevel;
  browser?: BrowserSession;
  secrets: Secrets;
  signal: AbortSignal;
}

/** Records a task's steps, and what its trace level keeps of the page. A capture that fails never fails the task. */
export class TraceRecorder implements StepRecorder {
  readonly #rowSteps: number[] = [];
  #workspace?: Workspace;
  #lastPage?: Promise<void>;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly log: TaskLog,
    private readonly turn: TracedTurn,
  ) {}

  start(tool: string, args: unknown): StartedStep {
    return this.#start(tool, args, this.turn.browser);
  }

  /** A row's steps are numbered from 1, since rows may run side by side. */
  stepsOf(row: number, browser: BrowserSession | undefined): StepRecorder {
    return { start: (tool, args) => this.#start(tool, args, browser, row) };
  }

  /** For a task that has not succeeded. Only the first call captures. */
  recordLastPage(browser = this.turn.browser): Promise<void> {
    this.#lastPage ??= this.capture(browser, "last-page.jpg").then(
      (page) => page && this.log.record({ type: "last-page", page }),
    );
    return this.#lastPage;
  }

  skipLastPage(): void {
    this.#lastPage ??= Promise.resolve();
  }

  /** The browser's page, with its screenshot stored under this name. */
  async capture(browser: BrowserSession | undefined, name: string): Promise<LastPage | undefined> {
    const { level, secrets, signal } = this.turn;
    if (level === "off") return undefined;
    const timeoutMs = signal.aborted ? STOPPED_CAPTURE_MS : CAPTURE_MS;
    const page = await browser?.capture({ secrets, timeoutMs, withText: true }).catch((error) => this.#warn(error));
    const screenshot = page?.jpeg && (await this.#save(name, page.jpeg).catch((error) => this.#warn(error)));
    return page && { url: page.url, text: page.text, screenshot };
  }

  async release(): Promise<void> {
    if (this.#workspace) await this.deps.store.files.release(this.#workspace);
  }

  #start(tool: string, args: unknown, browser?: BrowserSession, row?: number): StartedStep {
    const started = (acts?: true): void =>
      this.log.record({ type: "step-started", ...maskValue(this.turn.secrets, { tool, args, row }), acts });
    const timer = setTimeout(started, SLOW_STEP_MS);
    return {
      number: (row ? (this.#rowSteps[row] ?? 0) : this.log.task.usage.steps) + 1,
      acts() {
        clearTimeout(timer);
        started(true);
      },
      end: (step, usedPage) => {
        clearTimeout(timer);
        if (row) this.#rowSteps[row] = (this.#rowSteps[row] ?? 0) + 1;
        this.log.record({ type: "step", step: row ? { ...step, row } : step });
        const { level, signal } = this.turn;
        if (level !== "steps" || !usedPage || signal.aborted) return undefined;
        return this.#recordScreenshot(browser).catch((error) => this.#warn(error));
      },
    };
  }

  async #recordScreenshot(browser: BrowserSession | undefined): Promise<void> {
    const [stepSeq, name] = [this.log.task.seq, `step-${this.log.task.usage.steps}.jpg`];
    const page = await browser?.capture({ secrets: this.turn.secrets, timeoutMs: CAPTURE_MS });
    const screenshot = page?.jpeg && (await this.#save(name, page.jpeg));
    if (screenshot) this.log.record({ type: "screenshot", stepSeq, screenshot });
  }

  async #save(wanted: string, jpeg: Uint8Array): Promise<Screenshot> {
    const { files } = this.deps.store;
    const { owner, id } = this.log.task;
    this.#workspace ??= files.workspace(owner, sideWorkspaceId(id, "trace"));
    const { filename: name, size } = await this.#workspace.save(wanted, jpeg);
    await files.keep(this.#workspace, [name]);
    return { name, size };
  }

  #warn(error: unknown): undefined {
    this.deps.log.warn({ err: error, task: this.log.task.id }, "A page could not be kept in the trace");
  }
}
