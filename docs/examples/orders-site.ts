// A site to try browser.table on: 60 orders, on three pages.
const row = (order: number): string => `<tr><td>A-${order}<td>0${1000 + order}<td>${(order * 2.5 + 0.5).toFixed(2)}`;

const { url } = Bun.serve({
  hostname: "127.0.0.1",
  port: Number(process.env.PORT ?? 3000),
  fetch(request) {
    const page = Number(new URL(request.url).searchParams.get("page") ?? 1);
    const rows = Array.from({ length: 20 }, (_, index) => row(page * 20 - 19 + index));
    const next = page < 3 ? `<a href="?page=${page + 1}">Next</a>` : "";
    const html = `<title>Orders</title><table><tr><th>Order<th>Postcode<th>Total${rows.join("")}</table>${next}`;
    return new Response(html, { headers: { "content-type": "text/html" } });
  },
});
console.log(url.href);
