import { afterAll, expect, test } from "bun:test";
import { LIMITS } from "../../src/core/limits.ts";
import { createServer } from "../../src/index.ts";
import { tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { rawRequest } from "./raw-http.ts";
import { clientOf, MCP_ACCEPT, metric, sendsOf, startScripted, TOKENS } from "./support.ts";

const errand = await startScripted({
  TOKENS,
  CONCURRENCY: 1,
  MAX_QUEUED: 3,
  MAX_QUEUED_PER_CALLER: 2,
  MAX_STREAMS_PER_CALLER: 2,
  MAX_CONTEXTS_PER_CALLER: 2,
  MAX_WORKSPACE_BYTES: 1000,
});
afterAll(() => errand.stop());
const [ada, ben] = ["ada", "ben"].map((name) => clientOf(errand, `token-of-${name}`));
const everyApi = (text, stream) => [["/tasks", { task: text }], ...sendsOf(text, stream)];
const sendParts = (parts, more) =>
  ada.post("/message:send", { message: { messageId: "m", role: "ROLE_USER", parts, ...more } });
const taskCount = async () => (await ada.fetch("/tasks")).headers.get("x-total-count");

/** MCP reports the refusal of a call in its result. */
async function expectRefusal(path, response, status, cause) {
  const wanted = [path, path === "/mcp" && response.ok ? 200 : status, expect.stringContaining(cause)];
  expect([path, response.status, await response.text()]).toEqual(wanted);
}

test("a body past the limit is refused from its length alone, on every API", async () => {
  for (const bytes of [LIMITS.bodyBytes + 1, 10 * LIMITS.bodyBytes]) {
    for (const [path] of everyApi("")) {
      const headers = { authorization: "Bearer token-of-ada", "content-length": bytes };
      const { status, body } = await rawRequest(errand.url, { method: "POST", path, headers });
      expect([path, status, body]).toEqual([path, 413, expect.stringContaining(`at most ${LIMITS.bodyBytes} bytes`)]);
    }
  }
});

test("a body of no declared length is refused once it passes the limit, and one at the limit is taken", async () => {
  const spaces = Buffer.alloc(2 ** 20, " ");
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(spaces) });
  await expectRefusal("/tasks", await ada.fetch("/tasks", { method: "POST", body: endless }), 413, "at most");
  const body = '{"context_id": "none"}'.padEnd(LIMITS.bodyBytes);
  expect((await ada.fetch("/session/close", { method: "POST", body })).status).toBe(200);
});

test("nesting is limited, however deep it goes", async () => {
  const nested = (levels) => `${'{"a":'.repeat(levels)}1${"}".repeat(levels)}`;
  const post = (path, body) =>
    ada.fetch(path, { method: "POST", body, headers: { "content-type": "application/json" } });
  expect((await post("/session/close", nested(LIMITS.jsonDepth))).status).toBe(200);
  for (const [path] of everyApi(""))
    await expectRefusal(path, await post(path, nested(LIMITS.jsonDepth + 1)), 413, "nests");
  await expectRefusal("/tasks", await post("/tasks", nested(1_000_000)), 413, "nests");
});

test("a prompt's length, a message's parts and a context's id are limited", async () => {
  for (const [path, body] of everyApi("x".repeat(LIMITS.promptChars + 1))) {
    await expectRefusal(path, await ada.post(path, body, MCP_ACCEPT), 413, `${LIMITS.promptChars} characters`);
  }
  expect((await ada.run("x".repeat(LIMITS.promptChars))).output).toHaveLength(LIMITS.promptChars);
  const parts = (count) => Array(count).fill({ text: "x" });
  expect((await sendParts(parts(LIMITS.partsPerMessage), { contextId: "x".repeat(LIMITS.idChars) })).status).toBe(200);
  await expectRefusal("", await sendParts(parts(LIMITS.partsPerMessage + 1)), 400, `${LIMITS.partsPerMessage}`);
  await expectRefusal(
    "",
    await sendParts(parts(1), { contextId: "x".repeat(LIMITS.idChars + 1) }),
    400,
    `${LIMITS.idChars}`,
  );
});

