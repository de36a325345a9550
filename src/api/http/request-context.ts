import { ErrandError } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import type { StreamLimit } from "./stream-limit.ts";

/** The part of Bun's server that a request needs. A host that calls `fetch` itself may have none. */
export type BunServer = Pick<Bun.Server<unknown>, "requestIP" | "timeout">;

/** What is known of a request once it has passed authentication. */
export interface RequestContext {
  /** Absent on a public route. */
  caller?: Caller;
  /** As the server got it. A route may have been given a copy with another URL. */
  received: Request;
  bunServer?: BunServer;
  publicUrl?: string;
  streams: StreamLimit;
}

const requestContexts = new WeakMap<Request, RequestContext>();

export function setRequestContext(request: Request, context: RequestContext): void {
  requestContexts.set(request, context);
}

export function requestContextOf(request: Request): RequestContext {
  const context = requestContexts.get(request);
  if (!context) throw new Error("A request reached a route without authentication");
  return context;
}

export function callerOf(request: Request): Caller {
  const { caller } = requestContextOf(request);
  if (caller === undefined) throw new ErrandError("unauthenticated", "This request needs a bearer token.");
  return caller;
}

/** This server's origin as the request addressed it. */
export function originOf(request: Request): string {
  const url = URL.parse(request.url) ?? new URL("http://localhost");
  const forwarded = request.headers.get("x-forwarded-proto")?.split(",")[0]?.trim().toLowerCase();
  return forwarded === "https" || forwarded === "http" ? `${forwarded}://${url.host}` : url.origin;
}

/** The base of links, with no trailing slash. */
export function baseUrlOf(request: Request): string {
  const { publicUrl, received } = requestContextOf(request);
  return publicUrl ?? originOf(received);
}

/** Lifts the idle timeout, for a request that may be quiet for long. */
export function keepOpen(request: Request): void {
  const { bunServer, received } = requestContextOf(request);
  bunServer?.timeout(received, 0);
}
