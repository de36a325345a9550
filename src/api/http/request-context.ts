import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Caller } from "../../core/task.ts";
import type { StreamLimit } from "./stream-limit.ts";

/** The part of Bun's server that a request needs. A host that calls `fetch` itself may have none. */
export type BunServer = Pick<Bun.Server<unknown>, "requestIP" | "timeout">;

export interface RequestDeps {
  streams: StreamLimit;
  log: Logger;
  publicUrl?: string;
  /** The port has only one API. */
  separatePort?: boolean;
}

/** A request that has passed authentication. Handlers get it as `http`. */
export class RequestContext {
  constructor(
    /** As the server got it. The router may have been given a copy with another URL. */
    readonly request: Request,
    readonly deps: RequestDeps,
    private readonly authenticated: Caller | undefined,
    private readonly bunServer?: BunServer,
  ) {}

  /** Throws on a public route, which has none. */
  get caller(): Caller {
    if (this.authenticated !== undefined) return this.authenticated;
    throw new ErrandError("unauthenticated", "This request needs a bearer token.");
  }

  /** The base of links, with no trailing slash. */
  get baseUrl(): string {
    return this.deps.publicUrl ?? originOf(this.request);
  }

  /** Lifts the idle timeout, for a request that may be quiet for long, and gives the signal of its loss. */
  keepOpen(): AbortSignal {
    this.bunServer?.timeout(this.request, 0);
    return this.request.signal;
  }
}

/** Carries the context past the router, which takes nothing but a Request. */
export const requestContexts = new WeakMap<Request, RequestContext>();

export function requestContextOf(request: Request): RequestContext {
  const context = requestContexts.get(request);
  if (!context) throw new Error("A request reached a route without authentication");
  return context;
}

/** This server's origin as the request addressed it. */
export function originOf(request: Request): string {
  const url = URL.parse(request.url) ?? new URL("http://localhost");
  const forwarded = request.headers.get("x-forwarded-proto")?.split(",")[0]?.trim().toLowerCase();
  return forwarded === "https" || forwarded === "http" ? `${forwarded}://${url.host}` : url.origin;
}
