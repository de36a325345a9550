import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { newContext } from "./support.ts";

// Two secrets of one length, in a fixed-width font: pictures that show neither are the same picture.
const SECRETS = ["tulip_*9&<4711", "otter_*2&<0815"];
const secretIn = (url) => Bun.escapeHTML(SECRETS[new URL(url).searchParams.get("n")]);
const site = startSite({
  "/tall": `<body style="margin: 0; height: 9000px">Tall`,
  "/echo": ({ url }) => `<style>* { font: 16px monospace }</style><h1>Account</h1><p>Your key is ${secretIn(url)}.</p>
    <input value="${secretIn(url)}"><textarea>${secretIn(url)}</textarea>
    <div><template shadowrootmode="closed"><p>${secretIn(url)}</p></template></div>
    <iframe src="http://localhost:${site.port}/framed${new URL(url).search}"></iframe>`,
  "/framed": ({ url }) => `<p style="font: 16px monospace">${secretIn(url)}</p>`,
  "/print-only": ({ url }) => `<style>@media screen { p { display: none } }</style>Receipt<p>${secretIn(url)}</p>`,
});
const secrets = SECRETS.map((value, n) => `[KEY${n}]\nvalue = "${value}"\ndomains = ["127.0.0.1"]\n`).join("");
const errand = await startErrand(
  { SECRETS_FILE: "secrets.toml" },
  { files: { "secrets.toml": secrets } },
);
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

test("a screenshot shows no secret", async () => {
  const pictures = [];
  for (const n of [0, 1]) {
    await call("browser.open", { url: `${site.url}/echo?n=${n}` });
    pictures.push((await call("browser.screenshot")).files[0].raw);
  }
  expect(pictures[0] === pictures[1]).toBe(true);
});

test("neither a PDF nor the Markdown holds a secret", async () => {
  await call("browser.open", { url: `${site.url}/echo?n=0` });
  const { extractText } = await import("unpdf");
  const [pdf] = (await call("browser.pdf")).files;
  const { text } = await extractText(new Uint8Array(pdf.bytes), { mergePages: true });
  const markdown = await call.text("browser.read");
  for (const output of [text, markdown]) {
    expect(output).toContain("Account");
    expect(output).not.toMatch(/tulip|4711/);
  }
  expect(markdown).toContain("Your key is {{secret:KEY0}}.");
});

test("a secret that shows only in print stops the PDF", async () => {
  await call("browser.open", { url: `${site.url}/print-only?n=1` });
  await expect(call("browser.pdf")).rejects.toThrow("would hold a secret");
});
