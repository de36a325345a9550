import { applyEvent, progressLine, type TaskEvent } from "../../core/event.ts";
import type { Message, Metadata, WirePart } from "../../core/message.ts";
import { evidenceOf } from "../../core/receipt.ts";
import { isFinished, type Task } from "../../core/task.ts";
import type { A2aTask, Update } from "./codec/codec.ts";

/** The task with no more than the newest `length` messages of its history (§3.2.4). */
export function withHistory(task: Task, length: number | undefined): Task {
  if (length === undefined || length >= task.history.length) return task;
  return { ...task, bodyBytes: undefined, history: length === 0 ? [] : task.history.slice(-length) };
}

export function toA2aTask(task: Task<WirePart>): A2aTask {
  // The start of a large request must not pass for the whole.
  const history = task.history.slice(task.bodyBytes ? 1 : 0);
  return {
    kind: "task",
    id: task.id,
    contextId: task.contextId,
    status: { state: task.state, message: task.statusMessage, at: task.updatedAt },
    artifacts: task.artifacts.length > 0 ? task.artifacts : undefined,
    history: history.length > 0 ? history : undefined,
    metadata: {
      context: task.context,
      errorKind: task.errorKind,
      attempts: task.attempts,
      usage: task.usage,
      repeated: task.repeated,
      ...evidenceOf(task),
    },
  };
}

/** Follows a task through its events, and says what a caller is told of each. */
export class UpdateMapper {
  readonly #task: Task;

  constructor(task: Task) {
    this.#task = { ...task, history: [], artifacts: [], usage: { ...task.usage }, writes: task.writes?.slice() };
  }

  /** `final` marks the status that a stream closes on. */
  next(event: TaskEvent<WirePart>, final: boolean): Update | undefined {
    const task = this.#task;
    const { id: taskId, contextId } = task;
    if (event.type === "artifact") {
      const { artifact, append, lastChunk } = event;
      return { kind: "artifact", taskId, contextId, artifact, append, lastChunk };
    }
    applyEvent(task, event);
    if (event.type === "status") {
      const { state, message, at } = event;
      const metadata = isFinished(state) ? toA2aTask(task as Task<WirePart>).metadata : undefined;
      return { kind: "status", taskId, contextId, status: { state, message, at }, final, metadata };
    }
    const text = progressLine(event);
    if (text === undefined) return undefined;
    // Every subscriber must see the same message, so its id is not random.
    const id = `${taskId}-${event.seq}`;
    const message: Message<WirePart> = { id, role: "agent", parts: [{ kind: "text", text }], taskId, contextId };
    const status = { state: task.state, message, at: event.at };
    return { kind: "status", taskId, contextId, status, final: false, metadata: sourceOf(event) };
  }
}

function sourceOf(event: TaskEvent): Metadata {
  if (event.type === "step") return { event: "step", tool: event.step.tool, ok: event.step.ok };
  return { event: event.type === "progress" && event.emitted ? "text" : "progress" };
}
