import { existsSync } from "node:fs";
import {
  INTERNAL_ERROR,
  isJSONRPCRequest,
  SdkHttpError,
  SSEClientTransport,
  SseError,
  StreamableHTTPClientTransport,
  type Transport,
} from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import { within } from "../../core/time.ts";
import type { RemoteAccess } from "../access.ts";
import type { ServerConfig, StdioServer } from "../config.ts";
import { errorSummary } from "../error-summary.ts";
import { withReplyLimit } from "../origin-fetch.ts";

/** A transport, with what differs between the three kinds. */
export interface McpTransport {
  transport: Transport;
  /** Adds what the transport knows of an error's cause. */
  explain?(error: unknown): unknown;
  /** Whether an error outside any request means that the connection is gone. */
  isFatal?(error: Error): boolean;
  /** Whether a request was refused because the server no longer knows the session. */
  isStale?(error: unknown): boolean;
  /** Tells the server that the session is over. Never rejects. */
  endSession?(): Promise<void>;
}

const END_SESSION_MS = 1000;
const MAX_MESSAGE_BYTES = 128 * 2 ** 20;

/** The SDK leaves a call waiting when its stream has ended for good, with no result. This fails it. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>): Promise<void> {
    if (!isJSONRPCRequest(message) || message.method !== "tools/call") return super.send(message, options);
    // After a result the client no longer knows the id, and drops this.
    const error = {
      code: INTERNAL_ERROR,
      message: "The connection closed before the result came. The call was not sent again.",
    };
    const onRequestStreamEnd = (): void => this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

export function openTransport(server: ServerConfig, access: RemoteAccess, log: Logger): McpTransport {
  if (server.type === "stdio") return spawnServer(server, log);
  // Redirects are left to this fetch, which knows where the headers may go.
  const options = { fetch: withReplyLimit(access.protocolFetch(server)) };
  if (server.type === "sse") {
    const isFatal = (error: unknown): boolean => error instanceof SseError;
    const explain = (error: unknown): unknown =>
      error instanceof SseError && !error.code
        ? `Its event stream at ${server.url.host} broke, or did not open.`
        : error;
    return { transport: new SSEClientTransport(server.url, options), isFatal, explain };
  }
  const transport = new HttpTransport(server.url, options);
  const endSession = (): Promise<void> => within(END_SESSION_MS, transport.terminateSession()).catch(() => {});
  // The specification has 404 for a session that is gone; the reference server sends 400.
  const isStale = (error: unknown): boolean =>
    Boolean(transport.sessionId) && error instanceof SdkHttpError && [400, 404].includes(error.data.status);
  return { transport, endSession, isStale };
}

/** The child gets its own `env`, and from the SDK HOME, LOGNAME, PATH, SHELL, TERM and USER. */
function spawnServer({ command, args, cwd, env }: StdioServer, log: Logger): McpTransport {
  if (cwd && !existsSync(cwd)) throw new ErrandError("failed", `Its work_dir, ${cwd}, does not exist.`);
  const transport = new StdioClientTransport({
    command,
    args,
    cwd,
    env,
    stderr: "pipe",
    maxBufferSize: MAX_MESSAGE_BYTES,
  });
  let stderrTail = "";
  transport.stderr?.on("data", (chunk: Buffer) => {
    stderrTail = (stderrTail + chunk).slice(-300);
    log.debug(String(chunk).trimEnd());
  });
  const explain = (error: unknown): Error => {
    if ((error as { code?: unknown }).code === "ENOENT") return new Error(`The command ${command} was not found.`);
    return new Error(`${errorSummary(error)}${stderrTail.trim() && ` It last wrote: ${stderrTail}`}`);
  };
  return { transport, explain };
}
