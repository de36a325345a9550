import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { startRig } from "./rig.ts";

const { visit } = await startRig();
const button = (content) => `<p><button onclick="got(this.innerText)">${content}</button></p>`;
const row = (text, name = "Pay") =>
  `<tr><td>${text}<td><button onclick="got(this.closest('tr').cells[0].innerText)">${name}</button>`;

test.concurrent.each([
  ["Approve", "Do not approve", "Do not approve"],
  ["Delete", "Delete all customers", "Delete all customers"],
  ["Approve", "Do not <b>approve</b>", "Do not approve"],
  ["Delete", "<span>Delete</span> <span>all customers</span>", "Delete all customers"],
  ["Delete", "Delete<br>everything", "Delete everything"],
  ["Delete", "Delete (all customers)", "Delete (all customers)"],
  ["Invoice", "Invoice 1007", "Invoice 1007"],
  ["Invoice", "Invoice <b>1007</b>", "Invoice 1007"],
  ["C", "C++", "C++"],
])("%p does not click %p, and the error lists it", async (target, content, name) => {
  await using page = await visit(`<h1>${target}</h1>${button(content)}`);
  expect(await page.refusal("click", { target })).toContain(`Near matches: [${page.ref("button")}] button "${name}"`);
  expect(await page.log()).toEqual([]);
});

test.concurrent("a field is not filled by a part of its name", async () => {
  await using page = await visit("<label>Partner's email <input></label>");
  expect(await page.refusal("fill", { target: "Email", value: "a" })).toContain(`textbox "Partner's email"`);
});

test.concurrent("a name matches in any case, spacing and Unicode form, without its icon, badge or mark", async () => {
  const names = {
    "save  DRAFT": "Save&nbsp;draft",
    Café: "Cafe\u0301",
    ID5: "ＩＤ５",
    Inbox: "✉ Inbox",
    Delete: '<img alt="Delete" width="9" height="9"> Delete',
    Share: '<svg aria-label="arrow" width="9" height="9"></svg> Share',
    Spam: 'Spam<span class="badge">12</span>',
    Next: "Next »",
    "Add line": "+ Add line",
    Print: "Print (Ctrl+P)",
    Archive: '<i class="material-icons">inventory</i> Archive',
    "Edit Edit": '<img alt="Edit" width="9" height="9"> Edit',
    Photos: '<span style="margin-right:99px">Unshared</span><span>Photos</span>',
    Basic: "<div>Basic</div><div>For small teams</div>",
  };
  await using page = await visit(`${Object.values(names).map(button).join("")}
    <label>Name * <input></label><label>City (required): <input></label>`);
  for (const name of Object.keys(names)) await page.click(name);
  await page.click('button "Inbox"');
  expect(await page.log()).toHaveLength(Object.keys(names).length + 1);
  for (const name of ["Name", 'textbox "city"']) expect(await page.fill(name, "x")).toContain('value="x"');
});

test.concurrent.each([
  [row("INV-10-CREDIT"), "INV-10-CREDIT"],
  [row("<mark>INV-10</mark>-CREDIT") + row("INV-11"), "INV-10-CREDIT"],
  [row("INV-10 (2)"), "INV-10 (2)"],
  [row("<mark>INV-10</mark> (2)") + row("INV-11"), "INV-10 (2)"],
  [row("<span>INV-10</span><span> - void</span>") + row("INV-11"), "INV-10 - void"],
  [row("INV-10…") + row("INV-11"), "INV-10…"],
  [row("Refund of <b>INV-10</b>") + row("INV-11"), "Refund of INV-10"],
  [`${row("INV-10", "Paid")}${row("INV-100")}</table><table>${row("INV-7")}`, "INV-100"],
])("a row's text matches whole: %#", async (rows, near) => {
  await using page = await visit(`<table>${rows}</table>`);
  expect(await page.refusal("click", { target: 'button "Pay" in "INV-10"' })).toContain(`button "Pay" in "${near}"`);
  expect(await page.log()).toEqual([]);
});

