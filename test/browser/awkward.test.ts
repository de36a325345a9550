import { expect, test } from "bun:test";
import { html } from "../support/site.ts";
import { never, refOf, slow, startRig } from "./rig.ts";

const { visit } = await startRig();

test.each([
  ["moves", "e.innerHTML = '<p>Checked</p><p>twice</p>'"],
  ["disables", "b.firstChild.disabled = true; setTimeout(() => (b.firstChild.disabled = false), 200)"],
  ["redraws", "b.innerHTML = b.innerHTML"],
])("a click happens once though leaving a field %s its target", async (_, code) => {
  await using page = await visit(
    `<input aria-label="Mail" onblur="${code}"><div id="e"></div><div id="b"><button onclick="got('sent')">Send</button></div>`,
  );
  await page.fill("Mail", "a");
  await page.click(page.ref('button "Send"'));
  expect(await page.log()).toEqual(["sent"]);
});

test("a target that is redrawn all the time is clicked once", async () => {
  await using page = await visit(
    `<div id="a"></div><script>setInterval(() => (a.innerHTML = "<button onclick='got(1)'>Go</button>"), 15)</script>`,
  );
  for (let clicks = 0; clicks < 8; clicks++) await page.click("Go");
  expect(await page.log()).toHaveLength(8);
});

test("a field that is redrawn on each input, or swapped on focus, is filled", async () => {
  await using page =
    await visit(`<div id="a"></div><input aria-label="Search" onfocus="real.hidden = false; real.focus()"><input id="real" hidden aria-label="Query">
    <script>function draw(value) { a.innerHTML = '<input aria-label="Name" oninput="draw(value)">'; a.firstChild.focus(); a.firstChild.value = value } draw("")</script>`);
  await page.fill("Name", "Ada");
  await page.fill("Search", "tea");
  expect(await page.evaluate("[a.firstChild.value, real.value]")).toEqual(["Ada", "tea"]);
});

test("no key goes to a field that takes the focus meanwhile", async () => {
  await using page = await visit(
    '<input aria-label="Whole" oninput="b.focus()"><input aria-label="Keyed" onkeyup="0" oninput="b.focus()"><input id="b">',
  );
  for (const name of ["Whole", "Keyed"]) await page.fill(name, "Alice");
  expect(await page.evaluate("[...document.querySelectorAll('input')].map(({ value }) => value)")).toEqual([
    "Alice",
    "Alice",
    "",
  ]);
});

test("a form whose fields are named like its own members", async () => {
  const names = [
    "children",
    "parentNode",
    "firstChild",
    "nextSibling",
    "shadowRoot",
    "localName",
    "matches",
    "getAttribute",
  ];
  await using page = await visit(
    `<form action="/sent">Trip ${names.map((name) => `<input name="${name}" aria-label="${name}">`).join("")}<button>Send</button></form><p>After</p>`,
    { "/sent": "Thanks" },
  );
  expect(page.view).toMatch(/Trip.*After/s);
  await page.fill("children", "2");
  expect(await page.click("Send")).toContain("children=2");
});

test("a target is scrolled into the gap between two large bars", async () => {
  const bar = (place) => `<div style="position:fixed;left:0;right:0;${place};background:#eee">Bar</div>`;
  await using page = await visit(
    `<button style="margin:2000px 0" onclick="got(1)">Go</button>${bar("top:0;height:420px")}${bar("bottom:0;height:150px")}`,
  );
  await page.click("Go");
  expect(await page.log()).toEqual([1]);
});

test("what a closing popup sets off in its opener is awaited", async () => {
  await using page = await visit(
    `<button onclick="window.open('OTHER/allow')">Log in</button><script>onmessage = async () => document.body.append(await (await fetch("/who")).text())</script>`,
    {
      "/allow": `<button onclick="opener.postMessage(1, '*'); window.close()">Allow</button>`,
      "/who": slow(200, "Welcome"),
    },
  );
  await page.click("Log in");
  expect(await page.click("Allow")).toContain("Welcome");
});

