import { expect, test } from "bun:test";
import { item, itemTable, range, startTableRig, th, tr } from "./support.ts";

const { tableAt, visit } = await startTableRig();
const whole = (columns, ...rows) => ({ complete: true, columns, rows });

test.concurrent("spans and stacked headers are aligned, and equal rows stay two", async () => {
  const html = `<table><thead><tr><th colspan=4>Sales<tr><th rowspan=2>Kind<th colspan=2>Price ▲<th rowspan=2>Kind<tr><th>Net<th>Gross</thead>
    <tr><td rowspan=2>Tea<td>1<td>2<td>a${tr(3, 4, "b")}<tr><td colspan=2>Gift<td>0<td>c<tr hidden><td>unseen
    ${tr("Jam", 5, 6, "d")}${tr("Jam", 5, 6, "d")}<tfoot>${tr("Total", 14, 18, "")}</table>`;
  expect(await tableAt(html)).toEqual(
    whole(
      ["Kind", "Price Net", "Price Gross", "Kind 2"],
      ["Tea", "1", "2", "a"],
      ["Tea", "3", "4", "b"],
      ["Gift", "", "0", "c"],
      ["Jam", "5", "6", "d"],
      ["Jam", "5", "6", "d"],
    ),
  );
});

test.concurrent("a first row in bold is the header, and a header that comes again is not data", async () => {
  const expected = whole(["Name", "Price"], item(1), item(2));
  expect(await tableAt(`<table>${tr("<b>Name</b>", "<b>Price</b>")}${tr(...item(1))}${tr(...item(2))}`)).toEqual(
    expected,
  );
  expect(await tableAt(`<table>${[1, 2].map((number) => th("Name", "Price") + tr(...item(number))).join("")}`)).toEqual(
    expected,
  );
});

test.concurrent("a cell gives what a person sees in it, and its link gets a column", async () => {
  const cells = (number, checked) => [
    "<input type=checkbox>",
    `<a href="http://shop.test/${number}">No. <b>${number}</b></a><span hidden>unseen</span>`,
    `<input type=checkbox style="opacity: 0" ${checked}>`,
    `<input value="00${number}"><input type=password value=unseen>`,
    "<select><option>S<option selected>L</select>",
    "One<br>Two<table><tr><td>In<td>side</table>",
    '<img alt="Late" width=9 height=9> <a href="#"></a>',
  ];
  const html = `<table>${th("<input type=checkbox>", "Order", "Paid", "Zip", "Size", "Note", "State")}${tr(...cells(1, "checked"))}${tr(...cells(2, ""))}</table>`;
  const row = (number, paid) => [
    `No. ${number}`,
    paid,
    `00${number}`,
    "L",
    "One\nTwo\nIn side",
    "Late",
    `http://shop.test/${number}`,
  ];
  expect(await tableAt(html)).toEqual(
    whole(["Order", "Paid", "Zip", "Size", "Note", "State", "Order link"], row(1, "true"), row(2, "false")),
  );
});

test.concurrent("a header and pinned columns that are tables of their own are joined", async () => {
  const part = (head, rows) =>
    `<div><div><table width=200><thead>${th(head)}</table></div><div><table width=200>${rows.map((cell) => tr(cell)).join("")}</table></div></div>`;
  const html = `<div style="display: flex">${part("Name", ["Item 1", "Item 2"])}${part("Price", [3, 6])}</div>`;
  expect(await tableAt(html)).toEqual(whole(["Name", "Price"], item(1), item(2)));
});

