import { afterAll, expect, test } from "bun:test";
import { extractText } from "unpdf";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { newContext, runTask } from "./support.ts";

const rows = (count) => Array.from({ length: count }, (_, at) => `<div style="height:100px">Row ${at}</div>`).join("");
const page = (body) => `<!doctype html><body style="margin:0">${body}`;
const site = startSite({
  "/invoice": `<title>Invoice 7</title><style>@media print { button { display: none } }</style><h1>Total 42 €</h1>
    <input aria-label=Note><button onclick="print()">Whole</button>
    <button onclick="const w = window.open(); w.document.write('<h1>Receipt</h1>'); w.document.close(); w.print(); w.close()">Popup</button>
    <button onclick="window.open('/printable')">Printable</button>
    <button onclick="const f = document.body.appendChild(document.createElement('iframe')); f.contentDocument.body.append('Label'); f.contentWindow.print(); f.remove()">Frame</button>
    <button onclick="const old = document.body.innerHTML; document.body.innerHTML = 'Part ' + '<i hidden>long</i>'.replace('long', 'long '.repeat(5e5)); print(); document.body.innerHTML = old">Swap</button>`,
  "/printable": `<meta http-equiv="Content-Security-Policy" content="default-src 'self' 'unsafe-inline'"><link rel=stylesheet href="/print.css"><body onload="print(); close()"><p>Ticket`,
  "/print.css": () => new Response("p::after { content: ' styled' }", { headers: { "content-type": "text/css" } }),
  "/app":
    page(`<div style="height:100vh;display:flex;flex-direction:column"><p style="margin:0;flex:none;height:50px">Top</p>
    <main style="overflow:auto">${rows(30)}</main></div>`),
  "/fixed": page(`<main style="height:600px;overflow:auto">${rows(30)}</main>`),
  "/framed": page(`<iframe style="display:block;border:0;width:100vw;height:100vh" src="/fixed-less"></iframe>`),
  "/fixed-less": page(rows(30)),
  "/side": page(`<aside style="height:200px;width:200px;overflow:auto">${rows(9)}</aside>`),
  "/wide": page(`<div style="overflow:auto"><p style="width:3000px">Table</div>`),
  "/lazy":
    page(`${rows(20)}<div id=end style="height:1px"></div><script>new IntersectionObserver(async ([seen], observer) => {
    if (!seen.isIntersecting) return;
    observer.disconnect();
    end.outerHTML = await (await fetch("/more")).text();
  }).observe(end)</script>`),
  "/more": () => Bun.sleep(100).then(() => rows(10)),
  "/webgl": `<body><script>const gl = document.createElement("canvas").getContext("webgl2");
    gl?.clearColor(0, 1, 0, 1); gl?.clear(gl.COLOR_BUFFER_BIT); const pixel = new Uint8Array(4);
    gl?.readPixels(0, 0, 1, 1, gl.RGBA, gl.UNSIGNED_BYTE, pixel); document.body.append("Pixel " + pixel)</script>`,
  "/where": `<button onclick="navigator.geolocation.getCurrentPosition(String); Notification.requestPermission()">Find</button>`,
  "/cloudflare": () => html("<p>Einen Moment", { status: 403, headers: { "cf-mitigated": "challenge" } }),
  "/interstitial": "<title>shop</title><h1>Verify you are human</h1>",
  "/passing": "<title>Just a moment...</title><script>setTimeout(() => (location = '/side'), 100)</script>",
  "/contact": `<input aria-label=Name><div class="g-recaptcha" data-sitekey="k"></div>`,
  "/scored": `<button class="g-recaptcha">Send</button><iframe src="/recaptcha/anchor?size=invisible"></iframe>`,
  "/article": `<h1>Why sites say "verify you are human"</h1>${"<p>Words and more words.".repeat(40)}`,
});
const errand = await startErrand();
afterAll(() => Promise.all([errand.stop(), site.stop()]));

async function at(path) {
  const call = newContext(errand);
  return Object.assign(call, { opened: await call.text("browser.open", { url: site.url + path }) });
}

test.concurrent.each([
  ["Whole", "Invoice 7.pdf", "Total 42 € paid"],
  ["Popup", "page.pdf", "Receipt"],
  ["Printable", "page.pdf", "Ticket styled"],
  ["Frame", "page.pdf", "Label"],
  ["Swap", "Invoice 7.pdf", "Part"],
])("print() gives a PDF of the page as it then was: %s", async (target, name, words) => {
  const call = await at("/invoice");
  await call("browser.fill", { target: "Note", value: "paid" });
  const { files, text } = await call("browser.click", { target });
  expect([files.map(({ filename }) => filename), text]).toEqual([[name], expect.stringContaining("Downloaded")]);
  const bytes = files[0].bytes ?? (await (await fetch(files[0].url)).bytes());
  expect((await extractText(new Uint8Array(bytes), { mergePages: true })).text.replace(/\s+/g, " ")).toBe(words);
});

test.concurrent.each([
  ["/app", 3050, ""],
  ["/fixed", 3000, ""],
  ["/framed", 3000, ""],
  ["/lazy", 3000, ""],
  ["/wide", 720, " A pane scrolls sideways, and is cut at its edge."],
  ["/side", 720, " A scrolling pane or frame shows only 200 of its 900 pixels."],
])("a full screenshot of %s is %i pixels high, and leaves the page as it was", async (path, height, remark) => {
  const call = await at(path);
  await call("browser.scroll");
  const { files, text } = await call("browser.screenshot", { full: true });
  expect([files[0].bytes.readUInt32BE(20), text.replace(/^.*bytes\)\./, "")]).toEqual([height, remark]);
  expect((await call("browser.screenshot")).files[0].bytes.readUInt32BE(20)).toBe(720);
  if (!remark) expect(await call.text("browser.scroll", { direction: "up" })).toStartWith("Scrolled");
});

test.concurrent("WebGL is off with a notice that names the setting, and draws with it", async () => {
  expect((await at("/webgl")).opened).toContain("ERRAND_BROWSER_WEBGL");
  await using on = await startErrand({ BROWSER_WEBGL: 1 });
  const shown = await newContext(on).text("browser.open", { url: `${site.url}/webgl` });
  expect([shown.includes("Pixel 0,255,0,255"), shown.includes("ERRAND_")]).toEqual([true, false]);
});

test.concurrent("a refused permission is told, with the way to give it", async () => {
  expect(await (await at("/where")).text("browser.click", { target: "Find" })).toMatch(
    /browser\.geolocation.*notifications/s,
  );
});

test.concurrent.each([
  ["/cloudflare", "a challenge by Cloudflare"],
  ["/interstitial", "a check for bots"],
])("a challenge in place of %s fails the task by name", async (path, name) => {
  const task = await runTask(errand, { task: `open ${site.url}${path} and report the text` });
  expect([task.status, task.error]).toEqual(["failed", expect.stringMatching(`${name}.*take over`)]);
});

test.concurrent("a CAPTCHA beside a form is named, and what only looks like one is not", async () => {
  const shown = await Promise.all(
    ["/contact", "/scored", "/article", "/passing"].map(async (path) => (await at(path)).opened),
  );
  expect(shown.map((text) => /The site shows (\w+)/.exec(text)?.[1])).toEqual([
    "reCAPTCHA",
    undefined,
    undefined,
    undefined,
  ]);
});
