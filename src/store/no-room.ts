import { applyChange, type TaskChange, type TaskEvent } from "../core/event.ts";
import { type Artifact, textMessage } from "../core/message.ts";
import type { Task } from "../core/task.ts";

/** On a full store, a task that needs more than this fails, so that the little room there is serves the others. */
export const SMALL_WRITE_BYTES = 64 * 1024;

const isFiles = ({ parts }: Artifact): boolean => parts.every(({ kind }) => kind === "file");

/**
 * Fails a task, as it is stored, in place of events for which there is no room. Its files are stored already, so it
 * keeps them. Gives the events that this applied.
 */
export function failForLackOfRoom(task: Task, dropped: readonly TaskEvent[], reason: string): TaskEvent[] {
  const text = `The task's output could not be stored. ${reason}`;
  const message = { ...textMessage("agent", text), contextId: task.contextId, taskId: task.id };
  const changes: TaskChange[] = [
    ...dropped.filter((event) => event.type === "artifact" && isFiles(event.artifact)),
    { type: "status", state: "failed", errorKind: "unavailable", message },
  ];
  task.artifacts = task.artifacts.filter(isFiles);
  return changes.map((change) => applyChange(task, change));
}
