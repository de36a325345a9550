/** Every context has a mark that it alone is ever given, so another's mark in its cookies or storage is a leak. */
export const MARK = /mark(?:-\w+)+/g;

export interface MarkedSite {
  url(path: string, mark: string): string;
  stop(): void;
}

const html = (body: string, headers: Record<string, string> = {}): Response =>
  new Response(body, { headers: { "content-type": "text/html", ...headers } });

/** Shows what the browser held for this site before the page was loaded, and then leaves the mark there. */
function home(mark: string, cookie: string): Response {
  const page = `<title>Home of ${mark}</title><body><p>Cookie ${cookie}.</p>
    <a href="/file?as=${mark}" download>Statement</a> <a href="/?as=${mark}" target="_blank">Popup</a>
    <form action="/greet"><input type="hidden" name="as" value="${mark}">
      <label>Name <input name="name"></label><button>Sign in</button></form>
    <script>document.write("<p>Stored " + localStorage.mark + ".</p>"); localStorage.mark = "${mark}"</script>`;
  return html(page, { "set-cookie": `mark=${mark}; Path=/` });
}

export function startMarkedSite(leaked: (what: string) => void): MarkedSite {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname, searchParams } = new URL(request.url);
      const mark = searchParams.get("as");
      if (!mark) return new Response(null, { status: 404 });
      const cookie = request.headers.get("cookie")?.match(MARK)?.[0];
      if (cookie && cookie !== mark) leaked(`${mark} sent the cookie of ${cookie}`);
      if (pathname === "/greet") return html(`<title>Hello ${searchParams.get("name")}</title>`);
      if (pathname === "/file")
        return new Response(mark, { headers: { "content-disposition": "attachment; filename=statement.txt" } });
      if (pathname === "/slow") await Bun.sleep(300);
      return home(mark, cookie ?? "none");
    },
  });
  return { url: (path, mark) => `${server.url.origin}${path}?as=${mark}`, stop: () => void server.stop(true) };
}
