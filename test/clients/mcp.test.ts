import { afterAll, describe, expect, test } from "bun:test";
import { Client, SSEClientTransport, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { Client as ClientV1 } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as TransportV1 } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { ERRAND, runErrand, startErrand, tempDir } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { files, reaches, statesOf } from "./script.ts";

const site = startSite({
  "/login": () => html("<h1>Welcome</h1>", { headers: { "set-cookie": "who=ada" } }),
  "/order": `<button onclick="fetch('/refuse', { method: 'POST' })">Order</button>`,
  "/refuse": () => new Response("", { status: 500 }),
  "/me": (request) => `<h1>You are ${request.headers.get("cookie") ?? "nobody"}</h1>`,
});
const errand = await startErrand(
  { HEADLESS_SCRIPT: "script.js", A2A_TOKEN: "t0k", TOKENS: "other=0th3r", MCP_ADDR: "127.0.0.1:0" },
  { files },
);
const clients = [];
afterAll(async () => {
  await Promise.all(clients.map((client) => client.close()));
  await Promise.all([errand.stop(), site.stop()]);
});

const ENDPOINT = `${errand.urls.mcp}/mcp`;
const auth = { requestInit: { headers: { authorization: "Bearer t0k" } } };
const info = { name: "test", version: "1" };
const http = (url = ENDPOINT) => new StreamableHTTPClientTransport(new URL(url), auth);
const NEWEST = { versionNegotiation: { mode: { pin: "2026-07-28" } } };

const KINDS = {
  "2025-11-25": [{}, http],
  "a negotiated revision": [{ versionNegotiation: { mode: "auto" } }, http],
  "2026-07-28": [NEWEST, () => http(`${ENDPOINT}?client=${crypto.randomUUID()}`)],
  "2024-11-05": [{ supportedProtocolVersions: ["2024-11-05"] }, () => new SSEClientTransport(new URL(ENDPOINT), auth)],
};

async function connect([options, transport], onQuestion) {
  const client = new Client(info, { ...options, capabilities: onQuestion ? { elicitation: {} } : {} });
  if (onQuestion) client.setRequestHandler("elicitation/create", ({ params }) => onQuestion(params.message));
  clients.push(client);
  await client.connect(transport());
  return client;
}

const textOf = ({ content }) => content.map(({ text }) => text ?? "").join("");
const call = (client, name, args, options) => client.callTool({ name, arguments: args }, options);
const task = (client, task, options) => call(client, "run_browser_task", { task }, options);
const open = async (client, path) => textOf(await call(client, "browser_open", { url: site.url + path }));

test("an action that the site refuses is an error, over MCP and over A2A", async () => {
  const client = await connect(KINDS["2025-11-25"]);
  await open(client, "/order");
  const result = await call(client, "browser_click", { target: "Order" });
  expect([result.isError, textOf(result)]).toEqual([true, expect.stringContaining("(HTTP 500)")]);

  const send = async (tool, args) => {
    const message = { messageId: "1", role: "ROLE_USER", contextId: "refused", parts: [{ data: { tool, args } }] };
    const init = { method: "POST", body: JSON.stringify({ message }), ...auth.requestInit };
    return (await (await fetch(`${errand.url}/message:send`, init)).json()).message.metadata;
  };
  expect(await send("browser.open", { url: `${site.url}/order` })).toBeUndefined();
  expect(await send("browser.click", { target: "Order" })).toEqual({ failed: true });
});

describe.each(Object.entries(KINDS))("a client of %s", (name, kind) => {
  test("runs a task, with progress, files and failures", async () => {
    const client = await connect(kind);
    const progress = [];
    const result = await task(client, "file", { onprogress: ({ message }) => progress.push(message) });
    expect(result.content[0]).toEqual({ type: "text", text: "Did: file" });
    expect(progress).toContain("working on it");
    const uri = result.content[1].uri ?? /http\S+/.exec(result.content[1].text)[0];
    expect((await client.readResource({ uri })).contents[0].text).toBe("a,b\n");
    expect(await (await fetch(uri, auth.requestInit)).text()).toBe("a,b\n");
    expect(await task(client, "fail")).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("declined") }],
    });
  });

  test("has a browser of its own", async () => {
    const [ada, other] = [await connect(kind), await connect(kind)];
    await open(ada, "/login");
    expect(await open(other, "/me")).toContain("You are nobody");
    expect(await open(ada, "/me")).toContain("You are who=ada");
  });

  test("cancels a task", async () => {
    const cancel = new AbortController();
    const result = task(await connect(kind), `hang ${name}`, { signal: cancel.signal }).catch((error) => error);
    await reaches(errand, `hang ${name}`, "working");
    cancel.abort();
    await result;
    await reaches(errand, `hang ${name}`, "canceled");
  });

  test("puts a question to its user, who may decline", async () => {
    const replies = [{ action: "accept", content: { answer: "1234" } }, { action: "decline" }];
    const client = await connect(kind, (question) => question === "Which code?" && replies.shift());
    expect(textOf(await task(client, `ask ${name}`))).toBe("You said 1234");
    expect(await task(client, `ask ${name}`)).toMatchObject({ isError: true });
    expect(await statesOf(errand, `ask ${name}`)).toEqual(["canceled", "completed"]);
  });
});

