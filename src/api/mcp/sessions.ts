import { isJSONRPCNotification, type RequestId, type Server, type Transport } from "@modelcontextprotocol/server";
import { ErrandError } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import type { ApiDeps } from "../http/deps.ts";
import { endContext, type McpClient } from "./client.ts";
import { onResponseEnd } from "./response-end.ts";
import { serverFor } from "./server.ts";

/** How long a client whose event stream has closed may take to open it again. */
const RECONNECT_MS = 5000;

export interface SessionTransport extends Transport {
  handleRequest(request: Request, options: { parsedBody?: unknown }): Promise<Response>;
  closeSSEStream?(requestId: RequestId): void;
}

/** A client of a revision that has sessions. Few clients say goodbye, so it also ends when its connections have. */
export class McpSession {
  #open = 0;
  #listened = false;
  #timer?: Timer;

  constructor(
    private readonly server: Server,
    private readonly transport: SessionTransport,
    private readonly idleMs: number,
  ) {}

  get isIdle(): boolean {
    return this.#open === 0;
  }

  async serve(request: Request, parsedBody: unknown): Promise<Response> {
    clearTimeout(this.#timer);
    this.#open += 1;
    const respond = async (): Promise<Response> => {
      const response = await this.transport.handleRequest(request, { parsedBody });
      this.#listened ||= response.ok && request.method === "GET";
      // A cancelled call gets no reply, so nothing else would end its stream.
      if (isJSONRPCNotification(parsedBody) && parsedBody.method === "notifications/cancelled")
        this.transport.closeSSEStream?.(parsedBody.params?.requestId as RequestId);
      return response;
    };
    return await onResponseEnd(request, respond, () => {
      this.#open -= 1;
      const graceMs = this.#listened ? Math.min(RECONNECT_MS, this.idleMs) : this.idleMs;
      if (this.isIdle && this.server.transport) this.#timer = setTimeout(() => this.end(), graceMs).unref();
    });
  }

  end(): Promise<void> {
    clearTimeout(this.#timer);
    return this.server.close();
  }
}

/** Each caller's sessions, the oldest first. */
export class McpSessions {
  readonly #byCaller = new Map<Caller, Map<string, McpSession>>();

  constructor(private readonly deps: ApiDeps) {}

  find(caller: Caller, id: string): McpSession | undefined {
    return this.#byCaller.get(caller)?.get(id);
  }

  async start(who: McpClient, transportFor: (id: string) => SessionTransport): Promise<McpSession> {
    const { settings } = this.deps;
    const own = this.#byCaller.get(who.caller) ?? new Map<string, McpSession>();
    if (own.size >= settings.maxContextsPerCaller) {
      const idle = own.values().find(({ isIdle }) => isIdle);
      if (!idle) throw new ErrandError("busy", `This caller has ${own.size} MCP sessions open, the limit. Close one.`);
      void idle.end();
    }
    const id = crypto.randomUUID();
    const client = { ...who, contextId: who.contextId ?? `mcp-${id}` };
    const server = serverFor(this.deps, client);
    const transport = transportFor(id);
    const session = new McpSession(server, transport, settings.a2aContextIdleSecs * 1000);
    this.#byCaller.set(who.caller, own.set(id, session));
    server.onclose = () => {
      own.delete(id);
      if (own.size === 0) this.#byCaller.delete(who.caller);
      // A context that the client named outlasts its sessions.
      if (!who.contextId) void endContext(this.deps, client);
    };
    await server.connect(transport);
    return session;
  }
}
