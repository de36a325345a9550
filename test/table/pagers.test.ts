import { expect, test } from "bun:test";
import { runTask } from "../host/support.ts";
import { startSite } from "../support/site.ts";
import { item, itemTable, range, startTableRig, th, tr } from "./support.ts";

const { tableAt, visit, errand } = await startTableRig();
const AUTO = { next: "auto" };
const all = (count) => ({ complete: true, columns: ["Name", "Price"], rows: range(count).map(item) });
const link = (page, words = page, attributes = "") => `<a href="?page=${page}" ${attributes}>${words}</a> `;
const numbers = (page, pages, current = `<span>${page}</span> `) =>
  pages.map((other) => (other === page ? current : link(other))).join("");
const rowsOn = (page) => range(2, page * 2 - 1);

/** Five pages of two rows. It opens on `start`, as a list does whose page the session remembers. */
const list =
  (pager, start = 1, layout = (page, words) => `${itemTable(rowsOn(page))}<div>${words}</div>`) =>
  ({ url }) => {
    const page = Number(new URL(url).searchParams.get("page") ?? start);
    return `<title>Orders</title>${layout(page, pager(page))}`;
  };
const steps = (page, previous, next, attributes = []) =>
  (page > 1 ? link(page - 1, previous, attributes[0]) : "") + (page < 5 ? link(page + 1, next, attributes[1]) : "");

const PAGERS = {
  "only numbers": (page) => numbers(page, range(5)),
  "numbers around the current one, and page sizes": (page) =>
    `${numbers(
      page,
      range(5).filter((other) => other === 1 || Math.abs(other - page) < 2),
    )} Per page: ${link(25)}${link(50)}`,
  "numbers that are all links, of which one is marked": (page) =>
    `<ul>${range(5)
      .map((other) => `<li class="${other === page ? "item active" : "item"}">${link(other)}`)
      .join("")}</ul>`,
  "three numbers at a time, and dots": (page) =>
    page < 4 ? numbers(page, [1, 2, 3]) + link(4, "...") : link(3, "...") + numbers(page, [4, 5]),
  "only Previous and Next": (page) => steps(page, "« Previous", "Next »"),
  "arrows with hidden names": (page) => steps(page, "<i hidden>Previous page</i>‹", "<i hidden>Next page</i>›"),
  "a dropdown of its pages": (page) =>
    `<table><tr><th><label>Page <select onchange="location.search = 'page=' + value">${range(5)
      .map((other) => `<option ${other === page ? "selected" : ""}>${other}`)
      .join("")}</select></label><th>of 5</table>`,
  "words of another language": (page) =>
    `<p class=pagination>${steps(page, "Wstecz", "Dalej", ["class=prev", "class=next"])}`,
};

for (const start of [1, 4]) {
  test.concurrent.each(Object.entries(PAGERS))(
    `from page ${start}, auto reads all of a pager with %s`,
    async (_, pager) => {
      expect(await tableAt(list(pager, start), AUTO)).toEqual(all(10));
    },
  );
}

test.concurrent("a grid may have a table for its header and one for each row", async () => {
  const rows = range(12).map((number) => `<div><table>${tr(...item(number))}</table></div>`);
  const grid = `<div><div><table><thead>${tr("Name", "Price")}</table></div><div>${rows.join("")}</div></div>`;
  expect(await tableAt(grid, AUTO)).toEqual(all(12));
});

test.concurrent("a sidebar's longer list does not pass for the page's own", async () => {
  const cards = (kind, count) =>
    range(count)
      .map((number) => `<div class="${kind}"><b>${kind} ${number}</b> <i>${number}.00</i></div>`)
      .join("");
  const page = `<div class="side" style="width: 200px">${cards("account", 9)}</div><div>${cards("payment", 6)}</div>`;
  expect((await tableAt(page, AUTO)).rows[0]).toEqual(["payment 1", "1.00"]);
});

test.concurrent("a first row of plain cells is the header if its class says so", async () => {
  const rows = range(3).map((number) => tr(...item(number)));
  expect(await tableAt(`<table><tr class="title"><td>Name<td>Price${rows.join("")}</table>`, AUTO)).toEqual(all(3));
});

test.concurrent("numbers of which none is marked are followed in their order", async () => {
  expect(
    await tableAt(
      list((page) => numbers(page, range(5), link(page)), 3),
      AUTO,
    ),
  ).toEqual(all(10));
});

test.concurrent("a page's number as next stands for the numbered pager", async () => {
  expect(await tableAt(list(PAGERS["only numbers"]), { next: "2" })).toEqual(all(10));
});

