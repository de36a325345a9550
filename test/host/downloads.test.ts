import { afterAll, expect, test } from "bun:test";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { eventText } from "../../src/core/page-text.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { newContext, peakMemoryOf, runTask, startBrowser } from "./support.ts";

const MiB = 2 ** 20;
const attachment = (body, name) =>
  new Response(body, {
    headers: { "content-disposition": `attachment; filename*=UTF-8''${encodeURIComponent(name)}` },
  });
const megabytes = (count) =>
  new ReadableStream({ pull: (stream) => (count-- > 0 ? stream.enqueue(new Uint8Array(MiB)) : stream.close()) });
let finishSlow = () => {};
const site = startSite({
  "/": () => `<a href="/missing" download>Missing</a> <a href="/report">Report</a> <a href="/report" target="_blank">Elsewhere</a>
    <button onclick="Object.assign(document.createElement('a'), { href: window.URL.createObjectURL(new Blob(['a,b'])), download: '../rows.csv' }).click()">Export</button>
    <iframe src="http://localhost:${site.port}/framed"></iframe>`,
  "/picker": `<button onclick="window.showSaveFilePicker ? showSaveFilePicker() : location = '/report'">Save</button>`,
  "/framed": `<a href="/report">Framed</a>`,
  "/report": () => attachment("figures", "résumé 1.txt"),
  "/large": () => attachment(megabytes(200), "large.bin"),
  "/endless": () => attachment(megabytes(Infinity), "endless.bin"),
  "/slow": () => {
    const start = (stream) => {
      stream.enqueue(new Uint8Array(4096));
      finishSlow = () => stream.close();
    };
    return attachment(new ReadableStream({ start }), "slow.bin");
  },
});
const errand = await startErrand();
const browser = startBrowser({ maxDownloadBytes: MiB });
afterAll(() => Promise.all([errand.stop(), browser.close(), site.stop()]));

test("a page that would rather use a save dialog gives a download", async () => {
  const call = newContext(errand);
  await call("browser.open", { url: `${site.url}/picker` });
  expect(String((await call("browser.click", { target: "Save" })).files[0]?.bytes)).toBe("figures");
});

test("downloads come back as files with safe names: from a link, a blob, a popup and another site's frame", async () => {
  const call = newContext(errand);
  await call("browser.open", { url: site.url });
  const files = [];
  for (const target of ["Report", "Export", "Elsewhere", "Framed"]) {
    const reply = await call("browser.click", { target });
    expect(reply.text).toContain(`Downloaded "${reply.files[0]?.filename}"`);
    expect(reply.text).not.toContain("new tab");
    files.push(...reply.files);
  }
  expect(files.map(({ bytes }) => String(bytes))).toEqual(["figures", "a,b", "figures", "figures"]);
  expect(files[0].filename).toBe("résumé 1.txt");
  expect(files[1]).toMatchObject({
    filename: expect.stringMatching(/^[^./]*rows\.csv$/),
    mediaType: expect.stringContaining("text/csv"),
  });
  expect(new Set(files.map(({ filename }) => filename)).size).toBe(4);
  expect(await call.text("browser.tabs")).toStartWith("1 tab is open");
});

test("a download that the server refuses says so", async () => {
  // Several times, since the page's and the browser's news of a download race with the end of the click.
  for (const call of Array.from({ length: 3 }, () => newContext(errand))) {
    await call("browser.open", { url: site.url });
    for (let click = 0; click < 5; click++)
      expect(await call.text("browser.click", { target: "Missing" })).toContain("failed: the server refused it");
  }
});

test.skipIf(process.platform !== "linux")("a large download passes through without being held", async () => {
  await runTask(errand, { task: `open ${site.url}/report` });
  const before = peakMemoryOf(errand.pid);
  const { id } = await runTask(errand, { task: `open ${site.url}/large` });
  expect(peakMemoryOf(errand.pid) - before).toBeLessThan(100 * MiB);
  const tail = await errand.fetch(`/tasks/${id}/artifacts/large.bin`, { headers: { range: "bytes=-1" } });
  expect(tail.headers.get("content-range")).toEndWith(`/${200 * MiB}`);
});

test("a download past the limit is stopped, by name of the setting", async () => {
  const session = browser.newSession();
  await browser.turn(session, async ({ open, workspace }) => {
    await open(`${site.url}/endless`);
    await until(() => /failed.*ERRAND_MAX_DOWNLOAD_BYTES/.test(session.takeEvents().map(eventText).join()));
    expect(await workspace.collect()).toEqual([]);
  });
});

test("a turn's end waits for its downloads, unless it was stopped", async () => {
  const session = browser.newSession();
  const savedAfter = async (interrupt, signal) => {
    const work = async ({ open, workspace }) => {
      await open(`${site.url}/slow`);
      await until(() => session.context.downloads.running.length > 0);
      setImmediate(interrupt);
      return workspace;
    };
    return (await browser.turn(session, work, signal)).saved;
  };
  expect(await savedAfter(() => finishSlow())).toMatchObject([{ filename: "slow.bin", size: 4096 }]);
  const stop = new AbortController();
  expect(await savedAfter(() => stop.abort(), stop.signal)).toEqual([]);
  expect(session.context.downloads.running).toEqual([]);
});

test("a download that finishes between turns goes to the next", async () => {
  const session = browser.newSession();
  await browser.turn(session, ({ open }) => open(site.url));
  await session.context.tabs.current.evaluate(() => document.links[1].click());
  const { chromium, id } = session.context;
  const staging = join(chromium.process.downloadDir, id);
  await until(() => existsSync(staging) && readdirSync(staging).some((name) => !name.endsWith(".crdownload")));
  await browser.turn(session, ({ workspace }) => until(() => workspace.saved.length === 1));
  expect(session.takeEvents().map(eventText)).toEqual(['Downloaded "résumé 1.txt" (7 bytes).']);
});
