import { afterAll, describe, expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { ERRAND, startErrand, tempDir } from "../support/errand.ts";

const dir = tempDir({
  "root/in/é note.txt": "inside",
  "root-beside/other.txt": "outside",
  "script.js": `export default async (task, ctx) => {
    if (task === "ask") await ctx.ask("Sure?");
    const files = ctx.message.parts.filter(({ kind }) => kind === "file");
    return (await Promise.all(files.map(async ({ filename }) => filename + "=" + (await Bun.file(ctx.workspaceDir + "/" + filename).text())))).join();
  };`,
});
const root = join(dir, "root");
symlinkSync(join(dir, "root-beside"), join(root, "link"));
const HEADLESS_SCRIPT = join(dir, "script.js");
const clients = [];
afterAll(() => Promise.all(clients.map((client) => client.close())));

async function connect(transport, { roots, ...options } = {}) {
  const client = new Client(
    { name: "test", version: "1" },
    { ...options, capabilities: { elicitation: {}, ...(roots && { roots: {} }) } },
  );
  if (roots) client.setRequestHandler("roots/list", () => ({ roots: [{ uri: Bun.pathToFileURL(root).href }] }));
  client.setRequestHandler("elicitation/create", () => ({ action: "accept", content: { answer: "yes" } }));
  clients.push(client);
  await client.connect(transport);
  const call = async (name, args) => (await client.callTool({ name, arguments: args })).content[0].text;
  return { call, send: (file, task = "read") => call("run_browser_task", { task, files: [file] }) };
}

function stdio() {
  const [command, ...args] = ERRAND;
  const home = tempDir();
  const env = { HOME: home, ERRAND_DATA_DIR: home, ERRAND_HEADLESS_SCRIPT: HEADLESS_SCRIPT };
  return new StdioClientTransport({ command, args: [...args, "mcp"], cwd: dir, env, stderr: "ignore" });
}

describe.each([
  ["2025-11-25", {}],
  ["2026-07-28", { versionNegotiation: { mode: { pin: "2026-07-28" } } }],
])("on stdio, in revision %s", (_, options) => {
  test("a path is read within the client's roots, and nowhere else", async () => {
    const { send, call } = await connect(stdio(), { ...options, roots: true });
    const inside = join(root, "in/é note.txt");
    for (const path of [inside, "in/é note.txt", Bun.pathToFileURL(inside).href]) {
      expect(await send({ path })).toBe("é note.txt=inside");
    }
    expect(await send({ path: inside }, "ask")).toBe("é note.txt=inside");
    for (const path of [
      join(dir, "root-beside/other.txt"),
      "../root-beside/other.txt",
      "link/other.txt",
      "script.js",
      "none",
    ]) {
      expect(await send({ path })).toStartWith(`There is no file ${path} within the client's roots`);
    }
    expect(await call("add_files", { files: [{ path: inside, name: "a.txt" }] })).toContain("a.txt");
    expect(await call("files_read", { path: "a.txt" })).toContain("inside");
  });
});

test("a client with no roots can send content, and no path", async () => {
  const { send } = await connect(stdio());
  expect(await send({ name: "a.txt", base64: btoa("sent") })).toBe("a.txt=sent");
  expect(await send({ path: join(root, "in/é note.txt") })).toContain("this client offers none");
});

test("over HTTP there are no paths, whatever roots the client has", async () => {
  await using errand = await startErrand({ TASK_MODE: "tools", HEADLESS_SCRIPT });
  const { send } = await connect(new StreamableHTTPClientTransport(new URL(`${errand.url}/mcp`)), { roots: true });
  expect(await send({ name: "a.txt", base64: btoa("sent") })).toBe("a.txt=sent");
  expect(await send({ path: join(root, "in/é note.txt") })).toContain('"path" is not a known field');
  await clients.pop().close();
});
