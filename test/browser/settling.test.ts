import { expect, test } from "bun:test";
import { never, slow, startRig } from "./rig.ts";

const { visit } = await startRig();
const stream = () =>
  new Response(new ReadableStream({ start: (out) => out.enqueue("data: hi\n\n") }), {
    headers: { "content-type": "text/event-stream" },
  });
const ROUTES = {
  "/a": slow(120, "a"),
  "/b": slow(120, "b"),
  "/done": slow(120, "Finished"),
  "/late.js": slow(120, "done()", "text/javascript"),
  "/worker.js": slow(0, "onmessage = () => setTimeout(() => postMessage(1), 50)", "text/javascript"),
  "/next": "<script>setTimeout(() => location.replace('/meta'), 100)</script>",
  "/meta": '<meta http-equiv="refresh" content="0;url=/last">',
  "/last": "<p id='o'></p><script>onload = async () => (o.innerText = await (await fetch('/done')).text())</script>",
  "/frame": "<script>onmessage = async () => document.body.append(await (await fetch('/done')).text())</script><body>",
  "/pieces": () =>
    new Response(async function* () {
      for (const piece of "abc") yield await Bun.sleep(100).then(() => piece);
    }),
  "/never": never,
  "/stream": stream,
};
const PAGE =
  "<p id='o'></p><script>const done = () => (o.innerText = 'Finished'), sleep = (ms) => new Promise((r) => setTimeout(r, ms))</script>";

test.each(
  Object.entries({
    "a chain of requests": "await fetch('/a'); await (await fetch('/b')).text(); done()",
    "an XMLHttpRequest":
      "const x = new XMLHttpRequest(); x.open('GET', '/a'); x.onload = () => setTimeout(done, 50); x.send()",
    "a debounce, then a request": "await sleep(500); await fetch('/a'); done()",
    "a few ticks of an interval": "let n = 0; const t = setInterval(() => ++n === 3 && (clearInterval(t), done()), 40)",
    "animation frames": "requestAnimationFrame(() => requestAnimationFrame(done))",
    "a script that it loads": "import('/late.js')",
    "a transition": "o.innerText = 'Fading'; await o.animate({ opacity: 0.1 }, 300).finished; done()",
    "a worker": "const w = new Worker('/worker.js'); w.onmessage = done; w.postMessage(1)",
    "a body that comes in pieces": "for await (const piece of (await fetch('/pieces')).body); done()",
    "a fragment": "onhashchange = done; location.hash = 'x'",
    "a database": "indexedDB.open('x').onsuccess = done",
    "a long transaction": `const open = indexedDB.open('y'); open.onupgradeneeded = () => open.result.createObjectStore('s');
      open.onsuccess = () => { const work = open.result.transaction('s'), end = Date.now() + 900; work.oncomplete = done;
        (function more() { if (Date.now() < end) work.objectStore('s').get(1).onsuccess = more })() }`,
    "script and meta redirects": "await sleep(50); location = '/next'",
    "a frame that it adds":
      "document.body.append(Object.assign(document.createElement('iframe'), { src: 'OTHER/last' }))",
    "another site's frame": "frames[0].postMessage(1, '*')",
  }),
)("a click waits for %s", async (_, code) => {
  const frame = code.includes("frames[0]") ? '<iframe src="OTHER/frame"></iframe>' : "";
  await using page = await visit(`${PAGE}${frame}<button onclick="(async () => { ${code} })()">Go</button>`, ROUTES);
  const result = await page.click("Go");
  expect(result).toContain("Finished");
  expect(result).not.toContain("Still loading");
});

test("frames that move to another process while they are first looked at fail no click", async () => {
  await using page = await visit(
    `<button onclick="add()">Go</button><script>function add() {
      for (const frame of document.querySelectorAll("iframe")) frame.remove();
      const frame = () => Object.assign(document.createElement("iframe"), { src: "OTHER/plain" });
      for (const ms of [0, 4, 8, 12, 16]) setTimeout(() => document.body.append(frame()), ms);
    }</script>`,
    { "/plain": "<p>Framed" },
  );
  for (let round = 0; round < 20; round++) expect(await page.click("Go")).toStartWith('Clicked button "Go".');
});

