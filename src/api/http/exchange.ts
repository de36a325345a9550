import { ErrandError } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import type { StreamLimit } from "./stream-limit.ts";

/** The part of Bun's server that a request needs. A host that calls `fetch` itself may have none. */
export type Connection = Pick<Bun.Server<unknown>, "requestIP" | "timeout">;

/** What the guard knows of a request that it let through. */
export interface Exchange {
  /** Absent on a public route. */
  caller?: Caller;
  /** As the server got it. A route may have been given a copy with another URL. */
  received: Request;
  connection?: Connection;
  publicUrl?: string;
  streams: StreamLimit;
}

const exchanges = new WeakMap<Request, Exchange>();

export function admit(request: Request, exchange: Exchange): void {
  exchanges.set(request, exchange);
}

export function exchangeOf(request: Request): Exchange {
  const exchange = exchanges.get(request);
  if (!exchange) throw new Error("A request reached a route without passing the guard");
  return exchange;
}

export function callerOf(request: Request): Caller {
  const { caller } = exchangeOf(request);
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
  const { publicUrl, received } = exchangeOf(request);
  return publicUrl ?? originOf(received);
}

/** Lifts the idle timeout, for a request that may be quiet for long. */
export function keepOpen(request: Request): void {
  const { connection, received } = exchangeOf(request);
  connection?.timeout(received, 0);
}
