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
import { Presenter } from "../../tasks/presenter.ts";
import { readJson } from "../http/body.ts";
import type { ApiDeps } from "../http/deps.ts";
import { errorHeaders, HTTP_STATUS } from "../http/errors.ts";
import { baseUrlOf, callerOf, keepOpen, requestContextOf } from "../http/request-context.ts";
import { CLIENT_NAME_HINT } from "./call.ts";
import type { McpClient } from "./client.ts";
import { serveFleetSession } from "./fleet-session.ts";
import { onResponseEnd } from "./response-end.ts";
import { createServer } from "./server.ts";
import { McpSessions, type SessionTransport } from "./sessions.ts";
import { SseTransport } from "./sse-transport.ts";

function rpcError(
  init: ResponseInit,
  error: { code: number; message: string; data?: object },
  id: unknown = null,
): Response {
  return Response.json({ jsonrpc: "2.0", id, error }, init);
}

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
    this.#sessionless = createMcpHandler(({ authInfo }) => createServer(deps, authInfo?.extra?.client as McpClient), {
      onerror: (error) => deps.log.debug(`MCP: ${error.message}`),
    });
  }

  async serve(request: Request): Promise<Response> {
    let code = ProtocolErrorCode.ParseError;
    try {
      const body = request.method === "POST" ? await readJson(request) : undefined;
      code = ProtocolErrorCode.InvalidRequest;
      keepOpen(request);
      if (!opensStream(request, body)) return await this.#route(request, body);
      const over = new AbortController();
      requestContextOf(request).streams.acquire(callerOf(request), over.signal);
      return await onResponseEnd(
        request,
        () => this.#route(request, body),
        () => over.abort(),
      );
    } catch (error) {
      if (!(error instanceof ErrandError)) throw error;
      return rpcError(
        { status: HTTP_STATUS[error.kind], headers: errorHeaders(error) },
        { code, message: error.message },
      );
    }
  }

  async #route(request: Request, body: unknown): Promise<Response> {
    const query = new URL(request.url).searchParams;
    const client = this.#clientOf(request, query.get("client"));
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
      return await start((id) => new WebStandardStreamableHTTPServerTransport({ sessionIdGenerator: () => id }));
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
      return rpcError(
        { status: 400 },
        { code: ProtocolErrorCode.UnsupportedProtocolVersion, message: CLIENT_NAME_HINT, data },
        body.id,
      );
    }
    return await serveStateless(client);
  }

  #clientOf(request: Request, name: string | null): McpClient {
    if (name !== null && !/^[\w.-]{1,100}$/.test(name)) {
      throw new ErrandError("invalid", "?client takes 1 to 100 letters, digits, dots, dashes and underscores.");
    }
    const caller = callerOf(request);
    const presenter = new Presenter({
      service: this.deps.service,
      caller,
      baseUrl: baseUrlOf(request),
      inlineMaxBytes: 0,
    });
    const revision = request.headers.get("mcp-protocol-version") ?? undefined;
    return { caller, revision, contextId: name ? `mcp-${name}` : undefined, link: (file) => presenter.link(file) };
  }
}
