import type { ToolContext, ToolInfo } from "../core/tool.ts";

export interface RemoteTool extends ToolInfo {
  call(args: Record<string, unknown>, ctx: ToolContext): Promise<unknown>;
}

export interface ToolListing {
  /** Who answered, and in which protocol version. */
  detail: string;
  /** Under the remote's own names. */
  tools: RemoteTool[];
}

/** An A2A agent or an MCP server that has been reached. */
export interface RemoteConnection {
  list(signal: AbortSignal): Promise<ToolListing>;
  close(): Promise<void>;
}

export interface ConnectionEvents {
  toolsChanged(): void;
  lost(reason: unknown): void;
}

/** The remote has forgotten the connection and did not take the call, so it is safe to make it on a new one. */
export class StaleConnection extends Error {}
