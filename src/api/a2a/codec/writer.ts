import type { Artifact, Message, WirePart } from "../../../core/message.ts";
import type { TaskState } from "../../../core/task.ts";
import type { A2aTask, Status } from "./codec.ts";

/** Where the versions differ in how they write a task. */
export interface WireFormat {
  states: Record<TaskState, string>;
  roles: Record<Message["role"], string>;
  /** Whether tasks and messages say their `kind`. */
  kinds: boolean;
  part(part: WirePart): object;
}

export interface Writer {
  message(message: Message<WirePart>): object;
  artifact(artifact: Artifact<WirePart>): object;
  status(status: Status): object;
  task(task: A2aTask): object;
}

export function writer({ states, roles, kinds, part }: WireFormat): Writer {
  const write: Writer = {
    message: (message) => ({
      kind: kinds ? "message" : undefined,
      messageId: message.id,
      contextId: message.contextId,
      taskId: message.taskId,
      role: roles[message.role],
      parts: message.parts.map(part),
      metadata: message.metadata,
      extensions: message.extensions,
      referenceTaskIds: message.referenceTaskIds,
    }),
    artifact: ({ id, name, description, parts, metadata }) => ({
      artifactId: id,
      name,
      description,
      parts: parts.map(part),
      metadata,
    }),
    status: ({ state, message, at }) => ({
      state: states[state],
      message: message && write.message(message),
      timestamp: new Date(at).toISOString(),
    }),
    task: (task) => ({
      kind: kinds ? "task" : undefined,
      id: task.id,
      contextId: task.contextId,
      status: write.status(task.status),
      artifacts: task.artifacts?.map(write.artifact),
      history: task.history?.map(write.message),
      metadata: task.metadata,
    }),
  };
  return write;
}