test.concurrent("a grid with pinned columns, headers inside its headers and a row that loads more is read whole", async () => {
  const header = (index, name) =>
    `<div role=columnheader aria-colindex=${index}><div role=columnheader>${name}</div></div>`;
  const html = `<div role=grid aria-colcount=3 style="display: grid; grid-template-columns: 200px 200px">
    <div role=row aria-rowindex=1>${header(1, "Name")}</div><div role=row aria-rowindex=1>${header(3, "Price")}</div>
    <div id=pinned></div><div id=center></div><div role=row id=more><div><button onclick="load(); more.remove()">Load more</button></div></div></div>
    <script>let count = 0;
    const row = (index, text) => "<div role=row aria-rowindex=" + (count + 1) + "><div role=gridcell aria-colindex=" + index + ">" + text + "</div></div>";
    function load() {
      for (let left = 2; left-- && ++count; ) {
        pinned.insertAdjacentHTML("beforeend", row(1, "Item " + count));
        center.insertAdjacentHTML("beforeend", row(3, count * 3));
      }
    }
    load()</script>`;
  expect(await tableAt(html, { next: "auto" })).toEqual(whole(["Name", "Price"], ...range(4).map(item)));
});

test.concurrent("the table with the most data is chosen, unless a target names another", async () => {
  await using page = await visit(
    `<nav>${range(30)
      .map((number) => `<a href="/${number}">Menu</a>`)
      .join("")}</nav>
    <table><tr><td>Side<td><h2>Few</h2>${itemTable([1])}<h2>Many</h2>${itemTable([2, 3, 4])}
    <table id=codes><caption>Codes</caption>${tr("a", "<button>Copy</button>")}</table></table><iframe src="/framed"></iframe>`,
    { "/framed": `<h2>Framed</h2>${itemTable([9])}` },
  );
  const firstCell = async (target) => (await page.call("table", { target })).rows[0][0];
  const targets = [undefined, "Few", "Many", "Codes", "css=#codes", page.ref('button "Copy"'), "Item 1", "Framed"];
  expect(await Array.fromAsync(targets, firstCell)).toEqual([
    "Item 2",
    "Item 1",
    "Item 2",
    "a",
    "a",
    "a",
    "Item 1",
    "Item 9",
  ]);
});

test.concurrent("like cards are rows, and a part that some lack shifts nothing", async () => {
  const card = (
    number,
  ) => `<div class="col-4"><article class="product"><h3><a href="http://shop.test/${number}">Item ${number}</a></h3>
    ${number === 2 ? '<span class="badge">Sale</span>' : ""}<p class="price">$${number}<sup>.50</sup></p><button>Add</button></article></div>`;
  const html = `<header><ul>${range(12)
    .map((number) => `<li><a href="/${number}">Menu ${number}</a>`)
    .join("")}</ul></header>
    <main>${[1, 4].map((from) => `<div class=row style="display: flex">${range(3, from).map(card).join("")}</div>`).join("")}</main>`;
  const rows = range(6).map((number) => [
    `Item ${number}`,
    `$${number}.50`,
    number === 2 ? "Sale" : "",
    `http://shop.test/${number}`,
  ]);
  expect(await tableAt(html)).toEqual(whole(["Title", "price", "badge", "Title link"], ...rows));
});

test.concurrent.each([
  ["a header of its own", "<div class=top>HEAD</div><div>ROWS</div>", ["Date", "Note", "Out", "In"]],
  ["a header among its rows", "<div class='css-1 header'>HEAD</div>ROWS", ["Date", "Note", "Out", "In"]],
  ["no header", "ROWS", ["Column 1", "Column 2", "Column 3", "Column 4"]],
])("in a grid of plain boxes with %s, empty cells keep their columns", async (_, layout, columns) => {
  const boxes = (cells) => cells.map((cell) => `<div style="width: 100px">${cell}</div>`).join("");
  const rows = [
    ["1 May", "", "4.50", ""],
    ["2 May", "Pay", "", "900"],
    ["3 May", "", "", "12"],
    ["4 May", "Tea", "3", ""],
  ];
  const html = layout
    .replace("HEAD", boxes(columns))
    .replace("ROWS", rows.map((cells) => `<div class=css-1>${boxes(cells)}</div>`).join(""));
  expect(await tableAt(`<style>.top, .css-1 { display: flex }</style>${html}`)).toEqual(whole(columns, ...rows));
});

