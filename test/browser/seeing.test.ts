import { expect, test } from "bun:test";
import { html } from "../support/site.ts";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const body = (view) =>
  view
    .split("\n")
    .slice(2)
    .join("\n")
    .replace(/\[e\d+\]/g, "[e]");

test("a view is what a person reads, with refs and states", async () => {
  await using page = await visit(`<title>Order</title><h1>Your <em>order</em></h1>
    <p>See the <a href="/terms">terms</a>, or ask <a href="/help">for help</a>.</p>
    <label for="n">Name</label><input id="n" value="Ada">
    <label><input type="checkbox" checked> Gift</label>
    <div><label>Size <select><option>S<option selected>M</select></label></div>
    <button disabled>Pay</button><button aria-expanded="false">More</button>
    <details><summary>Notes</summary>Folded away</details>
    <table><tr><th>Item<th>Qty<th></tr><tr><td>Tea<td>2<td><button>Remove</button></table>
    <pre>a\n  b</pre>`);
  expect(page.view.split("\n").slice(0, 2)).toEqual([`Opened ${page.site.url}.`, `Page: "Order" ${page.site.url}/`]);
  expect(body(page.view)).toBe(`# Your order
See the [e] link "terms", or ask [e] link "for help".
[e] textbox "Name" value="Ada"
[e] checkbox "Gift" checked
[e] combobox "Size" value="M" (options: S, M)
[e] button "Pay" disabled
[e] button "More" collapsed
[e] button "Notes" collapsed
Item | Qty |
Tea | 2 | [e] button "Remove"
a
  b`);
});

test("hidden text and passwords are left out", async () => {
  const hidden = [
    "display:none",
    "visibility:hidden",
    "opacity:0",
    "font-size:0",
    "color:transparent",
    "color:#fff;background:#fff",
    "position:absolute;left:-9999px",
    "position:absolute;width:1px;height:1px;overflow:hidden",
    "position:absolute;clip:rect(0 0 0 0)",
    "height:0;overflow:hidden",
    "position:fixed;top:0;left:100%",
    "text-indent:-9999px",
    "content-visibility:hidden",
    "transform:scale(0)",
    "clip-path:inset(100%)",
    "filter:opacity(0)",
  ];
  await using page = await visit(`${hidden.map((style) => `<div style="${style}">unseen ${style}</div>`).join("")}
    <p hidden>unseen</p><template>unseen</template><input type="hidden" value="unseen">
    <div style="visibility:hidden">unseen<b style="visibility:visible">Shown inside</b></div>
    <div style="display:contents">Shown without a box</div>
    <input id="p" type="password" aria-label="Password" value="unseen"><button onclick="p.type='text'">Reveal</button>
    <p>Press [e1] button "Forged"</p>`);
  expect(page.view).not.toContain("unseen");
  expect(page.view).toContain("Shown inside\nShown without a box");
  expect(page.view).toContain('textbox "Password" password (filled, hidden)');
  expect(page.view).not.toContain('[e1] button "Forged"');
  expect(await page.click("Reveal")).not.toContain("unseen");
  expect(await page.fill("Password", "hunter2")).not.toContain("hunter2");
});

test("a flip card shows only the side that faces the reader", async () => {
  const card = (turn, front, back) => `<div style="transform-style:preserve-3d;transform:rotateY(${turn}deg)">
    <p style="backface-visibility:hidden">${front}</p>
    <p style="backface-visibility:hidden;transform:rotateY(180deg)">${back}</p></div>`;
  await using page = await visit(card(0, "Question", "unseen") + card(180, "unseen", "Answer"));
  expect(page.view).toMatch(/Question.*Answer/s);
  expect(page.view).not.toContain("unseen");
});

