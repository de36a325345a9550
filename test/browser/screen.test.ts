import { expect, test } from "bun:test";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const times = (count, make) => Array.from({ length: count }, (_, at) => make(at)).join("");
const lines = (snapshot) =>
  snapshot
    .replace(/\[e\d+\]/g, "[e]")
    .split("\n")
    .slice(2);
const shown = async (html) => {
  await using page = await visit(html);
  return lines(page.view);
};

test("a list's row is one line, named by its words, with what tells it from the others", async () => {
  const row = (
    from,
    subject,
    style = "",
    star = "",
  ) => `<div class="row" style="display:flex;gap:9px;cursor:pointer;${style}">
    <input type="checkbox"><button class="star ${star}">☆</button><span>${from}</span><span>${subject}</span><span>9:30</span></div>`;
  expect(await shown(row("Ada", "Lunch", "font-weight:bold") + row("Bob", "Report", "", "saved"))).toEqual([
    '[e] clickable "Ada" (bold) | Lunch | 9:30 [e] checkbox [e] button "☆"',
    '[e] clickable "Bob" | Report | 9:30 [e] checkbox [e] button "☆" (saved)',
  ]);
});

test("cards and selected rows are one line each, and prose and menus are not", async () => {
  const card = (name, more = "") =>
    `<div class="card ${more}"><h3>${name}</h3><p>$5</p><button>Add</button><button>Save</button></div>`;
  expect(
    await shown(`${card("Tea")}${card("Rice", "is-selected")}<p>One<br>Two</p><p>Three</p>
      <nav style="display:flex"><a href="#a">A</a><a href="#b">B</a></nav>
      <table><tr aria-selected="true"><td>Ada<td>1<tr><td>Bob<td>2</table>`),
  ).toEqual([
    '### Tea | $5 [e] button "Add" [e] button "Save"',
    '### Rice | $5 [e] button "Add" [e] button "Save" (selected)',
    ...["One", "Two", "Three", '[e] link "A"', '[e] link "B"', "Ada | 1 (selected)", "Bob | 2"],
  ]);
});

test("a field shows its format", async () => {
  expect(
    await shown(`<label>Date <input placeholder="YYYY-MM-DD" value="2030-01-02"></label>
      <div><label>Phone</label><input placeholder="(555) 123-4567"></div><div><label>Title <input placeholder="Enter a title"></label></div>`),
  ).toEqual([
    '[e] textbox "Date" value="2030-01-02" placeholder="YYYY-MM-DD"',
    '[e] textbox "Phone" placeholder="(555) 123-4567"',
    '[e] textbox "Title"',
  ]);
});

test("an icon button is named by its icon", async () => {
  const icon = (classes, inner) => `<button class="icon-btn ${classes}">${inner}</button>`;
  const svg = (attributes, inner = "") => `<svg width="9" height="9" ${attributes}>${inner}</svg>`;
  expect(
    await shown(
      icon("", svg('class="bookmark-icon"')) +
        icon("saved", svg('class="bookmark-icon"')) +
        icon("", svg("", '<use href="#trash"/>')) +
        icon("share-btn", svg("")) +
        icon("", svg('data-lucide="pencil"')) +
        '<button title="Archive">🗄</button>',
    ),
  ).toEqual(
    ['"bookmark"', '"bookmark" (saved)', '"trash"', '"share-btn"', '"pencil"', '"Archive"'].map(
      (name) => `[e] button ${name}`,
    ),
  );
});

test("a caption belongs to its own control, whichever side it stands on", async () => {
  await using page = await visit(`<style>.toggle { width: 40px; height: 20px; cursor: pointer }</style>
    <div><div><span>Show number</span><input type="checkbox"></div><div><label>Count</label><select><option>All</select></div></div>
    <p>Wi-Fi <input type="checkbox" role="switch"> Bluetooth <input type="checkbox" role="switch" checked></p>
    <p>Colours: <input type="checkbox"> Red <input type="checkbox" checked> Green</p>
    <div><div><div>Spell check</div><div>Underlines mistakes as you type.</div></div><div class="toggle on"></div></div>
    <div><label>Currency</label><div class="dropdown"><div style="cursor:pointer">AUD ▾</div></div></div>
    <div><div><a href="/parents">Parents:</a></div><div><input name="7-MemberOf"></div></div>
    <table><tr><th>Item<th>Qty<tr><td>Tea<td><input id="q0"></table>`);
  expect(page.view.match(/(?<=\] ).*?(?= \[|$)/gm)).toEqual([
    'checkbox "Show number"',
    'combobox "Count" value="All" (options: All)',
    'switch "Wi-Fi"',
    'switch "Bluetooth" checked',
    'checkbox "Red"',
    'checkbox "Green" checked',
    'switch "Spell check" checked',
    'combobox "Currency" value="AUD"',
    'link "Parents:"',
    'textbox "Parents:"',
    'textbox "Qty"',
  ]);
});