test.concurrent("an empty table has its columns, and a page with none says so", async () => {
  expect(await tableAt(itemTable([]))).toEqual(whole(["Name", "Price"]));
  expect(await tableAt(`<table>${th("Name", "Price")}<tr><td colspan=2>No records found</table>`)).toEqual(
    whole(["Name", "Price"]),
  );
  expect((await tableAt("<p>Hello</p>")).error).toContain("The page has no table");
  expect((await tableAt(itemTable([1]), { save: "rows.pdf" })).error).toContain(".csv, .json or .xlsx");
});

test.concurrent.each([
  "<form><label>User <input></label><label>Password <input type=password></label><button>Sign in</button></form>",
  "<form><div class=field><label>User</label><input></div><div class=field><label>Password</label><input type=password></div></form>",
  `<table>${tr("User", "<input>")}${tr("Password", "<input type=password>")}</table>`,
  `<nav><ul>${"<li><a href=/>Home</a>".repeat(5)}</ul></nav><p>Your session<p>has expired.<p>Sorry.`,
])("a sign-in page, as an expired login gives, has no table: %#", async (html) => {
  expect((await tableAt(html)).error).toContain("The page has no table");
});

test.concurrent("a table of filters above the list is not part of it", async () => {
  const html = `<div><table id=filters></table>${itemTable([1, 2])}</div><script>
    filters.append(Object.assign(document.createElement("tr"), { innerHTML: "<td>Status<td><select><option>open</select>" }))</script>`;
  expect(await tableAt(html)).toEqual(whole(["Name", "Price"], item(1), item(2)));
});

test.concurrent("a row's actions are not data, and a named column of links is", async () => {
  const row = (number) =>
    tr(
      `Item ${number}<div style="position: relative; left: -9999em"><a href="/edit">Edit</a> | <a href="/trash">Trash</a></div>`,
      `<a href="http://shop.test/${number}.pdf">PDF</a>`,
      `<a href="/${number}/edit">Edit</a> | <button>Delete</button>`,
      `<button aria-label="Menu of item ${number}"></button>`,
    );
  const saved = (number) => [`Item ${number}`, "PDF", `http://shop.test/${number}.pdf`];
  expect(await tableAt(`<table>${th("Name", "Invoice", "", "Actions")}${row(1)}${row(2)}</table>`)).toEqual(
    whole(["Name", "Invoice", "Invoice link"], saved(1), saved(2)),
  );
});

test.concurrent("an entry form is no table, and a grid on a canvas is refused", async () => {
  const field = (label) => `<div class=field><label>${label}</label><input value=1></div>`;
  const form = ["AB", "CD", "EF"]
    .map(([a, b]) => `<div class=column>${field(a)}<b class=unit>kg</b>${field(b)}</div>`)
    .join("");
  expect((await tableAt(form)).error).toContain("The page has no table");
  expect((await tableAt(`${form}<canvas>${itemTable([1, 2])}</canvas>`)).error).toContain("drawn on a canvas");
});

test.concurrent("limit cuts the rows, and only a cut table is incomplete", async () => {
  expect(await tableAt(itemTable(range(3)), { limit: 3 })).toMatchObject({ complete: true });
  expect(await tableAt(itemTable(range(3)), { limit: 2 })).toMatchObject({
    complete: false,
    reason: expect.stringContaining("more than 2 rows"),
    rows: [item(1), item(2)],
  });
});

test.concurrent("save gives a file with all rows, and a result with the first few", async () => {
  await using page = await visit(
    `<table>${th("Name", "Zip")}${range(5)
      .map((number) => tr(`=A${number}`, `0${number}`))
      .join("")}</table>`,
  );
  const { value, parts } = await page.send("table", { save: "zips.csv" });
  expect(value).toEqual({
    ...whole(["Name", "Zip"], ["=A1", "01"], ["=A2", "02"], ["=A3", "03"]),
    file: "zips.csv",
    count: 5,
  });
  expect(atob(parts[1].raw)).toBe(
    `Name,Zip\n${range(5)
      .map((number) => `'=A${number},0${number}\n`)
      .join("")}`,
  );
});