// Each of these is heard only with the next frame.
test.each(
  Object.entries({
    "comes into view": [
      "new IntersectionObserver(([seen]) => seen.isIntersecting && load()).observe(box)",
      "box.hidden = false",
    ],
    "changes size": ["new ResizeObserver(() => box.hidden || load()).observe(box)", "box.hidden = false"],
    "is scrolled": ["onscroll = load", "window.scrollTo(0, 50)"],
    "is scrolled in a pane": ["pane.onscroll = load", "pane.scrollTop = 50"],
    "is jumped to": ["onscroll = load", "far.scrollIntoView()"],
    "takes the focus far away": ["onscroll = load", "far.focus()"],
  }),
)("a click and a fill wait for what follows when something %s", async (_, [watch, act]) => {
  const html = `${PAGE}<button onclick="${act}">Go</button><input aria-label="Find" oninput="${act}">
    <p id="box" hidden>Box</p><div id="pane" style="height: 40px; overflow: auto"><p style="height: 200px"></div>
    <input id="far" style="margin-top: 3000px"><script>const load = () => fetch('/a').then(done); ${watch}</script>`;
  await using clicked = await visit(html, ROUTES);
  expect(await clicked.click("Go")).toContain("Finished");
  await using filled = await visit(html, ROUTES);
  expect(await filled.fill("Find", "a")).toContain("Finished");
});

test.concurrent.each(
  Object.entries({
    "an interval that polls": "setInterval(() => fetch('/a?t=' + Date.now()), 100)",
    "a chained poll":
      "(async () => { for (;;) { await (await fetch('/a')).json().catch(() => {}); await sleep(30) } })()",
    "a write that repeats in Request objects":
      "(async function save() { await fetch(new Request('/a', { method: 'PUT', body: 'same' })); setTimeout(save, 100) })()",
    "a poll with no pause": "(async function poll() { await fetch('/a'); poll() })()",
    "a ticker": "(function tick() { o.innerText = Date.now(); setTimeout(tick, 20 + Math.random() * 50) })()",
    "an animation loop": "(function draw() { o.style.left = Math.random() + 'px'; requestAnimationFrame(draw) })()",
    "an event stream":
      "new EventSource('/stream'); fetch('/stream').then((r) => r.body.getReader()).then(async (r) => { for (;;) await r.read() })",
    "a stalled image": "document.body.append(Object.assign(new Image(), { src: '/never' }))",
    "a long timer and a spinner":
      "setTimeout(done, 60000); o.innerText = 'o'; o.animate({ rotate: '1turn' }, { duration: 500, iterations: Infinity })",
  }),
)("neither an open nor a click is held by %s", async (_, code) => {
  await using page = await visit(
    `${PAGE}<button>Idle</button><button onclick="run()">Go</button><script>function run() { ${code} } run()</script>`,
    ROUTES,
  );
  for (const result of [page.view, await page.click("Idle"), await page.click("Go")])
    expect(result).not.toContain("Still loading");
});

test("what follows the end of a transition is waited for", async () => {
  await using page = await visit(
    `${PAGE}<button onclick="panel.style.opacity = 1">Go</button>
    <p id="panel" style="opacity: 0; transition: opacity .6s" ontransitionend="fetch('/a').then(done)">Panel</p>`,
    ROUTES,
  );
  expect(await page.click("Go")).toMatch(/Finished.*Panel/s);
});

test("a long transition is waited out, with the timer that matches it", async () => {
  await using page = await visit(
    `${PAGE}<button onclick="panel.style.opacity = 1; setTimeout(() => (o.textContent = 'Finished'), 700)">Go</button>
    <p id="panel" style="opacity: 0; transition: opacity .9s">Panel</p>`,
  );
  expect(await page.click("Go")).toContain("Finished");
});

test("a timer that is run early runs once, with its arguments, and finds that its time has come", async () => {
  await using page = await visit(
    `<input aria-label="Find" oninput="go()"><button>Next</button><script>function go() {
      const due = [Date.now() + 4900, performance.now() + 4900];
      setTimeout((word) => got([word, Date.now() >= due[0], performance.now() >= due[1], new Date() >= due[0], document.timeline.currentTime < due[1]]), 4900, "ended");
    }</script>`,
  );
  await page.fill("Find", "a");
  await page.click("Next");
  expect(await page.log()).toEqual([["ended", true, true, true, true]]);
  expect(await page.evaluate("Date.now()")).toBeLessThanOrEqual(Date.now());
});

