/** A loopback site that records what it receives. A route is HTML, or a function from a request to a response. */
export function startSite(routes, options = {}) {
  const requests = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    ...options,
    async fetch(request, server) {
      const url = new URL(request.url);
      const body = await request.clone().text();
      requests.push({ method: request.method, path: url.pathname, url, headers: request.headers, body });
      const route = routes[url.pathname];
      if (route === undefined) return new Response("Not found", { status: 404 });
      const reply = typeof route === "function" ? await route(request, server) : route;
      return typeof reply === "string" ? html(reply) : reply;
    },
  });
  return { url: server.url.origin, port: server.port, requests, stop: () => server.stop(true) };
}

export function html(body, init = {}) {
  return new Response(body, { ...init, headers: { "content-type": "text/html; charset=utf-8", ...init.headers } });
}
