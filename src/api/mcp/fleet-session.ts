import { isInitializeRequest, isJSONRPCNotification } from "@modelcontextprotocol/server";
import { ErrandError, ignoreKind } from "../../core/error.ts";
import type { ApiDeps } from "../http/deps.ts";
import { REQUEST_ID_KEY } from "./call.ts";
import { endContext, type McpClient } from "./client.ts";

const CANCEL_SEARCH_LIMIT = 100;

/**
 * In a fleet any node may get any request, so no node holds the session: its id only names the client's context.
 * `serve` answers one request with no memory of earlier ones.
 */
export async function serveFleetSession(
  deps: ApiDeps,
  { request, body, who }: { request: Request; body: unknown; who: McpClient },
  serve: (client: McpClient) => Promise<Response>,
): Promise<Response> {
  const id = isInitializeRequest(body) ? crypto.randomUUID() : (request.headers.get("mcp-session-id") ?? "");
  if (!/^[\da-f-]{36}$/.test(id)) throw new ErrandError("not-found", "There is no such MCP session.");
  const client = { ...who, contextId: who.contextId ?? `mcp-${id}` };
  if (request.method === "DELETE") {
    if (!who.contextId) await endContext(deps, client);
    return new Response();
  }
  if (isJSONRPCNotification(body) && body.method === "notifications/cancelled") {
    await cancelTaskOf(deps, client, body.params?.requestId);
  }
  const response = await serve(client);
  if (response.ok) response.headers.set("mcp-session-id", id);
  return response;
}

async function cancelTaskOf({ service }: ApiDeps, { caller, contextId }: McpClient, requestId: unknown): Promise<void> {
  const { tasks } = await service.list(caller, {
    contextId,
    states: ["queued", "running"],
    limit: CANCEL_SEARCH_LIMIT,
  });
  const task = tasks.find(({ history }) => history.at(-1)?.metadata?.[REQUEST_ID_KEY] === requestId);
  if (task && requestId !== undefined) await service.cancel(caller, task.id).catch(ignoreKind("not-cancelable"));
}