test("a message that comes and goes is reported", async () => {
  await using page = await visit(
    `<p id="o" role="alert"></p><button onclick="o.innerText = 'Declined'; setTimeout(() => (o.innerText = ''), 550)">Pay</button>`,
  );
  expect(await page.click("Pay")).toContain("Shown for a moment: Declined");
});

test("old prices, superscripts, embedded PDFs, and a cursor that shows only on hover", async () => {
  await using page = await visit(
    '<style>.a:hover { cursor: pointer }</style><p>Was <del>$20</del> $19<sup>99</sup></p><div class="a">Archive</div><embed type="application/pdf" src="/a">',
  );
  expect(page.view).toMatch(/Was ~~\$20~~ \$19\^99\n\[e\d+\] clickable "Archive"\n\(embedded PDF: http.*\/a\)/);
});

test("a drag that must be held first, and a drop that is not accepted", async () => {
  await using page =
    await visit(`<p id="k">Knob</p><p draggable="true">Card</p><p onpointerup="got(window.armed ?? false)">Zone</p>
    <script>k.onpointerdown = () => { const hold = setTimeout(() => (window.armed = true), 200); onpointermove = () => clearTimeout(hold) }</script>`);
  expect(await page.call("drag", { target: "Card", to: "Zone" })).toContain("It did not accept the drop.");
  await page.call("drag", { target: "Knob", to: "Zone" });
  expect((await page.log()).at(-1)).toBe(true);
});

test("a dialog of a tab that is no longer current is dismissed and reported", async () => {
  await using page = await visit(
    `<button onclick="window.open('/a'); confirm('Stay?') && fetch('/accepted')">Go</button>`,
    { "/a": "Popup" },
  );
  expect(await page.click("Go")).toMatch(/asked "Stay\?", and was dismissed.*Popup/s);
  expect(page.site.requests.map(({ path }) => path)).not.toContain("/accepted");
});

test("a strip of page numbers, a state in a class, spaced words and a very deep tree", async () => {
  await using page = await visit(`<style>span { padding: 9px }</style><p><span>56</span><span>78</span></p>
    <div style="cursor:pointer" onclick="event.target.className = 'selected'"><span>Prev</span><span>2</span><span>Next</span></div>
    <script>let at = document.body; for (let i = 0; i < 1200; i++) at = at.appendChild(document.createElement("div")); at.innerHTML = "<button>Deep</button>"</script>`);
  expect(page.view).toMatch(/56 78.*button "Deep"/s);
  expect(await page.click(page.ref('clickable "2"'))).toContain('clickable "2" selected');
});

test("framesets, and frames that navigate themselves, each other and the top", async () => {
  await using page = await visit(
    () => html('<frameset cols="30%,*"><frame src="/menu"><frame name="main" src="/one"></frameset>'),
    {
      "/menu": '<a href="OTHER/two" target="main">Two</a>',
      "/one": "First",
      "/two": `<button onclick="confirm('Sure?') && (location = 'HOME/three')">Three</button>`,
      "/three": '<a href="/last" target="_top">Leave</a>',
      "/last": "Arrived",
    },
  );
  const three = refOf(await page.click("Two"), 'button "Three"');
  expect(await page.click(three)).toContain("Sure?");
  const leave = refOf(await page.call("dialog", { accept: true }), 'link "Leave"');
  expect(await page.click(leave)).toMatch(/Page: .*\/last\nArrived/);
});

