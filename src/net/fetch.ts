import { untilAborted } from "../core/abort.ts";
import { ErrandError } from "../core/error.ts";
import { literalAddress } from "./address.ts";
import { codeOf, unreachable, unresolved } from "./errors.ts";
import { webUrl } from "./rules.ts";
import type { Destination } from "./upstream.ts";

export interface GuardedInit extends Pick<RequestInit, "method" | "headers" | "signal"> {
  /** Never a stream, since a redirect may need it again. */
  body?: string | Uint8Array<ArrayBuffer> | Blob;
  redirect?: "follow" | "manual";
}

const MAX_REDIRECTS = 10;
const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const NEVER_CONNECTED = /^(ConnectionRefused|FailedToOpenSocket|ECONNREFUSED|E(HOST|NET)UNREACH|EADDRNOTAVAIL)$/;
/** Any other header may be a credential, so it does not follow a redirect to another origin. */
const PORTABLE_HEADERS = new Set(["accept", "accept-language", "content-type", "range", "user-agent"]);

export async function guardedFetch(
  first: string | URL,
  init: GuardedInit,
  check: (url: URL) => Promise<Destination>,
): Promise<Response> {
  let url = webUrl(first);
  let request = init;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const destination = await (init.signal ? untilAborted(check(url), init.signal) : check(url));
    const response = await send(url, request, destination);
    const location = REDIRECTS.has(response.status) && response.headers.get("location");
    if (!location || init.redirect === "manual") return Object.defineProperty(response, "url", { value: url.href });
    await response.body?.cancel();
    const next = webUrl(URL.parse(location, url) ?? location);
    request = redirected(request, response.status, next.origin === url.origin);
    url = next;
  }
  throw new ErrandError("failed", `${webUrl(first).host} redirected more than ${MAX_REDIRECTS} times.`);
}

function redirected(request: GuardedInit, status: number, sameOrigin: boolean): GuardedInit {
  const headers = new Headers([...new Headers(request.headers)].filter(([n]) => sameOrigin || PORTABLE_HEADERS.has(n)));
  if (status > 303 || request.method === "HEAD") return { ...request, headers };
  headers.delete("content-type");
  return { ...request, headers, method: "GET", body: undefined };
}

async function send(url: URL, request: GuardedInit, destination: Destination): Promise<Response> {
  const { host, addresses, upstreams } = destination;
  const upstream = url.protocol === "https:" ? upstreams.tls : upstreams.plain;
  const headers = new Headers(request.headers);
  headers.set("host", url.host);
  const options = {
    ...request,
    headers,
    redirect: "manual",
    // The caller's signal is the only time limit.
    timeout: false,
    proxy: upstream ? { url: upstream, respectNoProxy: false } : false,
    ...(!literalAddress(host) && { tls: { serverName: host } }),
  } as const;
  let failure: unknown = unresolved(host);
  for (const target of upstream ? [url] : addresses.map((address) => atAddress(url, address))) {
    try {
      return await fetch(target, options);
    } catch (error) {
      request.signal?.throwIfAborted();
      failure = error;
      if (!NEVER_CONNECTED.test(codeOf(error))) break;
    }
  }
  throw unreachable(destination, failure, upstream);
}

function atAddress(url: URL, address: string): URL {
  return Object.assign(new URL(url), { hostname: address.includes(":") ? `[${address}]` : address });
}
