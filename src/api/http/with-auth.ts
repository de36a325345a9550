import { ErrandError, shownError } from "../../core/error.ts";
import type { Authenticator } from "./auth.ts";
import { errorResponse } from "./errors.ts";
import { RESOURCE_METADATA_PATH } from "./protected-resource.ts";
import { type BunServer, originOf, RequestContext, type RequestDeps, requestContexts } from "./request-context.ts";

export type Handler = (request: Request, bunServer?: BunServer) => Promise<Response>;

export interface AuthDeps extends RequestDeps {
  auth: Authenticator;
  /** Tokens come from an authorization server, which a refusal then points to. */
  oauth?: boolean;
}

const PUBLIC_PATH =
  /^\/(|healthz|readyz|console\/assets\/[\w-][\w.-]*|(a2a\/(v1\/)?)?\.well-known\/(agent-card|jwks)\.json)$/;

export function isPublicPath(path: string): boolean {
  return PUBLIC_PATH.test(path) || path === RESOURCE_METADATA_PATH || path === `${RESOURCE_METADATA_PATH}/mcp`;
}

/**
 * The router must see the path that was checked. It takes the path from the first slash past 11 characters, so with a
 * short Host it would read `http://a/?x/metrics`, which is the public `/`, as `/metrics`. It then gets `routerUrl`.
 */
function parseUrl(url: string): { url: string; isPublic: boolean; routerUrl?: string } {
  try {
    const { pathname, search } = new URL(url);
    // The router hands a route null for a parameter that does not decode, so those stop here.
    decodeURIComponent(pathname);
    const agrees = url.substring(url.indexOf("/", 11)) === pathname + search;
    return {
      url,
      isPublic: isPublicPath(pathname),
      routerUrl: agrees ? undefined : `http://localhost${pathname}${search}`,
    };
  } catch {
    throw new ErrandError("invalid", "The request's Host or path is not that of a valid URL.");
  }
}

/** Runs before the router, so that a route needs credentials unless it is listed here as public. */
export function withAuth(route: (request: Request) => Response | Promise<Response>, deps: AuthDeps): Handler {
  // RPC clients send every request to one URL.
  let last: ReturnType<typeof parseUrl> | undefined;
  return async (request, server) => {
    // A host's framework may pass something else in this place.
    const bunServer = server?.requestIP ? server : undefined;
    try {
      if (last?.url !== request.url) last = parseUrl(request.url);
      const routed = last.routerUrl ? new Request(last.routerUrl, request) : request;
      const isPublic = (request.method === "GET" || request.method === "HEAD") && last.isPublic;
      const caller = isPublic
        ? undefined
        : await deps.auth.authenticate({
            headers: request.headers,
            address: () => bunServer?.requestIP(request)?.address,
            addressed: () => originOf(request),
          });
      requestContexts.set(routed, new RequestContext(request, deps, caller, bunServer));
      return await route(routed);
    } catch (error) {
      const response = errorResponse(shownError(error, deps.log));
      if (response.status === 401 && deps.oauth) {
        const resource = new URL(request.url).pathname === "/mcp" ? "/mcp" : "";
        const url = JSON.stringify((deps.publicUrl ?? originOf(request)) + RESOURCE_METADATA_PATH + resource);
        response.headers.append("www-authenticate", `resource_metadata=${url}`);
      }
      return response;
    }
  };
}
