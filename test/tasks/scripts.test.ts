import { afterAll, expect, test } from "bun:test";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { framesOf, startScripted } from "./support.ts";

const errand = await startScripted({ TASK_MODE: "browser", NO_RETRY: 1 });
afterAll(() => errand.stop());

test("emitted text and progress stream in order, before the answer", async () => {
  const parts = [{ kind: "text", text: 'ctx.emit("one"); ctx.progress("two"); return "three"' }];
  const params = { message: { role: "user", messageId: "m", parts } };
  const frames = await framesOf(await errand.post("/a2a", { jsonrpc: "2.0", id: 1, method: "message/stream", params }));
  const said = frames.map(({ data }) => data.result.status).filter((status) => status?.message);
  expect(said.map(({ state, message }) => [state, message.parts[0].text])).toEqual([
    ["working", "one"],
    ["working", "two"],
    ["completed", "three"],
  ]);
});

test("a script that only emits has that text as its answer", async () => {
  expect((await errand.run('ctx.emit("a"); ctx.emit("b")')).output).toBe("ab");
});

test("a task that never touches the browser takes no browser context", async () => {
  await errand.send("return 1");
  expect(await errand.metric('browser_contexts{state="live"}')).toBe(0);
});

test("chunks of a published artifact are joined, after the answer", async () => {
  const { artifacts } = await errand.send(`
    ctx.publish({ id: "log", parts: [{ kind: "text", text: "a" }], lastChunk: false });
    ctx.publish({ id: "log", parts: [{ kind: "data", data: { b: 1 } }], append: true });
    return "done"`);
  expect(artifacts.map(({ artifactId, parts }) => [artifactId, parts.length])).toEqual([
    ["answer", 1],
    ["log", 2],
  ]);
});

test.each([
  ['throw "a string"', "a string"],
  ["process.exit(0)", "process.exit"],
  ['setTimeout(() => { throw new Error("stray") }); await new Promise(() => {})', "stray"],
  ['async function main() { await ctx.saveFile("a", "x"); throw new Error("late") } main(); return 1', "late"],
  ['[1].forEach(async (row) => { await ctx.saveFile("a", "x"); row.a.b }); return 1', "undefined is not an object"],
  ['Promise.reject(new Error("lost")); return 1', "lost"],
  ['ctx.call("browser.open", { url: 5 }); return 1', "url"],
  ["const loop = {}; loop.loop = loop; return loop", "cyclic"],
  ['await ctx.call("browser.open", { url: 1n })', "BigInt"],
  ['ctx.publish({ parts: ["text"] }); return 1', "ctx.publish takes"],
  ['await ctx.call("browser.open", { url: 5 })', "url"],
])("%s fails its task alone", async (script, cause) => {
  expect(await errand.run(script)).toMatchObject({ status: "failed", error: expect.stringContaining(cause) });
  expect((await errand.run("return 1")).output).toBe(1);
});

test("calls that a script did not await are finished before its task is", async () => {
  const script = '(async () => { for (const name of "abc") await ctx.saveFile(name, "x") })(); return 1';
  expect((await errand.run(script)).artifacts).toEqual(["a", "b", "c"]);
});

test("a script fails if it leaves a dialog open, and a failed action that it caught is a warning", async () => {
  const site = startSite({ "/": `<button onclick="confirm('Delete it?')">Delete</button>` });
  const open = (path) => `await ctx.call("browser.open", { url: "${site.url}${path}" })`;
  const asked = await errand.run(`${open("/")}; await ctx.call("browser.click", { target: "Delete" }); return 1`);
  const caught = await errand.run(`${open("/missing")}.catch(() => {}); return 1`);
  await site.stop();
  expect(asked).toMatchObject({ status: "failed", error: expect.stringContaining("Delete it?") });
  expect(caught).toMatchObject({ status: "succeeded", warnings: [expect.stringContaining("404")] });
});

test("what a finished script left running cannot act in the next task", async () => {
  await errand.run('globalThis.leftOver = () => { ctx.emit("leak"); ctx.saveFile("leak.txt", "x") }');
  const next = await errand.run('leftOver(); await ctx.saveFile("mine.txt", "x"); ctx.emit("mine")');
  expect([next.output, next.artifacts]).toEqual(["mine", ["mine.txt"]]);
});

test.each([
  ["a syntax error", "const a = 1;\n\nexport default function ( {{\n", /script\.ts:3 does not load/],
  ["a throw", 'const a: number = 1;\n\nthrow new Error("no key");\n', /script\.ts:3 does not load: no key/],
  ["a missing import", '\nimport "./gone.ts";\nexport default () => 1', /script\.ts.* does not load.*gone\.ts/],
  ["no default export", "export const run = () => 1", /script\.ts does not load: its default export/],
])("%s stops start-up", async (_, source, message) => {
  const settings = { HEADLESS_SCRIPT: "script.ts", TASK_MODE: "tools" };
  const { code, stderr } = await runErrand(["serve", "--port", "0"], {
    settings,
    cwd: tempDir({ "script.ts": source }),
  });
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test("a script saved with a BOM and CRLF imports its own modules and packages", async () => {
  const cwd = tempDir({
    "script.ts":
      '\uFEFFimport { a } from "./a.ts";\r\nimport b from "b";\r\nexport default () => (console.log("noise"), a + b);\r\n',
    "a.ts": 'export const a: string = "A";',
    "node_modules/b/package.json": '{"name": "b", "main": "lib.js"}',
    "node_modules/b/lib.js": 'module.exports = "B";',
  });
  const { stdout } = await runErrand(["run", "x"], {
    settings: { HEADLESS_SCRIPT: "script.ts", TASK_MODE: "tools" },
    cwd,
  });
  expect(stdout).toBe("AB\n");
});

test("a slip in a script's code is reported with its line", async () => {
  const cwd = tempDir({ "s.ts": "export default (task: string) => {\n\n  return JSON.parse(task).y;\n};" });
  const { stderr } = await runErrand(["run", "null"], {
    settings: { HEADLESS_SCRIPT: "s.ts", TASK_MODE: "tools" },
    cwd,
  });
  expect(stderr).toEndWith("(s.ts:3)\n");
});
