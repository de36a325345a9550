import { join } from "node:path";
import type { ServerWebSocket } from "bun";
import { until } from "../../test/support/wait.ts";
import { freshMark } from "./measure.ts";
import { accountPage, balancePage, loginPage, SITE_SCRIPT, SITE_STYLE, withStamp } from "./pages.ts";

/** From Debian's python3-doc. */
export const MANUAL = "/usr/share/doc/python3/html";
export const DEFAULT_ARTICLE = join(MANUAL, "library/functions.html");
export const FETCH_MS = 150;
export const PASSWORD = "correct-horse";

const markOf = (request: Request): string => new URL(request.url).searchParams.get("mark") ?? "";

function html(body: string): Response {
  // The policy keeps a saved page from asking for anything outside.
  const policy = "default-src 'self' 'unsafe-inline' data:";
  return new Response(body, {
    headers: { "content-type": "text/html; charset=utf-8", "content-security-policy": policy },
  });
}

function asset(body: string, type: string): Response {
  return new Response(body, { headers: { "content-type": type, "cache-control": "max-age=3600" } });
}

export interface StampedPage {
  url: string;
  /** Changes the open page's last line, and gives the new text once the page has it. */
  restamp(): Promise<string>;
}

/** The loopback site that every contender visits. */
export class Site {
  readonly #added = new Map<string, () => Response | Promise<Response>>();
  readonly #sockets = new Map<string, ServerWebSocket<string>>();
  readonly #stamps = new Set<string>();
  readonly #server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    routes: {
      "/site.css": asset(SITE_STYLE, "text/css"),
      "/site.js": asset(SITE_SCRIPT, "text/javascript"),
      "/login": (request) => {
        const visit = request.cookies.has("seen") ? "Repeat" : "First";
        request.cookies.set("seen", "yes");
        return html(loginPage(`${visit} visit ${markOf(request)}`));
      },
      "/account": {
        POST: async (request) => {
          const form = await request.formData();
          if (form.get("password") === PASSWORD) request.cookies.set("user", String(form.get("user")));
          return new Response(null, { status: 303, headers: { location: "/account" } });
        },
        GET: (request) => html(accountPage(request.cookies.get("user") ?? "nobody")),
      },
      "/bank": (request) => html(balancePage(markOf(request))),
      "/balance": (request) => Bun.sleep(FETCH_MS).then(() => new Response(`Balance of ${markOf(request)}`)),
      "/stamp": (request, server) => void server.upgrade(request, { data: markOf(request) }),
      "/_static/:name": async ({ params }) => {
        const file = Bun.file(join(MANUAL, "_static", params.name.replaceAll("/", "")));
        return (await file.exists()) ? new Response(file) : new Response(null, { status: 404 });
      },
    },
    fetch: (request) => this.#added.get(new URL(request.url).pathname)?.() ?? new Response(null, { status: 404 }),
    websocket: {
      data: "",
      open: (socket) => void this.#sockets.set(socket.data, socket),
      message: (_, stamp) => void this.#stamps.add(String(stamp)),
    },
  });

  url(path: string, mark?: string): string {
    return this.#server.url.origin + path + (mark ? `?mark=${mark}` : "");
  }

  /** Serves something more, and gives its URL. */
  add(path: string, respond: () => Response | Promise<Response>): string {
    this.#added.set(path, respond);
    return this.url(path);
  }

  addPage(source: string): StampedPage {
    const id = freshMark();
    // Links that make a browser look up or dial a host are not held back by the policy.
    const body = withStamp(source.replace(/<link[^>]*(dns-prefetch|preconnect)[^>]*>/g, ""), id);
    const restamp = async (): Promise<string> => {
      const stamp = `Stamp ${freshMark()}`;
      (await until(() => this.#sockets.get(id), "the page to connect")).send(stamp);
      await until(() => this.#stamps.delete(stamp), "the page to take its stamp");
      return stamp;
    };
    return { url: this.add(`/pages/${id}`, () => html(body)), restamp };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.stop(true);
  }
}
