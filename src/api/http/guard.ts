import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { Settings } from "../../settings.ts";
import type { Authenticator } from "./auth.ts";
import { errorResponse } from "./errors.ts";
import { admit, type Connection, originOf } from "./exchange.ts";
import type { StreamLimit } from "./stream-limit.ts";

export type Handler = (request: Request, connection?: Connection) => Promise<Response>;

export interface GuardDeps {
  auth: Authenticator;
  streams: StreamLimit;
  settings: Settings;
  log: Logger;
}

const PUBLIC_PATH =
  /^\/(|healthz|readyz|console\/assets\/[\w-][\w.-]*|(a2a\/(v1\/)?)?\.well-known\/(agent-card|jwks)\.json)$/;

export function isPublicPath(path: string): boolean {
  return PUBLIC_PATH.test(path);
}

function isPublic({ method, url }: Request): boolean {
  try {
    // The router hands a route null for a parameter that does not decode, so those stop here.
    const { pathname } = new URL(url);
    decodeURIComponent(pathname);
    return (method === "GET" || method === "HEAD") && isPublicPath(pathname);
  } catch {
    throw new ErrandError("invalid", "The request's Host or path is not that of a valid URL.");
  }
}

/** Stands in front of the router, so that a route is guarded unless it is listed here as public. */
export function guarded(route: (request: Request) => Response | Promise<Response>, deps: GuardDeps): Handler {
  const { auth, streams, settings, log } = deps;
  const publicUrl = settings.a2aPublicUrl?.replace(/\/+$/, "");
  return async (request, server) => {
    // A host's framework may pass something else in this place.
    const connection = server?.requestIP ? server : undefined;
    try {
      const caller = isPublic(request)
        ? undefined
        : await auth.authenticate({
            headers: request.headers,
            address: () => connection?.requestIP(request)?.address,
            addressed: () => originOf(request),
          });
      admit(request, { caller, connection, publicUrl, streams });
      return await route(request);
    } catch (error) {
      if (!(error instanceof ErrandError)) log.error({ err: error }, "A request failed");
      return errorResponse(error);
    }
  };
}
