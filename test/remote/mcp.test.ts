import { afterAll, describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { ROOT, tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { connected, startCaller } from "./caller.ts";
import { EVERYTHING, startEverything } from "./mcp-servers.ts";

const sdk = (path) => JSON.stringify(Bun.resolveSync(`@modelcontextprotocol/${path}`, ROOT));
const dir = tempDir({
  "newest.js": `
    import { McpServer } from ${sdk("server")};
    import { serveStdio } from ${sdk("server/stdio")};
    const text = (text) => ({ content: [{ type: "text", text }] });
    serveStdio(() => {
      const server = new McpServer({ name: "newest", version: "1" });
      server.registerTool("pid", {}, () => text(String(process.pid)));
      server.registerTool("refuse", {}, () => ({ ...text("Not today"), isError: true }));
      server.registerTool("count", {}, () => ({ ...text("Found 2 rows"), structuredContent: { ids: [7, 9] } }));
      server.registerTool("wrapped", {}, () => ({ ...text("[7, 9]"), structuredContent: { result: [7, 9] } }));
      server.registerTool("crash", {}, () => process.exit(1));
      server.registerTool("grow", {}, () => (server.registerTool("grown", {}, () => text("here")), text("ok")));
      server.registerTool("hang", {}, async ({ mcpReq }) => {
        mcpReq.signal.addEventListener("abort", () => Bun.write("canceled", ""));
        await Bun.write("hanging", "");
        return new Promise(() => {});
      });
      return server;
    }, { legacy: "reject" });`,
});
const everything = await startEverything();
const headers = { "X-Key": "k3y" };
const errand = await startCaller(
  [
    { name: "stdio", command: process.execPath, args: [EVERYTHING], env: { OWN: "mine" } },
    { name: "http", server_type: "http", url: `${everything.url}/mcp`, headers },
    { name: "sse", server_type: "sse", url: `${everything.url}/sse`, headers },
    { name: "newest", command: process.execPath, args: ["newest.js"], work_dir: dir },
  ],
  { A2A_TOKEN: "our-token", OFFER_REMOTE_TOOLS: 1 },
  { env: { OPENAI_API_KEY: "our-key" } },
);
await connected(errand, 4);
afterAll(async () => {
  await errand.stop();
  everything.stop();
});

describe.each(["stdio", "http", "sse"])("the reference server over %s", (name) => {
  test("gives text, data and images, with arguments checked", async () => {
    const { id, results } = await errand.run([
      [`${name}__get-sum`, { a: 2, b: 3 }],
      [`${name}__get-sum`, { a: "two", b: 3 }],
      [`${name}__get-structured-content`, { location: "Chicago" }],
      [`${name}__get-tiny-image`, {}],
    ]);
    expect(results.slice(0, 3)).toEqual([
      "The sum of 2 and 3 is 5.",
      { threw: expect.stringContaining("number") },
      expect.objectContaining({ temperature: expect.any(Number) }),
    ]);
    expect(Buffer.from(await errand.file(id, "image.png")).toString("latin1", 1, 4)).toBe("PNG");
  });

  test("shows its progress in our stream", async () => {
    const stream = await errand.stream([[`${name}__trigger-long-running-operation`, { duration: 0.1, steps: 2 }]]);
    expect(stream).toContain(`${name}: 1 of 2`);
  });
});

test("configured headers go with every request", () => {
  expect([...new Set(everything.requests.map((request) => request.headers["x-key"]))]).toEqual(["k3y"]);
});

test("a child gets its own env and the basics, and none of our keys", async () => {
  const env = JSON.parse(await errand.call("stdio__get-env", {}));
  expect(Object.keys(env).sort()).toEqual(["HOME", "OWN", "PATH"]);
});

test("a server that has forgotten our session is joined afresh", async () => {
  await everything.forgetSessions();
  await until(() => errand.log().includes("The remote sse is down"));
  for (const name of ["http", "sse"]) expect(await errand.call(`${name}__echo`, { message: "hi" })).toBe("Echo: hi");
});

test("a connection that breaks during a call fails it", async () => {
  const id = await errand.start([["http__trigger-long-running-operation", { duration: 60, steps: 600 }]]);
  let seen = "";
  for await (const text of (await errand.fetch(`/tasks/${id}/events`)).body.pipeThrough(new TextDecoderStream())) {
    seen += text;
    if (seen.includes("1 of 600")) break;
  }
  everything.dropConnections();
  expect((await errand.finish(id)).results).toEqual([{ threw: expect.stringContaining("not sent again") }]);
});

test("a tool's failure is the call's", async () => {
  expect(await errand.call("newest__refuse", {})).toEqual({ threw: "newest: Not today" });
});

test("cancelling our task cancels the call", async () => {
  const id = await errand.start([["newest__hang", {}]]);
  await until(() => existsSync(join(dir, "hanging")));
  await errand.cancel(id);
  await until(() => existsSync(join(dir, "canceled")));
});

test("a tool that the server adds appears, and is offered when the operator says so", async () => {
  await errand.call("newest__grow", {});
  await until(async () => (await (await errand.fetch("/tools")).text()).includes("newest__grown"));
  expect(await errand.call("newest__grown", {})).toBe("here");
});

test("structured content is kept beside a text that says something else", async () => {
  expect(await errand.call("newest__count")).toBe('Found 2 rows\n{"ids":[7,9]}');
  expect(await errand.call("newest__wrapped")).toBe("[7, 9]");
});

test("a child that dies fails its call, is started again, and ends with the server", async () => {
  const { results } = await errand.run(["pid", "crash", "pid"].map((tool) => [`newest__${tool}`, {}]));
  expect(results).toEqual([
    expect.stringMatching(/^\d+$/),
    { threw: expect.stringMatching(/closed/i) },
    expect.stringMatching(/^\d+$/),
  ]);
  expect(results[2]).not.toBe(results[0]);
  await errand.stop();
  expect(() => process.kill(Number(results[2]), 0)).toThrow();
});
