import { createServer } from "node:http";
import { SSEServerTransport } from "@modelcontextprotocol/sdk/server/sse.js";
import { StreamableHTTPServerTransport } from "@modelcontextprotocol/sdk/server/streamableHttp.js";
import { createServer as createEverything } from "@modelcontextprotocol/server-everything/dist/server/index.js";
import { ROOT } from "../support/errand.ts";

export const EVERYTHING = `${ROOT}/node_modules/@modelcontextprotocol/server-everything/dist/index.js`;

/** The reference server at /mcp and /sse. Its own launcher would listen on every interface. */
export async function startEverything() {
  const sessions = new Map();
  const requests = [];
  const http = createServer(async (request, response) => {
    const url = new URL(request.url, "http://localhost");
    const id = request.headers["mcp-session-id"] ?? url.searchParams.get("sessionId");
    requests.push(request);
    if (id && !sessions.has(id)) return response.writeHead(404).end();
    if (url.pathname === "/message") return await sessions.get(id).handlePostMessage(request, response);
    if (id) return await sessions.get(id).handleRequest(request, response);
    const sessionId = crypto.randomUUID();
    const transport =
      url.pathname === "/sse"
        ? new SSEServerTransport("/message", response)
        : new StreamableHTTPServerTransport({ sessionIdGenerator: () => sessionId });
    sessions.set(transport.sessionId ?? sessionId, transport);
    await createEverything().server.connect(transport);
    await transport.handleRequest?.(request, response);
  });
  await new Promise((resolve) => http.listen(0, "127.0.0.1", resolve));
  return {
    url: `http://127.0.0.1:${http.address().port}`,
    requests,
    dropConnections: () => http.closeAllConnections(),
    /** As a restart would. */
    async forgetSessions() {
      await Promise.all(sessions.values().map((transport) => transport.close()));
      sessions.clear();
    },
    stop() {
      http.closeAllConnections();
      http.close();
    },
  };
}