test.concurrent.each([
  ["<p><a href='/c/7'>Depot (2)</a>", "Depot (2)"],
  ["<ul><li><a href='/c/7'>Depot [2]</a></ul>", "Depot [2]"],
  ["<p><a href='/c/7'>Depot <span>2</span></a>", "Depot 2"],
  ["<p><button>Depot (2)</button>", "Depot (2)"],
  ["<table><tr><td><a href='/c/7'>Depot +</a><td>Leeds</table>", "Depot +"],
  ["<table class=nav><tr><td><a href='/c/7'>Depot (2)</a><td>Leeds</table>", "Depot (2)"],
])("a record's link matches exactly: %s", async (html, near) => {
  await using page = await visit(html);
  expect(await page.refusal("click", { target: "Depot" })).toMatch(new RegExp(`Near.*"${RegExp.escape(near)}"`));
});

test.concurrent("a count is ignored on navigation", async () => {
  await using page = await visit(`<body onclick="got(event.target.innerText); return false">
    <nav><a href="/1">✉ Inbox (3)</a></nav><div role="tab">Open [12]</div><p><a href="/mail/drafts">Drafts (1)</a>
    <p><a href="/2">Trash <span class="count">(4)</span></a>`);
  for (const name of ["Inbox", "Open", 'link "Drafts"', "Trash"]) await page.click(name);
  expect(await page.log()).toEqual(["✉ Inbox (3)", "Open [12]", "Drafts (1)", "Trash (4)"]);
});

test.concurrent("a checkbox that is named after a cell is found in that cell's row", async () => {
  const rows = ["Ada", "Ada B"].map((name) => `<tr><td><input type="checkbox" onchange="got('${name}')"><td>${name}`);
  await using page = await visit(`<table>${rows.join("")}</table>`);
  for (const target of ['checkbox in "ada b"', "checkbox in Ada"]) await page.call("check", { target });
  expect(await page.log()).toEqual(["Ada B", "Ada"]);
});

test.concurrent("a row is named by any whole text of it, or by a ref in it", async () => {
  await using page = await visit(
    `<table>${row("<b>Ada</b> Lovelace") + row("INV-10 · paid") + row("INV-10-CREDIT") + row("<a href=#>Bob</a>")}</table>`,
  );
  for (const text of ['"ada lovelace"', '"INV-10"', page.ref('link "Bob"')])
    await page.click(`button "Pay" in ${text}`);
  expect(await page.log()).toEqual(["Ada Lovelace", "INV-10 · paid", "Bob"]);
});

test.concurrent("a control is still found by the names that its markup gives", async () => {
  await using page = await visit(`<div><label>Date</label><input placeholder="YYYY-MM-DD"></div>
    <div><span>Alerts</span><input type="checkbox" id="alerts-on"></div>
    <button title="Star" onclick="got('star')">☆</button>
    <div><label>Currency</label><div onclick="got('list')">AUD ▾</div></div>
    <div onclick="got('card')"><div>First card</div><div>Its text</div></div>`);
  await page.fill('textbox "YYYY-MM-DD"', "2030-01-01");
  for (const target of ['checkbox "alerts-on"', 'button "☆"', 'clickable "AUD ▾"', 'clickable "First card Its text"'])
    await page.click(target);
  expect(await page.log()).toEqual(["star", "list", "card"]);
});

test.concurrent("among names made of the same few words, each finds itself and no other", async () => {
  const name = fc.array(fc.constantFrom("pay", "not", "all", "INV-10", "7"), { minLength: 1, maxLength: 3 });
  const names = [
    ...new Set(await Array.fromAsync(await fc.sample(name, { seed: 1, numRuns: 25 }), (words) => words.join(" "))),
  ];
  await using page = await visit(names.map((text) => button(text.replace(/^\S+/, "<b>$&</b>"))).join(""));
  for (const text of names) await page.click(text.toUpperCase());
  expect(await page.log()).toEqual(names);
});

test.concurrent("of two like buttons, the one that a panel covers for good is not meant", async () => {
  const bar = (style, id) => `<div style="position:fixed;${style}"><button onclick="got(${id})">Publish</button></div>`;
  await using page = await visit(bar("top:9px;right:9px", 1) + bar("top:0;right:0;width:300px;height:99px", 2));
  await page.click("Publish");
  expect(await page.log()).toEqual([2]);
  await using apart = await visit(bar("top:0", 1) + bar("bottom:0", 2));
  expect(await apart.refusal("click", { target: "Publish" })).toContain("is ambiguous");
});
