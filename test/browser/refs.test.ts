import { expect, test } from "bun:test";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const list = (draw) => `<ul id="u"></ul><script>let names = ["Alice", "Bob", "Carol"];
  function drop(name) { got(name); names = names.filter((other) => other !== name); draw() }
  ${draw}; draw()</script>`;
const REDRAWN = list(
  `function draw() { u.innerHTML = names.map((name, at) => '<li><b>' + (at + 1) + '</b> <i>' + name + '</i> <button onclick="drop(\\'' + name + '\\')">Delete</button>').join("") }`,
);
const RECYCLED = list(`u.innerHTML = "<li><i></i> <button>Delete</button>".repeat(3);
  function draw() { [...u.children].forEach((row, at) => { if (!names[at]) return row.remove(); row.firstChild.textContent = names[at]; row.lastChild.onclick = () => drop(names[at]) }) }`);

test.each([
  ["drawn anew", REDRAWN],
  ["reused for other items", RECYCLED],
])("a ref follows its item when rows are %s", async (_, html) => {
  await using page = await visit(html);
  const [alice, bob, carol] = ["Alice", "Bob", "Carol"].map((name) => page.ref('button "Delete"', name));
  await page.click(alice);
  const stale = await page.refusal("click", { target: alice });
  expect(stale).toContain('button "Delete" in "Alice" is no longer on the page');
  expect(refOf(await page.snapshot(), 'button "Delete"', "Bob")).toBe(bob);
  await page.click(bob);
  await page.refusal("click", { target: bob });
  await page.click(carol);
  expect(await page.log()).toEqual(["Alice", "Bob", "Carol"]);
});

test("a ref outlives a re-render between calls, and a change of its own name", async () => {
  await using page =
    await visit(`<div id="a"></div><button onclick="textContent = 'Pause'; got('toggle')">Play</button><script>
    let count = 0; function draw() { a.innerHTML = "<p>Drawn " + count++ + "</p><button onclick='got(1)'>Save</button>" } draw()</script>`);
  await page.evaluate("draw()");
  await page.click(page.ref('button "Save"'));
  await page.click(page.ref('button "Play"'));
  await page.click(page.ref('button "Play"'));
  expect(await page.log()).toEqual([1, "toggle", "toggle"]);
});

test("a ref is not handed to one of two equivalents, or to another row's button", async () => {
  await using page = await visit(
    '<div id="a"><button>Save</button></div><ul id="u"><li>Alice <button>Delete</button></ul>',
  );
  await page.evaluate(
    `(a.innerHTML = "<button>Save</button><button>Save</button>", u.innerHTML = "<li>Bob <button>Delete</button>")`,
  );
  for (const name of ['button "Save"', 'button "Delete"'])
    expect(await page.refusal("click", { target: page.ref(name) })).toContain("is stale");
});

test("refs are never reused by a later page", async () => {
  await using page = await visit("<button>Save</button>");
  const again = await page.call("open", { url: page.site.url });
  expect(refOf(again, 'button "Save"')).not.toBe(page.ref('button "Save"'));
  expect(await page.refusal("click", { target: page.ref('button "Save"') })).toMatch(
    /is stale: it is from a page that has gone/,
  );
  expect(await page.refusal("click", { target: "e999" })).toContain("There is no ref e999");
});

test("a candidate that has no ref is listed with a target that finds it", async () => {
  await using page = await visit(
    "<p>5</p><p>5</p><script>onclick = ({ target }) => got([...document.querySelectorAll('p')].indexOf(target))</script>",
  );
  for (const target of ["5", "css=p"]) {
    const listed = await page.refusal("click", { target });
    await page.click(listed.split("\n").at(-1).split(" is ")[0]);
  }
  expect(await page.log()).toEqual([1, 1]);
});

test("an ambiguous name lists the candidates, and each form of target picks one", async () => {
  await using page = await visit(`${REDRAWN}<button onclick="got('all')">Delete all</button>
    <a href="#top" onclick="got('link')">Top</a><a href="#top">Top</a><span onclick="got('quoted')">Say "hi"</span>`);
  const listed = await page.refusal("click", { target: "Delete" });
  expect(listed).toContain("matches 3 elements");
  expect(listed).toContain(`[${page.ref('button "Delete"', "Bob")}] button "Delete" in "Bob"`);
  for (const target of ['button "Delete" in "Bob"', '"Delete" #2', "css=li button", "delete ALL", "Top", 'Say "hi"'])
    await page.click(target);
  expect(await page.log()).toEqual(["Bob", "Carol", "Alice", "all", "link", "quoted"]);
  expect(await page.refusal("click", { target: "css=<" })).toContain("not a standard CSS selector");
});

test("a ref outlives a change of its badge's count, but not of its number", async () => {
  await using page = await visit(`<div id="v"></div><button onclick="draw(4)">Next</button><script>
    const draw = (n) => (v.innerHTML = '<button onclick="got(1)">Inbox <i class="badge">' + n + '</i></button><button>Order <b>' + n + '</b></button>');
    draw(5)</script>`);
  await page.click("Next");
  await page.click(page.ref('button "Inbox 5"'));
  expect(await page.refusal("click", { target: page.ref('button "Order 5"') })).toContain("is stale");
  expect(await page.log()).toEqual([1]);
});

test("a ref is not handed to another item from the same sender", async () => {
  const row = (subject, start) =>
    `<li style='cursor: pointer' onclick='got(1)'><b>Ben Carter</b> <i>Sales team</i> <i>${subject}</i> <i>${start}</i> <button>Delete</button>`;
  await using page = await visit(`<ul id="u">${row("Lease renewal", "It ends in May")}</ul>`);
  await page.evaluate(`u.innerHTML = "${row("Vendor review", "Please sign")}"`);
  expect(await page.refusal("click", { target: page.ref('button "Delete"') })).toContain("is stale");
});

test("a plain cell is found by its text and its row", async () => {
  await using page =
    await visit(`<table id="t"><tr><td>Search<td>--<tr><td>Search beta<td>--<tr><td>Assist<td>--</table>
    <script>document.ondblclick = ({ target }) => got(target.parentNode.rowIndex)</script>`);
  for (const row of ["Assist", "Search"]) await page.call("click", { target: `"--" in "${row}"`, double: true });
  expect(await page.refusal("click", { target: '"--" in "beta"' })).toContain("Nothing on the page matches");
  expect(await page.log()).toEqual([2, 0]);
});
