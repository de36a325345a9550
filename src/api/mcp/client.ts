import {
  CLIENT_CAPABILITIES_META_KEY,
  type ClientCapabilities,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { FilePart } from "../../core/message.ts";
import type { Origin } from "../../core/options.ts";
import type { Caller } from "../../core/task.ts";
import type { ApiDeps } from "../http/deps.ts";

/** Whoever is on the other end of MCP. */
export interface McpClient {
  caller: Caller;
  /** Absent if nothing tells this client from the caller's others. Then each call has a context of its own. */
  contextId?: string;
  /** As its request states it, for a server that did not see the handshake. */
  revision?: string;
  /** It runs on this machine, as the same user. */
  isLocal?: boolean;
  separatePort?: boolean;
  link(file: FilePart): string | Promise<string>;
}

/** One tools/call request. */
export interface ToolRequest {
  deps: ApiDeps;
  client: McpClient;
  server: Server;
  request: ServerContext["mcpReq"];
  origin: Origin;
  args: Record<string, unknown>;
}

export function capabilitiesOf({ server, request }: ToolRequest): ClientCapabilities {
  const envelope = request.envelope as Record<string, ClientCapabilities> | undefined;
  return envelope?.[CLIENT_CAPABILITIES_META_KEY] ?? server.getClientCapabilities() ?? {};
}

/** With a single context, every client uses the current one, and none of them ends it. */
export function contextIdOf({ settings }: ApiDeps, client: McpClient): string | undefined {
  return settings.singleContext ? undefined : client.contextId;
}

export async function endContext(deps: ApiDeps, client: McpClient): Promise<void> {
  const contextId = contextIdOf(deps, client);
  if (!contextId) return;
  await deps.service
    .closeContext(client.caller, contextId)
    .catch((error) => deps.log.warn({ err: error }, "The context of an MCP client that left did not close"));
}