test.concurrent.each([
  ["its range", (page) => `${page * 2 - 1}–${page * 2} of 10`, "began after its first page"],
  ["its total", () => "<p><b>10</b> orders</p>", 'says "10 orders"'],
  ["nothing", () => "", "earlier pages"],
])("a list that opens on its second page and states %s is not complete by Next alone", async (_, words, reason) => {
  const route = list((page) => words(page) + steps(page, "Previous", "Next"), 2);
  const result = await tableAt(route, { next: "Next" });
  expect([result.complete, result.rows.length, result.reason]).toEqual([false, 8, expect.stringContaining(reason)]);
});

test.concurrent.each([
  ["12 results", false],
  ["Total 12 items", false],
  ["Showing 2 of 12", false],
  ["1–1 of 1", false],
  ["2 items", true],
  ["30 days", true],
  ["<span class=pager><span>25 per page</span></span>", true],
  ["0 of 12 selected", true],
])("a list of two rows and no pager that says %s is complete: %p", async (words, complete) => {
  expect(await tableAt(`${itemTable([1, 2])}<p>${words}`, AUTO)).toMatchObject({ ...all(2), complete });
});

test.concurrent("a named control may be missing from a list that says it has one page", async () => {
  expect(await tableAt(`${itemTable([1, 2])}<p>2 items`, { next: "Next page" })).toEqual(all(2));
});

test.concurrent.each([
  ["Previous and Next", "only Previous and Next"],
  ["numbers", "only numbers"],
])("a pager of %s in the table's last row is followed, and is not data", async (_, name) => {
  const layout = (page, words) =>
    `<table>${th("Name", "Price")}${rowsOn(page)
      .map((number) => tr(...item(number)))
      .join("")}<tr><td colspan=2>${words}</table>`;
  expect(await tableAt(list(PAGERS[name], 1, layout), AUTO)).toEqual(all(10));
});

test.concurrent("the pager of another table is left alone", async () => {
  const layout = (page, words) => `<h2>Few</h2>${itemTable([1])}<h2>Many</h2>${itemTable(rowsOn(page))}<p>${words}`;
  const route = list(PAGERS["only numbers"], 1, layout);
  expect(await tableAt(route, { ...AUTO, target: "Few" })).toEqual(all(1));
  expect(await tableAt(route, { ...AUTO, target: "Many" })).toEqual(all(10));
});

test.concurrent("auto does not click a Next that may be the next step of an order", async () => {
  await using page = await visit(
    `<form method=post onsubmit="got('sent'); return false">${itemTable([1, 2])}<button>Previous</button><button>Next</button></form>`,
  );
  const reason = expect.stringContaining('If "Next" turns the page, give next: "Next"');
  expect(await page.call("table", AUTO)).toEqual({ ...all(2), complete: false, reason });
  expect(await page.log()).toEqual([]);
});

test.concurrent("a link to the next chapter, or an arrow to the next month, is no pager", async () => {
  expect(
    await tableAt(
      `${itemTable([1, 2])}<a href="/intro">Previous</a> <a href="/faq">Next</a> <button title="Next month">›</button>`,
      AUTO,
    ),
  ).toEqual(all(2));
});

test.concurrent("icons on either side of the page's number are its pager", async () => {
  const button = (page) =>
    `<button onclick="location = '?page=${page}'" ${page < 1 || page > 5 ? "disabled" : ""}></button>`;
  const pager = (page) => `${button(page - 1)}<span>Page ${page} of 5</span>${button(page + 1)}`;
  expect(await tableAt(list(pager, 2), AUTO)).toEqual(all(10));
});

test.concurrent("a list that shows all its rows on every page gives them once", async () => {
  const layout = (page, words) => `<p>3 orders</p>${itemTable([1, 2, 3])}<p>Page ${page} of 5 ${words}`;
  expect(await tableAt(list(PAGERS["only Previous and Next"], 1, layout), AUTO)).toEqual(all(3));
});

test.concurrent("the actions of the row under the mouse are not data", async () => {
  const html = itemTable([1, 2]).replace("Item 1", "<span>Item 1</span> <a href=/edit>Edit</a>");
  await using page = await visit(`<style>tr:not(:hover) a { display: none }</style>${html}`);
  await page.call("hover", { target: "Item 1" });
  expect(await page.call("table", {})).toEqual(all(2));
});

test.concurrent("the plain step saves every page, and fails where rows are missing", async () => {
  const site = startSite({ "/": list(PAGERS["only numbers"], 2), "/short": `${itemTable([1])}<p>7 results` });
  const run = (path) => runTask(errand, { task: `open ${site.url}${path}, save the whole table as items.csv` });
  const [whole, short] = await Promise.all([run("/"), run("/short")]);
  site.stop();
  const saved = await (await errand.fetch(`/tasks/${whole.id}/artifacts/items.csv`)).text();
  expect([whole.status, saved]).toEqual(["succeeded", `Name,Price\n${all(10).rows.join("\n")}\n`]);
  expect([short.status, short.error]).toEqual(["failed", expect.stringContaining('The page says "7 results"')]);
});
