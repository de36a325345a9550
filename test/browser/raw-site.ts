import { once } from "node:events";
import { createServer } from "node:http";

/**
 * A loopback site that serves `pages` by their paths, and answers every request as its query says:
 * `ms`, `never`, `reset` (no answer), `cut` (half of one), `status`, `fails` (that many times first), `to` (a redirect),
 * `attach`, `text` and `size`. `OTHER` in a page is the same server as another site.
 */
export async function startRawSite(pages) {
  const requests = [];
  const tries = new Map();
  const server = createServer(async (request, response) => {
    const url = new URL(request.url, "http://site");
    const query = Object.fromEntries(url.searchParams);
    const record = { method: request.method, path: url.pathname, query };
    requests.push(record);
    request.resume();
    tries.set(request.url, (tries.get(request.url) ?? 0) + 1);
    const failing = "fails" in query ? tries.get(request.url) <= Number(query.fails) : "status" in query;
    if ("never" in query) return;
    await Bun.sleep(Number(query.ms ?? 0));
    if ("reset" in query) return request.socket.destroy();
    const body =
      pages[url.pathname]?.replaceAll("OTHER", `http://localhost:${port}`) ??
      query.text ??
      "x".repeat(query.size ?? 10);
    record.status = query.to ? 303 : failing ? Number(query.status ?? 503) : 200;
    response.writeHead(record.status, {
      "content-type": url.pathname.endsWith(".csv") ? "text/csv" : "text/html; charset=utf-8",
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
    },
  };
}
