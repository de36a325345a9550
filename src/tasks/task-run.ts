import { untilAborted } from "../core/abort.ts";
import { ErrandError } from "../core/error.ts";
import { fileNamesIn, type Message, type Part, readableText, textOf } from "../core/message.ts";
import { ANSWER_ARTIFACT_ID, type Task } from "../core/task.ts";
import { sleep } from "../core/time.ts";
import type { Workspace } from "../core/workspace.ts";
import { maskError } from "../tools/call.ts";
import { recentTurns } from "./history.ts";
import { landFiles, saveInlineFiles } from "./input-files.ts";
import { answerParts, mayRetry, stateAfter } from "./outcome.ts";
import type { WorkerParts } from "./parts.ts";
import { createRunContext } from "./run-context.ts";
import { TaskLog } from "./task-log.ts";
import { type Terms, termsOf } from "./terms.ts";
import type { Ticket } from "./ticket.ts";

const RETRY_PAUSE_MS = 100;

/** The reason that turns are aborted with when the server stops. */
export const SERVER_STOPPING = new ErrandError("unavailable", "The server stopped while this task was running.");

/**
 * The reason that turns are aborted with when they are not ours to record: the context may be another node's by now, or the
 * task could not be stored.
 */
export const CONTEXT_LOST = new ErrandError(
  "unavailable",
  "The node that held this context lost touch with its fleet.",
);

/** One task, from its place in the queue to its final state. */
export class TaskRun {
  readonly log: TaskLog;
  readonly ticket: Ticket;
  readonly #parts: WorkerParts;
  readonly #task: Task;
  readonly #workspace: Workspace;
  #deliverAnswer?: (message: Message) => void;

  constructor(task: Task, ticket: Ticket, parts: WorkerParts) {
    this.log = new TaskLog(task, parts.store.journal);
    this.ticket = ticket;
    this.#parts = parts;
    this.#task = task;
    this.#workspace = ticket.context.workspace(task.id);
  }

