import { ErrandError, messageOf } from "../core/error.ts";
import type { Endpoint } from "./rules.ts";

const REASONS: Record<string, string> = {
  ECONNREFUSED: "the connection was refused",
  ConnectionRefused: "the connection was refused",
  ECONNRESET: "the connection was reset",
  ETIMEDOUT: "the connection timed out",
  EHOSTUNREACH: "there is no route to it",
  ENETUNREACH: "there is no route to it",
};

export function codeOf(error: unknown): string {
  return String((error as { code?: unknown } | undefined)?.code);
}

export function unresolved(host: string): ErrandError {
  return new ErrandError("unavailable", `The name ${host} could not be resolved; check its spelling.`);
}

/** A transient network error, on the way to an endpoint or to the proxy in front of it. */
export function unreachable({ host, port }: Endpoint, cause: unknown, upstream?: URL): ErrandError {
  if (cause instanceof ErrandError) return cause;
  const reason = REASONS[codeOf(cause)] ?? messageOf(cause).split(/\. |\.$/)[0];
  const via = upstream
    ? ` through the proxy ${upstream.host} (see HTTPS_PROXY, HTTP_PROXY and NO_PROXY, or ERRAND_PROXIES)`
    : "";
  return new ErrandError("unavailable", `Could not reach ${host}:${port}${via}: ${reason}.`, { cause });
}
