import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { locateSecrets } from "../../src/browser/read/locate-secrets.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { newContext } from "./support.ts";

// Two secrets of one length, in a fixed-width font: pictures that show neither are the same picture.
const SECRETS = ["tulip_*9&<4711", "otter_*2&<0815"];
const secretIn = (url) => Bun.escapeHTML(SECRETS[new URL(url).searchParams.get("n")]);
const site = startSite({
  "/tall": `<body style="margin: 0; height: 9000px">Tall`,
  "/echo": ({
    url,
  }) => `<style>* { font: 16px monospace }</style><h1>${new URL(url).searchParams.get("heading") ?? "Account"}</h1><p>Your key is ${secretIn(url)}.</p>
    <input autofocus value="${secretIn(url)}"><textarea>${secretIn(url)}</textarea>
    <svg height="30"><text y="20">${secretIn(url)}</text></svg><img alt="${secretIn(url)}" src="/missing">
    <p class="after" data-key="${secretIn(url)}"></p><style>.after::after { content: attr(data-key) }</style>
    <p>${secretIn(url).replace(/^../, "<b>$&</b>")}</p><select><option>${secretIn(url)}</select> Loose: ${secretIn(url)}
    <div><template shadowrootmode="closed"><p>${secretIn(url)}</p></template></div>
    <iframe src="http://localhost:${site.port}/framed${new URL(url).search}"></iframe>`,
  "/framed": ({ url }) => `<p style="font: 16px monospace">${secretIn(url)}</p>`,
  "/titled": ({ url }) => `<title>${secretIn(url)}</title>Receipt`,
  "/stubborn": ({ url }) => `<p style="visibility: visible !important">${secretIn(url)}</p>`,
  "/print-only": ({ url }) => `<style>@media screen { p { display: none } }</style>Receipt<p>${secretIn(url)}</p>`,
});
const secrets = SECRETS.map((value, n) => `[KEY${n}]\nvalue = "${value}"\ndomains = ["127.0.0.1"]\n`).join("");
const errand = await startErrand({ SECRETS_FILE: "secrets.toml" }, { files: { "secrets.toml": secrets } });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const call = newContext(errand);
const sizeOf = ({ bytes }) => [bytes.readUInt32BE(16), bytes.readUInt32BE(20)];

test("a screenshot is the viewport, or the full page up to a limit that it states", async () => {
  await call("browser.open", { url: `${site.url}/tall` });
  const [viewport] = (await call("browser.screenshot")).files;
  expect([viewport.filename, viewport.mediaType, sizeOf(viewport)]).toEqual([
    "screenshot.png",
    "image/png",
    [1280, 720],
  ]);
  const { text, files } = await call("browser.screenshot", { full: true, name: "all.PNG" });
  expect([files[0].filename, sizeOf(files[0])]).toEqual(["all.PNG", [1280, 8000]]);
  expect(text).toContain("cut at 8000 of the page's 1280x9000 pixels");
});

test("a screenshot shows no secret and all the rest, and leaves the page as it was", async () => {
  const pictures = [];
  for (const query of ["n=0", "n=1", "n=1&heading=Other"]) {
    await call("browser.open", { url: `${site.url}/echo?${query}` });
    pictures.push(Bun.hash((await call("browser.screenshot")).files[0].bytes));
  }
  expect(pictures[1]).toBe(pictures[0]);
  expect(pictures[2]).not.toBe(pictures[1]);
  expect(await call.text("browser.read")).toContain("Your key is {{secret:KEY1}}.");
});

test("neither a PDF nor the Markdown holds a secret", async () => {
  await call("browser.open", { url: `${site.url}/echo?n=0` });
  const { extractText } = await import("unpdf");
  const [pdf] = (await call("browser.pdf")).files;
  const { text } = await extractText(new Uint8Array(pdf.bytes), { mergePages: true });
  const markdown = await call.text("browser.read");
  expect(text).toContain("Account");
  expect(text).not.toMatch(/lip|4711/);
  expect(markdown).toContain("Account");
  expect(markdown).not.toMatch(/lip|4711/);
});

test("a secret that cannot be hidden stops the capture", async () => {
  for (const [path, tool] of [
    ["print-only", "pdf"],
    ["titled", "pdf"],
    ["stubborn", "screenshot"],
  ]) {
    await call("browser.open", { url: `${site.url}/${path}?n=1` });
    await expect(call(`browser.${tool}`)).rejects.toThrow(/a secret.*saved/);
  }
});

test("however text is cut into nodes, the nodes of each secret are found, and no others", () => {
  const mask = (text) => text.replaceAll("SECRET", "#");
  const piece = fc.oneof(fc.constantFrom(["plain"], ["x"], ["a SECRET b"], ["SE", "CRET"], ["S", "E", "CRET."]));
  const property = fc.property(fc.array(piece, { maxLength: 40 }), (pieces) => {
    const texts = pieces.flat();
    expect([...locateSecrets(texts, mask)]).toEqual([...texts.keys()].filter((index) => /[A-Z]/.test(texts[index])));
  });
  fc.assert(property, { seed: 6 });
});
