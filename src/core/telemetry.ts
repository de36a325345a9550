import type { ErrorKind } from "./error.ts";

/** A place in a distributed trace, as W3C Trace Context names it in headers and in MCP's `_meta`. */
export type TraceContext = { traceparent: string; tracestate?: string };

/** Only counts and words of our own, so that no prompt, page text or secret can reach a span. */
export interface SpanResult {
  errorKind?: ErrorKind;
  /** A task's state, when this node was done with it. */
  state?: string;
  finishReason?: string;
  usage?: { inputTokens?: number; cachedInputTokens?: number; cacheWriteTokens?: number; outputTokens?: number };
}

export interface Span {
  /** For remote agents, and never for a web page. */
  traceContext(): TraceContext;
  startTool(name: string): Span;
  /** `model` is as ERRAND_MODEL names it. */
  startModelCall(model: string): Span;
  end(result?: SpanResult): void;
}

/** OpenTelemetry. There is none unless an endpoint is set. */
export interface Telemetry {
  startTask(task: {
    id: string;
    contextId: string;
    options: { origin?: { api: string; traceContext?: TraceContext } };
  }): Span;
  /** The caller's own span, as the parent of a direct tool call. */
  callerSpan(parent: TraceContext | undefined): Span;
  /** Sends the spans that are left. */
  close(): Promise<void>;
}

/** W3C Trace Context, section 3.3.1.5, lets a longer `tracestate` be dropped. */
const MAX_FIELD_CHARS = 512;

/** The trace context among a request's headers or metadata. Its syntax is checked when a span continues it. */
export function readTraceContext(field: (name: string) => unknown): TraceContext | undefined {
  const [traceparent, tracestate] = [field("traceparent"), field("tracestate")].map((value) =>
    typeof value === "string" && value.length <= MAX_FIELD_CHARS ? value : undefined,
  );
  return traceparent ? { traceparent, tracestate } : undefined;
}
