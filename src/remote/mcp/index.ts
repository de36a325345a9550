import { Client, ProtocolError, type Tool } from "@modelcontextprotocol/client";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { readableText } from "../../core/message.ts";
import { VERSION } from "../../version.ts";
import type { RemoteAccess } from "../access.ts";
import type { ServerConfig } from "../config.ts";
import { type ConnectionEvents, type RemoteConnection, type RemoteTool, StaleConnection } from "../connection.ts";
import { delegationMetadata } from "../depth.ts";
import { toolValue } from "../result.ts";
import { partsOf } from "./content.ts";
import { openTransport } from "./transport.ts";

export interface McpOptions {
  access: RemoteAccess;
  log: Logger;
  events: ConnectionEvents;
  signal: AbortSignal;
}

/** The longest timer there is: the task's own wall clock ends a call. */
const NO_TIMEOUT_MS = 2 ** 31 - 1;

/** An MCP server's tools. */
export async function connectMcp(server: ServerConfig, options: McpOptions): Promise<RemoteConnection> {
  // On stdio, asking for the newest revision first starts the command twice, so it is asked only if it must be.
  if (server.type === "http") return await connect(server, options, "auto");
  return await connect(server, options, "legacy").catch((error) => {
    if (error instanceof ProtocolError) return connect(server, options, "auto");
    throw error;
  });
}

async function connect(server: ServerConfig, options: McpOptions, mode: "auto" | "legacy"): Promise<RemoteConnection> {
  const { access, log, events, signal } = options;
  const timeout = server.timeoutMs;
  const { transport, explain = (error) => error, isFatal, isStale, endSession } = openTransport(server, access, log);
  const client = new Client(
    { name: "errand", version: VERSION },
    {
      versionNegotiation: { mode },
      listChanged: { tools: { autoRefresh: false, onChanged: events.toolsChanged } },
      logger: { warn: (...parts) => log.debug(parts.join(" ")) },
    },
  );
  try {
    await untilAborted(client.connect(transport, { timeout, signal }), signal);
  } catch (error) {
    await transport.close();
    throw error instanceof ProtocolError ? error : explain(error);
  }
  client.onclose = () => events.lost(explain("The connection closed."));
  client.onerror = (error) => isFatal?.(error) && events.lost(explain(error));

  const toTool = (tool: Tool): RemoteTool => ({
    name: tool.name,
    description: tool.description || tool.title || tool.name,
    input: tool.inputSchema,
    readOnly: tool.annotations?.readOnlyHint,
    async call(args, ctx) {
      const params = {
        name: tool.name,
        arguments: args,
        _meta: { ...delegationMetadata(ctx.message), ...ctx.span?.traceContext() },
      };
      const result = await client
        .callTool(params, {
          signal: ctx.signal,
          timeout: NO_TIMEOUT_MS,
          toolDefinition: tool,
          onprogress: ({ message, progress, total }) =>
            ctx.progress(`${server.name}: ${message ?? (total ? `${progress} of ${total}` : progress)}`),
        })
        .catch((error) => {
          if (!isStale?.(error)) throw error;
          events.lost(error);
          throw new StaleConnection(error.message);
        });
      const parts = partsOf(result);
      if (result.isError) throw new ErrandError("failed", readableText(parts) || `${tool.name} failed.`);
      return await toolValue(parts, ctx, access.fileFetch(server, ctx.policy));
    },
  });

  return {
    async list(signal) {
      const offersTools = client.getServerCapabilities()?.tools;
      const tools = offersTools
        ? (await client.listTools(undefined, { signal, timeout, cacheMode: "refresh" })).tools
        : [];
      const { name = server.name, version = "" } = client.getServerVersion() ?? {};
      const count = `${tools.length} tool${tools.length === 1 ? "" : "s"}`;
      return {
        detail: `${`${name} ${version}`.trim()}, MCP ${client.getNegotiatedProtocolVersion()}, ${count}`,
        tools: tools.map(toTool),
      };
    },
    async close() {
      await endSession?.();
      await client.close();
    },
  };
}
