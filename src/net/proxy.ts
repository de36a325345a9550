import { once } from "node:events";
import { type AddressInfo, createServer, type Server, type Socket } from "node:net";
import { ErrandError } from "../core/error.ts";
import { type NetworkPolicy, normalizeHost } from "../core/policy.ts";
import { classify } from "./address.ts";
import { dialDirect, dialUpstream } from "./dial.ts";
import type { Egress } from "./egress.ts";
import { addressRefusal, classifyName, type Endpoint, endpointOf } from "./rules.ts";
import { readUntil, splice } from "./socket.ts";
import type { Destination } from "./upstream.ts";

// RFC 1928. Chromium only ever sends CONNECT, with the host as text.
const NO_AUTHENTICATION = Buffer.from([5, 0]);
const CONNECT_BY_NAME = Buffer.from([5, 1, 0, 3]);
const SUCCEEDED = Buffer.from([5, 0, 0, 1, 0, 0, 0, 0, 0, 0]);
const NOT_ALLOWED = Buffer.from([5, 2, 0, 1, 0, 0, 0, 0, 0, 0]);

const REMEMBERED_FAILURES = 64;

/**
 * The egress proxy of one browser context. It speaks SOCKS5, so that Chromium keeps its connections alive end to end,
 * no byte of HTTP is parsed twice, and a refusal is a network error that no page can imitate.
 */
export class ContextProxy {
  /** The upstream proxy that the context asked for by name. */
  via?: URL;
  /** A connection has been allowed to a private address. */
  reachedPrivate = false;
  readonly #server: Server = createServer({ noDelay: true }, (client) => void this.#serve(client));
  readonly #clients = new Map<Socket, Destination | undefined>();
  readonly #failures = new Map<string, ErrandError>();
  #policy?: NetworkPolicy;

  constructor(private readonly egress: Egress) {}

  /** Gives the proxy's URL. Nothing gets through until a policy is set. */
  async listen(): Promise<string> {
    await once(this.#server.listen(0, "127.0.0.1"), "listening");
    const { port } = this.#server.address() as AddressInfo;
    this.#server.on("close", this.egress.addOwnPort(port));
    return `socks5://127.0.0.1:${port}`;
  }

  /** Connections that the new policy would not have allowed are cut. */
  setPolicy(policy: NetworkPolicy): void {
    if (policy === this.#policy) return;
    this.#policy = policy;
    for (const [client, destination] of this.#clients) {
      if (destination && this.egress.refusal(destination, policy)) client.destroy();
    }
  }

  /** For a browser elsewhere, which cannot use this proxy. Like an upstream proxy, it resolves each name for itself. */
  async allows(url: string, browser: URL): Promise<boolean> {
    const endpoint = endpointOf(new URL(url));
    const policy = this.#policy;
    if (!policy) return false;
    try {
      if (keyOf(endpoint) === keyOf(endpointOf(browser))) throw addressRefusal(endpoint, "own", policy);
      this.#allowed(await this.egress.decide(endpoint, policy, browser));
      this.#failures.delete(keyOf(endpoint));
      return true;
    } catch (error) {
      if (error instanceof ErrandError) this.#remember(endpoint, error);
      return false;
    }
  }

  /** Why the last connection for this URL failed, if it did. Chromium itself only knows that it failed. */
  explain(url: string): ErrandError | undefined {
    const parsed = URL.parse(url);
    return parsed ? this.#failures.get(keyOf(endpointOf(parsed))) : undefined;
  }

  close(): void {
    this.#server.close();
    for (const client of this.#clients.keys()) client.destroy();
  }

  async #serve(client: Socket): Promise<void> {
    this.#clients.set(client, undefined);
    client.on("close", () => this.#clients.delete(client)).on("error", () => client.destroy());
    const endpoint = await handshake(client).catch(() => undefined);
    if (!endpoint) return void client.destroy();
    let answered = false;
    try {
      const destination = await this.#authorize(client, endpoint);
      // Which upstream proxy applies shows only in the client's first bytes, and those follow the answer.
      answered = Boolean(destination.upstreams.plain ?? destination.upstreams.tls);
      if (answered) client.write(SUCCEEDED);
      const server = await (answered ? dialUpstream(destination, client) : dialDirect(destination));
      if (!answered) client.write(SUCCEEDED);
      this.#failures.delete(keyOf(endpoint));
      splice(client, server);
    } catch (error) {
      if (error instanceof ErrandError) this.#remember(endpoint, error);
      client.end(answered ? "" : NOT_ALLOWED).resume();
    }
  }

  async #authorize(client: Socket, endpoint: Endpoint): Promise<Destination> {
    const policy = this.#policy;
    if (!policy) throw new Error("No task has used this context yet");
    const destination = await this.egress.decide(endpoint, policy, this.via);
    if (policy !== this.#policy) return await this.#authorize(client, endpoint);
    if (client.destroyed) throw new Error("The browser gave up");
    this.#clients.set(client, destination);
    this.#allowed(destination);
    return destination;
  }

  #allowed({ host, addresses }: Destination): void {
    const classes = addresses.length > 0 ? addresses.map(classify) : [classifyName(host)];
    this.reachedPrivate ||= classes.includes("private");
  }

  #remember(endpoint: Endpoint, error: ErrandError): void {
    this.#failures.delete(keyOf(endpoint));
    this.#failures.set(keyOf(endpoint), error);
    const [oldest] = this.#failures.keys();
    if (oldest && this.#failures.size > REMEMBERED_FAILURES) this.#failures.delete(oldest);
  }
}

function keyOf({ host, port }: Endpoint): string {
  return `${host}:${port}`;
}

async function handshake(client: Socket): Promise<Endpoint | undefined> {
  const greeting = await readUntil(client, (bytes) => bytes[0] !== 5 || bytes.length >= 2 + (bytes[1] ?? 0));
  if (greeting[0] !== 5) return undefined;
  client.write(NO_AUTHENTICATION);
  const request = await readUntil(client, (bytes) => bytes.length >= 7 + (bytes[3] === 3 ? (bytes[4] ?? 0) : 0));
  if (!request.subarray(0, 4).equals(CONNECT_BY_NAME)) return undefined;
  const end = 5 + request.readUInt8(4);
  const host = normalizeHost(request.toString("latin1", 5, end));
  return host ? { host, port: request.readUInt16BE(end) } : undefined;
}
