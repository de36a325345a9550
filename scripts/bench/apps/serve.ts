import { rmSync } from "node:fs";
import { join } from "node:path";
import { startWiki } from "../../../test/support/dokuwiki.ts";

export const LATENCY_MS = 40;
export const WIKI_LOGIN = { Username: "ada", Password: "engine" };

const ORDERS = 200;

/** Serves on loopback with a delay on each request, and gives the origin. */
function serveSlowly(stack: AsyncDisposableStack, respond: (request: Request) => Response | Promise<Response>): string {
  const fetch = (request: Request): Promise<Response> => Bun.sleep(LATENCY_MS).then(() => respond(request));
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch });
  stack.defer(() => server.stop(true));
  return server.url.origin;
}

/** Debian's DokuWiki. Its `usersFile` shows what the site really stored. */
export async function serveWiki(stack: AsyncDisposableStack): Promise<{ origin: string; usersFile: string }> {
  const wiki = stack.use(await startWiki());
  stack.defer(() => rmSync(wiki.dir, { recursive: true }));
  const origin = serveSlowly(stack, async (request) => {
    const { method, headers } = request;
    const { pathname, search } = new URL(request.url);
    const body = method === "POST" ? await request.bytes() : undefined;
    const response = await fetch(wiki.url + pathname + search, {
      method,
      headers,
      body,
      redirect: "manual",
      decompress: false,
    });
    // PHP's own server closes each connection, which no real site does.
    const kept = [...response.headers].filter(([name]) => name !== "connection");
    return new Response(await response.bytes(), { status: response.status, headers: kept });
  });
  return { origin, usersFile: join(wiki.dir, "users.auth.php") };
}

/** The app of orders.jsx. Its first row's customer is the `mark` of its address. */
export async function serveOrders(stack: AsyncDisposableStack): Promise<string> {
  const define = { "process.env.NODE_ENV": '"production"' };
  const { outputs } = await Bun.build({ entrypoints: [join(import.meta.dir, "orders.jsx")], define, minify: true });
  const page = '<!doctype html><title>Orders</title><div id="app"></div><script type="module" src="/app.js"></script>';
  return serveSlowly(stack, ({ url }) => {
    const { pathname, searchParams } = new URL(url);
    if (pathname === "/") return new Response(page, { headers: { "content-type": "text/html" } });
    if (pathname === "/app.js") return new Response(outputs[0]);
    if (pathname !== "/orders") return new Response(null, { status: 404 });
    const order = (_: unknown, id: number): object => {
      return { id, Customer: `Customer ${id || searchParams.get("mark")}`, City: "Lisbon", Total: (id * 7919) % 1000 };
    };
    return Response.json(Array.from({ length: ORDERS }, order));
  });
}
