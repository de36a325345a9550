import { ErrandError } from "../core/error.ts";
import { unreachable } from "../net/errors.ts";
import type { GuardedInit } from "../net/fetch.ts";
import { endpointOf } from "../net/rules.ts";
import type { WebServer } from "./config.ts";

export type Fetch = (url: string | URL, init?: RequestInit) => Promise<Response>;

/** Makes one request, and follows no redirect. */
export type SingleRequest = (url: URL, init: GuardedInit) => Promise<Response>;

const MAX_REDIRECTS = 5;
const MAX_REPLY_BYTES = 128 * 2 ** 20;
const LOOPBACK = new Set(["localhost", "127.0.0.1", "[::1]", "0.0.0.0"]);

export const directRequest: SingleRequest = async (url, init) => {
  try {
    // Without `timeout: false`, Bun ends every request after about five minutes.
    const options = { ...init, timeout: false, ...(LOOPBACK.has(url.hostname) && { proxy: false }) };
    return await fetch(url, options as RequestInit);
  } catch (error) {
    init.signal?.throwIfAborted();
    throw unreachable(endpointOf(url), error);
  }
};

export function isSameHost(one: URL, other: URL): boolean {
  return one.hostname === other.hostname || (LOOPBACK.has(one.hostname) && LOOPBACK.has(other.hostname));
}

/**
 * A `fetch` that gives the configured headers to the configured origin and to no other, whatever a card or
 * a redirect says. Requests to other origins go through `elsewhere`.
 */
export function originFetch(home: Pick<WebServer, "url" | "headers">, elsewhere: SingleRequest): Fetch {
  return async (first, init = {}) => {
    let url = new URL(first);
    for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
      if (!/^https?:$/.test(url.protocol))
        throw new ErrandError("failed", `Errand does not open ${url.protocol} URLs.`);
      const isHome = url.origin === home.url.origin;
      const headers = new Headers(init.headers);
      if (isHome) for (const [name, value] of home.headers) headers.set(name, value);
      const request = { method: init.method, body: init.body as string, signal: init.signal, headers };
      const response = await (isHome ? directRequest : elsewhere)(url, { ...request, redirect: "manual" });
      if (response.status === 401) {
        await response.body?.cancel();
        throw unauthorized(url, home);
      }
      // Only 307 and 308 say that a POST was not acted on, and so may be sent again.
      const follows = (init.method ?? "GET") === "GET" ? [301, 302, 303, 307, 308] : [307, 308];
      const location = follows.includes(response.status) && response.headers.get("location");
      if (!location) return response;
      await response.body?.cancel();
      url = new URL(location, url);
    }
    throw new ErrandError("failed", `${url.host} redirected more than ${MAX_REDIRECTS} times.`);
  };
}

function unauthorized(url: URL, home: Pick<WebServer, "url" | "headers">): ErrandError {
  const advice =
    url.origin !== home.url.origin
      ? `Credentials go only to ${home.url.origin}; if you trust this other origin, use it as the URL.`
      : home.headers.has("authorization")
        ? "It refused the token."
        : "It needs a token.";
  return new ErrandError("unauthenticated", `${url.origin} answered 401. ${advice}`);
}

/** For replies that are read into memory. Event streams have a limit for each event instead. */
export function withReplyLimit(request: Fetch): Fetch {
  return async (url, init) => {
    const response = await request(url, init);
    if (!response.body || response.headers.get("content-type")?.startsWith("text/event-stream")) return response;
    let bytes = 0;
    const counter = new TransformStream<Uint8Array, Uint8Array>({
      transform(chunk, controller): void {
        bytes += chunk.length;
        if (bytes <= MAX_REPLY_BYTES) controller.enqueue(chunk);
        else controller.error(new ErrandError("too-large", `Its reply is over ${MAX_REPLY_BYTES / 2 ** 20} MiB.`));
      },
    });
    return new Response(response.body.pipeThrough(counter), response);
  };
}
