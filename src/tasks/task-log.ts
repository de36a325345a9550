import { applyChange, type StatusChange, type TaskChange } from "../core/event.ts";
import type { Message, Part } from "../core/message.ts";
import type { Journal } from "../core/store.ts";
import { isFinished, type Task, type TaskState } from "../core/task.ts";
import { hidePasswords } from "../core/url-passwords.ts";

type StatusDetails = Omit<StatusChange, "type" | "state" | "message"> & { parts?: Part[]; messageId?: string };

/** The one writer of a task's events. Once the task has finished it takes no more, so the final state is final. */
export class TaskLog {
  /** Resolves when everything recorded so far is durable. */
  stored: Promise<void> = Promise.resolve();
  requestPasswords: ReadonlySet<string> = new Set();

  /** `onFailure` is called if an event cannot be stored, after which none can. */
  constructor(
    readonly task: Task,
    private readonly journal: Journal,
    private readonly onFailure: () => void,
  ) {}

  record(change: TaskChange): void {
    const { task } = this;
    if (isFinished(task.state)) return;
    // An answer may quote a page's addresses, and stays as it is but for the request's own passwords.
    const isAnswer = change.type === "artifact" || (change.type === "status" && change.state === "succeeded");
    const event = applyChange(task, hidePasswords(change, isAnswer ? this.requestPasswords : undefined));
    const stored = this.journal.append(task, event);
    if (stored !== this.stored) stored.catch(this.onFailure);
    this.stored = stored;
  }

  status(state: TaskState, { parts, messageId, ...details }: StatusDetails = {}): void {
    const { id: taskId, contextId } = this.task;
    const message: Message | undefined = parts && {
      id: messageId ?? crypto.randomUUID(),
      role: "agent",
      parts,
      contextId,
      taskId,
    };
    this.record({ type: "status", state, message, ...details });
  }
}
