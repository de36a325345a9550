import { untilAborted } from "../core/abort.ts";
import { type Approval, verdictOf } from "../core/approval.ts";
import { ErrandError } from "../core/error.ts";
import { fileNamesIn, type Message, type Part, partOf, readableText, textOf } from "../core/message.ts";
import { type ResolvedOptions, resolveOptions } from "../core/options.ts";
import type { PageEvent } from "../core/page.ts";
import { BrowserWorkError } from "../core/page-text.ts";
import { effectOf } from "../core/receipt.ts";
import { ANSWER_ARTIFACT_ID, isWaiting, type Task } from "../core/task.ts";
import type { Span } from "../core/telemetry.ts";
import { sleep } from "../core/time.ts";
import type { RunContext } from "../core/tool.ts";
import { callOf } from "../core/tool-task.ts";
import { decryptPasswords, hidePasswords, passwordsIn } from "../core/url-passwords.ts";
import { maskError } from "../tools/errors.ts";
import { NOT_STORED, SERVER_STOPPING, UNRECORDED } from "./abort-reasons.ts";
import { attempt } from "./attempt.ts";
import { Batch } from "./batch/batch.ts";
import { finishBrowserWork, withFailures } from "./browser-work.ts";
import type { Context } from "./context.ts";
import type { WorkerDeps } from "./deps.ts";
import { recentTurns } from "./history.ts";
import { withBody } from "./large-request.ts";
import { Login } from "./login.ts";
import { Question } from "./questions.ts";
import { answerParts, mayRetry, stateAfter } from "./result.ts";
import { beginBrowser, createRunContext, type QuestionKind, type TurnSetup } from "./run-context.ts";
import { TaskFiles } from "./task-files.ts";
import { TaskLog } from "./task-log.ts";
import { workOf } from "./tool-task/work.ts";
import { TraceRecorder } from "./trace-recorder.ts";
import type { TurnHandle } from "./turn-handle.ts";

const RETRY_PAUSE_MS = 100;
const SECRETS_LOST = "The secrets that were sent with this task were lost in a restart, for lack of ERRAND_FLEET_KEY.";
const TITLE_CHARS = 200;

/** One task, from its place in the queue to its final state. */
export class TaskRun {
  readonly log: TaskLog;
  readonly #files: TaskFiles;
  readonly #trace: TraceRecorder;
  readonly #span?: Span;
  readonly #batch?: Batch;
  #login?: Login;
  #browserFailures: PageEvent[] = [];
  #resolved?: ResolvedOptions;
  /** The task with its whole request, once it has started. Only `#task` is kept up to date. */
  #whole: Task;
  #question?: Question;
  #asking?: { isApproval: boolean; ended: Promise<unknown> };
  #pagesReloaded = false;

  constructor(
    private readonly task: Task,
    readonly turn: TurnHandle<Context>,
    private readonly deps: WorkerDeps,
  ) {
    this.log = new TaskLog(task, deps, turn.context.secrets.typedPasswords, () => turn.abort(NOT_STORED));
    this.#whole = task;
    this.#files = new TaskFiles(turn.context.workspace(task.id), deps);
    const level = task.options.trace ?? deps.settings.trace;
    const { browser, secrets } = turn.context;
    this.#trace = new TraceRecorder(deps, this.log, { level, browser, secrets, signal: turn.signal });
    this.#span = deps.telemetry?.startTask(task);
    if (task.options.toolCall === "each")
      this.#batch = new Batch(deps, this.log, this.#trace, this.#files.workspace, turn.context);
  }

  /** Records how the task ended, or leaves it queued for the next server if this one is stopping. */
  async run(): Promise<void> {
    const task = this.task;
    try {
      const options = this.#options;
      // A task that comes to us already under way was cut short by the death of a server.
      if (task.state !== "queued" && !mayRetry(task, options, SERVER_STOPPING)) {
        // A power cut may have lost its last steps, so the journal does not prove that the site kept nothing.
        if (task.observed && effectOf(task.writes ?? [], false) === "none") this.log.record({ type: "side-effect" });
        throw SERVER_STOPPING;
      }
      if (task.state !== "queued") this.#requeue();
      await this.turn.start(options.wallClockSecs);
      await this.#finish({ parts: await this.#work() });
    } catch (thrown) {
      const { signal } = this.turn;
      const error = this.#shown(signal.aborted ? signal.reason : thrown);
      if (UNRECORDED.includes(error) || (error === SERVER_STOPPING && task.state === "queued")) return;
      if (error === SERVER_STOPPING && mayRetry(task, this.#options, error)) return this.#requeue();
      await this.#finish({ error: withFailures(error, this.#browserFailures) });
    } finally {
      this.#span?.end({
        state: task.state,
        errorKind: task.errorKind,
        usage: task.usage.modelCalls ? task.usage : undefined,
      });
    }
  }

