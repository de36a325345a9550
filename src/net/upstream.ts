import { ErrandError } from "../core/error.ts";
import { coversHost, normalizeHost } from "../core/policy.ts";
import type { Environment } from "../read-settings.ts";
import { inRange, literalAddress } from "./address.ts";
import type { Endpoint } from "./rules.ts";

/** The proxies that carry an endpoint's plain and its TLS traffic. */
export interface Upstreams {
  plain?: URL;
  tls?: URL;
}

/** An endpoint that passed. A direct connection goes to one of `addresses`, and never asks DNS again. */
export interface Destination extends Endpoint {
  /** Empty if only an upstream proxy can resolve the name. */
  addresses: string[];
  upstreams: Upstreams;
}

function variable(env: Environment, name: string): string | undefined {
  return env[name.toLowerCase()]?.trim() || env[name]?.trim() || undefined;
}

function proxyUrl(env: Environment, name: string): URL | undefined {
  const text = variable(env, name);
  if (!text) return undefined;
  const url = URL.parse(text.includes("://") ? text : `http://${text}`);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  // The value may hold a password, so it is not shown.
  throw new ErrandError("invalid", `${name} is not valid; it takes an http:// or https:// URL.`);
}

function exempts(entry: string, { host, port }: Endpoint): boolean {
  if (entry === "*") return true;
  const address = literalAddress(host);
  if (entry.includes("/")) return address !== undefined && inRange(address, entry);
  const [, name = entry, onlyPort] = /^(\[.*\]|[^:]*):(\d+)$/.exec(entry) ?? [];
  const domain = normalizeHost(name);
  return domain !== undefined && coversHost([domain], host) && Number(onlyPort ?? port) === port;
}

/** Reads HTTP_PROXY, HTTPS_PROXY and NO_PROXY, in either case. */
export function readUpstreams(env: Environment): (endpoint: Endpoint) => Upstreams {
  const upstreams = { plain: proxyUrl(env, "HTTP_PROXY"), tls: proxyUrl(env, "HTTPS_PROXY") };
  const exempt = (upstreams.plain ?? upstreams.tls) ? (variable(env, "NO_PROXY")?.split(/[\s,]+/) ?? []) : [];
  return (endpoint) => (exempt.some((entry) => exempts(entry, endpoint)) ? {} : upstreams);
}
