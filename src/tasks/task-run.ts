import { untilAborted } from "../core/abort.ts";
import { ErrandError } from "../core/error.ts";
import { fileNamesIn, type Message, type Part, readableText, textOf } from "../core/message.ts";
import { type ResolvedOptions, resolveOptions } from "../core/options.ts";
import { ANSWER_ARTIFACT_ID, type Task } from "../core/task.ts";
import type { Span } from "../core/telemetry.ts";
import { sleep } from "../core/time.ts";
import type { Workspace } from "../core/workspace.ts";
import { maskError } from "../tools/errors.ts";
import { SERVER_STOPPING, UNRECORDED } from "./abort-reasons.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";
import { recentTurns } from "./history.ts";
import { saveInlineFiles, saveInputFiles } from "./input-files.ts";
import { answerParts, mayRetry, stateAfter } from "./result.ts";
import { createRunContext } from "./run-context.ts";
import { TaskLog } from "./task-log.ts";
import { TraceRecorder } from "./trace-recorder.ts";
import type { TurnHandle } from "./turn-handle.ts";

const RETRY_PAUSE_MS = 100;

/** One task, from its place in the queue to its final state. */
export class TaskRun {
  readonly log: TaskLog;
  readonly turn: TurnHandle<Context>;
  readonly #deps: WorkerDeps;
  readonly #task: Task;
  readonly #workspace: Workspace;
  readonly #trace: TraceRecorder;
  readonly #span?: Span;
  #resolved?: ResolvedOptions;
  #deliverAnswer?: (message: Message) => void;

  constructor(task: Task, turn: TurnHandle<Context>, deps: WorkerDeps) {
    this.log = new TaskLog(task, deps.store.journal);
    this.turn = turn;
    this.#deps = deps;
    this.#task = task;
    this.#workspace = turn.context.workspace(task.id);
    const level = task.options.trace ?? deps.settings.trace;
    this.#trace = new TraceRecorder(deps, this.log, { level, browser: turn.context.browser, signal: turn.signal });
    this.#span = deps.telemetry?.startTask(task);
  }

  /** Records how the task ended, or leaves it queued for the next server if this one is stopping. */
  async run(): Promise<void> {
    const task = this.#task;
    try {
      const options = this.#options;
      // A task that comes to us already under way was cut short by the death of a server.
      if (task.state !== "queued" && !mayRetry(task, options, SERVER_STOPPING)) throw SERVER_STOPPING;
      if (task.state !== "queued") this.log.status("queued");
      await this.turn.start(options.wallClockSecs);
      await this.#finish({ parts: await this.#work() });
    } catch (thrown) {
      const { signal } = this.turn;
      const error = this.#shown(signal.aborted ? signal.reason : thrown);
      if (UNRECORDED.includes(error) || (error === SERVER_STOPPING && task.state === "queued")) return;
      if (error === SERVER_STOPPING && mayRetry(task, this.#options, error)) return this.log.status("queued");
      await this.#finish({ parts: [{ kind: "text", text: error.message }], error });
    } finally {
      this.#span?.end({
        state: task.state,
        errorKind: task.errorKind,
        usage: task.usage.modelCalls ? task.usage : undefined,
      });
    }
  }