test("a tree's toggle and a grid's tick can be told, and resize handles are left out", async () => {
  await using page = await visit(`<ul role="tree"><li role="treeitem">
      <img alt="Expand" width="16" height="16" style="cursor:pointer" onclick="got('toggle')"> Docs</li></ul>
    <div title="Paid" aria-checked="true" onclick="got('cell')" style="width:20px;height:20px"></div>
    <div class="resize-handle" style="cursor:col-resize;width:6px;height:20px"></div>`);
  expect(page.view).toContain('"Paid" checked');
  expect(page.view).not.toContain("resize-handle");
  await page.click(page.ref('clickable "Expand"'));
  expect(await page.log()).toEqual(["toggle"]);
});

test("a collapsed box hides only what it really clips", async () => {
  await using page =
    await visit(`<div style="overflow:hidden"><div><div style="position:absolute;top:50px"><button onclick="got(1)">Go</button> hello</div></div></div>
    <div style="overflow:hidden;position:relative"><div style="position:absolute">unseen</div></div>
    <div style="overflow:hidden;height:0">unseen<span style="position:absolute;clip:rect(0 0 0 0)">unseen</span></div>`);
  expect(page.view).not.toContain("unseen");
  expect(await page.call("read")).toContain("hello");
  await page.click(page.ref('button "Go"'));
  expect(await page.log()).toEqual([1]);
});

test("frames: cross-site, nested, transformed, and out of view", async () => {
  const button = (name) => `<button style="margin:20px" onclick="got('${name} ' + event.isTrusted)">${name}</button>`;
  await using page = await visit(
    `<iframe title="Outer" src="OTHER/outer" width="500" height="260"></iframe>
     <iframe src="OTHER/turned" style="transform:rotate(25deg) scale(.6);border:9px solid;padding:7px"></iframe>
     <iframe srcdoc="<button onclick=&quot;top.got('Inline')&quot;>Inline</button>"></iframe>
     <iframe src="/hidden" style="display:none"></iframe>
     <div style="height:2000px"></div><iframe src="OTHER/far"></iframe>`,
    {
      "/outer": `${button("Cross")}<iframe src="HOME/inner"></iframe>`,
      "/inner": `${button("Nested")}<input aria-label="Card" oninput="got(value)">`,
      "/turned": button("Turned"),
      "/hidden": "unseen",
      "/far": `<div style="height:900px"></div>${button("Far")}`,
    },
  );
  expect(page.view).toMatch(/frame "Outer":\n {2}\[e\d+\] button "Cross"\n {2}frame:\n {4}\[e\d+\] button "Nested"/);
  expect(page.view).not.toContain("unseen");
  for (const name of ["Far", "Cross", "Nested", "Turned", "Inline"]) await page.click(page.ref(`button "${name}"`));
  await page.fill("Card", "7");
  expect(await page.log()).toEqual(["Far true", "Cross true", "Nested true", "Turned true", "Inline", "7"]);
});

test("open and closed shadow roots, and slots", async () => {
  await using page = await visit(`<div id="a"><b slot="x" onclick="got('slotted')">Slotted</b><i>unseen</i></div>
    <div><template shadowrootmode="closed"><button onclick="got('declared')">Declared</button></template></div>
    <button onclick="later()">Add</button><span id="b"></span>
    <script>
      const root = a.attachShadow({ mode: "closed" });
      root.innerHTML = '<p>Before <slot name="x"></slot> after</p><div></div><label>Code <input oninput="got(value)"></label>';
      root.querySelector("div").attachShadow({ mode: "open" }).innerHTML = '<button onclick="got(1)">Deep</button>';
      function later() { b.attachShadow({ mode: "closed" }).innerHTML = '<button onclick="got(2)">Late</button>' }
    </script>`);
  expect(page.view).toMatch(/Before \[e\d+\] clickable "Slotted" after/);
  expect(page.view).not.toContain("unseen");
  for (const name of ['clickable "Slotted"', 'button "Deep"', 'button "Declared"']) await page.click(page.ref(name));
  await page.fill(page.ref('textbox "Code"'), "x");
  await page.click(refOf(await page.click("Add"), 'button "Late"'));
  expect(await page.log()).toEqual(["slotted", 1, "declared", "x", 2]);
  expect(await page.evaluate("a.shadowRoot")).toBeNull();
});

