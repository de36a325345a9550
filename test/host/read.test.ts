import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { paginate } from "../../src/browser/read/paginate.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { newContext, runTask } from "./support.ts";

const rows = Array.from({ length: 2500 }, (_, row) => `<tr><td>item ${row}</td><td>${row * 3}</td></tr>`).join("");
const pdfResponse = (bytes) => new Response(bytes, { headers: { "content-type": "application/pdf" } });
let printed = Buffer.alloc(0);
const site = startSite({
  "/article":
    () => `<title>Prices</title><nav><p>Menu</p><a href="/a?x=1&y=2">First</a> <a href="/a?x=1&y=2">First</a></nav>
    <main><h1>Price list</h1><p hidden>unseen</p><p></p><p>Write to ann_lee &amp; <b>co</b>.</p>
    <table><tr><th>Kind<th>Size<th>Price<tr><td rowspan=2>Tea<td>S|M<td>2<tr><td>L<td>3</table>
    <pre>keep\\_this\n  indented</pre><dl><dt>Term<dd>Meaning</dl><img alt="A pot" src="data:image/gif;base64,R0lGODlhAQABAAAAACw=">
    <details><summary>More</summary>unseen</details><p style="visibility: hidden">unseen</p><input type=password value=unseen>
    <div><template shadowrootmode="closed"><p>In the shadow</p></template></div>
    <iframe src="http://localhost:${site.port}/framed"></iframe></main>`,
  "/framed": `<p>In a frame, with <a href="/b">a link</a></p>`,
  "/menu":
    '<nav style="display: flex; gap: 20px"><a href="/a">Tasks</a><a href="/b">Contexts</a></nav><p><b>un</b>done</p>',
  "/layout": "<table><tr><td><p>Intro</p><table><tr><th>A<th>B<tr><td>1<td>2</table></table>",
  "/long": `<table><tr><th onclick="this.closest('table').remove()">Name<th>Count${rows}</table>`,
  "/very-long": `<table><tr><th>Name<th>Count${rows.repeat(3)}</table>`,
  "/letter": `<title>Letter</title><p>Total due: 42 euros.</p><p style="break-before: page">See <a href="/terms">terms</a></p>`,
  "/invoices": `<a href="/letter.pdf">Here</a> <a href="/letter.pdf" target="_blank">In a new tab</a>
    <button onclick="this.after('Older invoices')">More</button>`,
  "/letter.pdf": () => pdfResponse(printed),
  "/broken.pdf": () => pdfResponse("%PDF-1.7 and no more"),
});
const errand = await startErrand();
afterAll(() => Promise.all([errand.stop(), site.stop()]));

async function at(path) {
  const call = newContext(errand);
  await call("browser.open", { url: site.url + path });
  return call;
}

test("inline elements that styles set apart are separate words, and no others", async () => {
  expect((await runTask(errand, { task: `open ${site.url}/menu and report the text` })).output).toMatch(
    /^Tasks Contexts\s+undone$/,
  );
});

test("a page reads as Markdown, with tables, links, frames and shadow content, and nothing hidden", async () => {
  const text = await (await at("/article")).text("browser.read");
  expect(text).toStartWith(`Read "Prices" at ${site.url}/article.\n`);
  for (const part of [
    "# Price list",
    `[First](${site.url}/a?x=1&y=2)`,
    "Write to ann_lee & **co**.",
    "| Kind | Size | Price |\n| --- | --- | --- |\n| Tea | S\\|M | 2 |\n|  | L | 3 |",
    "```\nkeep\\_this\n  indented\n```",
    "Term\n\nMeaning",
    "A pot",
    "In the shadow",
    `In a frame, with [a link](http://localhost:${site.port}/b)`,
  ]) {
    expect(text).toContain(part);
  }
  expect(text).not.toMatch(/unseen|base64|<\w+>/);
});

test("a page long enough to be converted in a thread reads the same", async () => {
  const call = await at("/very-long");
  expect(await call.text("browser.read")).toContain("| Name | Count |\n| --- | --- |\n| item 0 | 0 |");
  const { output } = await runTask(errand, { task: `open ${site.url}/very-long and report the text` });
  expect(output.match(/item 2499\b/g)).toHaveLength(3);
});

