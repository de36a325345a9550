import { addAbortListener } from "node:events";
import type { ScreenCommand, ScreenFrame } from "../core/browser.ts";
import { ErrandError, invalid } from "../core/error.ts";
import { applyEvent, type TaskEvent } from "../core/event.ts";
import { checkFlowName } from "../core/flow.ts";
import { proxyFor } from "../core/grants.ts";
import { asJson, type Message } from "../core/message.ts";
import { isFromAgent, type ResolvedOptions, resolveOptions, type TaskOptions } from "../core/options.ts";
import { refuseExcess } from "../core/policy.ts";
import type { Queue } from "../core/queue.ts";
import { schemaError } from "../core/schema.ts";
import type {
  ContextInfo,
  DirectCall,
  FlowService,
  OnProgress,
  ProfileInfo,
  RunAgain,
  Submission,
  TaskService,
  ToolReply,
} from "../core/service.ts";
import type { StoredFile, TaskPage, TaskQuery } from "../core/store.ts";
import { type Caller, type ContextRef, isFinished, isSettled, newTask, type Task } from "../core/task.ts";
import type { RegisteredTool } from "../core/tool.ts";
import { encryptPasswords, hidePasswords } from "../core/url-passwords.ts";
import { encryptSecrets } from "../tools/secrets/sent.ts";
import type { ContextRegistry } from "./context-registry.ts";
import { submitOnce } from "./deduplicate.ts";
import type { WorkerDeps } from "./deps.ts";
import { flowService } from "./flows.ts";
import { recentTurns } from "./history.ts";
import { LARGE_REQUEST_CHARS, withBody, withoutBody } from "./large-request.ts";
import { checkLogin } from "./login.ts";
import { checkMessage } from "./request-limits.ts";
import { runAgain } from "./run-again.ts";
import { removeTaskFiles, TaskFiles } from "./task-files.ts";
import { checkToolTask } from "./tool-task/check.ts";

/** Under SESSION_MODE, the context of a caller's requests that name none. */
const SHARED_CONTEXT_ID = "session";

/** Checks requests and ownership, reads from the store, and hands everything else to the queue. */
export class DefaultTaskService implements TaskService {
  readonly flows: FlowService;

  constructor(
    private readonly deps: WorkerDeps,
    private readonly queue: Queue,
    private readonly localContexts: ContextRegistry,
  ) {
    this.flows = flowService(deps, this);
  }

  async submit(caller: Caller, submission: Submission): Promise<Task> {
    const { message, deduplicate } = submission;
    checkMessage(message);
    const deps = { store: this.deps.store, queue: this.queue };
    const submit = (keys?: Task["request"]): Promise<Task> => this.#submit(caller, submission, keys);
    const task = await (deduplicate ? submitOnce(deps, { caller, message, deduplicate }, submit) : submit());
    return await withBody(deps.store.files, task);
  }

  async #submit(caller: Caller, submission: Submission, keys?: Task["request"]): Promise<Task> {
    const { keepContext } = submission;
    const asked = this.#withSecretsEncrypted(caller, submission.options);
    let { message } = submission;
    if (message.taskId) return this.#answer(await this.getBrief(caller, message.taskId), message, asked);
    const options = await this.#resolve(caller, asked);
    if (
      options.toolCall !== "each" &&
      (options.concurrency ?? options.maxFailures ?? options.maxWaitSecs) !== undefined
    )
      throw invalid(
        'concurrency, max_failures and max_wait_secs are for the rows of a batch, and need "each".',
        "each",
      );
    await checkLogin(this.deps, options, caller);
    if (options.toolCall) message = await checkToolTask(this.deps.registry, options, message, caller);

