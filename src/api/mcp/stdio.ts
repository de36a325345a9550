import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { LIMITS } from "../../core/limits.ts";
import { COMMAND_LINE_CALLER } from "../../core/task.ts";
import type { ApiDeps } from "../http/deps.ts";
import { endContext, type McpClient } from "./client.ts";
import { serverFor } from "./server.ts";

/** Resolves once stdin has closed and the client's context has ended. */
export async function serveMcpStdio(deps: ApiDeps): Promise<void> {
  const client: McpClient = {
    caller: COMMAND_LINE_CALLER,
    contextId: `mcp-${crypto.randomUUID()}`,
    isLocal: true,
    // The most useful link is the file's own path.
    async link({ workspaceId, filename }) {
      const file = await deps.service.openFile(COMMAND_LINE_CALLER, workspaceId, filename);
      return Bun.pathToFileURL((file.read(0, file.size) as Bun.BunFile).name as string).href;
    },
  };
  const transport = new StdioServerTransport(process.stdin, process.stdout, { maxBufferSize: LIMITS.bodyBytes });
  const onerror = (error: Error): void => deps.log.warn(`MCP: ${error.message}`);
  serveStdio(() => serverFor(deps, client), { transport, onerror });
  const { onclose } = transport;
  await new Promise<void>((resolve) => {
    transport.onclose = () => {
      onclose?.();
      resolve();
    };
  });
  await endContext(deps, client);
}