  /** Gives the task as it stood on taking the answer. */
  async answer(message: Message): Promise<Task> {
    const deliver = this.#deliverAnswer;
    if (!deliver) throw new ErrandError("unsupported", `Task ${this.#task.id} is not waiting for input.`);
    this.#deliverAnswer = undefined;
    try {
      const saved = await saveInlineFiles(message, this.#workspace);
      await this.#deps.store.files.keep(this.#workspace, fileNamesIn(saved.parts));
      this.log.record({ type: "input", message: { ...saved, contextId: this.#task.contextId } });
      this.log.status("running");
      deliver(saved);
      return structuredClone(this.#task);
    } catch (error) {
      this.#deliverAnswer = deliver;
      throw error;
    }
  }

  async #work(): Promise<Part[] | undefined> {
    const { context, signal } = this.turn;
    const options = this.#options;
    this.log.status("running", { attempt: this.#task.attempts + 1, context: context.used ? "resumed" : "new" });
    await context.configure(options);
    const message = await this.#saveInputFiles(this.#request);
    let answer: Part[] | undefined;
    try {
      answer = await this.#attempts(message);
    } catch (error) {
      // Now, since the page may be parked as soon as the turn has ended.
      await this.#trace.recordLastPage();
      throw error;
    } finally {
      await context.browser?.end({ last: options.endContext && context.turns.length === 1 });
    }
    if (options.saveProfileAs) await untilAborted(context.saveProfile(options.saveProfileAs), signal);
    signal.throwIfAborted();
    return answer;
  }

  async #attempts(message: Message): Promise<Part[] | undefined> {
    const { context, signal } = this.turn;
    let pagesReloaded = false;
    for (;;) {
      try {
        if (context.browser?.begin({ policy: this.#options.policy, workspace: this.#workspace, signal }).reloaded) {
          pagesReloaded = true;
        }
        return await this.#attempt(message, pagesReloaded);
      } catch (thrown) {
        const error = this.#shown(thrown);
        if (signal.aborted || this.turn.phase !== "running" || !mayRetry(this.#task, this.#options, error)) throw error;
        const { attempts } = this.#task;
        this.log.record({ type: "progress", text: `Attempt ${attempts} failed, trying again: ${error.message}` });
        await sleep(RETRY_PAUSE_MS * attempts, signal);
        this.log.status("running", { attempt: attempts + 1 });
      }
    }
  }

  async #attempt(message: Message, pagesReloaded: boolean): Promise<Part[] | undefined> {
    const { turn, log } = this;
    const options = this.#options;
    let emitted: string | undefined;
    const ctx = createRunContext(this.#deps, {
      taskId: this.#task.id,
      span: this.#span,
      steps: this.#trace,
      turn,
      options,
      message,
      pagesReloaded,
      history: options.history ?? turn.context.history,
      workspace: this.#workspace,
      ask: (question, kind) => this.#ask(question, kind?.auth ? "auth-required" : "input-required"),
      record(change) {
        if (change.type === "progress" && change.emitted) emitted = (emitted ?? "") + change.text;
        log.record(change);
      },
      async sideEffect() {
        if (!log.task.hadSideEffect) log.record({ type: "side-effect" });
        await untilAborted(log.stored, turn.signal);
      },
    });
    const returned = await untilAborted(this.#deps.runner(textOf(message.parts), ctx), turn.signal);
    // Callers who do not stream would otherwise never see the text of a runner that only emits.
    return answerParts(returned === undefined ? emitted : returned, options.outputSchema, this.#deps.secrets);
  }

  async #ask(question: string, state: "input-required" | "auth-required"): Promise<string> {
    this.turn.signal.throwIfAborted();
    this.turn.requireCapacityToWait();
    const answered = Promise.withResolvers<Message>();
    this.#deliverAnswer = answered.resolve;
    this.log.status(state, { parts: [{ kind: "text", text: question }] });
    const secs = this.#deps.settings.a2aContextIdleSecs;
    const tooLate = `No answer came within ${secs} s (ERRAND_A2A_CONTEXT_IDLE_SECS) to the question: ${question}`;
    const deadline = setTimeout(() => this.turn.abort(new ErrandError("timeout", tooLate)), secs * 1000);
    void answered.promise.then(() => clearTimeout(deadline));
    try {
      const { parts } = await this.#saveInputFiles(await this.turn.waitFor(answered.promise));
      return readableText(parts) || fileNamesIn(parts).join("\n");
    } finally {
      clearTimeout(deadline);
      this.#deliverAnswer = undefined;
    }
  }

  /** The operator may have tightened the settings since the task was stored. */
  get #options(): ResolvedOptions {
    this.#resolved ??= resolveOptions(this.#deps, this.#task.options);
    return this.#resolved;
  }

  #shown(thrown: unknown): ErrandError {
    return maskError({ ...this.#deps, taskId: this.#task.id }, thrown);
  }

  get #request(): Message {
    return this.#task.history[0] as Message;
  }

  async #saveInputFiles(message: Message): Promise<Message> {
    const { store, egress } = this.#deps;
    await store.files.restore(this.#workspace, fileNamesIn(message.parts));
    return saveInputFiles(message, {
      workspace: this.#workspace,
      egress,
      policy: this.#options.policy,
      signal: this.turn.signal,
    });
  }

  async #finish({ parts, error }: { parts?: Part[]; error?: ErrandError }): Promise<void> {
    const { log, turn } = this;
    if (error && turn.phase !== "queued") await this.#trace.recordLastPage();
    await this.#trace.release();
    const keeping = this.#keepFiles();
    // A task that has failed keeps its own reason, even if its files are lost too.
    const files = await (error ? keeping.catch(() => []) : keeping);
    const publish = (id: string, name: string | undefined, content: Part[]): void =>
      log.record({ type: "artifact", artifact: { id, name, parts: content }, append: false, lastChunk: true });
    if (parts && !error) publish(ANSWER_ARTIFACT_ID, "answer", parts);
    for (const file of files) publish(crypto.randomUUID(), file.filename, [file]);
    if (turn.phase !== "queued") {
      const answer = `${error ? "Not done: " : ""}${readableText(parts ?? [])}`;
      const exchange = { task: readableText(this.#request.parts), answer };
      turn.context.history = recentTurns([...turn.context.history, exchange]);
    }
    const context = this.#task.context ?? (turn.context.used ? "resumed" : "new");
    log.status(error ? stateAfter(error) : "succeeded", { parts, errorKind: error?.kind, context });
  }

  async #keepFiles(): Promise<Part[]> {
    const { files } = this.#deps.store;
    const found = await this.#workspace.collect();
    if (found.length > 0) await files.keep(this.#workspace, fileNamesIn(found));
    await files.release(this.#workspace);
    return found;
  }
}
