import { networkInterfaces } from "node:os";
import type { ErrandError } from "../core/error.ts";
import type { NetworkPolicy } from "../core/policy.ts";
import { classify, isAmong, literalAddress } from "./address.ts";
import { unresolved } from "./errors.ts";
import { type GuardedInit, guardedFetch } from "./fetch.ts";
import { addressRefusal, classifyName, type Endpoint, endpointOf, nameRefusal, webUrl } from "./rules.ts";
import { type Destination, readUpstreams, type Upstreams } from "./upstream.ts";

export type Lookup = (host: string) => Promise<string[]>;

async function systemLookup(host: string): Promise<string[]> {
  return (await Bun.dns.lookup(host, { backend: "system", socketType: "tcp" })).map(({ address }) => address);
}

/** The one decision on what Chromium, webhooks and file URLs may reach. */
export class Egress {
  readonly #ownPorts = new Set<number>();
  readonly #upstreamsFor: (endpoint: Endpoint) => Upstreams;
  readonly #lookup: Lookup;

  constructor(env: Record<string, string | undefined>, lookup: Lookup = systemLookup) {
    this.#upstreamsFor = readUpstreams(env);
    this.#lookup = lookup;
  }

  /** Blocks a port on every address of this machine. Gives a way to lift that. */
  addOwnPort(port: number): () => void {
    this.#ownPorts.add(port);
    return () => this.#ownPorts.delete(port);
  }

  /** Throws `forbidden` if the URL may not be reached, and `unavailable` if its name does not resolve. */
  async check(url: string | URL, policy: NetworkPolicy): Promise<Destination> {
    return await this.decide(endpointOf(webUrl(url)), policy);
  }

  /** Like `fetch`, with the URL and every redirect checked. */
  fetch(url: string | URL, init: GuardedInit, policy: NetworkPolicy): Promise<Response> {
    return guardedFetch(url, init, (next) => this.check(next, policy));
  }

  /** `via` takes the place of the environment's proxies, for every host. */
  async decide(endpoint: Endpoint, policy: NetworkPolicy, via?: URL): Promise<Destination> {
    // Before DNS, since a query alone can carry data out.
    const unlisted = nameRefusal(endpoint, policy);
    if (unlisted) throw unlisted;
    const found = await this.#resolve(endpoint.host);
    const upstreams = via ? { plain: via, tls: via } : this.#upstreamsFor(endpoint);
    const proxied = Boolean(upstreams.plain ?? upstreams.tls);
    if (found.length === 0 && !proxied) throw unresolved(endpoint.host);
    // An upstream proxy picks an address itself, so there all of them must pass.
    const passed = proxied ? found : found.filter((address) => !this.#refusalAt(endpoint, address, policy));
    const destination = { ...endpoint, addresses: passed.length > 0 ? passed : found, upstreams };
    const refusal = this.refusal(destination, policy);
    if (refusal) throw refusal;
    return destination;
  }

  /** Why a destination, perhaps decided under another policy, is closed to this one. */
  refusal(destination: Destination, policy: NetworkPolicy): ErrandError | undefined {
    const { host, addresses } = destination;
    const refusals = addresses.map((address) => this.#refusalAt(destination, address, policy));
    if (addresses.length === 0) refusals.push(addressRefusal(destination, classifyName(host), policy));
    return nameRefusal(destination, policy) ?? refusals.find(Boolean);
  }

  #refusalAt(endpoint: Endpoint, address: string, policy: NetworkPolicy): ErrandError | undefined {
    const own = this.#ownPorts.has(endpoint.port) && isAmong(address, machineAddresses());
    return addressRefusal(endpoint, own ? "own" : classify(address), policy);
  }

  async #resolve(host: string): Promise<string[]> {
    const literal = literalAddress(host);
    if (literal) return [literal];
    // RFC 6761, section 6.3.
    if (host === "localhost" || host.endsWith(".localhost")) return ["127.0.0.1", "::1"];
    return await this.#lookup(host).catch(() => []);
  }
}

function machineAddresses(): string[] {
  return Object.values(networkInterfaces()).flatMap((list = []) => list.map(({ address }) => address));
}