  /** Gives the task as it stood on taking the answer. */
  async answer(message: Message, encryptedSecrets?: string): Promise<Task> {
    const question = this.#question;
    if (!question) throw new ErrandError("unsupported", `Task ${this.task.id} is not waiting for input.`);
    question.check(message);
    this.#question = undefined;
    try {
      await this.turn.context.updateSecrets(encryptedSecrets);
      const saved = await this.#files.storeInline(message);
      this.turn.signal.throwIfAborted();
      this.log.record({ type: "input", message: { ...saved, contextId: this.task.contextId } });
      this.log.status("running");
      question.answered.resolve(saved);
      return structuredClone(this.task);
    } catch (error) {
      if (!this.turn.signal.aborted) this.#question = question;
      throw error;
    }
  }

  #requeue(): void {
    this.log.status("queued", { refund: isWaiting(this.task.state) || undefined });
  }

  async #work(): Promise<Part[] | undefined> {
    const { context, signal } = this.turn;
    this.log.status("running", { attempt: this.task.attempts + 1, context: context.standing });
    context.lastTask = { id: this.task.id, title: readableText(this.#request.parts).slice(0, TITLE_CHARS) };
    if (this.task.bodyBytes) {
      this.#whole = await withBody(this.deps.store.files, this.task);
      this.#resolved = undefined;
    }
    const options = this.#options;
    // A batch goes on with its saved login, even if the secrets that were sent with it did not outlast a restart.
    await context.configure(this.task.rows ? { ...options, encryptedSecrets: undefined } : options);
    if (this.task.rows)
      await context
        .updateSecrets(options.encryptedSecrets)
        .catch(() => this.log.record({ type: "warning", text: SECRETS_LOST }));
    await this.#resetFiles(this.task.history);
    const request = decryptPasswords(this.#request, this.deps.settings, context.owner);
    this.log.requestPasswords = passwordsIn(request);
    const message = await this.#files.fetchInputs(request, options.policy, signal);
    let answer: Part[] | undefined;
    try {
      answer = await this.#attempts(message).finally(async () => {
        if (context.browser) this.#browserFailures = await finishBrowserWork(context.browser, context.secrets, signal);
      });
      if (this.#browserFailures.length > 0) throw new BrowserWorkError(this.#browserFailures);
    } catch (error) {
      // Now, since the page may be parked as soon as the turn has ended.
      await this.#trace.recordLastPage();
      throw error;
    } finally {
      await context.browser?.end({ last: options.endContext && context.turns.length === 1 });
    }
    if (options.saveProfileAs) {
      const omitted = await untilAborted(context.saveProfile(options.saveProfileAs, options.origin), signal);
      for (const text of omitted.map((it) => context.secrets.mask(`The profile is not whole. ${it}`))) {
        this.#progress(text);
        this.log.record({ type: "warning", text });
      }
    }
    signal.throwIfAborted();
    return answer;
  }

  async #attempts(message: Message): Promise<Part[] | undefined> {
    const { context, signal } = this.turn;
    for (;;) {
      try {
        return await this.#attempt(message);
      } catch (thrown) {
        const error = this.#shown(thrown);
        if (signal.aborted || this.turn.phase !== "running" || !mayRetry(this.task, this.#options, error)) throw error;
        const { attempts } = this.task;
        this.log.record({ type: "progress", text: `Attempt ${attempts} failed, trying again: ${error.message}` });
        await sleep(RETRY_PAUSE_MS * attempts, signal);
        // The failed attempt's downloads end first, so that none of them arrives among the next one's files.
        await context.browser?.end();
        await this.#resetFiles([message, ...this.task.history]);
        this.log.status("running", { attempt: attempts + 1 });
      }
    }
  }

  async #attempt(message: Message): Promise<Part[] | undefined> {
    const { turn, log } = this;
    const options = this.#options;
    let emitted: string | undefined;
    let questions = 0;
    const setup: TurnSetup = {
      taskId: this.task.id,
      span: this.#span,
      steps: this.#trace,
      turn,
      options,
      message,
      pagesReloaded: false,
      history: options.history ?? turn.context.history,
      workspace: this.#files.workspace,
      ask: (question, kind) => this.#askInTurn(question, kind, questions++ === 0),
      record(change) {
        if (change.type === "progress" && change.emitted) emitted = (emitted ?? "") + change.text;
        log.record(change);
      },
      async sideEffect(kind) {
        const { hadSideEffect, observed } = log.task;
        if (!hadSideEffect || (observed && !kind?.observed)) log.record({ type: "side-effect", ...kind });
        await untilAborted(log.stored, turn.signal);
      },
    };
    if (beginBrowser(setup)) this.#pagesReloaded = true;
    setup.pagesReloaded = this.#pagesReloaded;
    if (this.#batch) return [partOf(await this.#batch.run(setup))];
    const called = (options.toolCall ?? options.flow) && (await workOf(this.deps, setup));
    const args = options.toolCall && (callOf(message).args as object);
    const work = (ctx: RunContext): unknown =>
      called ? called.run(ctx, { ...args }) : this.deps.runner(textOf(message.parts), ctx);
    const returned = await (options.login === undefined
      ? untilAborted(work(createRunContext(this.deps, setup)), turn.signal)
      : this.#signedIn(setup, work));
    // Callers who do not stream would otherwise never see the text of a runner that only emits.
    return answerParts(returned === undefined ? emitted : returned, options.outputSchema, turn.context.secrets);
  }

  async #signedIn(setup: TurnSetup, work: (ctx: RunContext) => unknown): Promise<unknown> {
    const { context } = this.turn;
    this.#login ??= new Login(this.deps, context, setup.options.login);
    let hasRun = false;
    const { value, error } = await this.#login.around({
      browser: context.browser,
      signIn: async (steps) => {
        if (hasRun) await context.browser?.reset();
        return await attempt(this.deps, setup, steps, { signsIn: true });
      },
      run: () => attempt(this.deps, setup, work).finally(() => (hasRun = true)),
      again: this.#progress,
      warn: (text) => this.log.record({ type: "warning", text }),
    });
    if (error) throw error;
    return value;
  }

  /** A page may send a write at any time, so its approval and the runner's own questions take turns. */
  async #askInTurn(text: string, { auth, approval }: QuestionKind = {}, isFirst: boolean): Promise<string> {
    while (this.#asking && (approval || this.#asking.isApproval)) await this.#asking.ended;
    const answer = this.#ask(text, auth ? "auth-required" : "input-required", isFirst, approval);
    this.#asking ??= {
      isApproval: Boolean(approval),
      ended: Promise.allSettled([answer]).then(() => (this.#asking = undefined)),
    };
    return await answer;
  }

  async #ask(
    text: string,
    state: "input-required" | "auth-required",
    isFirst: boolean,
    approval?: Approval,
  ): Promise<string> {
    this.turn.signal.throwIfAborted();
    this.turn.requireCapacityToWait();
    this.#question = new Question(this.log, state, text, isFirst, approval);
    const { answered } = this.#question;
    const secs = this.deps.settings.a2aContextIdleSecs;
    const tooLate = `No answer came within ${secs} s (ERRAND_A2A_CONTEXT_IDLE_SECS) to the question: ${text}`;
    using deadline = setTimeout(() => this.turn.abort(new ErrandError("timeout", tooLate)), secs * 1000);
    void answered.promise.then(() => clearTimeout(deadline));
    try {
      const resumed = this.turn.waitFor(answered.promise);
      // The page stays open, since the step goes on there.
      if (approval) return verdictOf(await resumed);
      const answer = await (this.turn.context.browser?.whileWaiting(resumed) ?? resumed);
      const { parts } = await this.#files.fetchInputs(answer, this.#options.policy, this.turn.signal);
      return readableText(parts) || fileNamesIn(parts).join("\n");
    } finally {
      this.#question = undefined;
    }
  }

  /** The operator may have tightened the settings since the task was stored. */
  get #options(): ResolvedOptions {
    this.#resolved ??= resolveOptions(this.deps, this.#whole.options);
    return this.#resolved;
  }

  #shown(thrown: unknown): ErrandError {
    return maskError({ log: this.deps.log, secrets: this.turn.context.secrets, taskId: this.task.id }, thrown);
  }

  /** A new attempt starts with no files of the last, unless it goes on from that one's rows. */
  async #resetFiles(inputs: Message[]): Promise<void> {
    if (!this.task.rows) await this.#files.reset(inputs);
  }

  readonly #progress = (text: string): void =>
    this.log.record({ type: "progress", text: this.turn.context.secrets.mask(text) });

  get #request(): Message {
    return this.#whole.history[0] as Message;
  }

  async #finish(result: { parts?: Part[]; error?: ErrandError }): Promise<void> {
    const { log, turn } = this;
    if (result.error && turn.phase !== "queued") await this.#trace.recordLastPage();
    // A turn that never ran may still have begun its context, whose later turns count on its login.
    if (turn.phase === "queued" && turn.context.turns[0] === turn && !turn.context.used) {
      await turn.context.takeOptions(this.task.options).catch((error) => this.#shown(error));
    }
    await this.#trace.release();
    await this.#batch?.end(result.error).catch((error) => this.#progress(this.#shown(error).message));
    const { stored: files, failure } = await this.#files.storeArtifacts();
    // A task that has failed keeps its own reason, even if its files are lost too.
    const error = result.error ?? (failure ? this.#shown(turn.signal.reason ?? failure) : undefined);
    if (UNRECORDED.includes(error)) return;
    const parts: Part[] | undefined = error ? [{ kind: "text", text: error.message }] : result.parts;
    const publish = (id: string, name: string | undefined, content: Part[]): void =>
      log.record({ type: "artifact", artifact: { id, name, parts: content }, append: false, lastChunk: true });
    if (parts && !error) publish(ANSWER_ARTIFACT_ID, "answer", parts);
    for (const file of files) publish(crypto.randomUUID(), file.filename, [file]);
    if (turn.phase !== "queued") {
      const answer = `${error ? "Not done: " : ""}${readableText(parts ?? [])}`;
      const exchange = { task: readableText(this.#request.parts), answer };
      turn.context.history = recentTurns([...turn.context.history, hidePasswords(exchange)]);
    }
    const context = this.task.context ?? turn.context.standing;
    log.status(error ? stateAfter(error) : "succeeded", { parts, errorKind: error?.kind, context });
  }
}