test("cells stay under their headings beside row and column spans", async () => {
  expect(
    await shown(`<table><tr><th>A<th>B<th>C<tr><td rowspan="2">a<td>b<td>c<tr><td>d<td>e
      <tr><td colspan="2">f<td>g<tr><td>h<td rowspan="2">i<td>j<tr><td>k<td>l</table>`),
  ).toEqual(["A | B | C", "a | b | c", "| d | e", "f | | g", "h | i | j", "k | | l"]);
});

test("code keeps its indentation, however its lines are made", async () => {
  expect(
    await shown(`<div style="white-space:pre"><div>if a:</div><div>    <b>b</b>()</div></div>
      <div><span>&nbsp;&nbsp;</span><span>c()</span></div><pre><i>d</i>\n\t<i>e</i></pre>
      <table><tr><td>7<td style="white-space:pre">  f()</table>`),
  ).toEqual(["if a:", "    b()", "  c()", "d", "\te", "7 |   f()"]);
});

const KEYS = times(5, (at) => `<p>Key ${at} <button onclick="got('behind')">Revoke</button></p>`);
const BACKDROP = "position:fixed;inset:0;background:#0006;z-index:5";
const BOX = `Sure? <button onclick="got('dialog')">Revoke</button>`;
const OVER = "position:fixed;top:40%;left:40%;background:#fff;z-index:6";

test.each([
  ["holds the dialog", `${KEYS}<div style="${BACKDROP}"><div style="${OVER}">${BOX}</div></div>`],
  ["stands beside the dialog", `<main><div style="${OVER}">${BOX}</div>${KEYS}</main><div style="${BACKDROP}"></div>`],
  ["is opaque", `${KEYS}<div style="${BACKDROP};background:#fff">${BOX}</div>`],
  ["lies over another", `<div style="${BACKDROP}">${KEYS}</div><div style="${BACKDROP}">${BOX}</div>`],
])("an overlay that %s hides what is behind it", async (_, html) => {
  await using page = await visit(
    `${html}<div style="position:fixed;bottom:0;z-index:9;pointer-events:none">Saved</div>`,
  );
  expect(page.view).not.toContain("Key");
  expect(page.view).toMatch(/Sure\?.*Saved.*behind this modal dialog/s);
  await page.click("Revoke");
  expect(await page.log()).toEqual(["dialog"]);
});

test.each([
  ["an application's frame", `<div style="position:fixed;inset:0;background:#eee">${KEYS}</div>`],
  [
    "a background",
    `<div style="position:fixed;inset:0;background:#0001"></div><div style="position:relative">${KEYS}</div>`,
  ],
  ["a menu's click catcher", `${KEYS}<div style="position:fixed;inset:0">${BOX}</div>`],
  ["a loading veil", `${KEYS}<div style="${BACKDROP}">Loading…</div>`],
])("%s is no modal", async (_, html) => {
  const text = (await shown(html)).join("\n");
  expect(text).toContain("Key 4");
  expect(text).not.toContain("modal");
});

test("the buttons that a long list's rows show on hover are listed once, and work in every row", async () => {
  const actions = (at) =>
    ["Archive", "Delete"].map((name) => `<button onclick="got('${name} ${at}')">${name}</button>`).join("");
  await using page =
    await visit(`<style>li { cursor: pointer } li span { display: none } li:hover span { display: inline }</style>
    <ul>${times(12, (at) => `<li><div>Letter ${at}</div><div>Its text <span>${actions(at)}</span></div>`)}</ul>`);
  expect(page.view.match(/button "Archive"/g)).toHaveLength(1);
  expect(page.view).toContain(`"Delete" in ${page.ref('clickable "Letter 0"')}`);
  await page.click(`"Delete" in ${refOf(page.view, 'clickable "Letter 7"')}`);
  await page.click('button "Archive" in "Letter 9"');
  expect(await page.log()).toEqual(["Delete 7", "Archive 9"]);
});

