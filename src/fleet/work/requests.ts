import type { ScreenCommand } from "../../core/browser.ts";
import type { Message } from "../../core/message.ts";
import type { DirectCall } from "../../core/service.ts";
import type { Caller, ContextRef } from "../../core/task.ts";
import type { ClaimedContext } from "./claimed-context.ts";
import type { ClaimedContexts } from "./claimed-contexts.ts";
import type { MemberDeps, TaskRef } from "./deps.ts";
import { type RpcContext, WRONG_NODE } from "./rpc.ts";

/** What is asked of the node that holds a context. */
export type ContextRequest =
  | { op: "wake" | "cancel"; ref: TaskRef }
  | { op: "answer"; ref: TaskRef; message: Message }
  | { op: "callTool"; ref: ContextRef; call: DirectCall }
  | { op: "closeContext" | "watchScreen"; ref: ContextRef }
  | { op: "saveProfile"; ref: ContextRef; name: string }
  | { op: "controlScreen"; ref: ContextRef; command: ScreenCommand };

export type NodeRequest = ContextRequest | { op: "requireRoom" | "contexts"; owner: Caller; bytes?: number };

function perform(
  { worker }: MemberDeps,
  claimed: ClaimedContext,
  request: ContextRequest,
  { signal, emit }: RpcContext,
): unknown {
  const needsTurn = request.op === "wake" || request.op === "callTool";
  const taskIsElsewhere = request.op === "cancel" && !claimed.runs.has(request.ref.id);
  if (claimed.leaving && (needsTurn || taskIsElsewhere)) throw WRONG_NODE;
  switch (request.op) {
    case "cancel":
      return worker.cancel(request.ref);
    case "answer":
      return worker.answer(request.ref, request.message);
    case "callTool":
      signal.throwIfAborted();
      return worker.callTool(request.ref, request.call, signal, (text) => void emit?.(text).catch(() => {}));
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
  deps: MemberDeps,
  claimedContexts: ClaimedContexts,
  request: NodeRequest,
  call: RpcContext,
): Promise<unknown> {
  const { worker } = deps;
  if ("owner" in request) {
    return request.op === "contexts"
      ? worker.describeContexts(request.owner)
      : worker.requireCapacity(request.owner, request.bytes);
  }
  const taskId = request.op === "wake" ? request.ref.id : undefined;
  const result = await claimedContexts.use(request.ref, (claimed) => perform(deps, claimed, request, call), {
    taskId,
  });
  // Outside the use, so that a viewer never keeps a context from being handed over.
  if (request.op === "watchScreen") {
    for await (const frame of worker.watchScreen(request.ref, call.signal)) await call.emit?.(frame);
  }
  return result;
}
