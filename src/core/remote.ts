import type { ToolSource } from "./tool.ts";

export const REMOTE_TYPES = ["stdio", "http", "sse", "a2a"] as const;
export type RemoteType = (typeof REMOTE_TYPES)[number];

export interface RemoteStatus {
  name: string;
  type: RemoteType;
  /** A remote that is `down` is being retried. */
  state: "connecting" | "up" | "down" | "disabled";
  /** Who answered and in which protocol version, or what went wrong. It never holds a credential. */
  detail: string;
  tools: number;
}

/** The other agents and MCP servers that the operator has listed, as tools. */
export interface Remotes extends ToolSource {
  /** The file that lists them, if there is one. */
  readonly file?: string;
  /** Settles when each remote has been tried once, or a few seconds after start-up. */
  ready: Promise<void>;
  status(): RemoteStatus[];
  close(): Promise<void>;
}

/** In a message's metadata: how many times this work has been handed from one agent to another. */
export const DEPTH_KEY = "errand/depth";

export const TOOLS_EXTENSION = "urn:errand:a2a:tools:v1";