test("a large page shows neither what a rule hides in one of many like elements, nor what a script has just hidden", async () => {
  await using page =
    await visit(`<style id="s">p:nth-of-type(5) { color: transparent } p:nth-of-type(7) { font-size: 0 }
    p[title=x] { position: absolute; left: -9999px } p:nth-of-type(9) { color: red }</style>
    ${times(1500, (at) => `<p title="${at === 10 ? "x" : "y"}">Line ${at + 1}.</p>`)}`);
  for (const line of [5, 7, 11]) expect(page.view).not.toContain(`Line ${line}.`);
  expect(await page.snapshot()).toContain("Line 9.");
  await page.evaluate("s.sheet.cssRules[3].style.display = 'none'");
  expect(await page.snapshot()).not.toContain("Line 9.");
  await page.evaluate("s.sheet.disabled = true");
  expect(await page.snapshot()).toContain("Line 5.");
});

test("a role, name and state set through ElementInternals are shown", async () => {
  await using page =
    await visit(`<x-switch style="display:block;width:40px;height:20px"></x-switch><x-tab>Orders</x-tab><script>
    customElements.define("x-switch", class extends HTMLElement {
      #aria = Object.assign(this.attachInternals(), { role: "switch", ariaLabel: "Wi-Fi", ariaChecked: "false" });
      connectedCallback() { this.onclick = () => (this.#aria.ariaChecked = "true") }
    });
    customElements.define("x-tab", class extends HTMLElement { #aria = Object.assign(this.attachInternals(), { role: "tab", ariaSelected: "true" }) })</script>`);
  expect(lines(page.view)).toEqual(['[e] switch "Wi-Fi"', '[e] tab "Orders" selected']);
  expect(await page.call("check", { target: "Wi-Fi" })).toContain('switch "Wi-Fi" checked');
});

test("Flutter's accessibility nodes are asked for, shown and worked", async () => {
  const node = (top, attributes, content = "") =>
    `<flt-semantics style="position:absolute;top:${top}px;width:200px;height:30px;pointer-events:all" ${attributes}>${content}</flt-semantics>`;
  const nodes =
    node(0, 'aria-label="Total: 3"') +
    node(40, "", "<span>In stock</span>") +
    node(80, 'role="button" onclick="got(1)"', "Add");
  await using page =
    await visit(`<flt-semantics-placeholder role="button" aria-label="Enable accessibility" style="position:absolute;left:-1px;top:-1px;width:1px;height:1px"
    onclick="this.remove(); setTimeout(() => host.append(t.content), 50)"></flt-semantics-placeholder><canvas width="400" height="300"></canvas>
    <flt-semantics-host id="host" style="position:absolute;left:0;top:0"></flt-semantics-host>
    <template id="t"><flt-semantics style="position:absolute;filter:opacity(0%);color:transparent">${nodes}</flt-semantics></template>`);
  expect(lines(page.view).slice(-3)).toEqual(["Total: 3", "In stock", '[e] button "Add"']);
  await page.click("Add");
  expect(await page.log()).toEqual([1]);
});

test("a row is clicked on its name, and not on whatever lies in its middle", async () => {
  await using page = await visit(`<table width="100%" style="cursor:pointer" onclick="got(event.target.innerText)">
    <tr><th><input type="checkbox"><th>Number<th>Tag<tr><td><input type="checkbox"><td>INV-1<td width="80%">urgent</table>`);
  expect(page.view).not.toContain('checkbox "Number"');
  await page.click("INV-1");
  expect(await page.log()).toEqual(["INV-1"]);
});

test("what tells plain items, tabs and columns apart is shown, and so are a field's bounds", async () => {
  const item = (text, classes, style = "") => `<div class="${classes}" style="cursor:pointer;${style}">${text}</div>`;
  expect(
    await shown(`<div>${item("New mail", "mail", "font-weight:bold")}${item("Old mail", "mail")}</div>
      <div>${item("One", "tab tab-active", "font-weight:bold")}${item("Two", "tab not-active")}</div>
      <table><tr><th aria-sort="ascending">Name<th>Age</table>
      <p><input type="number" min="1" max="5" aria-label="Stars"></p><p><input pattern="[0-9]{5}" aria-label="Zip"></p>
      <p>Public <input type="checkbox" role="switch"> Danger zone <button>Delete</button></p>
      <div style="display:flex;cursor:pointer"><input type="checkbox" aria-label="Select"><div>Ada</div><div>Lunch</div><div>Mon</div></div>`),
  ).toEqual([
    ...[
      '[e] clickable "New mail" (bold)',
      '[e] clickable "Old mail"',
      '[e] clickable "One" active',
      '[e] clickable "Two"',
    ],
    ...["Name (sorted ascending) | Age", '[e] spinbutton "Stars" (1 to 5)'],
    ...['[e] textbox "Zip" pattern="[0-9]{5}"', '[e] switch "Public" Danger zone', '[e] button "Delete"'],
    '[e] clickable "Ada" | Lunch | Mon [e] checkbox "Select"',
  ]);
});