  /** Records how the task ended, or leaves it queued for the next server if this one is stopping. */
  async run(): Promise<void> {
    const task = this.#task;
    let terms: Terms | undefined;
    try {
      terms = termsOf(this.#parts, task.options);
      // A task that comes to us already under way was cut short by the death of a server.
      if (task.state !== "queued" && !mayRetry(task, terms, SERVER_STOPPING)) throw SERVER_STOPPING;
      if (task.state !== "queued") this.log.status("queued");
      await this.ticket.start(terms.wallClockSecs);
      await this.#finish({ parts: await this.#work(terms) });
    } catch (thrown) {
      const { signal } = this.ticket;
      const error = maskError(this.#parts.secrets, signal.aborted ? signal.reason : thrown);
      if (error === CONTEXT_LOST || (error === SERVER_STOPPING && task.state === "queued")) return;
      if (error === SERVER_STOPPING && terms && mayRetry(task, terms, error)) return this.log.status("queued");
      await this.#finish({ parts: [{ kind: "text", text: error.message }], error });
    }
  }

  /** Gives the task as it stood on taking the answer. */
  async answer(message: Message): Promise<Task> {
    const deliver = this.#deliverAnswer;
    if (!deliver) throw new ErrandError("unsupported", `Task ${this.#task.id} is not waiting for input.`);
    this.#deliverAnswer = undefined;
    try {
      const saved = await saveInlineFiles(message, this.#workspace);
      await this.#parts.store.files.keep(this.#workspace, fileNamesIn(saved.parts));
      this.log.record({ type: "input", message: { ...saved, contextId: this.#task.contextId } });
      this.log.status("running");
      deliver(saved);
      return structuredClone(this.#task);
    } catch (error) {
      this.#deliverAnswer = deliver;
      throw error;
    }
  }

  async #work(terms: Terms): Promise<Part[] | undefined> {
    const { context, signal } = this.ticket;
    const { options } = this.#task;
    this.log.status("running", { attempt: this.#task.attempts + 1, context: context.used ? "resumed" : "new" });
    context.chooseProfile(options.profile);
    const message = await this.#land(this.#request, terms);
    let answer: Part[] | undefined;
    try {
      answer = await this.#attempts(terms, message);
    } finally {
      await context.browser?.end({ last: options.endContext && context.tickets.length === 1 });
    }
    if (options.saveProfileAs) await untilAborted(context.saveProfile(options.saveProfileAs), signal);
    signal.throwIfAborted();
    return answer;
  }

  async #attempts(terms: Terms, message: Message): Promise<Part[] | undefined> {
    const { context, signal } = this.ticket;
    let pagesReloaded = false;
    for (;;) {
      try {
        if (context.browser?.begin({ policy: terms.policy, workspace: this.#workspace, signal }).reloaded) {
          pagesReloaded = true;
        }
        return await this.#attempt(terms, message, pagesReloaded);
      } catch (thrown) {
        const error = maskError(this.#parts.secrets, thrown);
        if (signal.aborted || this.ticket.phase !== "running" || !mayRetry(this.#task, terms, error)) throw error;
        const { attempts } = this.#task;
        this.log.record({ type: "progress", text: `Attempt ${attempts} failed, trying again: ${error.message}` });
        await sleep(RETRY_PAUSE_MS * attempts, signal);
        this.log.status("running", { attempt: attempts + 1 });
      }
    }
  }

  async #attempt(terms: Terms, message: Message, pagesReloaded: boolean): Promise<Part[] | undefined> {
    const { ticket, log } = this;
    const { outputSchema, history } = this.#task.options;
    let emitted: string | undefined;
    const ctx = createRunContext(this.#parts, {
      taskId: this.#task.id,
      ticket,
      terms,
      message,
      pagesReloaded,
      outputSchema,
      history: history ?? ticket.context.history,
      workspace: this.#workspace,
      ask: (question, options) => this.#ask(question, options?.auth ? "auth-required" : "input-required", terms),
      record(change) {
        if (change.type === "progress" && change.emitted) emitted = (emitted ?? "") + change.text;
        log.record(change);
      },
      async sideEffect() {
        if (!log.task.hadSideEffect) log.record({ type: "side-effect" });
        await untilAborted(log.stored, ticket.signal);
      },
    });
    const returned = await untilAborted(this.#parts.runner(textOf(message.parts), ctx), ticket.signal);
    // Callers who do not stream would otherwise never see the text of a runner that only emits.
    return answerParts(returned === undefined ? emitted : returned, outputSchema, this.#parts.secrets);
  }

  async #ask(question: string, state: "input-required" | "auth-required", terms: Terms): Promise<string> {
    this.ticket.signal.throwIfAborted();
    this.ticket.requireRoomToWait();
    const answered = Promise.withResolvers<Message>();
    this.#deliverAnswer = answered.resolve;
    this.log.status(state, { parts: [{ kind: "text", text: question }] });
    const secs = this.#parts.settings.a2aContextIdleSecs;
    const tooLate = `No answer came within ${secs} s (ERRAND_A2A_CONTEXT_IDLE_SECS) to the question: ${question}`;
    const deadline = setTimeout(() => this.ticket.abort(new ErrandError("timeout", tooLate)), secs * 1000);
    void answered.promise.then(() => clearTimeout(deadline));
    try {
      const { parts } = await this.#land(await this.ticket.waitFor(answered.promise), terms);
      return readableText(parts) || fileNamesIn(parts).join("\n");
    } finally {
      clearTimeout(deadline);
      this.#deliverAnswer = undefined;
    }
  }

  get #request(): Message {
    return this.#task.history[0] as Message;
  }

  async #land(message: Message, { policy }: Terms): Promise<Message> {
    const { store, egress } = this.#parts;
    await store.files.restore(this.#workspace, fileNamesIn(message.parts));
    return landFiles(message, { workspace: this.#workspace, egress, policy, signal: this.ticket.signal });
  }

  async #finish({ parts, error }: { parts?: Part[]; error?: ErrandError }): Promise<void> {
    const { log, ticket } = this;
    const keeping = this.#keepFiles();
    // A task that has failed keeps its own reason, even if its files are lost too.
    const files = await (error ? keeping.catch(() => []) : keeping);
    const publish = (id: string, name: string | undefined, content: Part[]): void =>
      log.record({ type: "artifact", artifact: { id, name, parts: content }, append: false, lastChunk: true });
    if (parts && !error) publish(ANSWER_ARTIFACT_ID, "answer", parts);
    for (const file of files) publish(crypto.randomUUID(), file.filename, [file]);
    if (ticket.phase !== "queued") {
      const answer = `${error ? "Not done: " : ""}${readableText(parts ?? [])}`;
      const turn = { task: readableText(this.#request.parts), answer };
      ticket.context.history = recentTurns([...ticket.context.history, turn]);
    }
    const context = this.#task.context ?? (ticket.context.used ? "resumed" : "new");
    log.status(error ? stateAfter(error) : "succeeded", { parts, errorKind: error?.kind, context });
  }

  async #keepFiles(): Promise<Part[]> {
    const { files } = this.#parts.store;
    const found = await this.#workspace.collect();
    if (found.length > 0) await files.keep(this.#workspace, fileNamesIn(found));
    await files.release(this.#workspace);
    return found;
  }
}
