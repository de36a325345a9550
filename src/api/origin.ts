import type { Origin } from "../core/options.ts";
import { readTraceContext } from "../core/telemetry.ts";

export function requestOrigin(api: Origin["api"], headers: Pick<Headers, "get">): Origin {
  return { api, traceContext: readTraceContext((name) => headers.get(name)) };
}
