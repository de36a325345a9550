import { normalizeHost } from "../../core/policy.ts";

/** Where a secret may be typed. */
export interface DomainRule {
  host: string;
  subdomains: boolean;
  protocol?: string;
  port?: string;
}

const LOOPBACK = /^(localhost|.*\.localhost|127(\.\d+){3}|\[::1\])$/;
const DEFAULT_PORTS: Record<string, string> = { "http:": "80", "https:": "443" };

/** Reads `host`, `*.host`, either with a port, or an origin. */
export function parseDomain(domain: string): DomainRule | undefined {
  const [, scheme, star, name = "", port] =
    /^(?:(https?:)\/\/)?(\*\.)?(\[.*\]|[^:/]+)(?::(\d+))?\/?$/.exec(domain.trim().toLowerCase()) ?? [];
  const host = normalizeHost(name);
  if (!host || (star && !host.includes(".") && host !== "localhost")) return undefined;
  return { host, subdomains: Boolean(star), protocol: scheme, port: port ?? DEFAULT_PORTS[scheme ?? ""] };
}

/** Plain http counts only on loopback or where the entry spells it out, as anyone on the path could serve that page. */
export function matches(rule: DomainRule, origin: string): boolean {
  const url = URL.parse(origin);
  if (!url || !DEFAULT_PORTS[url.protocol]) return false;
  const host = url.hostname.replace(/\.$/, "");
  if (host !== rule.host && !(rule.subdomains && host.endsWith(`.${rule.host}`))) return false;
  if (rule.port && rule.port !== (url.port || DEFAULT_PORTS[url.protocol])) return false;
  return rule.protocol ? rule.protocol === url.protocol : url.protocol === "https:" || LOOPBACK.test(host);
}
