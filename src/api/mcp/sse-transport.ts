import { EventEmitter, on } from "node:events";
import { type JSONRPCMessage, parseJSONRPCMessage } from "@modelcontextprotocol/server";
import { ErrandError } from "../../core/error.ts";
import { requestContextOf } from "../http/request-context.ts";
import { eventStream, type SseFrame } from "../http/sse.ts";
import type { SessionTransport } from "./sessions.ts";

/** A client that is this many messages behind has stopped reading, and its session ends. */
const MAX_UNREAD = 1000;

/** The HTTP transport of revision 2024-11-05: one event stream carries every reply, and names where to post. */
export class SseTransport implements SessionTransport {
  onclose?: () => void;
  onmessage?: (message: JSONRPCMessage) => void;
  readonly #outbox = new EventEmitter();
  #unread = 0;

  constructor(readonly sessionId: string) {}

  async start(): Promise<void> {}

  async send(message: JSONRPCMessage): Promise<void> {
    if (++this.#unread > MAX_UNREAD) await this.close();
    else this.#outbox.emit("message", message);
  }

  async close(): Promise<void> {
    this.#outbox.emit("close");
    this.onclose?.();
  }

  async handleRequest(request: Request, { parsedBody }: { parsedBody?: unknown }): Promise<Response> {
    if (request.method === "GET") return eventStream(requestContextOf(request), (signal) => this.#events(signal));
    let message: JSONRPCMessage;
    try {
      message = parseJSONRPCMessage(parsedBody);
    } catch {
      throw new ErrandError("invalid", "The body is not a JSON-RPC message.");
    }
    this.onmessage?.(message);
    return new Response(null, { status: 202 });
  }

  async *#events(signal: AbortSignal): AsyncIterable<SseFrame> {
    const messages = on(this.#outbox, "message", { close: ["close"] });
    // This transport cannot resume a stream, so the session ends with it.
    signal.addEventListener("abort", () => this.close());
    yield { event: "endpoint", data: `mcp?session=${this.sessionId}` };
    for await (const [data] of messages) {
      this.#unread--;
      yield { event: "message", data };
    }
  }
}
