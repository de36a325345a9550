import { expect, test } from "bun:test";
import { refOf, startRig } from "./rig.ts";

const { visit } = await startRig();
const COVER = "position:fixed;inset:0;background:#0008";

test.concurrent("a covered target is not clicked, and the cover is named", async () => {
  await using page = await visit(
    `<button onclick="got('buy')">Buy</button><div id="consent" style="${COVER}" onclick="got('cover')"><p>We use cookies</p></div>`,
  );
  expect(await page.refusal("click", { target: page.ref('button "Buy"') })).toMatch(
    /^Could not click button "Buy": it is covered by .*We use cookies/,
  );
  expect(await page.log()).toEqual([]);
});

test.concurrent("a cover over a frame is named", async () => {
  await using page = await visit(`<iframe src="OTHER/in"></iframe><div style="${COVER}">Paywall</div>`, {
    "/in": "<button onclick='got(1)'>Buy</button>",
  });
  expect(await page.refusal("click", { target: "Buy" })).toMatch(/covered by .*Paywall/);
});

test.concurrent("a disabled target is an error", async () => {
  await using page = await visit("<fieldset disabled><button>Pay</button></fieldset>");
  expect(await page.refusal("click", { target: "Pay" })).toContain("it is disabled");
});

test.concurrent("a disabled button's error quotes what the form says", async () => {
  await using page = await visit(`<div><input aria-label="Code" oninput="why.hidden = false">
    <p id="why" hidden style="color: red">That code is taken</p></div><button disabled>Pay</button>`);
  await page.fill("Code", "A1");
  expect(await page.refusal("click", { target: "Pay" })).toContain('disabled, and the page says "That code is taken"');
});

test.concurrent("a field's suggestions do not keep the next field from being filled", async () => {
  await using page = await visit(`<input aria-label="Tag" role="combobox" onblur="list.hidden = true"
    oninput="list.hidden = false; ariaExpanded = true"><br><input aria-label="New name">
    <ul id="list" role="listbox" hidden style="position: absolute; inset: 0; top: 12px; background: white">
    <li role="option">office</ul>`);
  await page.fill("Tag", "off");
  expect(await page.fill("New name", "work")).toContain('Filled textbox "New name"');
});

test.concurrent("a row is named by all the words that a search has marked in it", async () => {
  const row = (number) => `<li><mark>Till</mark> <mark>${number}</mark> <button onclick="got(${number})">Edit</button>`;
  await using page = await visit(`<ul>${row(1)}${row(2)}</ul>`);
  await page.click('button "Edit" in "Till 2"');
  expect(await page.log()).toEqual([2]);
});

test.concurrent("a name that is not there is an error with the view", async () => {
  await using page = await visit("<button>Payment</button>");
  expect(await page.refusal("click", { target: "Pay" })).toMatch(
    /Nothing on the page matches "Pay".*button "Payment"/s,
  );
});

test.concurrent("a cover that the pointer's arrival raises never gets the click", async () => {
  await using page = await visit(
    `<button onmouseover="c.hidden = false" onclick="got('buy')">Buy</button><div id="c" hidden style="${COVER}" onclick="got('cover')">Advert</div>`,
  );
  expect(await page.refusal("click", { target: "Buy" })).toMatch(/covered by .*Advert/);
  expect(await page.log()).toEqual([]);
});

test("a press that the page keeps from becoming a click is not called one", async () => {
  await using page =
    await visit(`<div onpointerdown="this.setPointerCapture(event.pointerId)"><button onclick="got('taken')">Taken</button></div>
    <button onpointerdown="v.hidden = false">Menu</button><div id="v" hidden style="${COVER}">Items</div>`);
  expect(await page.refusal("click", { target: "Taken" })).toContain("it got no click");
  expect(await page.click("Menu")).toContain("Items");
  expect(await page.log()).toEqual([]);
});

test("a pane that scrolls by its own script gets a real wheel", async () => {
  await using page = await visit(
    `<div style="height:300px;overflow:hidden" onwheel="innerText = 'Row ' + event.deltaY">Row 0</div>`,
  );
  expect(await page.call("scroll", {})).toContain("Row 400");
});

test("a click waits for its target to be enabled, uncovered and still", async () => {
  await using page = await visit(
    `<button id="b" disabled style="position:relative;left:0" onclick="got(getComputedStyle(this).left)">Go</button><div id="c" style="${COVER}"></div>`,
  );
  await page.evaluate(
    `void setTimeout(() => { b.disabled = false; c.remove(); b.animate({ left: "400px" }, { duration: 500, fill: "forwards" }) }, 700)`,
  );
  await page.click("Go");
  expect(await page.log()).toEqual(["400px"]);
});

test("the point is really on the target", async () => {
  await using page = await visit(`<style>html { scroll-behavior: smooth }</style>
    <header style="position:fixed;top:0;left:0;right:0;height:420px;background:#eee;z-index:2">Bar</header><div style="height:1500px"></div>
    <div style="height:100px;overflow:auto"><div style="height:900px"></div><div style="width:200px;overflow:auto"><button style="margin-left:900px" onclick="got('deep')">Deep</button></div></div>
    <p style="width:12ch;font-family:monospace">xxxxxxxx <a href="#" onclick="got('wrapped'); return false">ab cd</a> yyyyyyyy</p>
    <div style="position:relative;width:200px"><button style="width:200px" onclick="got('half')">Half</button><div style="position:absolute;inset:0 0 0 20%"></div></div>
    <div style="width:200px;text-align:center;cursor:pointer" onclick="got('card')">Card<br><button onclick="event.stopPropagation(); got('inner')">Inner</button><br>text</div>
    <div style="height:1500px"></div>`);
  for (const name of ['button "Deep"', 'link "ab cd"', 'button "Half"', 'clickable "Card"'])
    await page.click(page.ref(name));
  expect(await page.log()).toEqual(["deep", "wrapped", "half", "card"]);
});

