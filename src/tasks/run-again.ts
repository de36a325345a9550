import { ErrandError } from "../core/error.ts";
import type { Message, Part, WirePart } from "../core/message.ts";
import type { TaskOptions } from "../core/options.ts";
import type { Queue } from "../core/queue.ts";
import type { RunAgain, TaskService } from "../core/service.ts";
import type { Store } from "../core/store.ts";
import { isFinished, type Task } from "../core/task.ts";
import { Reruns } from "./batch/reruns.ts";
import { RowLog } from "./batch/row-log.ts";
import { submitOnce } from "./deduplicate.ts";

/** The rows of a batch that neither it nor any later task has done. */
async function rowsLeft(store: Store, task: Task, includeUnknown = false): Promise<TaskOptions["retried"]> {
  const log = await new RowLog(task.id).load(store.journal, task);
  const reruns = new Reruns(store, task.owner);
  const left: NonNullable<TaskOptions["retried"]> = { rows: [], earlier: [] };
  for (const [index, row] of log.rows.entries()) {
    const own = { status: log.results.get(index + 1)?.status, rowId: log.idOf(index + 1) };
    if (own.status === "succeeded") continue;
    const { status, rowId } = (await reruns.latest(own.rowId)) ?? own;
    if (status === "succeeded" || (status === "unknown" && !includeUnknown)) continue;
    const runBy = status === "unknown" && (await store.journal.get(rowId.split("/")[0] as string));
    if (runBy && !isFinished(runBy.state)) continue;
    left.rows.push(row);
    left.earlier.push({ id: rowId });
  }
  if (left.rows.length > 0) return left;
  const advice = includeUnknown ? "" : " Unknown rows run only with include_unknown.";
  throw new ErrandError("unsupported", `Task ${task.id} has no row left to run again.${advice}`);
}

/** Sends a task's request, files and options anew: for a batch, with only the rows that are left. */
export async function runAgain(
  service: TaskService,
  deps: { store: Store; queue: Queue },
  task: Task,
  how: RunAgain,
): Promise<Task> {
  const { id, owner, options } = task;
  const { includeUnknown, ...changes } = how;
  if (!isFinished(task.state)) throw new ErrandError("unsupported", `Task ${id} has not finished.`);
  const deduplicate = {
    key: ["run-again", id, Boolean(includeUnknown)],
    reuse: ({ state }: Task) => !isFinished(state),
  };
  const request: Message = { ...(task.history[0] as Message), id: crypto.randomUUID(), taskId: undefined };
  let { retried } = options;
  try {
    if (task.rows) retried = await rowsLeft(deps.store, task, includeUnknown);
  } catch (error) {
    // An equal request may have taken the last rows, even before its task is stored.
    return await submitOnce(deps, { caller: owner, message: request, deduplicate }, () => Promise.reject(error));
  }
  const sentAgain = async (part: Part): Promise<WirePart> => {
    if (part.kind !== "file") return part;
    const { workspaceId, filename, mediaType, metadata } = part;
    const file = await service.openFile(owner, workspaceId, filename);
    const bytes = await new Response(file.read(0, file.size)).bytes();
    return { kind: "bytes", base64: bytes.toBase64(), filename, mediaType, metadata };
  };
  // A follow-up goes to its context, if that is still open.
  const open = task.context === "resumed" ? await service.contexts(owner) : [];
  const contextId = open.find((it) => it.contextId === task.contextId && (task.rows || !it.busy))?.contextId;
  const parts = await Array.fromAsync(request.parts, sentAgain);
  return await service.submit(owner, {
    message: { ...request, contextId, parts },
    options: { ...options, endContext: undefined, retried, ...changes },
    keepContext: how.origin?.api === "console",
    deduplicate,
  });
}
