import { untilAborted } from "../core/abort.ts";
import { ErrandError } from "../core/error.ts";
import type { Logger } from "../core/log.ts";
import type { RemoteStatus } from "../core/remote.ts";
import { backoffMs } from "../core/time.ts";
import type { ToolContext } from "../core/tool.ts";
import type { RemoteAccess } from "./access.ts";
import type { ServerConfig } from "./config.ts";
import { type ConnectionEvents, type RemoteConnection, type RemoteTool, StaleConnection } from "./connection.ts";
import { errorSummary } from "./error-summary.ts";

const FIRST_RETRY_MS = 500;
const MAX_RETRY_MS = 30_000;
const REFRESH_MS = 60_000;

/** Keeps one remote connected and its list of tools fresh. Once seen, its tools stay listed through an outage. */
export class Remote {
  tools: RemoteTool[] = [];
  #state: RemoteStatus["state"] = "connecting";
  #detail = "No answer yet.";
  #connection?: RemoteConnection;
  #refreshing?: Promise<void>;
  #timer?: Timer;
  #failures = 0;
  #calls = 0;
  readonly #closed = new AbortController();

  constructor(
    readonly server: ServerConfig,
    private readonly access: RemoteAccess,
    private readonly log: Logger,
    private readonly changed: () => void,
  ) {}

  status(): RemoteStatus {
    const { name, type, enabled } = this.server;
    if (!enabled) return { name, type, state: "disabled", detail: "Its entry has enabled = false.", tools: 0 };
    return { name, type, state: this.#state, detail: this.#detail, tools: this.tools.length };
  }

  /** Connects if need be, and lists the tools. Never rejects. */
  refresh(): Promise<void> {
    this.#refreshing ??= this.#discover().finally(() => {
      this.#refreshing = undefined;
    });
    return this.#refreshing;
  }

  async call(name: string, args: Record<string, unknown>, ctx: ToolContext): Promise<unknown> {
    this.#calls += 1;
    try {
      return await this.#callOnce(name, args, ctx).catch((error) => {
        if (error instanceof StaleConnection) return this.#callOnce(name, args, ctx);
        throw error;
      });
    } catch (error) {
      ctx.signal.throwIfAborted();
      if (!(error instanceof ErrandError)) this.log.warn({ err: error }, `The call of ${name} threw`);
      // Never `unavailable`: the remote may have done the work, and a new attempt would ask for it again.
      throw new ErrandError("failed", `${this.server.name}: ${errorSummary(error)}`, { cause: error });
    } finally {
      this.#calls -= 1;
    }
  }

  async close(): Promise<void> {
    this.#closed.abort();
    clearTimeout(this.#timer);
    await this.#refreshing;
    await this.#disconnect();
  }

  async #callOnce(name: string, args: Record<string, unknown>, ctx: ToolContext): Promise<unknown> {
    if (this.#state !== "up") await untilAborted(this.refresh(), ctx.signal);
    if (this.#state !== "up") throw new Error(this.#detail);
    const tool = this.tools.find((known) => known.name === name);
    if (!tool) throw new Error(`It no longer offers ${name}.`);
    return await tool.call(args, ctx);
  }

  async #discover(): Promise<void> {
    const signal = AbortSignal.any([this.#closed.signal, AbortSignal.timeout(this.server.timeoutMs)]);
    try {
      signal.throwIfAborted();
      this.#connection ??= await this.#open(signal);
      const { detail, tools } = await this.#connection.list(signal);
      if (this.#state !== "up") this.log.info({ tools: tools.length }, `Connected to ${this.server.name}: ${detail}`);
      [this.#state, this.#detail, this.#failures, this.tools] = ["up", detail, 0, tools];
      this.changed();
      this.#schedule(REFRESH_MS);
    } catch (error) {
      this.log.debug({ err: error }, "Listing the tools failed");
      this.#fail(signal.aborted ? `No answer within ${this.server.timeoutMs / 1000} s.` : error);
    }
  }

  async #open(signal: AbortSignal): Promise<RemoteConnection> {
    const { server, access, log } = this;
    if (server.type === "a2a") return (await import("./a2a/index.ts")).connectAgent(server, access);
    let opened: RemoteConnection | undefined;
    const isCurrent = (): boolean => opened !== undefined && opened === this.#connection;
    const events: ConnectionEvents = {
      toolsChanged: () => isCurrent() && Promise.resolve(this.#refreshing).then(() => this.refresh()),
      lost: (reason) => isCurrent() && this.#fail(reason),
    };
    opened = await (await import("./mcp/index.ts")).connectMcp(server, { access, log, events, signal });
    return opened;
  }

  #fail(reason: unknown): void {
    if (this.#closed.signal.aborted) return;
    const detail = errorSummary(reason);
    if (detail !== this.#detail)
      this.log.warn(`The remote ${this.server.name} is down, and will be retried: ${detail}`);
    [this.#state, this.#detail] = ["down", detail];
    void this.#disconnect();
    this.#schedule(backoffMs(this.#failures++, FIRST_RETRY_MS, MAX_RETRY_MS));
  }

  #schedule(ms: number): void {
    clearTimeout(this.#timer);
    // A server that is busy with a call may be slow to list its tools, and must not be dropped for that.
    const due = (): unknown => (this.#state === "up" && this.#calls > 0 ? this.#schedule(ms) : this.refresh());
    this.#timer = setTimeout(due, ms).unref();
  }

  async #disconnect(): Promise<void> {
    const connection = this.#connection;
    this.#connection = undefined;
    await connection?.close().catch((error) => this.log.debug({ err: error }, "A remote did not close cleanly"));
  }
}