test("double clicks, right clicks and clicks at a point", async () => {
  await using page =
    await visit(`<canvas style="position:fixed;left:0;top:0" onclick="got([event.offsetX, event.offsetY])"></canvas>
    <p style="margin-top:200px" ondblclick="got('double')" oncontextmenu="got('right'); return false">File</p>`);
  await page.call("click", { target: "File", double: true });
  await page.call("click", { target: "File", right: true });
  expect(await page.call("click_at", { x: 30, y: 40 })).toContain("Clicked at (30, 40), on");
  expect(await page.log()).toEqual(["double", "right", [30, 40]]);
  expect(await page.refusal("click_at", { x: 30, y: 4000 })).toContain("outside the viewport");
});

test("hover menus, by style and by script", async () => {
  await using page =
    await visit(`<style>li ul { display: none } li:hover > ul { display: block } td button { visibility: hidden } tr:hover button { visibility: visible }</style>
    <ul><li>Products<ul><li><a href="#" onclick="got('tea')">Tea</a></ul></ul>
    <div id="m">Account<p hidden><button onclick="got('out')">Sign out</button></div>
    <table><tr><td>Report<td><button onclick="got('edit')">Edit</button></table>
    <script>m.onmouseenter = () => setTimeout(() => (m.lastChild.hidden = false), 200); m.onmouseleave = () => (m.lastChild.hidden = true)</script>`);
  const tea = refOf(await page.call("hover", { target: page.ref('hoverable "Products"') }), 'link "Tea"');
  await page.click(tea);
  await page.click(refOf(await page.call("hover", { target: page.ref('hoverable "Account"') }), 'button "Sign out"'));
  await page.click(page.ref('button "Edit"', "Report"));
  await page.click(tea);
  expect(await page.log()).toEqual(["tea", "out", "edit", "tea"]);
});

test("an HTML drag carries its data, to a zone that is out of view", async () => {
  await using page =
    await visit(`<div draggable="true" ondragstart="event.dataTransfer.setData('text', 'card')" ondragend="got('end')">Card</div><div style="height:1500px"></div>
    <div style="height:80px" ondragover="return false" ondrop="got(event.dataTransfer.getData('text')); return false">Done</div>`);
  await page.call("drag", { target: page.ref('draggable "Card"'), to: page.ref('dropzone "Done"') });
  expect(await page.log()).toEqual(["card", "end"]);
});

test("a pointer drag travels, and ends on its goal", async () => {
  await using page =
    await visit(`<div id="k" style="position:absolute;width:80px;height:80px;cursor:grab">Knob</div><div id="z" style="margin:200px;width:60px;height:60px">Zone</div>
    <script>let moves = 0; k.onpointerdown = () => {
      onpointermove = (e) => { moves += e.buttons; k.style.left = e.x - 40 + "px"; k.style.top = e.y - 40 + "px" };
      onpointerup = (e) => got([moves > 3, document.elementsFromPoint(e.x, e.y).includes(z)]) }</script>`);
  await page.call("drag", { target: page.ref('draggable "Knob"'), to: "Zone" });
  expect(await page.log()).toEqual([[true, true]]);
});

test("scrolling moves the pane that really scrolls, and waits for what it loads", async () => {
  await using page = await visit(
    `<body style="margin:0;height:100vh;overflow:hidden;display:flex"><nav id="n" aria-label="Side" style="width:150px;overflow:auto"><div style="height:3000px">Links</div></nav>
    <main id="m" style="flex:1;overflow:auto"><div style="height:1000px">Feed</div><p id="end">End</p></main>
    <script>new IntersectionObserver(async ([e]) => e.isIntersecting && end.after(await (await fetch("/more")).text())).observe(end)</script>`,
    { "/more": () => new Response("Older posts") },
  );
  expect(await page.call("scroll", {})).toMatch(/Older posts/);
  expect(await page.evaluate("[n.scrollTop, m.scrollTop > 0]")).toEqual([0, true]);
  expect(await page.call("scroll", { target: page.ref('scrollable "Side"'), direction: "bottom" })).toContain(
    "to its end",
  );
  expect(await page.call("scroll", { target: "Side", direction: "down" })).toContain("Nothing scrolled");
});

test("scrolling turns the wheel over the pane, and not over a map in it", async () => {
  await using page = await visit(`<div aria-label="Terms" style="height:200px;overflow:auto"
    onwheel="agree.disabled = scrollTop + clientHeight < scrollHeight - 1"><div style="height:420px">
    <div style="margin:0 99px;height:420px" onwheel="got('zoom')">Map</div></div></div>
    <button id="agree" disabled onclick="got('agreed')">Agree</button><div style="height:2000px"></div>`);
  const scroll = () => page.call("scroll", { target: "Terms", direction: "down" });
  expect(await scroll()).toContain("down to 77%");
  expect(await page.evaluate("agree.disabled")).toBe(true);
  await scroll();
  expect(await page.evaluate("scrollY")).toBe(0);
  await page.click("Agree");
  expect(await page.log()).toEqual(["agreed"]);
});