test.concurrent("navigations that come to nothing, or stay in the document or a frame, end", async () => {
  await using page = await visit(
    `<meta http-equiv="content-security-policy" content="form-action 'none'"><form action="/sent"><button>Barred</button></form>
    <a href="mailto:ada@shop.example">Mail</a><a href="/taken">Taken</a><a href="/stopped">Stopped</a><a href="/two" target="f">Frame</a><iframe name="f" src="/one"></iframe><p id="o"></p>
    <script>navigation.onnavigate = (event) => { const to = event.destination.url;
      if (to.endsWith("/stopped")) event.preventDefault();
      if (to.endsWith("/taken")) event.intercept({ handler: async () => (o.innerText = await (await fetch("/text")).text()) }) }</script>`,
    { "/one": "First", "/two": "Second", "/text": slow(50, "Routed") },
  );
  for (const name of ["Barred", "Stopped"]) expect(await page.click(name)).toEndWith("Nothing changed on the page.");
  expect(await page.click("Frame")).toContain("Second");
  expect(await page.call("back")).toContain("First");
  expect(await page.click("Taken")).toContain("Routed");
  expect(await page.click("Mail")).toContain("mailto:ada@shop.example, which is not a web address");
  expect(await page.snapshot()).toContain("Routed");
});

test("a lazy frame does not hold the page, and loads when scrolled to", async () => {
  await using page = await visit('<div style="height:9000px">Top</div><iframe loading="lazy" src="/late"></iframe>', {
    "/late": slow(100, "Loaded", "text/html"),
  });
  expect(page.view).not.toContain("Still loading");
  expect(await page.call("scroll", { direction: "bottom" })).toContain("Loaded");
});

test("zoomed, right-to-left, huge and drawn targets", async () => {
  await using page = await visit(
    `<body dir="rtl"><div style="zoom:1.7"><iframe src="/in"></iframe></div>
    <div style="width:3000px;text-align:left"><button style="position:absolute;left:-900px" onclick="got('far')">Far</button>.</div>
    <svg width="200" height="100"><circle cx="50" cy="50" r="40" fill="none" stroke="red" stroke-width="14" aria-label="Ring" onclick="got('ring')"/><a href="#x" onclick="got('drawn')"><text x="190" y="50">Drawn</text></a></svg>
    <button style="height:3000px" onclick="got('huge')">Huge</button>`,
    { "/in": `<button style="margin:90px 200px 0" onclick="got('zoomed')">Zoomed</button>` },
  );
  for (const name of ['button "Zoomed"', 'button "Far"', 'clickable "Ring"', 'link "Drawn"', 'button "Huge"'])
    await page.click(page.ref(name));
  expect(await page.log()).toEqual(["zoomed", "far", "ring", "drawn", "huge"]);
});

test("popovers, folded sections, inert content and words from styles", async () => {
  await using page = await visit(`<style>.sold::after { content: "Sold out" }</style><span class="sold"></span>
    <button popovertarget="p">Menu</button><div id="p" popover><button onclick="got('item')">Item</button></div>
    <details><summary>More</summary><a href="#" onclick="got('inner')">Inner</a></details><div inert><button>Frozen</button></div>
    <section style="margin-top:5000px;content-visibility:auto"><button onclick="got('skipped')">Below</button></section>`);
  expect(page.view).toContain("Sold out");
  expect(page.view).not.toMatch(/Item|Inner|button "Frozen"/);
  await page.click(refOf(await page.click("Menu"), 'button "Item"'));
  await page.click(refOf(await page.click("More"), 'link "Inner"'));
  await page.click(page.ref('button "Below"'));
  expect(await page.log()).toEqual(["item", "inner", "skipped"]);
});

test("documents that are not HTML, and pages that rewrite themselves", async () => {
  await using page = await visit(
    `<button onclick="document.write('<button onclick=&quot;setTimeout(() => this.after(1 + 1), 50)&quot;>Again</button>'); document.close()">Rewrite</button>`,
    {
      "/json": () => Response.json({ total: 42 }),
      "/xml": slow(0, "<order><total>42</total></order>", "application/xml"),
      "/svg": slow(0, '<svg xmlns="http://www.w3.org/2000/svg"><text y="20">42</text></svg>', "image/svg+xml"),
      "/locked": () => new Response("Who are you?", { status: 401, headers: { "www-authenticate": "Basic realm=x" } }),
    },
  );
  await page.click("Rewrite");
  expect(await page.click("Again")).toMatch(/"Again" 2/);
  for (const path of ["/json", "/xml", "/svg"])
    expect(await page.call("open", { url: page.site.url + path })).toMatch(/\n[^P].*42|\n42/);
  expect(await page.refusal("open", { url: `${page.site.url}/locked` })).toContain("401");
});

