import { ErrandError } from "../core/error.ts";
import { type Message, type Part, readableText } from "../core/message.ts";
import type { TaskOptions } from "../core/options.ts";
import type { FileStore } from "../core/store.ts";
import type { Task } from "../core/task.ts";
import { sideWorkspaceId } from "../core/workspace.ts";

/** A request over this size is stored beside its task, so that neither the queue nor a list holds it in memory. */
export const LARGE_REQUEST_CHARS = 64 * 1024;
const EXCERPT_CHARS = 8 * 1024;
const FILE = "request.json";

interface Body {
  message: Message;
  options: TaskOptions;
}

const isSmall = (value: unknown): boolean => (JSON.stringify(value) ?? "").length <= EXCERPT_CHARS;

/** The new task as the journal should have it: a large request is stored as a file, and only its start stays. */
export async function withoutBody(files: FileStore, task: Task): Promise<Task> {
  const { options } = task;
  const message = task.history[0] as Message;
  const json = JSON.stringify({ message, options } satisfies Body);
  if (json.length <= LARGE_REQUEST_CHARS) return task;
  const workspace = files.workspace(task.owner, sideWorkspaceId(task.id, "request"));
  const { size } = await workspace.replace(FILE, json);
  await files.keep(workspace, [FILE]);
  await files.release(workspace);
  const { id, role, contextId, taskId, metadata } = message;
  // A slice would keep the whole text alive.
  const text = Buffer.from(readableText(message.parts).slice(0, EXCERPT_CHARS)).toString();
  const sent = message.parts.flatMap((part): Part[] =>
    part.kind === "file" ? [{ ...part, metadata: undefined }] : [],
  );
  const parts: Part[] = [{ kind: "text", text }, ...sent];
  return {
    ...task,
    history: [{ id, role, contextId, taskId, parts, metadata: isSmall(metadata) ? metadata : undefined }],
    options: Object.fromEntries(Object.entries(options).filter(([, value]) => isSmall(value))),
    bodyBytes: size,
  };
}

export async function withBody(files: FileStore, task: Task): Promise<Task> {
  if (!task.bodyBytes) return task;
  const file = await files.open(task.owner, sideWorkspaceId(task.id, "request"), FILE);
  if (!file) throw new ErrandError("not-found", `The request of task ${task.id} is no longer stored.`);
  const { message, options } = (await new Response(file.read(0, file.size)).json()) as Body;
  return { ...task, history: task.history.with(0, message), options, bodyBytes: undefined };
}
