import { ErrandError } from "../core/error.ts";
import { coversHost, type NetworkPolicy } from "../core/policy.ts";
import { type AddressClass, literalAddress } from "./address.ts";

/** `host` is as `normalizeHost` spells it. */
export interface Endpoint {
  host: string;
  port: number;
}

const DEFAULT_PORTS: Record<string, number> = { "http:": 80, "https:": 443, "ws:": 80, "wss:": 443 };

export function endpointOf(url: URL): Endpoint {
  return { host: url.hostname.replace(/\.$/, ""), port: Number(url.port || DEFAULT_PORTS[url.protocol]) };
}

/** Parses a URL that Errand may be asked to load. */
export function webUrl(given: string | URL): URL {
  const url = URL.parse(given);
  if (!url) throw new ErrandError("invalid", `${JSON.stringify(String(given).slice(0, 200))} is not a URL.`);
  if (url.protocol === "http:" || url.protocol === "https:") return url;
  throw new ErrandError("forbidden", `${url.protocol} URLs are refused under every policy; use http: or https:.`);
}

export function nameRefusal({ host }: Endpoint, { domainAllowlist }: NetworkPolicy): ErrandError | undefined {
  if (domainAllowlist.length === 0 || coversHost(domainAllowlist, host)) return undefined;
  return new ErrandError(
    "forbidden",
    `${host} is refused: it is not on the allow-list (ERRAND_POLICY_DOMAIN_ALLOWLIST, or the request's policy.domain_allowlist).`,
  );
}

/** Why the endpoint may not be reached at an address of this class, or `own` for one of Errand's ports. */
export function addressRefusal(
  { host, port }: Endpoint,
  kind: AddressClass | "own",
  policy: NetworkPolicy,
): ErrandError | undefined {
  const refuse = (why: string): ErrandError => new ErrandError("forbidden", why);
  const is = `${host} is refused: it ${literalAddress(host) ? "is" : "resolves to"}`;
  if (kind === "own") return refuse(`${host}:${port} is refused: it is Errand's own port, which no setting allows.`);
  if (kind === "blocked") return refuse(`${is} a link-local, metadata or unroutable address, which no setting allows.`);
  if (kind === "public" || policy.allowPrivateNetwork) return undefined;
  if (policy.privateHosts.includes(host) || policy.privateHosts.includes(`${host}:${port}`)) return undefined;
  return refuse(
    `${is} a private address. To allow it, list ${host} in ERRAND_POLICY_DOMAIN_ALLOWLIST or set ERRAND_POLICY_ALLOW_PRIVATE_NETWORK=1.`,
  );
}

/** What to assume of a name that only an upstream proxy can resolve. */
export function classifyName(host: string): AddressClass {
  if (host === "metadata.google.internal") return "blocked";
  return /^[^.]*$|\.(internal|local|localdomain|lan|corp|home\.arpa)$/.test(host) ? "private" : "public";
}