test("a blank popup that its opener writes is shown and worked", async () => {
  await using page = await visit(
    `<button onclick="window.open('').document.body.innerHTML = '<button onclick=&quot;opener.got(1); window.close()&quot;>Done</button>'">Open</button>`,
  );
  await page.click(refOf(await page.click("Open"), 'button "Done"'));
  expect(await page.log()).toEqual([1]);
});

test("a list that navigates on change, a list box, and a label that holds a link", async () => {
  await using page = await visit(
    `<label><input type="checkbox" hidden onchange="got(checked)">I <a href="/terms">accept all of the terms and conditions</a></label>
    <select size="3" aria-label="Day" onchange="got(value)"><option>Mon<option>Tue</select><select aria-label="Go" onchange="location = '/' + value"><option>here<option>there</select>`,
    { "/there": "Arrived" },
  );
  await page.click(page.ref("checkbox"));
  await page.select("Day", "Tue");
  expect(await page.log()).toEqual([true, "Tue"]);
  expect(await page.select("Go", "there")).toContain("Arrived");
});

test("a reply on a WebSocket is awaited", async () => {
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request, server) => void server.upgrade(request),
    websocket: {
      message: (socket) => void setTimeout(() => socket.send("Finished"), 100),
    },
  });
  await using page =
    await visit(`<p id="o"></p><button onclick="s.send('go')">Go</button><script>const s = new WebSocket("ws://127.0.0.1:${server.port}");
    s.onmessage = ({ data }) => (o.innerText = data)</script>`);
  await page.evaluate("s.readyState || new Promise((done) => (s.onopen = () => done(1)))");
  expect(await page.click("Go")).toBe('Clicked button "Go".\nThe site accepted WS /.\n+ Finished');
  server.stop(true);
});

test.concurrent("another site's frame that hangs or never loads does not take the page with it", async () => {
  await using page = await visit(
    `<button onclick="frames[0].postMessage(1, '*')">Spin</button><button onclick="this.after('Fine')">Go</button><iframe src="OTHER/spin"></iframe>`,
    {
      "/spin": "Advert<script>onmessage = () => { for (;;); }</script>",
    },
  );
  expect(await page.click("Spin")).toContain("(not responding)");
  expect(await page.click("Go")).toContain("Fine");
});

test.concurrent("a document that never ends, and a frame that never comes, are shown as far as they go", async () => {
  const endless = () =>
    html(
      new ReadableStream({
        start: (out) => out.enqueue(`<button>Early</button><iframe src="/never"></iframe>${" ".repeat(2000)}`),
      }),
    );
  await using page = await visit(endless, { "/never": never });
  expect(page.view).toMatch(/Still loading after 3 s: .*the document/);
  expect(await page.click(page.ref('button "Early"'))).not.toContain("Still loading");
});

test.concurrent("endless redirects by script, and endless alerts, end in errors", async () => {
  await using page = await visit("Plain", {
    "/loop": "<script>location = '/loop?' + Math.random()</script>",
    "/nag": "<script>for (;;) alert('Again')</script>",
  });
  expect(await page.refusal("open", { url: `${page.site.url}/loop` })).toContain("keeps redirecting");
  expect(await page.call("open", { url: page.site.url })).toContain("Plain");
  expect(await page.refusal("open", { url: `${page.site.url}/nag` })).toContain('kept showing the alert "Again"');
  expect(await page.call("open", { url: page.site.url })).toContain("Plain");
});
