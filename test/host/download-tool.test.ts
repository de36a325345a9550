import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { LOGIN_ROUTES, newContext, runTask } from "./support.ts";

const PNG = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==",
  "base64",
);
const typed = (body, type, more = {}) => new Response(body, { headers: { "content-type": type, ...more } });
const redirect = (location) => new Response(null, { status: 302, headers: { location } });
const site = startSite({
  ...LOGIN_ROUTES,
  "/": () => `<meta http-equiv="Content-Security-Policy" content="connect-src 'none'">
    <img alt="Logo" width=40 height=40 src="http://localhost:${site.port}/logo"> <canvas id=chart width=5 height=5></canvas>
    <a href="/me"><img alt="Thumb" width=40 height=40 src="/logo"></a> <a href="/notes.txt">Notes</a> <a href="/moved" download="Zürich.txt">Renamed</a> <a href="/gone">Gone</a>
    <a id=made download="made.csv">Made</a> <button onclick="location = '/export'">Export</button> <button>Idle</button>
    <script>made.href = URL.createObjectURL(new Blob(["a,b"]))</script>`,
  "/logo": ({ headers }) => (headers.get("referer") ? typed(PNG, "image/png") : new Response("", { status: 403 })),
  "/notes.txt": ({ headers }) => (headers.get("cookie") ? typed(headers.get("cookie"), "text/plain") : redirect("/me")),
  "/moved": () => redirect("/notes.txt"),
  "/export": () => typed("x,y", "text/csv", { "content-disposition": 'attachment; filename="export.csv"' }),
  "/inline": () => typed("%PDF-", "application/pdf", { "content-disposition": 'inline; filename="terms.pdf"' }),
  "/huge": () => typed(new Uint8Array(200_000), "video/mp4"),
});
const errand = await startErrand({ MAX_DOWNLOAD_BYTES: 100_000 });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const call = newContext(errand);
await call("browser.open", { url: `${site.url}/login?user=ann` });
await call("browser.open", { url: site.url });

test.each([
  [{ target: "Notes" }, "notes.txt", "user=ann"],
  [{ target: "Renamed" }, "Zürich.txt", "user=ann"],
  [{ target: "Logo" }, "logo.png", PNG.toString("latin1")],
  [{ target: "Thumb" }, "logo-2.png", PNG.toString("latin1")],
  [{ target: "Made" }, "made.csv", "a,b"],
  [{ target: "Export" }, "export.csv", "x,y"],
  [{ target: "css=#chart" }, "download.png", expect.stringContaining("PNG")],
  [{ url: "/inline" }, "terms.pdf", "%PDF-"],
  [{ url: `${site.url}/me` }, expect.stringMatching(/^me\.html?$/), expect.stringContaining("Hello ann")],
])("%j is saved, with the login, and the page stays", async (args, name, content) => {
  const { files } = await call("browser.download", args);
  expect(files.map(({ filename, bytes }) => [filename, bytes.toString("latin1")])).toEqual([[name, content]]);
  expect(await call.text("browser.tabs")).toMatch(/^1 tab is open.\n1\. \S+\/ \(current\)$/);
});

test.concurrent.each([
  [{ target: "Gone" }, "HTTP 404"],
  [{ target: "Idle" }, "No download began"],
  [{ url: "/huge" }, "ERRAND_MAX_DOWNLOAD_BYTES"],
  [{ url: "/notes.txt" }, "may have been signed out"],
  [{ url: `http://other.localhost:${site.port}/inline` }, "private address"],
  [{}, "either target or url"],
])("%j fails with %p", async (args, cause) => {
  const stranger = newContext(errand);
  await stranger("browser.open", { url: site.url });
  await expect(stranger("browser.download", args)).rejects.toThrow(cause);
});

test("plain steps download by name", async () => {
  const task = await runTask(errand, { task: `open ${site.url}, download Export` });
  expect([task.status, JSON.stringify(task.artifacts)]).toEqual(["succeeded", expect.stringContaining("export.csv")]);
});