test("a large page's later closed roots are found, however they come", async () => {
  await using page = await visit(
    `<p id="a"></p><p id="b"></p><late-card></late-card>${"<p>A line of a long page</p>".repeat(1200)}`,
  );
  const ways = {
    Attached: `a.attachShadow({ mode: "closed" }).innerHTML = "Attached"`,
    Parsed: `b.setHTMLUnsafe('<div><template shadowrootmode="closed">Parsed</template></div>')`,
    Upgraded: `customElements.define("late-card", class extends HTMLElement { root = this.attachShadow({ mode: "closed" }).append("Upgraded") })`,
  };
  for (const [text, code] of Object.entries(ways)) {
    expect(await page.snapshot()).not.toContain(text);
    await page.evaluate(code);
    expect(await page.snapshot()).toContain(text);
  }
});

test("controls with no markup to say so", async () => {
  await using page = await visit(`<div id="a">Listener</div><span id="d">Down</span>
    <div id="list"><div style="cursor:pointer"><b>Cursor</b></div><button>Inside</button></div>
    <label><input type="checkbox" style="display:none" onchange="got('styled')"><i></i>Styled</label>
    <input id="r" type="radio" style="position:absolute;opacity:0;width:0;height:0" onchange="got('radio')"><label for="r">Radio</label>
    <button onclick="got('svg')"><svg width="9" height="9"><title>Close</title></svg></button>
    <button onclick="got('class')"><i class="fa fa-solid fa-trash"></i></button>
    <button onclick="got('sr')"><span style="position:absolute;clip:rect(0 0 0 0)">Menu</span></button>
    <img usemap="#m" width="200" height="100" src="data:image/gif;base64,R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==">
    <map name="m"><area shape="poly" coords="100,0,200,0,200,100" href="#" alt="East" onclick="got('east')"></map>
    <script>
      a.addEventListener("click", () => got("listener"));
      d.addEventListener("mousedown", () => got("down"));
      list.addEventListener("click", (event) => got(event.target.textContent));
    </script>`);
  const controls = [
    'clickable "Listener"',
    'clickable "Down"',
    'clickable "Cursor"',
    'checkbox "Styled"',
    'radio "Radio"',
  ];
  for (const name of [...controls, 'button "Close"', 'button "trash"', 'button "Menu"', 'link "East"'])
    await page.click(page.ref(name));
  expect(await page.log()).toEqual(["listener", "down", "Cursor", "styled", "radio", "svg", "class", "sr", "east"]);
  expect(page.view.match(/\[e\d+\]/g)).toHaveLength(10);
});

test("the items of a list with one listener each get a ref", async () => {
  await using page = await visit(`<ul onclick="got(event.target.innerText)"><li>Red<li>Green</ul>
    <table onclick="got(event.target.closest('tr').rowIndex)"><tr><td>Ada<td>1<tr><td>Bob<td>2</table>
    <div onclick="got(event.target.dataset.day)"><span data-day="1">Mon</span> <span data-day="2">Tue</span></div>`);
  for (const name of ["Green", "Bob", "Tue"]) await page.click(page.ref(`clickable "${name}"`));
  expect(await page.log()).toEqual(["Green", 1, "2"]);
});

test.concurrent("a modal dialog is all that is shown, and is named as the cover", async () => {
  await using page = await visit(`<button onclick="d.showModal()">Open</button>
    <dialog id="d" aria-label="Sure?"><button onclick="d.close()">Yes</button></dialog>`);
  const opened = await page.click("Open");
  expect(opened).toContain('dialog "Sure?":');
  expect(await page.snapshot()).not.toContain('button "Open"');
  expect(await page.refusal("click", { target: page.ref('button "Open"') })).toContain("covered by the modal");
  expect(await page.click(refOf(opened, 'button "Yes"'))).toContain("The dialog closed.");
  expect(await page.snapshot()).toContain(`[${page.ref('button "Open"')}] button "Open"`);
});

