const ORDERS = [
  { id: 1041, customer: "Alder Bakery", goods: "12 sacks of rye flour", total: "$318.00", status: "Delivered" },
  { id: 1042, customer: "Birch Street Cafe", goods: "30 kg of coffee beans", total: "$642.50", status: "Shipped" },
  { id: 1043, customer: "Cedar Hotel", goods: "8 crates of olive oil", total: "$1,284.00", status: "Delayed" },
  { id: 1044, customer: "Dune Deli", goods: "20 wheels of cheddar", total: "$910.00", status: "Shipped" },
  { id: 1045, customer: "Elm Canteen", goods: "60 jars of honey", total: "$405.00", status: "Delivered" },
];

const STYLE = `
  body { margin: 0; font: 20px/1.5 system-ui, sans-serif; color: #1f2a37; background: #f3f6f9 }
  header { padding: 20px 48px; background: #12395b; color: #fff; font-weight: 700 }
  main { max-width: 880px; margin: 48px auto; padding: 16px 48px 48px; background: #fff; border-radius: 12px }
  label { display: block; margin: 16px 0 }
  input, select { display: block; width: 320px; padding: 8px; font: inherit }
  button { padding: 10px 28px; border: 0; border-radius: 6px; background: #12395b; color: #fff; font: inherit }
  table { width: 100%; border-collapse: collapse }
  th, td { padding: 10px 0; border-bottom: 1px solid #dde3ea; text-align: left }`;

function page(title: string, body: string, status = 200): Response {
  const html = `<!doctype html><html lang="en"><title>${title}</title><style>${STYLE}</style>
    <header>Harbor Supply</header><main><h1>${title}</h1>${body}</main></html>`;
  return new Response(html, { status, headers: { "content-type": "text/html; charset=utf-8" } });
}

const SIGN_IN_FORM = `<form method="post" action="/">
  <label>User <input name="user"></label>
  <label>Password <input name="password" type="password"></label>
  <button>Sign in</button></form>`;

// The rows arrive by fetch, as in most back offices.
const ORDER_LIST = `<label>Status <select><option>All<option>Shipped<option>Delayed<option>Delivered</select></label>
  <table><thead><tr><th>Order<th>Customer<th>Status<th>Total</thead><tbody></tbody></table>
  <script>
    const status = document.querySelector("select");
    status.onchange = async () => {
      document.querySelector("tbody").innerHTML = await (await fetch("/rows?status=" + status.value)).text();
    };
    status.onchange();
  </script>`;

function rows(status: string | null): Response {
  const cells = ORDERS.filter((order) => status === "All" || order.status === status).map(
    ({ id, customer, status, total }) =>
      `<tr><td><a href="/orders/${id}">Order ${id}</a><td>${customer}<td>${status}<td>${total}`,
  );
  return new Response(cells.join(""));
}

function orderPage(path: string): Response {
  const order = ORDERS.find(({ id }) => path === `/orders/${id}`);
  if (!order) return page("Not found", "", 404);
  const { id, customer, goods, total, status } = order;
  return page(
    `Order ${id}`,
    `<p>${customer} ordered ${goods} for ${total}. The order is ${status.toLowerCase()}.</p>
    <a href="/orders">All orders</a>`,
  );
}

/** A wholesaler's back office on loopback. Its one login is demo / harbor. */
export function startSampleSite(): Bun.Server<undefined> {
  const session = `session=${crypto.randomUUID()}`;
  return Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request): Promise<Response> {
      const { pathname, searchParams } = new URL(request.url);
      if (request.method === "POST") {
        const form = await request.formData();
        if (form.get("user") !== "demo" || form.get("password") !== "harbor") {
          return page("Sign in", `<p role="alert">Wrong user or password.</p>${SIGN_IN_FORM}`, 401);
        }
        return new Response(null, { status: 303, headers: { location: "/orders", "set-cookie": session } });
      }
      if (!request.headers.get("cookie")?.includes(session)) return page("Sign in", SIGN_IN_FORM);
      if (pathname === "/rows") return rows(searchParams.get("status"));
      return pathname === "/" || pathname === "/orders" ? page("Orders", ORDER_LIST) : orderPage(pathname);
    },
  });
}

/** Plain steps that sign in and look up the one delayed order. */
export function sampleTask(siteUrl: URL): string {
  return [
    `open ${siteUrl}`,
    "fill User with demo",
    "fill Password with harbor",
    'click "Sign in"',
    "select Delayed in Status",
    'click "Order 1043"',
    "report the first paragraph",
    "take a screenshot",
  ].join("\n");
}
