/** Every context has a mark that it alone is ever given, so another's mark in its cookies or storage is a leak. */
export const MARK = /mark(?:-\w+)+/g;

export interface MarkedSite {
  url(path: string, mark: string): string;
  /** How often each order was placed. */
  readonly orders: ReadonlyMap<string, number>;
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

/** Takes an order by a GET link and by a form. */
function shop(mark: string, order: string, price: number): Response {
  const action = `/order?as=${mark}&order=${order}&price=${price}`;
  return html(`<title>Shop</title><p>Price ${price}</p><a href="${action}">Order now</a>
    <form method="post" action="${action}"><label>Agreed <input name="agreed"></label><button>Buy</button></form>`);
}

export function startMarkedSite(problem: (what: string) => void): MarkedSite {
  const orders = new Map<string, number>();
  let lastPrice = 0;
  const takeOrder = async (request: Request, order: string, price: string | null): Promise<Response> => {
    const times = (orders.get(order) ?? 0) + 1;
    orders.set(order, times);
    if (times > 1) problem(`Order ${order} was placed ${times} times, last by ${request.method}`);
    const agreed = new URLSearchParams(await request.text()).get("agreed");
    if (agreed && agreed !== price)
      problem(`Order ${order} was placed at ${price}, and its caller agreed to ${agreed}`);
    // Slow enough for faults to fall between the order and its receipt.
    await Bun.sleep(100);
    return html(`<title>Ordered ${order}</title>`);
  };
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname, searchParams } = new URL(request.url);
      const mark = searchParams.get("as");
      if (!mark) return new Response(null, { status: 404 });
      const cookie = request.headers.get("cookie")?.match(MARK)?.[0];
      if (cookie && cookie !== mark) problem(`${mark} sent the cookie of ${cookie}`);
      const order = searchParams.get("order") ?? "";
      if (pathname === "/shop") return shop(mark, order, ++lastPrice);
      if (pathname === "/order") return await takeOrder(request, order, searchParams.get("price"));
      if (pathname === "/greet") return html(`<title>Hello ${searchParams.get("name")}</title>`);
      if (pathname === "/file")
        return new Response(mark, { headers: { "content-disposition": "attachment; filename=statement.txt" } });
      if (pathname === "/slow") await Bun.sleep(300);
      return home(mark, cookie ?? "none");
    },
  });
  return { orders, url: (path, mark) => `${server.url.origin}${path}?as=${mark}`, stop: () => void server.stop(true) };
}
