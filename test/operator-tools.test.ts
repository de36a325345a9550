import { afterAll, expect, test } from "bun:test";
import { runErrand, startErrand, tempDir } from "./support/errand.ts";
import { callTool } from "./support/tools.ts";

const files = {
  "tools/helper.ts": "export const double = (n: number) => n * 2;",
  "tools/notes.md": "Not a module.",
  "tools/Main.TS": `\uFEFFimport { double } from "./helper.ts";\r
    class OutOfStock extends Error {}\r
    const tool = (name, handler, more) => ({ name: "t." + name, description: name, handler, ...more });\r
    export const tools = [\r
      tool("double", ({ n }) => double(n), { input: { type: "object", properties: { n: { type: "number" } } } }),\r
      tool("blob", () => new Blob(["a"], { type: "image/gif" })),\r
      tool("nothing", () => {}, { deprecated: true }),\r
      tool("throws", () => { throw new OutOfStock("none left") }),\r
      tool("stray", () => { Promise.reject(new Error("stray")); return "fine" }),\r
      tool("hangs", () => new Promise(() => {})),\r
      tool("asks", (_, ctx) => ctx.ask("Sure?")),\r
      tool("saves", async (_, { saveFile }) => saveFile("a.txt", "x")),\r
    ];`,
};
const errand = await startErrand({ TOOLS: "tools", TASK_MODE: "tools", WALL_CLOCK_SECS: 1 }, { files });
afterAll(() => errand.stop());

test.each([
  ["t.double", { n: 2 }, [{ data: 4 }]],
  ["t.blob", {}, [{ raw: "YQ==", mediaType: "image/gif" }]],
  ["t.nothing", {}, [{ data: null }]],
  ["t.stray", {}, [{ text: "fine" }]],
  ["t.saves", {}, [{ text: "a.txt" }, { raw: "eA==", filename: "a.txt" }]],
  ["t.throws", {}, [{ data: { error: "none left", type: "OutOfStock" } }]],
  ["t.double", { n: "2" }, [{ data: { error: expect.stringContaining("n: "), type: "InvalidError" } }]],
  ["t.hangs", {}, [{ data: { error: expect.stringContaining("wall clock"), type: "TimeoutError" } }]],
  ["t.asks", {}, [{ data: { error: expect.stringContaining("Sure?"), type: "UnsupportedError" } }]],
  ["browser.open", {}, [{ data: { error: expect.stringContaining("t.double"), type: "NotFoundError" } }]],
])("%s with %j", async (tool, args, parts) => {
  expect(await callTool(errand, tool, args)).toMatchObject(parts);
});

test("GET /tools gives the input schemas", async () => {
  const { tools } = await (await errand.fetch("/tools")).json();
  expect(tools[0]).toEqual({
    name: "t.double",
    description: "double",
    input: { type: "object", properties: { n: { type: "number" } } },
  });
});

const one = (name) => `export const tools = [{ name: "${name}", description: "d", handler() {} }];`;

test.each([
  [{ "a.ts": one("greet") }, "a.ts", /a\.ts: tool "greet" needs a name with a dotted namespace/],
  [{ "a.ts": one("x.y"), "b.ts": one("x.y") }, "a.ts, b.ts", /Two tools are named x\.y/],
  [{ "a.ts": "export default []" }, "a.ts", /a\.ts must have `export const tools/],
  [{ "a.ts": "\nexport const tools = [;" }, "a.ts", /a\.ts:2 does not load/],
  [{ "a.ts": "\n\nnope();" }, "a.ts", /a\.ts:3 does not load: nope is not defined/],
  [{}, "gone.ts", /gone\.ts does not exist/],
])("a bad tools file stops start-up: %#", async (files, TOOLS, message) => {
  const settings = { TOOLS, TASK_MODE: "tools" };
  const { code, stderr } = await runErrand(["serve", "--port", "0"], { settings, cwd: tempDir(files) });
  expect([code, stderr]).toEqual([1, expect.stringMatching(message)]);
});

test("errand send calls a tool, and fails when the tool does", async () => {
  const send = (call) => runErrand(["send", errand.url, JSON.stringify(call)]);
  expect(await send({ tool: "t.double", args: { n: 4 } })).toMatchObject({ code: 0, stdout: "8\n" });
  expect(await send({ tool: "t.throws" })).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("none left"),
  });
});
