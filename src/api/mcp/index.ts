import { type AnyElysia, Elysia } from "elysia";
import type { ApiDeps } from "../http/deps.ts";
import { described } from "../http/openapi.ts";
import type { McpEndpoint } from "./http.ts";

/** MCP at /mcp. The SDK is loaded by the first request. */
export function mcpRoutes(deps: ApiDeps): AnyElysia {
  let endpoint: Promise<McpEndpoint> | undefined;
  const serve = async ({ request }: { request: Request }): Promise<Response> => {
    endpoint ??= import("./http.ts").then(({ McpEndpoint }) => new McpEndpoint(deps));
    return await (await endpoint).serve(request);
  };
  return new Elysia()
    .post("/mcp", serve, described("MCP, as JSON-RPC", { body: { type: "object" } }))
    .get("/mcp", serve)
    .delete("/mcp", serve, { parse: "none" });
}

/** MCP on stdin and stdout. Resolves once stdin has closed and the client's context has ended. */
export async function serveMcpStdio(deps: ApiDeps): Promise<void> {
  await (await import("./stdio.ts")).serveOnStdio(deps);
}
