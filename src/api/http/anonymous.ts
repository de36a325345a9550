import { ErrandError } from "../../core/error.ts";

/** Where a request came from, as any binding can tell it. */
export interface RequestSource {
  headers: Pick<Headers, "get">;
  /** The peer's IP address. Absent for a request made inside this process. */
  address(): string | undefined;
  /** This server's own origin as the request addressed it, such as `http://localhost:8080`. */
  addressed(): string;
}

const FORWARDING_HEADERS = [
  "forwarded",
  "x-forwarded-for",
  "x-forwarded-host",
  "x-forwarded-proto",
  "x-forwarded-port",
  "x-real-ip",
  "cf-connecting-ip",
  "true-client-ip",
  "via",
];
const LOOPBACK_ADDRESS = /^(::1|(::ffff:)?127(\.\d+){3})$/;
export const LOOPBACK_HOST = /^(localhost|\[::1\]|127(\.\d+){3})(:\d+)?$/i;

function refusal(reason: string): ErrandError {
  const advice = "Set ERRAND_A2A_TOKEN and send it as a bearer token, or set ERRAND_ALLOW_ANONYMOUS=1.";
  return new ErrandError(
    "unauthenticated",
    `With no token set, only direct loopback callers are served, and ${reason}. ${advice}`,
  );
}

/** A foreign Host is how DNS rebinding shows, and a forwarding header how a reverse proxy does. */
export function requireDirectLoopback({ headers, address }: RequestSource): void {
  const host = headers.get("host");
  const peer = address();
  // Only a request that was made in this process has neither a peer nor a Host.
  if (peer === undefined && host) throw refusal("this caller's address is unknown (pass the server on to fetch)");
  if (peer !== undefined && !LOOPBACK_ADDRESS.test(peer)) throw refusal("this request came from another machine");
  if (host && !LOOPBACK_HOST.test(host)) throw refusal("this request names another Host");
  if (FORWARDING_HEADERS.some((name) => headers.get(name) !== null)) throw refusal("this request was forwarded");
}

/** An image, script or frame is requested with no Origin. A link that a person follows is let through. */
function isEmbeddedElsewhere(headers: RequestSource["headers"]): boolean {
  return Boolean(headers.get("sec-fetch-site")?.endsWith("-site")) && headers.get("sec-fetch-dest") !== "document";
}

/** Without a token to withhold, this is all that keeps a web page from using the server. */
export function requireOwnOrigin({ headers, addressed }: RequestSource, publicUrl: string | undefined): void {
  const origin = headers.get("origin");
  const isOwn = (): boolean => origin === addressed() || origin === URL.parse(publicUrl ?? "")?.origin;
  if (origin === null ? !isEmbeddedElsewhere(headers) : isOwn()) return;
  const advice = "Set ERRAND_A2A_TOKEN and send it as a bearer token.";
  throw new ErrandError("unauthenticated", `With no token set, requests from another Origin are refused. ${advice}`);
}
