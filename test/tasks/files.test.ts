import { afterAll, expect, test } from "bun:test";
import * as fc from "fast-check";
import { isPlainName, safeFileName } from "../../src/core/file-names.ts";
import { startSite } from "../support/site.ts";
import { startScripted } from "./support.ts";

const errand = await startScripted({ MAX_WORKSPACE_BYTES: 3_000_000, NO_RETRY: 1 });
afterAll(() => errand.stop());

const filesOf = (task) => task.artifacts.flatMap(({ parts }) => parts.flatMap(({ file }) => file ?? []));
const FS = 'const fs = await import("node:fs"), dir = ctx.workspaceDir;';

test("every file left in the workspace comes back inline, with its media type", async () => {
  const task = await errand.send(`${FS}
    await ctx.saveFile("résumé 1.csv", "a,b");
    await ctx.saveFile("résumé 1.csv", "c,d");
    await ctx.saveFile("blob", new Uint8Array([1, 2]), "image/png");
    fs.writeFileSync(dir + "/REPORT.PDF", "%PDF");
    fs.mkdirSync(dir + "/deep");
    fs.writeFileSync(dir + "/deep/data.json", "{}");
    return "done"`);
  expect(task.artifacts[0].parts).toEqual([{ kind: "text", text: "done" }]);
  expect(filesOf(task).map(({ name, mimeType, bytes }) => [name, mimeType, atob(bytes)])).toEqual([
    ["résumé 1.csv", "text/csv", "a,b"],
    ["résumé 1-2.csv", "text/csv", "c,d"],
    ["blob", "image/png", "\x01\x02"],
    ["REPORT.PDF", "application/pdf", "%PDF"],
    ["deep-data.json", "application/json", "{}"],
  ]);
  const download = await errand.fetch(`/tasks/${task.id}/artifacts/${encodeURIComponent("résumé 1-2.csv")}`);
  expect(download.headers.get("content-disposition")).toContain("filename*=UTF-8''r%C3%A9sum%C3%A9%201-2.csv");
  expect(await download.text()).toBe("c,d");
  expect((await errand.fetch(`/tasks/${task.id}/artifacts/blob`)).headers.get("content-type")).toBe("image/png");
});

test("a failed task keeps its files", async () => {
  expect((await errand.run('await ctx.saveFile("so far.txt", "x"); throw 1')).artifacts).toEqual(["so far.txt"]);
});

test("past either inline limit, files are links", async () => {
  const task = await errand.send(`await ctx.saveFile("big", new Uint8Array(262145));
    for (let n = 0; n < 5; n++) await ctx.saveFile("edge", new Uint8Array(262144))`);
  const files = filesOf(task);
  expect(files.map(({ bytes }) => Boolean(bytes))).toEqual([false, true, true, true, true, false]);
  expect(files[0].uri).toBe(`${errand.url}/tasks/${task.id}/artifacts/big`);
  expect(await (await fetch(files[0].uri)).bytes()).toHaveLength(262145);
});

test("links are built from the public URL, or from Host and X-Forwarded-Proto", async () => {
  const proxied = { host: "agent.example", "x-forwarded-proto": "https" };
  for (const [A2A_PUBLIC_URL, base] of [
    ["", "https://agent.example"],
    ["https://public.example/errand/", "https://public.example/errand"],
  ]) {
    await using server = await startScripted({ A2A_PUBLIC_URL, A2A_INLINE_MAX_BYTES: 0, A2A_TOKEN: "t" });
    const task = await server.send('await ctx.saveFile("a b#.txt", "x")', {}, proxied);
    expect(filesOf(task)[0].uri).toBe(`${base}/tasks/${task.id}/artifacts/a%20b%23.txt`);
  }
});

test("Range gives part of a file", async () => {
  const { id } = await errand.run('await ctx.saveFile("n.txt", "0123456789")');
  const ranged = async (range) => {
    const response = await errand.fetch(`/tasks/${id}/artifacts/n.txt`, { headers: { range } });
    return [response.status, response.headers.get("content-range"), await response.text()];
  };
  expect(await ranged("bytes=2-4")).toEqual([206, "bytes 2-4/10", "234"]);
  expect(await ranged("bytes=7-")).toEqual([206, "bytes 7-9/10", "789"]);
  expect(await ranged("bytes=-2")).toEqual([206, "bytes 8-9/10", "89"]);
  expect(await ranged("bytes=8-99")).toEqual([206, "bytes 8-9/10", "89"]);
  expect(await ranged("bytes=10-")).toEqual([416, "bytes */10", ""]);
  expect(await ranged("lines=1-2")).toEqual([200, null, "0123456789"]);
});

test("only plain files of that task are served, and never as a page", async () => {
  const other = await errand.run('await ctx.saveFile("other.txt", "x")');
  const task = await errand.run(`${FS}
    fs.symlinkSync("${errand.cwd}/script.ts", dir + "/link.txt");
    fs.symlinkSync("${errand.cwd}", dir + "/folder");
    await ctx.saveFile("../../page.html", "<script>alert(1)</script>")`);
  expect(task.artifacts).toEqual(["page.html"]);
  for (const name of [
    "link.txt",
    "folder",
    "folder%2Fscript.ts",
    `..%2F${other.id}%2Fother.txt`,
    "other.txt",
    "a%00",
  ]) {
    expect([name, (await errand.fetch(`/tasks/${task.id}/artifacts/${name}`)).status]).toEqual([name, 404]);
  }
  expect((await errand.fetch("/tasks/..%2F../artifacts/errand.db")).status).toBe(404);
  const { headers } = await errand.fetch(`/tasks/${task.id}/artifacts/page.html`);
  expect(headers.get("content-disposition")).toStartWith("attachment");
  expect(headers.get("content-security-policy")).toStartWith("sandbox");
  expect(headers.get("x-content-type-options")).toBe("nosniff");
});

test("data parts reach the runner, and files land in the workspace", async () => {
  const site = startSite({ "/list%20b.txt": () => new Response("by url") });
  const parts = [
    { kind: "data", data: { n: 7 } },
    { kind: "file", file: { name: "../a.txt", bytes: btoa("inline") } },
    { kind: "file", file: { uri: `${site.url}/list%20b.txt` } },
  ];
  const task = await errand.send(
    `${FS} const [, { data }, ...files] = ctx.message.parts;
     return [data.n, ...files.map(({ filename }) => filename + "=" + fs.readFileSync(dir + "/" + filename))].join()`,
    { parts },
  );
  site.stop();
  expect(task.text).toBe("7,a.txt=inline,list b.txt=by url");
});

test("a file past the workspace limit is refused, and the others are kept", async () => {
  const task = await errand.run('await ctx.saveFile("a", "x"); await ctx.saveFile("b", new Uint8Array(3_000_000))');
  expect([task.error, task.artifacts]).toEqual([expect.stringContaining("ERRAND_MAX_WORKSPACE_BYTES"), ["a"]]);
});

test("any name becomes a plain, visible one", () => {
  const piece = fc.oneof(fc.string({ unit: "binary" }), fc.constantFrom("/", "\\", "..", ".", " ", "é".repeat(150)));
  fc.assert(
    fc.property(fc.array(piece), (pieces) => {
      const name = safeFileName(pieces.join(""));
      expect(isPlainName(name) && name.isWellFormed()).toBe(true);
      expect(name).not.toMatch(/^[.-]|\p{Cc}/u);
    }),
    { seed: 3, numRuns: 500 },
  );
});
