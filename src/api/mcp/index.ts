import { Type } from "@sinclair/typebox";
import type { AnyElysia } from "elysia";
import type { ApiDeps } from "../http/deps.ts";
import { errorHeaders, HTTP_STATUS } from "../http/errors.ts";
import type { RequestContext } from "../http/request-context.ts";
import { type ErrorFormat, publicRouter, schemas } from "../http/router.ts";
import type { McpEndpoint } from "./http.ts";

const errorReply: ErrorFormat = (error, { code }) =>
  Response.json(
    { jsonrpc: "2.0", id: null, error: { code: code === "PARSE" ? -32700 : -32600, message: error.message } },
    { status: HTTP_STATUS[error.kind], headers: errorHeaders(error) },
  );

/** MCP at /mcp. The SDK is loaded by the first request. */
export function mcpRoutes(deps: ApiDeps): AnyElysia {
  let endpoint: Promise<McpEndpoint> | undefined;
  const serve = async (http: RequestContext, request: Request, body?: unknown): Promise<Response> => {
    endpoint ??= import("./http.ts").then(({ McpEndpoint }) => new McpEndpoint(deps));
    return await (await endpoint).serve(http, request, body);
  };
  return publicRouter(deps.log, errorReply)
    .post(
      "/mcp",
      ({ http, request, body }) => serve(http, request, body),
      schemas({ body: Type.Unknown() }, "MCP, as JSON-RPC"),
    )
    .get("/mcp", ({ http, request }) => serve(http, request))
    .delete("/mcp", ({ http, request }) => serve(http, request));
}
