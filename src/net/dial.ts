import { once } from "node:events";
import { connect, type LookupFunction, type Socket } from "node:net";
import { literalAddress } from "./address.ts";
import { unreachable, unresolved } from "./errors.ts";
import { endpointOf } from "./rules.ts";
import { readUntil } from "./socket.ts";
import type { Destination } from "./upstream.ts";

const CONNECT_TIMEOUT_MS = 20_000;
const TLS_HANDSHAKE = 0x16;
const END_OF_HEAD = "\r\n\r\n";

async function established(socket: Socket, event: "connect" | "secureConnect"): Promise<Socket> {
  socket.on("error", () => socket.destroy());
  const timer = setTimeout(() => socket.destroy(new Error("the connection timed out")), CONNECT_TIMEOUT_MS);
  await once(socket, event).finally(() => clearTimeout(timer));
  return socket.setNoDelay();
}

/** Connects to one of the addresses that were checked. */
export async function dialDirect(destination: Destination): Promise<Socket> {
  const { host, port, addresses } = destination;
  const [first, ...others] = addresses;
  if (!first) throw unresolved(host);
  const all = addresses.map((address) => ({ address, family: address.includes(":") ? 6 : 4 }));
  const lookup: LookupFunction = (_host, _options, answer) => queueMicrotask(() => answer(null, all));
  const where = others.length === 0 ? { host: first } : { host, lookup, autoSelectFamily: true };
  return await established(connect({ ...where, port }), "connect").catch((error) => {
    throw unreachable(destination, error);
  });
}

/** Connects the way that the client's first bytes call for, TLS or plain HTTP, and passes them on. */
export async function dialUpstream(destination: Destination, client: Socket): Promise<Socket> {
  const firstBytes = await readUntil(client, (bytes) => bytes[0] === TLS_HANDSHAKE || bytes.includes(END_OF_HEAD));
  const secure = firstBytes[0] === TLS_HANDSHAKE;
  const proxy = secure ? destination.upstreams.tls : destination.upstreams.plain;
  if (!proxy) return sent(await dialDirect(destination), firstBytes);
  try {
    const socket = await dialProxy(proxy);
    const authority = `${destination.host}:${destination.port}`;
    const request = firstBytes.toString("latin1");
    // Many proxies allow CONNECT to port 443 only, so plain HTTP goes as a proxy request.
    const plain = !secure && !/^upgrade: websocket\r$/im.test(request.slice(0, request.indexOf(END_OF_HEAD) + 2));
    if (plain) return sent(socket, Buffer.from(asProxyRequest(request, authority, proxy), "latin1"));
    return sent(await tunnel(socket, authority, proxy), firstBytes);
  } catch (error) {
    throw unreachable(destination, error, proxy);
  }
}

function sent(socket: Socket, bytes: Buffer): Socket {
  socket.write(bytes);
  return socket;
}

async function dialProxy(proxy: URL): Promise<Socket> {
  const { host, port } = endpointOf(proxy);
  const address = literalAddress(host);
  if (proxy.protocol === "http:") return await established(connect({ host: address ?? host, port }), "connect");
  const tls = await import("node:tls");
  const socket = tls.connect({ host: address ?? host, port, servername: address ? undefined : host });
  return await established(socket, "secureConnect");
}

function authorization({ username, password }: URL): string {
  if (!username && !password) return "";
  const credentials = Buffer.from(decodeURIComponent(`${username}:${password}`));
  return `Proxy-Authorization: Basic ${credentials.toString("base64")}\r\n`;
}

/** One request to a connection, since only the first is rewritten. */
function asProxyRequest(request: string, authority: string, proxy: URL): string {
  return request
    .replace(/^(\S+) /, (_line, method) => `${method} http://${authority}`)
    .replace(/^connection: .*\r\n/im, () => `Connection: close\r\n${authorization(proxy)}`);
}

async function tunnel(socket: Socket, authority: string, proxy: URL): Promise<Socket> {
  socket.write(`CONNECT ${authority} HTTP/1.1\r\nHost: ${authority}\r\n${authorization(proxy)}\r\n`);
  socket.setTimeout(CONNECT_TIMEOUT_MS, () => socket.destroy());
  const reply = await readUntil(socket, (bytes) => bytes.includes(END_OF_HEAD));
  socket.setTimeout(0);
  const status = /^HTTP\/\S+ (\d{3})/.exec(reply.toString("latin1"))?.[1];
  if (status?.startsWith("2")) return socket;
  socket.destroy();
  throw new Error(`the proxy answered with status ${status}`);
}