test("a full queue is refused on every API, for one caller and then for all, until there is room", async () => {
  const held = [await ada.submit("hang"), await ada.submit("hang"), await ada.submit("hang")];
  for (const [path, body] of everyApi("hello")) {
    const response = await ada.post(path, body, MCP_ACCEPT);
    if (!response.ok) expect(response.headers.get("retry-after")).toBe("5");
    await expectRefusal(path, response, 429, "ERRAND_MAX_QUEUED_PER_CALLER is 2");
  }
  const bens = await ben.submit("hello");
  await expect(ben.submit("hello")).rejects.toThrow("ERRAND_MAX_QUEUED is 3");
  for (const id of held) await ada.cancel(id);
  expect((await ben.ended(bens)).output).toBe("hello");
});

test("streams are limited for each caller, a refused one starts no task, and a dropped one frees its place", async () => {
  const id = await ada.submit("ask");
  expect((await ada.fetch(`/tasks/${id}/events`, { method: "HEAD" })).status).toBe(200);
  const held = [await ada.fetch(`/tasks/${id}/events`), await ada.fetch(`/tasks/${id}/events`)];
  const before = await taskCount();
  for (const [path, body] of sendsOf("hello", true)) {
    await expectRefusal(path, await ada.post(path, body, MCP_ACCEPT), 429, "ERRAND_MAX_STREAMS_PER_CALLER");
    expect([path, await taskCount()]).toEqual([path, before]);
  }
  expect((await ben.run("hello")).output).toBe("hello");
  for (const { body } of held) await body.cancel();
  await until(async () => (await metric(ada, "streams")) === 0);
  await ada.cancel(id);
});

test("past a caller's contexts the one idle longest ends, and no other caller's", async () => {
  await ben.run("hello", { context_id: "old" });
  for (const context_id of ["first", "second", "first", "third"]) await ada.run("hello", { context_id });
  const idsOf = async (client) => (await client.get("/console/api/contexts")).map(({ contextId }) => contextId).sort();
  expect([await idsOf(ada), await idsOf(ben)]).toEqual([["first", "third"], ["old"]]);
});

test("a workspace is limited, for what a task writes and what a caller sends", async () => {
  expect((await ada.run("write 1000")).artifacts).toEqual(["filler.bin"]);
  expect(await ada.run("write 1001")).toMatchObject({
    error: expect.stringContaining("ERRAND_MAX_WORKSPACE_BYTES"),
    artifacts: [],
  });
  const file = { raw: Buffer.alloc(600).toString("base64") };
  await expectRefusal("", await sendParts([file, file]), 413, "ERRAND_MAX_WORKSPACE_BYTES");
});

test("a caller's open questions are limited", async () => {
  // In this process, since a script would take a thread for each.
  const runner = (task, ctx) => ctx.ask(task);
  await using server = createServer({ taskMode: "tools", dataDir: tempDir(), logLevel: "silent", runner });
  const ask = async () => {
    const body = JSON.stringify({
      message: { messageId: crypto.randomUUID(), role: "ROLE_USER", parts: [{ text: "Which?" }] },
    });
    const response = await server.fetch(new Request("http://localhost/message:send", { method: "POST", body }));
    return (await response.json()).task.status;
  };
  const asked = await Promise.all(Array.from({ length: LIMITS.waitingTasksPerCaller }, ask));
  expect(new Set(asked.map(({ state }) => state))).toEqual(new Set(["TASK_STATE_INPUT_REQUIRED"]));
  expect((await ask()).message.parts[0].text).toContain(`${LIMITS.waitingTasksPerCaller} tasks waiting`);
});

test("an output schema that would take for ever to check fails its task, and not the server", async () => {
  const twice = (level) => ({ allOf: Array(2).fill({ $ref: `#/$defs/${level + 1}` }) });
  const $defs = { ...Array.from({ length: 40 }, (_, level) => twice(level)), 40: { type: "string" } };
  expect((await ada.run("hello", { output_schema: { $defs, $ref: "#/$defs/0" } })).error).toContain("simpler schema");
});
