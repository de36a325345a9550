import { CREDENTIAL_NAME, mapTexts, type TypedPasswords, withoutCredentials } from "../core/credentials.ts";
import { applyChange, type StatusChange, type TaskChange } from "../core/event.ts";
import { mapStrings } from "../core/json.ts";
import type { Message, Metadata, Part } from "../core/message.ts";
import { isFinished, isWaiting, type Task, type TaskState } from "../core/task.ts";
import { encryptPasswords, encryptTyped, hidePasswords } from "../core/url-passwords.ts";
import type { WorkerDeps } from "./deps.ts";

/** Until a step has found its field, nobody knows whether these arguments hold a password. */
const MAY_BE_TYPED = new RegExp(`^(value|text|code)$|${CREDENTIAL_NAME.source}`, "i");

type StatusDetails = Omit<StatusChange, "type" | "state" | "message"> & {
  parts?: Part[];
  messageId?: string;
  metadata?: Metadata;
};

/** The one writer of a task's events. Once the task has finished it takes no more, so the final state is final. */
export class TaskLog {
  /** Resolves when everything recorded so far is durable. */
  stored: Promise<void> = Promise.resolve();
  requestPasswords: ReadonlySet<string> = new Set();

  /** `onFailure` is called if an event cannot be stored, after which none can. */
  constructor(
    readonly task: Task,
    private readonly deps: Pick<WorkerDeps, "store" | "settings">,
    private readonly typed: TypedPasswords,
    private readonly onFailure: () => void,
  ) {}

  record(change: TaskChange): void {
    const { task } = this;
    if (isFinished(task.state)) return;
    if (change.type === "status" && isFinished(change.state)) this.#encryptTypedPasswords();
    const event = applyChange(task, this.#masked(change));
    const stored = this.deps.store.journal.append(task, event);
    if (stored !== this.stored) stored.catch(this.onFailure);
    this.stored = stored;
  }

  status(state: TaskState, { parts, messageId, metadata, ...details }: StatusDetails = {}): void {
    const { id: taskId, contextId } = this.task;
    const message: Message | undefined = parts && {
      id: messageId ?? crypto.randomUUID(),
      role: "agent",
      parts,
      metadata,
      contextId,
      taskId,
    };
    this.record({ type: "status", state, message, ...details });
  }

  #masked(change: TaskChange): TaskChange {
    const { type } = change;
    // An answer may quote a page's addresses, and stays as it is but for the request's own passwords.
    if (type === "artifact" || (type === "status" && change.state === "succeeded"))
      return hidePasswords(change, this.requestPasswords);
    // Rows are run from their event, and a question or a runner's own text may hold a link for the caller to open.
    const isWhole = type === "rows" || type === "input" || (type === "status" && isWaiting(change.state));
    if (isWhole || (type === "progress" && change.emitted)) return hidePasswords(change);
    if (type !== "step-started") return withoutCredentials(change, this.typed);
    const args = mapStrings(change.args, (text, key = "") => (MAY_BE_TYPED.test(key) ? "…" : text));
    return withoutCredentials({ ...change, args }, this.typed);
  }

  /** The request is stored again with the final state. */
  #encryptTypedPasswords(): void {
    const { task, typed, deps } = this;
    const { login } = task.options;
    if (login) task.options = { ...task.options, login: encryptPasswords(login, deps.settings, task.owner) };
    if (typed.all.size === 0) return;
    const encrypted = (text: string): string => encryptTyped(text, typed.all, deps.settings, task.owner);
    task.options.login &&= encrypted(task.options.login);
    task.history = task.history.map((message) => ({
      ...message,
      parts: message.parts.map((part) => (part.kind === "file" ? part : mapTexts(part, encrypted))),
    }));
  }
}
