import type { CallToolResult } from "@modelcontextprotocol/server";
import { ErrandError, ignoreKind } from "../../core/error.ts";
import type { Message, WirePart } from "../../core/message.ts";
import { DEPTH_KEY } from "../../core/remote.ts";
import type { RegisteredTool } from "../../core/tool.ts";
import { contextIdOf, type ToolRequest } from "./client.ts";
import { failure, toResult } from "./content.ts";

export const REQUEST_ID_KEY = "errand/mcpRequestId";

/** The transports hold whatever a client has not read, so one call sends no more progress than this. */
const PROGRESS_CHARS = 1_000_000;

export const CLIENT_NAME_HINT =
  "Outside a session (MCP 2026-07-28 has none), a client gets its own browser by naming itself: /mcp?client=NAME.";

/** The message that starts a new turn in the client's context. A question that the client passed over is dropped. */
export async function newTurn(call: ToolRequest, parts: WirePart[]): Promise<Message<WirePart>> {
  const { deps, client } = call;
  const contextId = contextIdOf(deps, client);
  if (contextId) {
    const waiting = await deps.service.list(client.caller, {
      contextId,
      states: ["input-required", "auth-required"],
      limit: 1,
    });
    for (const { id } of waiting.tasks)
      await deps.service.cancel(client.caller, id).catch(ignoreKind("not-cancelable"));
  }
  return { ...callMessage(call, parts), contextId };
}

export function callMessage({ request }: ToolRequest, parts: WirePart[]): Message<WirePart> {
  const depth = Number(request._meta?.[DEPTH_KEY]);
  const metadata = { [REQUEST_ID_KEY]: request.id, ...(depth > 0 && { [DEPTH_KEY]: depth }) };
  return { id: crypto.randomUUID(), role: "user", parts, metadata };
}

/** Sends a line as the call's progress. Undefined if the client asked for none. */
export function progressSender({ request }: ToolRequest): ((message: string) => Promise<void>) | undefined {
  const progressToken = request._meta?.progressToken;
  if (progressToken === undefined) return undefined;
  let progress = 0;
  let chars = 0;
  return async (message) => {
    chars += message.length + 100;
    if (chars > PROGRESS_CHARS) return;
    const params = { progressToken, progress: ++progress, message };
    await request.notify({ method: "notifications/progress", params }).catch(() => {});
  };
}

export async function callMcpTool(
  call: ToolRequest,
  { name, source }: RegisteredTool,
  files: WirePart[] = [],
): Promise<CallToolResult> {
  const { deps, client, request, args, origin } = call;
  if (source === "builtin" && !client.contextId && !deps.settings.singleContext) {
    throw new ErrandError("invalid", `This tool keeps its state between calls. ${CLIENT_NAME_HINT}`);
  }
  const message = await newTurn(call, [{ kind: "data", data: { tool: name, args } }, ...files]);
  const reply = await deps.service.callTool(
    client.caller,
    { name, args, message, options: { origin } },
    request.signal,
    progressSender(call),
  );
  if (reply.error !== undefined) return failure(reply.error);
  const { parts, metadata } = reply.message;
  return { ...(await toResult(call, parts)), ...(metadata?.failed === true && { isError: true }) };
}
