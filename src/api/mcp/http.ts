import {
  createMcpHandler,
  isInitializeRequest,
  isJSONRPCRequest,
  isLegacyRequest,
  type McpHttpHandler,
  ProtocolErrorCode,
  SUPPORTED_PROTOCOL_VERSIONS,
  WebStandardStreamableHTTPServerTransport,
} from "@modelcontextprotocol/server";
import { ErrandError } from "../../core/error.ts";
import { fileLink } from "../../tasks/presenter.ts";
import type { ApiDeps } from "../http/deps.ts";
import type { RequestContext } from "../http/request-context.ts";
import { KEEP_ALIVE_MS } from "../http/sse.ts";
import { CLIENT_NAME_HINT } from "./call.ts";
import type { McpClient } from "./client.ts";
import { serveFleetSession } from "./fleet-session.ts";
import { onResponseEnd } from "./response-end.ts";
import { serverFor } from "./server.ts";
import { McpSessions, type SessionTransport } from "./sessions.ts";
import { SseTransport } from "./sse-transport.ts";

/** Anything else, such as an answer or a cancel, must get through even at the limit on streams. */
const STREAMING_METHODS = new Set(["tools/call", "subscriptions/listen"]);

function opensStream({ method, headers }: Request, body: unknown): boolean {
  if (method === "GET") return headers.has("mcp-session-id");
  return [body].flat().some((message) => isJSONRPCRequest(message) && STREAMING_METHODS.has(message.method));
}

/** Every revision of MCP over HTTP, at one path. */
export class McpEndpoint {
  readonly #sessions: McpSessions;
  readonly #sessionless: McpHttpHandler;

  constructor(private readonly deps: ApiDeps) {
    this.#sessions = new McpSessions(deps);
    this.#sessionless = createMcpHandler(({ authInfo }) => serverFor(deps, authInfo?.extra?.client as McpClient), {
      keepAliveMs: KEEP_ALIVE_MS,
      onerror: (error) => deps.log.debug(`MCP: ${error.message}`),
    });
  }

  async serve(http: RequestContext, request: Request, body: unknown): Promise<Response> {
    http.keepOpen();
    const respond = (): Promise<Response> => this.#route(http, request, body);
    if (!opensStream(request, body)) return await respond();
    const over = new AbortController();
    http.deps.streams.acquire(http.caller, over.signal);
    return await onResponseEnd(request, respond, () => over.abort());
  }

  async #route(http: RequestContext, request: Request, body: unknown): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const client = this.#clientOf(http, query.get("client"));
    const sessionId = request.headers.get("mcp-session-id") ?? (request.method === "POST" && query.get("session"));
    const start = async (transportFor: (id: string) => SessionTransport): Promise<Response> => {
      const session = await this.#sessions.start(client, transportFor);
      let response: Response | undefined;
      try {
        response = await session.serve(request, body);
        return response;
      } finally {
        if (!response?.ok) await session.end();
      }
    };

    const serveStateless = (client: McpClient): Promise<Response> => {
      const authInfo = { token: "", clientId: client.caller, scopes: [], extra: { client } };
      return this.#sessionless.fetch(request, { parsedBody: body, authInfo });
    };

    const isStreamable = request.headers.has("mcp-session-id") || (!sessionId && isInitializeRequest(body));
    if (isStreamable && this.deps.settings.natsUrl.length > 0) {
      return await serveFleetSession(this.deps, { request, body, who: client }, serveStateless);
    }
    if (sessionId) {
      const session = this.#sessions.find(client.caller, sessionId);
      if (session) return await session.serve(request, body);
      throw new ErrandError("not-found", "This MCP session has ended. Initialize a new one.");
    }
    if (isInitializeRequest(body)) {
      return await start(
        (id) =>
          new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id, keepAliveMs: KEEP_ALIVE_MS }),
      );
    }
    if (request.method === "GET" && request.headers.get("accept")?.includes("text/event-stream")) {
      return await start((id) => new SseTransport(id));
    }
    // A client that asks what is spoken is steered to a revision with sessions, where it gets a browser of its own.
    const isAnonymous = !client.contextId && !this.deps.settings.singleContext;
    if (
      isAnonymous &&
      isJSONRPCRequest(body) &&
      body.method === "server/discover" &&
      !(await isLegacyRequest(request, body))
    ) {
      const data = { supported: SUPPORTED_PROTOCOL_VERSIONS, requested: request.headers.get("mcp-protocol-version") };
      const error = { code: ProtocolErrorCode.UnsupportedProtocolVersion, message: CLIENT_NAME_HINT, data };
      return Response.json({ jsonrpc: "2.0", id: body.id, error }, { status: 400 });
    }
    return await serveStateless(client);
  }

  #clientOf({ request, caller, baseUrl, deps }: RequestContext, name: string | null): McpClient {
    if (name !== null && !/^[\w.-]{1,100}$/.test(name)) {
      throw new ErrandError("invalid", "?client takes 1 to 100 letters, digits, dots, dashes and underscores.");
    }
    const revision = request.headers.get("mcp-protocol-version") ?? undefined;
    const contextId = name ? `mcp-${name}` : undefined;
    return { caller, revision, contextId, separatePort: deps.separatePort, link: (file) => fileLink(baseUrl, file) };
  }
}