    const { sessionMode, singleContext } = this.deps.settings;
    const contextless = !message.contextId && !keepContext && !singleContext;
    const context = this.#context(caller, contextless && sessionMode ? SHARED_CONTEXT_ID : message.contextId);
    const id = Bun.randomUUIDv7();
    const { files } = this.deps.store;
    const hasFiles = message.parts.some(({ kind }) => kind === "bytes");
    try {
      const request = hasFiles ? await this.#storeFiles(caller, id, message) : message;
      const endContext = options.endContext || (contextless && !sessionMode) || undefined;
      const history = options.history && hidePasswords(recentTurns(options.history));
      const unnamedContext = (!message.contextId && !contextless && !singleContext) || undefined;
      const stored = encryptPasswords(request, this.deps.settings, caller);
      const task = newTask(id, context, stored, { ...options, endContext, history, unnamedContext });
      task.request = keys;
      await this.queue.add(await withoutBody(files, task), !message.contextId && !(contextless && sessionMode));
      return task;
    } catch (error) {
      if (hasFiles || JSON.stringify([message, options]).length > LARGE_REQUEST_CHARS / 2) {
        await removeTaskFiles(files, caller, id).catch((err) => this.deps.log.warn({ err }, "Files were left behind"));
      }
      throw error;
    }
  }

  async #storeFiles(caller: Caller, id: string, message: Message): Promise<Message> {
    const { files } = this.deps.store;
    const workspace = files.workspace(caller, id);
    const stored = await new TaskFiles(workspace, this.deps).storeInline(message);
    await files.release(workspace);
    return stored;
  }

  async wait(task: Task, signal: AbortSignal, maxMs?: number): Promise<Task> {
    if (isSettled(task.state)) return task;
    const current = structuredClone(task);
    const timeout = new AbortController();
    const giveUp = (): void => timeout.abort();
    using _timer = maxMs === undefined ? undefined : setTimeout(giveUp, maxMs);
    using _listener = addAbortListener(signal, giveUp);
    if (signal.aborted) giveUp();
    for await (const event of this.events(task, task.seq, timeout.signal)) {
      applyEvent(current, event);
      if (isSettled(current.state)) break;
    }
    return current;
  }

  async get(caller: Caller, id: string): Promise<Task> {
    return await withBody(this.deps.store.files, await this.getBrief(caller, id));
  }

  async getBrief(caller: Caller, id: string): Promise<Task> {
    const task = await this.deps.store.journal.get(id);
    if (task?.owner === caller) return task;
    throw new ErrandError("not-found", `Task ${JSON.stringify(id.slice(0, 100))} was not found.`);
  }

  list(caller: Caller, query: TaskQuery): Promise<TaskPage> {
    return this.deps.store.journal.list(caller, query);
  }

  async cancel(caller: Caller, id: string): Promise<Task> {
    const before = await this.getBrief(caller, id);
    if (!isFinished(before.state)) {
      await this.queue.control.cancel({ id, owner: caller, contextId: before.contextId });
      const after = await this.getBrief(caller, id);
      if (after.state === "canceled") return after;
      if (!isFinished(after.state)) throw new ErrandError("unavailable", "The server is shutting down; cancel again.");
    }
    throw new ErrandError("not-cancelable", `Task ${id} has already finished, so it cannot be canceled.`);
  }

  async runAgain(caller: Caller, id: string, how: RunAgain): Promise<Task> {
    return await runAgain(this, { store: this.deps.store, queue: this.queue }, await this.get(caller, id), how);
  }

  async delete(caller: Caller, id: string): Promise<Task> {
    const { journal, files } = this.deps.store;
    const task = await this.getBrief(caller, id);
    if (!isFinished(task.state)) throw new ErrandError("unsupported", `Task ${id} has not finished. Cancel it first.`);
    await journal.remove(task);
    await removeTaskFiles(files, caller, id);
    return task;
  }

  events(task: Task, afterSeq: number, signal: AbortSignal): AsyncIterable<TaskEvent> {
    return this.deps.store.journal.follow(task.id, afterSeq, signal);
  }

  watchTasks(caller: Caller, changed: (id: string) => void): () => void {
    return this.deps.store.journal.watch(caller, changed);
  }

  tools(): RegisteredTool[] {
    return this.deps.registry.offered("caller", this.deps.policy);
  }

  toolsOf(caller: Caller): Promise<RegisteredTool[]> {
    return this.deps.registry.offeredTo(caller, "caller", this.deps.policy);
  }

  async callTool(caller: Caller, call: DirectCall, signal?: AbortSignal, onProgress?: OnProgress): Promise<ToolReply> {
    checkMessage(call.message);
    const options = this.#withSecretsEncrypted(caller, call.options);
    if (call.options) await this.#resolve(caller, options);
    const { contextId } = call.message;
    const unnamedContext = (!contextId && !this.deps.settings.singleContext) || undefined;
    const turn = { ...call, options: { ...options, unnamedContext } };
    return this.queue.control.callTool(this.#context(caller, contextId), turn, signal, onProgress);
  }

  async openFile(caller: Caller, workspaceId: string, name: string): Promise<StoredFile> {
    const file = await this.deps.store.files.open(caller, workspaceId, name);
    if (file) return file;
    throw new ErrandError("not-found", `The file ${JSON.stringify(name.slice(0, 255))} was not found.`);
  }

  contexts(caller: Caller): Promise<ContextInfo[]> {
    return this.queue.contexts(caller);
  }

  async closeContext(caller: Caller, named?: string): Promise<boolean> {
    const contextId = named ?? (await this.#onlyContext(caller));
    return contextId !== undefined && this.queue.control.closeContext({ owner: caller, contextId });
  }

  async saveProfile(owner: Caller, contextId: string, name: string): Promise<string[]> {
    await this.deps.profiles.checkMaySave(owner, name);
    return await this.queue.control.saveProfile({ owner, contextId }, name);
  }

  profiles(caller: Caller): Promise<ProfileInfo[]> {
    return this.deps.profiles.list(caller);
  }

  deleteProfile(caller: Caller, name: string): Promise<void> {
    return this.deps.profiles.delete(caller, name);
  }

  watchScreen(owner: Caller, contextId: string, signal: AbortSignal): AsyncIterable<ScreenFrame> {
    return this.queue.control.watchScreen({ owner, contextId }, signal);
  }

  controlScreen(owner: Caller, contextId: string, command: ScreenCommand): Promise<void> {
    return this.queue.control.controlScreen({ owner, contextId }, command);
  }

  #withSecretsEncrypted(caller: Caller, { secrets, ...options }: TaskOptions = {}): TaskOptions {
    if (!secrets || Object.keys(secrets).length === 0) return options;
    return { ...options, encryptedSecrets: encryptSecrets(secrets, this.deps.settings, caller) };
  }

  /** Whatever can be refused is refused before the work, not after its side effects. */
  async #resolve(caller: Caller, asked: TaskOptions): Promise<ResolvedOptions> {
    const options = resolveOptions(this.deps, asked, refuseExcess);
    const { profile, saveProfileAs, outputSchema, origin } = options;
    const problem = outputSchema && schemaError(outputSchema);
    if (problem) throw invalid(`The output schema is not valid. ${problem}`);
    const { profiles, settings, registry, policy } = this.deps;
    const flow = options.flow === undefined ? undefined : checkFlowName(options.flow, "flow");
    if (flow && registry.offered("caller", policy).some(({ name }) => name === flow))
      throw invalid(`${flow} is one of the server's tools.`, "flow");
    if (saveProfileAs !== undefined) await profiles.checkMaySave(caller, saveProfileAs, origin);
    if (profile !== undefined) await profiles.checkMayUse(caller, profile, origin);
    if (options.browser?.proxy && isFromAgent(origin))
      throw new ErrandError("forbidden", "A request over A2A or MCP cannot name a proxy.", { field: "browser.proxy" });
    if (options.browser?.proxy) proxyFor(settings, options.browser.proxy, caller);
    return options;
  }

  async #answer(task: Task, message: Message, { encryptedSecrets, ...asked }: TaskOptions): Promise<Task> {
    const { id, owner, contextId, state } = task;
    if (message.contextId && message.contextId !== contextId) {
      throw new ErrandError("invalid", `The contextId is not that of task ${id}.`, { field: "contextId" });
    }
    if (isFinished(state)) {
      throw new ErrandError("unsupported", `Task ${id} has finished. To go on, send a new task in its context.`);
    }
    await this.#requireSameOptions(task, asked);
    return await this.queue.control.answer({ id, owner, contextId, encryptedSecrets }, message);
  }

  /** An answer may repeat its task's options, as clients that send the same metadata each time do. */
  async #requireSameOptions(task: Task, { origin, ...asked }: TaskOptions): Promise<void> {
    const names = (Object.keys(asked) as (keyof typeof asked)[]).filter((name) => asked[name] !== undefined);
    if (names.length === 0) return;
    const { options } = await withBody(this.deps.store.files, task);
    const current = resolveOptions(this.deps, options);
    const policy = { ...current.policy, ...(asJson(asked.policy ?? {}) as object) };
    const wanted = resolveOptions(this.deps, { ...asked, policy }, refuseExcess);
    const changed = names.find((name) => !Bun.deepEquals(wanted[name], current[name]));
    if (changed) throw invalid(`An answer cannot change its task's ${changed}. Cancel the task and send a new one.`);
  }

  #context(owner: Caller, named: string | undefined): ContextRef {
    const asked = { owner, contextId: named || Bun.randomUUIDv7() };
    if (!this.deps.settings.singleContext) return asked;
    const [current = this.localContexts.obtain(asked)] = this.localContexts.all();
    if (current.owner === owner && (!named || named === current.contextId)) return current;
    const advice = "Wait until it has been idle long enough, or have its caller POST /session/close.";
    throw new ErrandError("unsupported", `This server holds a single context, and another is active. ${advice}`);
  }

  async #onlyContext(caller: Caller): Promise<string | undefined> {
    const ids = (await this.contexts(caller)).map(({ contextId }) => contextId);
    if (this.deps.settings.sessionMode && ids.includes(SHARED_CONTEXT_ID)) return SHARED_CONTEXT_ID;
    if (ids.length <= 1) return ids[0];
    throw invalid(`You have several contexts (${ids.length}); name one as context_id.`, "context_id");
  }
}
