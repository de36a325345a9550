import { EventEmitter } from "node:events";
import type { ScreenCommand, ScreenFrame } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import type { Message } from "../core/message.ts";
import { allows, settingsFor } from "../core/policy.ts";
import type { TaskWorker, WorkerEvents } from "../core/queue.ts";
import { maskValue } from "../core/secrets.ts";
import type { ContextInfo, DirectCall, OnProgress, ToolReply } from "../core/service.ts";
import { type Caller, type ContextRef, inputBytes, isFinished, type Task } from "../core/task.ts";
import { maskError } from "../tools/errors.ts";
import { CONTEXT_CLOSED, CONTEXT_LOST, NODE_FULL, NOT_STORED, SERVER_STOPPING } from "./abort-reasons.ts";
import type { Context, ContextState } from "./context.ts";
import { ContextRegistry } from "./context-registry.ts";
import { NodeCounters } from "./counters.ts";
import type { WorkerDeps } from "./deps.ts";
import { runDirectCall } from "./direct-call.ts";
import { LARGE_REQUEST_CHARS } from "./large-request.ts";
import { Scheduler } from "./scheduler.ts";
import { TaskRun } from "./task-run.ts";
import { TurnHandle } from "./turn-handle.ts";

/** Holds this node's contexts and runs their turns. */
export class Worker implements TaskWorker {
  readonly contexts: ContextRegistry;
  readonly scheduler: Scheduler;
  readonly counters = new NodeCounters();
  readonly #runs = new Map<string, { run: TaskRun; ended: Promise<void> }>();
  readonly #events = new EventEmitter();
  #stopping = false;