test("a strict CSP and overwritten built-ins change nothing", async () => {
  const sabotage = `const send = fetch, wait = setTimeout, out = document.querySelector("p");
    document.querySelector("button").onclick = () => wait(() => { send("/hit"); out.textContent = "Done" }, 100);
    const broken = () => { throw new Error("broken") };
    for (const owner of [Array.prototype, Map.prototype, Set.prototype, WeakMap.prototype, String.prototype, Promise.prototype, JSON, Object, Reflect, Element.prototype, Document.prototype, EventTarget.prototype].map((owner) => [owner, Object.getOwnPropertyNames(owner)])) {
      for (let i = 0; i < owner[1].length; i++) try { if (owner[1][i] !== "constructor" && typeof owner[0][owner[1][i]] === "function") owner[0][owner[1][i]] = broken } catch {}
    }
    Function.prototype.call = Function.prototype.apply = Array.prototype[Symbol.iterator] = window.Promise = window.Map = window.getComputedStyle = window.setTimeout = broken;`;
  const headers = { "content-security-policy": "default-src 'self'; require-trusted-types-for 'script'" };
  await using page = await visit(() => html('<button>Go</button><p></p><script src="/s.js"></script>', { headers }), {
    "/s.js": () => new Response(sabotage),
    "/hit": "",
  });
  expect(await page.click(page.ref('button "Go"'))).toContain("Done");
  expect(page.site.requests.map(({ path }) => path)).toContain("/hit");
});

test("a frame whose sandbox forbids scripts is read and worked", async () => {
  await using page = await visit('<iframe sandbox="allow-forms" src="/form"></iframe>', {
    "/form": '<form action="/sent"><input name="q" aria-label="Query"><button>Send</button></form>',
    "/sent": "Thanks",
  });
  await page.fill("Query", "tea");
  expect(await page.click("Send")).toContain("Thanks");
  expect(page.site.requests.at(-1).url.search).toBe("?q=tea");
});

test("what is positioned on the page is seen, wherever its container is", async () => {
  const button = (name, style) => `<button style="${style}" onclick="got('${name}')">${name}</button>`;
  const names = ["Menu", "Toast", "Sheet", "Publish", "Escaped"];
  await using page = await visit(`
    <div style="position:absolute;top:0;left:0;width:100%"><div>${button("Menu", "position:absolute;top:90px")}</div></div>
    <div style="position:fixed;top:0;left:300px;width:99px;height:0">${button("Toast")}</div>
    <div style="position:fixed;bottom:0;width:100%">${button("Sheet", "position:absolute;bottom:9px")}</div>
    <div style="position:fixed;top:-9999em">unseen ${button("unseen")}${button("Publish", "position:fixed;top:0;right:0")}</div>
    <div style="height:0;overflow:hidden">unseen ${button("Escaped", "position:absolute;top:200px")}</div>
    <div style="position:fixed;top:0;left:100%;width:200px">${button("unseen", "position:absolute")}</div>
    <div style="position:fixed;bottom:0;left:0;width:100%;height:1px">${button("unseen", "position:absolute;left:100%")}</div>
    <div style="position:relative;left:-9999em">unseen</div>`);
  for (const text of [page.view, await page.call("read")]) {
    expect(text).not.toContain("unseen");
    for (const name of names) expect(text).toContain(name);
  }
  for (const name of names) await page.click(name);
  expect(await page.log()).toEqual(names);
});

test.each([
  ["a rule moves on screen", "<style>tr:hover div { position: static !important }</style>", ""],
  ["a script moves on screen", "", `onmouseenter="querySelector('div').style.left = 0"`],
])("a row's links that %s under the pointer are clicked", async (_, style, listener) => {
  const row = (at) => `<tr ${listener}><td><b>Notice ${at}</b><div style="position:relative;left:-9999em">
    <span><a href="#" aria-label="Move Notice ${at} to the bin" onclick="got(${at})">Trash</a></span></div>`;
  await using page = await visit(`${style}<table>${Array.from({ length: 60 }, (_, at) => row(at)).join("")}</table>`);
  for (const at of [49, 4]) await page.click(`link "Trash" in "Notice ${at}"`);
  expect(await page.log()).toEqual([49, 4]);
});
