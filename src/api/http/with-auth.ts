import { ErrandError } from "../../core/error.ts";
import type { Authenticator } from "./auth.ts";
import { errorResponse, shownError } from "./errors.ts";
import { type BunServer, originOf, RequestContext, type RequestDeps, requestContexts } from "./request-context.ts";

export type Handler = (request: Request, bunServer?: BunServer) => Promise<Response>;

export interface AuthDeps extends RequestDeps {
  auth: Authenticator;
}

const PUBLIC_PATH =
  /^\/(|healthz|readyz|console\/assets\/[\w-][\w.-]*|(a2a\/(v1\/)?)?\.well-known\/(agent-card|jwks)\.json)$/;

export function isPublicPath(path: string): boolean {
  return PUBLIC_PATH.test(path);
}

function urlOf(request: Request): URL {
  try {
    const url = new URL(request.url);
    // The router hands a route null for a parameter that does not decode, so those stop here.
    decodeURIComponent(url.pathname);
    return url;
  } catch {
    throw new ErrandError("invalid", "The request's Host or path is not that of a valid URL.");
  }
}

/**
 * The router must see the path that was checked. It takes the path from the first slash past 11 characters,
 * so with a short Host it would read `http://a/?x/metrics`, which is the public `/`, as `/metrics`.
 */
function routable(request: Request, { pathname, search }: URL): Request {
  const { url } = request;
  const agrees = url.substring(url.indexOf("/", 11)) === pathname + search;
  return agrees ? request : new Request(`http://localhost${pathname}${search}`, request);
}

/** Runs before the router, so that a route needs credentials unless it is listed here as public. */
export function withAuth(route: (request: Request) => Response | Promise<Response>, deps: AuthDeps): Handler {
  return async (request, server) => {
    // A host's framework may pass something else in this place.
    const bunServer = server?.requestIP ? server : undefined;
    try {
      const url = urlOf(request);
      const isPublic = (request.method === "GET" || request.method === "HEAD") && isPublicPath(url.pathname);
      const caller = isPublic
        ? undefined
        : await deps.auth.authenticate({
            headers: request.headers,
            address: () => bunServer?.requestIP(request)?.address,
            addressed: () => originOf(request),
          });
      const routed = routable(request, url);
      requestContexts.set(routed, new RequestContext(request, deps, caller, bunServer));
      return await route(routed);
    } catch (error) {
      return errorResponse(shownError(error, deps.log));
    }
  };
}