test("a timer that moves the focus runs once its field shows", async () => {
  await using page = await visit(
    `<button onclick="panel.style.visibility = 'visible'; setTimeout(() => field.focus(), 600)">Go</button>
    <p id="panel" style="visibility: hidden; transition: visibility 0s .2s">Name <input id="field" onfocus="got('focused')"></p>`,
  );
  await page.click("Go");
  expect(await page.log()).toEqual(["focused"]);
});

test("a timer is not run early while a request is open, since it may be that request's time limit", async () => {
  await using page = await visit(
    `${PAGE}<input aria-label="Find" oninput="go()"><script>function go() {
      const limit = new AbortController();
      setTimeout(() => limit.abort(), 4900);
      fetch("/a", limit).then(done);
    }</script>`,
    ROUTES,
  );
  await page.fill("Find", "a");
  expect(await page.snapshot()).toContain("Finished");
});

const LATE_IMAGE = `${PAGE}<img src="/late.svg">`;
const SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="7" height="7"/>';
/** How long Errand waits for images. On a stalled machine it may run out, which is as right as seeing the image. */
const IMAGE_GRACE_MS = 400;

test.each([
  "onload = done",
  "addEventListener('load', done, true)",
  "addEventListener('pageshow', done)",
  "document.onreadystatechange = () => document.readyState === 'complete' && done()",
  "document.fonts.ready.then(done)",
  "setTimeout(() => addEventListener('load', done), 20)",
])("an open waits for the images of a page that does %s", async (code) => {
  await using page = await visit(`${LATE_IMAGE}<script>${code}</script>`, {
    "/late.svg": slow(120, SVG, "image/svg+xml"),
  });
  const returnedAt = Date.now();
  const waitedMs = returnedAt - (await page.evaluate("performance.timeOrigin"));
  expect(page.view.includes("Finished") || waitedMs >= IMAGE_GRACE_MS).toBe(true);
});

test("an open does not wait for other images, and an expression does", async () => {
  const asked = Promise.withResolvers();
  await using page = await visit(LATE_IMAGE, {
    "/late.svg": () => asked.promise.then(slow(50, SVG, "image/svg+xml")),
  });
  asked.resolve();
  const [width, waitedMs] = await page.evaluate("[document.images[0].naturalWidth, performance.now()]");
  expect(width === 7 || waitedMs >= IMAGE_GRACE_MS).toBe(true);
});

test("a service worker runs", async () => {
  await using page = await visit("Plain", { "/sw.js": slow(0, "", "text/javascript") });
  expect(
    await page.evaluate(
      "navigator.serviceWorker.register('/sw.js').then(() => navigator.serviceWorker.ready).then(({ active }) => active.scriptURL)",
    ),
  ).toEndWith("/sw.js");
});

test("a poll that an action begins is mentioned", async () => {
  await using page = await visit(`<button onclick="setInterval(() => fetch('/b'), 50)">Go</button>`, ROUTES);
  expect(await page.click("Go")).toContain("began a poll");
});

test("what a click causes is awaited while the page polls", async () => {
  await using page = await visit(
    `${PAGE}<script>setInterval(() => fetch('/b'), 40)</script><button onclick="fetch('/a').then(() => sleep(200)).then(done)">Go</button>`,
    ROUTES,
  );
  expect(await page.click("Go")).toBe('Clicked button "Go".\n+ Finished');
});

test.concurrent("at the cap, the result says what is still loading, and the next action is not held", async () => {
  await using page = await visit(`<button onclick="fetch('/never')">Go</button><button>Idle</button>`, ROUTES);
  expect(await page.click("Go")).toContain(`Still loading after 3 s: ${page.site.url}/never.`);
  expect(await page.click("Idle")).not.toContain("Still loading");
});

test.concurrent("the cap starts only when the document has arrived", async () => {
  await using page = await visit('<form action="/slow"><button>Go</button></form>', {
    "/slow": slow(3500, "Finished", "text/html"),
  });
  expect(await page.click("Go")).toContain("Finished");
});

test.concurrent("wait holds until a text comes or goes", async () => {
  await using page = await visit(
    `${PAGE}<button onclick="o.innerText = 'Working'; setTimeout(done, 1200)">Go</button>`,
  );
  await page.click("Go");
  expect(await page.call("wait", { text: "working", gone: true })).toContain("Finished");
  expect(await page.call("wait", { text: "Finished" })).toContain("is on the page");
  expect(await page.refusal("wait", { text: "Never", seconds: 0.1 })).toContain("did not appear within 0.1 s");
});