test("a table that only lays out the page is no table", async () => {
  expect(await (await at("/layout")).text("browser.read")).toEndWith(
    "\n\nIntro\n\n| A | B |\n| --- | --- |\n| 1 | 2 |",
  );
});

test("a long page comes in pages, each row once and under its head", async () => {
  const call = await at("/long");
  const pages = [];
  for (const page of [1, 2, 3]) pages.push(await call.text("browser.read", { page }));
  expect(pages[0]).toMatch(/page 1 of 3.*\{"page":2\}/s);
  for (const page of pages) expect(page).toContain("| Name | Count |\n| --- | --- |\n| item");
  expect(pages.join().match(/item \d+/g)).toEqual(rows.match(/item \d+/g));
  await expect(call("browser.read", { page: 4 })).rejects.toThrow("the last is 3");
  await call("browser.read", { page: 1 });
  await call("browser.click", { target: "Name" });
  await expect(call("browser.read", { page: 2 })).rejects.toThrow("the last is 1");
});

test("paging loses nothing and splits no character", () => {
  const text = fc.string({ unit: fc.constantFrom("a", "é", "😀", " ", "\n", "\n\n"), maxLength: 300, size: "max" });
  const property = fc.property(text, fc.integer({ min: 4, max: 40 }), (whole, size) => {
    const pages = paginate(whole, size);
    expect(pages.join("").replace(/\s/g, "")).toBe(whole.replace(/\s/g, ""));
    expect(pages.every((page) => page.length <= size && page.isWellFormed())).toBe(true);
  });
  fc.assert(property, { seed: 4 });
});

test.each([
  ["the first paragraph", () => "Write to ann_lee & co."],
  ["the links", () => `First: ${site.url}/a?x=1&y=2\na link: http://localhost:${site.port}/b`],
  ["the text", () => expect.stringMatching(/Price list\s+Write to ann_lee & co\..*In the shadow/s)],
])("plain steps report %s", async (what, expected) => {
  expect((await runTask(errand, { task: `open ${site.url}/article and report ${what}` })).output).toEqual(expected());
});

test("a PDF is read as text: saved, or at a URL, until the tab moves on", async () => {
  const call = await at("/letter");
  const [file] = (await call("browser.pdf", { name: "letter" })).files;
  expect(file).toMatchObject({ filename: "letter.pdf", mediaType: "application/pdf" });
  printed = file.bytes;
  const content = "## PDF page 1\n\nTotal due: 42 euros.\n\n## PDF page 2\n\nSee terms";
  expect(await call.text("browser.read", { file: "letter.pdf" })).toEndWith(content);
  const reader = newContext(errand);
  expect(await reader.text("browser.open", { url: `${site.url}/letter.pdf` })).toContain("browser.read gives its text");
  expect(await reader.text("browser.read")).toEndWith(content);
  await reader("browser.open", { url: `${site.url}/framed` });
  expect(await reader.text("browser.read")).toContain("In a frame");
  expect((await runTask(errand, { task: `open ${site.url}/letter.pdf and report the title` })).output).toBe("Letter");
});

test("a PDF that a click downloads is what is read, until the next action", async () => {
  printed = (await (await at("/letter"))("browser.pdf")).files[0].bytes;
  const call = await at("/invoices");
  for (const target of ["Here", "In a new tab"]) {
    await call("browser.click", { target });
    expect(await call.text("browser.read")).toContain("Total due");
    await call("browser.click", { target: "More" });
    expect(await call.text("browser.read")).toContain("Older invoices");
  }
});

test("what cannot be read says why", async () => {
  await expect((await at("/broken.pdf"))("browser.read")).rejects.toThrow(/broken\.pdf cannot be read: it is damaged/);
  await expect(newContext(errand)("browser.read")).rejects.toThrow("No page is open");
  await expect(newContext(errand)("browser.read", { file: "../x.pdf" })).rejects.toThrow("no file named");
});
