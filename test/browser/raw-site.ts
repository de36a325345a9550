import { once } from "node:events";
import { createServer } from "node:http";
import { extname } from "node:path";

const TYPES = { ".csv": "text/csv", ".js": "text/javascript" };

/**
 * A loopback site that serves `pages` by their paths, and answers every request as its query says:
 * `ms`, `never`, `reset` (no answer), `cut` (half of one), `status`, `fails` (that many times first), `to` (a redirect),
 * `attach`, `text`, `type` and `size`. `OTHER` in a page is the same server as another site. `SOCKET` is the address of a
 * WebSocket that treats each message as such a query, and `drop` closes it.
 */
export async function startRawSite(pages) {
  const requests = [];
  const tries = new Map();
  const sockets = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, self) => void self.upgrade(request),
    websocket: {
      async message(socket, message) {
        const { pathname: path, searchParams } = new URL(message, "http://site");
        const query = Object.fromEntries(searchParams);
        const record = { method: "WS", path, query };
        requests.push(record);
        if ("ack" in query) socket.send("received");
        await Bun.sleep(Number(query.ms ?? 0));
        if ("drop" in query) return socket.close();
        // Like a server that gives up its work when the page goes.
        if (socket.readyState !== WebSocket.OPEN) return;
        record.status = Number(query.status ?? 200);
        socket.send(query.text ?? "ok");
      },
    },
  });
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://site");
    const query = Object.fromEntries(url.searchParams);
    const record = { method: request.method, path: url.pathname, query };
    requests.push(record);
    request.resume();
    if (request.method !== "OPTIONS") tries.set(request.url, (tries.get(request.url) ?? 0) + 1);
    const failing = "fails" in query ? tries.get(request.url) <= Number(query.fails) : "status" in query;
    if ("never" in query) return;
    await Bun.sleep(Number(query.ms ?? 0));
    if ("reset" in query) return request.socket.destroy();
    const body =
      pages[url.pathname]
        ?.replaceAll("OTHER", `http://localhost:${port}`)
        .replaceAll("SOCKET", `ws://127.0.0.1:${sockets.port}`) ??
      query.text ??
      "x".repeat(query.size ?? 10);
    record.status = request.method === "OPTIONS" ? 200 : query.to ? 303 : failing ? Number(query.status ?? 503) : 200;
    response.writeHead(record.status, {
      "content-type": query.type ?? TYPES[extname(url.pathname)] ?? "text/html; charset=utf-8",
      ...("cors" in query && { "access-control-allow-origin": "*", "access-control-allow-methods": "*" }),
      "content-length": Buffer.byteLength(body) + ("cut" in query ? 1000 : 0),
      "cache-control": "no-store",
      // Chromium sends a request again if a connection that it reuses is reset.
      connection: "close",
      ...("attach" in query && { "content-disposition": "attachment" }),
      ...(query.to && { location: query.to }),
    });
    if ("cut" in query) response.write(body, () => setTimeout(() => request.socket.destroy(), 100));
    else response.end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  return {
    url: `http://127.0.0.1:${port}`,
    requests,
    get writes() {
      return requests.filter(({ method }) => !["GET", "OPTIONS"].includes(method));
    },
    [Symbol.asyncDispose]() {
      server.closeAllConnections();
      server.close();
      void sockets.stop(true);
    },
  };
}