test("a client that cannot ask its user gets the question as text, and may pass it over", async () => {
  const client = await connect(KINDS["2025-11-25"]);
  const [, task_id] = /Which code\?[\s\S]*"task_id": "(.+)"/.exec(textOf(await task(client, "ask by text")));
  expect(textOf(await call(client, "run_browser_task", { task: "1234", task_id }))).toBe("You said 1234");
  await task(client, "ask and ignore");
  expect(textOf(await task(client, "other work"))).toBe("Did: other work");
  expect(await statesOf(errand, "ask and ignore")).toEqual(["canceled"]);
});

test("the 1.x client gets every tool, images inline, and bad arguments as a result", async () => {
  const client = new ClientV1(info);
  clients.push(client);
  await client.connect(new TransportV1(new URL(`${errand.url}/mcp`), auth));
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(
    expect.arrayContaining(["run_browser_task", "browser_open", "browser_click", "browser_screenshot"]),
  );
  await open(client, "/me");
  const { content } = await call(client, "browser_screenshot", {});
  expect(content).toContainEqual({
    type: "image",
    mimeType: expect.stringMatching(/^image\//),
    data: expect.any(String),
  });
  expect(await call(client, "browser_open", {})).toMatchObject({
    isError: true,
    content: [{ text: expect.stringContaining("url") }],
  });
  await expect(call(client, "browser_fly", {})).rejects.toThrow("no tool named browser_fly");
});

test("a client that leaves, with or without a word, ends its context", async () => {
  const leavers = [
    ["hang on goodbye", KINDS["2025-11-25"], (client) => client.transport.terminateSession()],
    ["hang on close", KINDS["2025-11-25"], (client) => client.close()],
    ["hang on the old transport", KINDS["2024-11-05"], (client) => client.close()],
  ];
  const leave = async ([text, kind, how]) => {
    const client = await connect(kind);
    task(client, text).catch(() => {});
    await reaches(errand, text, "working");
    const { tasks } = await (await errand.fetch("/a2a/v1/tasks?pageSize=100")).json();
    const { contextId } = tasks.find(({ history }) => history[0].parts[0].text === text);
    await how(client);
    await reaches(errand, text, "canceled");
    const message = { messageId: "m", contextId, role: "ROLE_USER", parts: [{ text: "again" }] };
    const { task: next } = await (await errand.post("/a2a/v1/message:send", { message })).json();
    expect(next.metadata.context).toBe("new");
  };
  await Promise.all(leavers.map(leave));
}, 60_000);

test("a session is its caller's alone", async () => {
  const { transport } = await connect([{}, () => http(`${errand.url}/mcp`)]);
  const headers = { "mcp-session-id": transport.sessionId, accept: "application/json, text/event-stream" };
  const ping = async (token) =>
    (
      await errand.post(
        "/mcp",
        { jsonrpc: "2.0", id: 9, method: "ping" },
        { ...headers, authorization: `Bearer ${token}` },
      )
    ).status;
  expect([await ping("t0k"), await ping("0th3r"), await ping("wrong")]).toEqual([200, 404, 401]);
});

test("a client with no session and no name runs tasks, and is told how to get a browser", async () => {
  await expect(connect([NEWEST, http])).rejects.toThrow("/mcp?client=NAME");
  const post = async (name, args) => {
    const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
    return await (await errand.post("/mcp", body, { accept: "application/json, text/event-stream" })).text();
  };
  expect(await post("run_browser_task", { task: "by curl" })).toContain("Did: by curl");
  expect(await post("browser_snapshot", {})).toContain("/mcp?client=NAME");
});

test("a body that is not JSON-RPC gets JSON-RPC's errors", async () => {
  const code = async (body) =>
    (
      await (
        await errand.fetch("/mcp", { method: "POST", body, headers: { "content-type": "application/json" } })
      ).json()
    ).error.code;
  expect([await code("{"), await code("7"), await code("null")]).toEqual([-32700, -32600, -32600]);
});

describe("errand mcp", () => {
  const stdio = () => {
    const cwd = tempDir(files);
    const env = { HOME: cwd, ERRAND_HEADLESS_SCRIPT: "script.js", ERRAND_POLICY_DOMAIN_ALLOWLIST: "127.0.0.1" };
    return new StdioClientTransport({
      command: ERRAND[0],
      args: [...ERRAND.slice(1), "mcp"],
      cwd,
      env,
      stderr: "ignore",
    });
  };

  test.each([
    ["2025-11-25", {}],
    ["2026-07-28", NEWEST],
  ])("serves %s on stdio", async (_, options) => {
    const client = await connect([options, stdio], () => ({ action: "accept", content: { answer: "1234" } }));
    await open(client, "/login");
    expect(await open(client, "/me")).toContain("You are who=ada");
    expect(textOf(await task(client, "ask"))).toBe("You said 1234");
    const [, { uri }] = (await task(client, "file")).content;
    expect((await client.readResource({ uri })).contents[0].text).toBe("a,b\n");
    await client.close();
  });

  test("exits when stdin closes, having written nothing but MCP", async () => {
    expect(await runErrand(["mcp"], { settings: { TASK_MODE: "tools" }, stdin: new Blob([]) })).toMatchObject({
      stdout: "",
      code: 0,
    });
  });
});
