import type { Message, Part, WirePart } from "../../core/message.ts";
import type { TaskService } from "../../core/service.ts";
import type { Caller, Task } from "../../core/task.ts";

/** Sends a task's request, files and options anew. A follow-up goes to its context if that is still open and idle. */
export async function runAgain(service: TaskService, caller: Caller, id: string): Promise<Task> {
  const task = await service.get(caller, id);
  const request = task.history[0] as Message;
  const sentAgain = async (part: Part): Promise<WirePart> => {
    if (part.kind !== "file") return part;
    const { workspaceId, filename, mediaType, metadata } = part;
    const file = await service.openFile(caller, workspaceId, filename);
    const bytes = await new Response(file.read(0, file.size)).bytes();
    return { kind: "bytes", base64: bytes.toBase64(), filename, mediaType, metadata };
  };
  const open = task.context === "resumed" ? await service.contexts(caller) : [];
  const contextId = open.find((context) => context.contextId === task.contextId && !context.busy)?.contextId;
  const parts = await Array.fromAsync(request.parts, sentAgain);
  return await service.submit(caller, {
    message: { ...request, id: crypto.randomUUID(), taskId: undefined, contextId, parts },
    options: { ...task.options, endContext: undefined, origin: { api: "console" } },
    keepContext: true,
  });
}
