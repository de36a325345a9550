import { expect, test } from "bun:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { createServer } from "errand";
import pino from "pino";
import { tempDir } from "./support/errand.ts";
import { callTool } from "./support/tools.ts";

function host(options) {
  const server = createServer({ taskMode: "tools", dataDir: tempDir(), logLevel: "silent", ...options });
  const request = (path, init) => server.fetch(new Request(`http://localhost${path}`, init));
  const post = (path, body, headers) => request(path, { method: "POST", body: JSON.stringify(body), headers });
  const send = async (text, headers) => {
    const message = { messageId: "m", role: "ROLE_USER", parts: [{ text }] };
    return (await post("/message:send", { message }, headers)).json();
  };
  return { ...server, request, post, send };
}

const greet = { name: "app.greet", description: "Greet", handler: ({ name = "you" }) => `Hello, ${name}!` };

test("fetch serves with no port open", async () => {
  await using server = host({
    tools: [greet],
    name: "Greeter",
    description: "Greets",
    publicUrl: "https://g.example/",
  });
  const card = await (await server.request("/.well-known/agent-card.json")).json();
  expect(card).toMatchObject({ name: "Greeter", description: "Greets", url: "https://g.example/a2a" });
  expect(await callTool(server, "app.greet", { name: "Ada" })).toMatchObject([{ text: "Hello, Ada!" }]);
});

test("listen opens a port, and stop closes it and frees the data folder", async () => {
  const dataDir = tempDir();
  const server = host({ dataDir });
  const { url } = await server.listen(0);
  expect((await fetch(`${url}/healthz`)).status).toBe(200);
  await server.stop();
  await expect(fetch(`${url}/healthz`)).rejects.toThrow();
  await using next = host({ dataDir });
  expect((await next.request("/readyz")).status).toBe(200);
});

test("a host's registry is listed afresh, and invoked by name", async () => {
  const listed = [{ name: "app.one", description: "One" }];
  await using server = host({ registry: { list: () => listed, invoke: (name, args) => ({ name, args }) } });
  listed.push({ name: "app.two", description: "Two", input: { type: "object", required: ["n"] } });
  expect(await callTool(server, "app.two", { n: 1 })).toMatchObject([{ data: { name: "app.two", args: { n: 1 } } }]);
  expect(await callTool(server, "app.two", {})).toMatchObject([{ data: { type: "InvalidError" } }]);
});

test.each(["tools/list", "tools/call"])("MCP's %s logs a registry's error, and does not show it", async (method) => {
  const logged = [];
  const logger = pino({ level: "error" }, { write: (line) => logged.push(JSON.parse(line)) });
  let broken = false;
  const list = () => {
    if (broken) throw new Error("db password hunter2");
    return [];
  };
  await using server = host({ logger, registry: { list, invoke() {} } });
  await using client = Object.assign(new Client({ name: "test", version: "1" }), {
    [Symbol.asyncDispose]: () => client.close(),
  });
  const fetch = (url, init) => server.fetch(new Request(url, init));
  await client.connect(new StreamableHTTPClientTransport(new URL("http://localhost/mcp"), { fetch }));
  broken = true;
  const error = await (method === "tools/list" ? client.listTools() : client.callTool({ name: "app_one" })).catch(
    (error) => error,
  );
  expect(error.message).toContain("An internal error occurred");
  expect(error.message).not.toContain("hunter2");
  expect(logged).toMatchObject([{ err: { stack: expect.stringContaining("hunter2") } }]);
});

test("a host's runner takes the tasks, and its rule picks the direct calls", async () => {
  await using server = host({
    tools: [greet],
    runner: async (task, ctx) => `${await ctx.call("app.greet")} ${task}`,
    directCall: ({ parts: [{ text }] }) =>
      text.startsWith("@") ? { name: "app.greet", args: { name: text } } : undefined,
  });
  expect((await server.send("work")).task.status.message.parts[0].text).toBe("Hello, you! work");
  expect((await server.send("@ada")).message.parts[0].text).toBe("Hello, @ada!");
});

test("an async validator names callers, who do not see each other's tasks", async () => {
  const tokenValidator = async (token) => ({ a: "ann", b: "bob" })[token];
  await using server = host({ tokenValidator, runner: (_, ctx) => ctx.owner });
  const as = (token) => ({ authorization: `Bearer ${token}` });
  const { task } = await server.send("who", as("a"));
  expect(task.status.message.parts[0].text).toBe("ann");
  const statuses = ["a", "b", "c"].map(
    async (token) => (await server.request(`/tasks/${task.id}`, { headers: as(token) })).status,
  );
  expect(await Promise.all(statuses)).toEqual([200, 404, 401]);
});

test.each([
  [{ tools: [{ ...greet, name: "greet" }] }, "dotted namespace"],
  [{ tools: [greet, greet] }, "Two tools are named app.greet"],
  [{ tools: [{ ...greet, input: { type: "obj" } }] }, "bad input schema"],
  [{ registry: { list: () => [{ name: "x", description: "X" }] } }, "dotted namespace"],
  [{ tools: [{ ...greet, inputSchema: {} }] }, "inputSchema under the name input"],
  [{ taskMode: "all" }, "taskMode"],
  [{ a2aTokn: "secret" }, "a2aTokn"],
])("bad options throw at once: %#", (options, cause) => {
  expect(() => host(options)).toThrow(cause);
});
