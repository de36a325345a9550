import type { ScreenCommand } from "../../core/browser.ts";
import type { Message } from "../../core/message.ts";
import type { DirectCall } from "../../core/service.ts";
import type { Caller, ContextRef } from "../../core/task.ts";
import { type CallContext, NOT_HERE } from "./calls.ts";
import type { Holding } from "./holding.ts";
import type { Holdings } from "./holdings.ts";
import type { Site, Turn } from "./site.ts";

/** What is asked of the node that holds a context. */
export type ContextRequest =
  | { op: "wake" | "cancel"; ref: Turn }
  | { op: "answer"; ref: Turn; message: Message }
  | { op: "callTool"; ref: ContextRef; call: DirectCall }
  | { op: "closeContext" | "watchScreen"; ref: ContextRef }
  | { op: "saveProfile"; ref: ContextRef; name: string }
  | { op: "controlScreen"; ref: ContextRef; command: ScreenCommand };

export type NodeRequest = ContextRequest | { op: "requireRoom" | "contexts"; owner: Caller };

function perform({ worker }: Site, holding: Holding, request: ContextRequest, signal: AbortSignal): unknown {
  const needsTurn = request.op === "wake" || request.op === "callTool";
  const taskIsElsewhere = request.op === "cancel" && !holding.runs.has(request.ref.id);
  if (holding.leaving && (needsTurn || taskIsElsewhere)) throw NOT_HERE;
  switch (request.op) {
    case "cancel":
      return worker.cancel(request.ref);
    case "answer":
      return worker.answer(request.ref, request.message);
    case "callTool":
      signal.throwIfAborted();
      return worker.callTool(request.ref, request.call, signal);
    case "closeContext":
      return worker.closeContext(request.ref);
    case "saveProfile":
      return worker.saveProfile(request.ref, request.name);
    case "controlScreen":
      return worker.controlScreen(request.ref, request.command);
    default:
      return undefined;
  }
}

/** The same whether this node asked or another. */
export async function serveRequest(
  site: Site,
  holdings: Holdings,
  request: NodeRequest,
  call: CallContext,
): Promise<unknown> {
  const { worker } = site;
  if ("owner" in request) {
    return request.op === "contexts"
      ? worker.describeContexts(request.owner)
      : worker.scheduler.requireRoom(request.owner);
  }
  const taskId = request.op === "wake" ? request.ref.id : undefined;
  const result = await holdings.visit(request.ref, (holding) => perform(site, holding, request, call.signal), {
    taskId,
  });
  // Outside the visit, so that a viewer never keeps a context from being handed over.
  if (request.op === "watchScreen") {
    for await (const frame of worker.watchScreen(request.ref, call.signal)) await call.emit?.(frame);
  }
  return result;
}