  constructor(private readonly deps: WorkerDeps) {
    this.contexts = new ContextRegistry(deps, (context) => this.#events.emit("context-ended", context));
    this.scheduler = new Scheduler(deps.settings, () => this.#events.emit("slot-freed"));
  }

  get stopping(): boolean {
    return this.#stopping;
  }

  get running(): number {
    return this.scheduler.running;
  }

  get runsRows(): boolean {
    return this.#runs.values().some(({ run }) => run.turn.phase === "paused");
  }

  get backlog(): number {
    return this.scheduler.backlog.total;
  }

  on<Name extends keyof WorkerEvents>(
    name: Name,
    signal: AbortSignal,
    listener: (...args: WorkerEvents[Name]) => void,
  ): void {
    this.#events.on(name, listener as () => void);
    signal.addEventListener("abort", () => this.#events.off(name, listener as () => void));
  }

  requireCapacity(owner: Caller, bytes?: number): void {
    this.scheduler.requireCapacity(owner, bytes);
  }

  /** The task may start at once, sharing the commit that stores it, since a side effect waits for the journal anyway. */
  async admit(task: Task): Promise<void> {
    const problem = this.deps.store.problem();
    if (problem) throw new ErrandError("unavailable", problem);
    const turn = this.#newTurn(task, inputBytes(task));
    const created = this.deps.store.journal.create(task);
    void this.run(structuredClone(task), turn);
    await created.catch((error) => {
      turn.abort(NOT_STORED);
      throw error;
    });
  }

  run(task: Task, turn = this.#turn(task, inputBytes(task))): Promise<void> {
    const run = new TaskRun(task, turn, this.deps);
    const ended = this.#complete(run).catch((error) =>
      this.deps.log.error({ task: task.id, err: error }, "A task's end could not be recorded"),
    );
    this.#runs.set(task.id, { run, ended });
    return ended;
  }

  async cancel({ id }: { id: string }): Promise<void> {
    const current = this.#runs.get(id);
    current?.run.turn.abort(new ErrandError("canceled", "The task was canceled."));
    await current?.ended;
  }

  async answer({ id, encryptedSecrets }: { id: string; encryptedSecrets?: string }, message: Message): Promise<Task> {
    const run = this.#runs.get(id)?.run;
    if (!run) throw new ErrandError("unsupported", `Task ${id} is not waiting for input.`);
    const task = await run.answer(message, encryptedSecrets);
    await run.log.stored;
    return task;
  }

  async callTool(ref: ContextRef, call: DirectCall, signal?: AbortSignal, onProgress?: OnProgress): Promise<ToolReply> {
    const { length } = JSON.stringify(call);
    const turn = this.#newTurn(ref, length > LARGE_REQUEST_CHARS ? length : 0);
    const cancel = (): void => turn.abort(new ErrandError("canceled", "The call was canceled."));
    signal?.addEventListener("abort", cancel);
    const reply = await runDirectCall(this.deps, turn, call, onProgress);
    signal?.removeEventListener("abort", cancel);
    this.#leave(turn);
    this.counters.toolCalls += 1;
    return reply;
  }

  describeContexts(owner: Caller): ContextInfo[] {
    return this.contexts.of(owner).map(({ contextId, turns, browser, secrets, lastUsedAt, lastTask }) => {
      const url = browser?.page && secrets.mask(browser.page.url);
      const waitsForAnswer = turns[0]?.phase === "waiting";
      return { contextId, busy: turns.length > 0, task: lastTask, waitsForAnswer, url, lastUsedAt };
    });
  }

  async closeContext(ref: ContextRef): Promise<boolean> {
    const context = this.contexts.find(ref);
    await (context ? this.contexts.end(context, CONTEXT_CLOSED) : this.deps.contextOptions.forget(ref));
    return context !== undefined;
  }

  async saveProfile(ref: ContextRef, name: string): Promise<string[]> {
    return await this.#existing(ref).saveProfile(name);
  }

  async *watchScreen(ref: ContextRef, signal: AbortSignal): AsyncIterable<ScreenFrame> {
    const context = this.#existing(ref);
    for await (const { jpegBase64, ...texts } of context.screen().watch(signal, context.secrets)) {
      yield { ...maskValue(context.secrets, texts), jpegBase64 };
    }
  }

  async controlScreen(ref: ContextRef, command: ScreenCommand): Promise<void> {
    if (!allows(this.deps.policy, "act"))
      throw new ErrandError("forbidden", `Taking over needs ${settingsFor("act")}.`);
    const context = this.#existing(ref);
    const { secrets } = context;
    await context
      .screen()
      .control(command, secrets)
      .catch((error) => Promise.reject(maskError({ secrets, log: this.deps.log }, error)));
    if (context.used) this.contexts.touch(context);
  }

  holds(ref: ContextRef): boolean {
    return this.contexts.find(ref) !== undefined;
  }

  decline(ref: ContextRef): boolean {
    const turns = this.contexts.find(ref)?.turns ?? [];
    const full = this.running >= this.deps.settings.concurrency && !this.runsRows;
    if (!full || turns.length === 0 || turns.some(({ phase }) => phase !== "queued")) return false;
    for (const turn of turns) turn.abort(NODE_FULL);
    return true;
  }

  async exportContext(
    ref: ContextRef,
    withLogin: boolean,
  ): Promise<{ state: unknown; lastUsedAt: number } | undefined> {
    const context = this.contexts.find(ref);
    if (!context?.used || (context.browser?.used && !withLogin)) return undefined;
    return { state: await context.handOver(), lastUsedAt: context.lastUsedAt };
  }

  importContext(ref: ContextRef, state: unknown): Promise<void> {
    return this.contexts.obtain(ref).takeOver(state as ContextState);
  }

  async release(ref: ContextRef): Promise<void> {
    const context = this.contexts.find(ref);
    if (context) await this.contexts.end(context, CONTEXT_LOST);
  }

  close(): Promise<void> {
    return this.contexts.close();
  }

  async stop(graceMs: number): Promise<void> {
    this.#stopping = true;
    const turns = [...this.contexts.all()].flatMap((context) => context.turns);
    const abort = (which: TurnHandle<Context>[]): void => {
      for (const turn of which) turn.abort(SERVER_STOPPING);
    };
    abort(turns.filter(({ phase }) => phase === "queued" || phase === "waiting"));
    for (const turn of turns) turn.stopRequested = true;
    using _graceOver = setTimeout(() => abort(turns), graceMs);
    await Promise.all(turns.map(({ left }) => left));
  }

  async #complete(run: TaskRun): Promise<void> {
    const { task } = run.log;
    try {
      await run.run();
    } finally {
      if (task.options.endContext) run.turn.context.endsWhenIdle = true;
      this.#leave(run.turn);
    }
    if (isFinished(task.state)) this.#noteFinished(task);
    await run.log.stored.finally(() => this.#runs.delete(task.id));
  }

  #noteFinished(task: Task): void {
    this.counters.add(task);
    const { id, state, errorKind, attempts, usage } = task;
    const level = state === "failed" ? "info" : "debug";
    this.deps.log[level]({ task: id, state, errorKind, attempts, ms: usage.runMs }, "A task finished");
  }

  /** A place for a turn that a caller has just sent. */
  #newTurn(ref: ContextRef, bytes: number): TurnHandle<Context> {
    if (this.#stopping) throw new ErrandError("unavailable", "The server is shutting down.", { retryAfterSecs: 5 });
    this.scheduler.requireCapacity(ref.owner, bytes);
    return this.#turn(ref, bytes);
  }

  /** It takes over from a task that is waiting for an answer. */
  #turn(ref: ContextRef, bytes: number): TurnHandle<Context> {
    const turn = new TurnHandle(this.contexts.obtain(ref), this.scheduler, bytes);
    const [current] = turn.context.turns;
    if (current?.phase === "waiting") {
      current.abort(new ErrandError("canceled", "A new message came in this context instead of an answer."));
    }
    return turn;
  }

  #leave(turn: TurnHandle<Context>): void {
    turn.leave();
    this.contexts.touch(turn.context);
  }

  #existing(ref: ContextRef): Context {
    const context = this.contexts.find(ref);
    if (context) return context;
    throw new ErrandError("not-found", `There is no context ${JSON.stringify(ref.contextId)}; it may have ended.`);
  }
}
