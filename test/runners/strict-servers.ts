import { join } from "node:path";
import { LLMock } from "@copilotkit/aimock";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { KEY } from "./provider.ts";

export const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

export const TOOLS = `export const tools = [
  { name: "t.picture", description: "A picture", handler: () => new Blob([Buffer.from("${PNG}", "base64")], { type: "image/png" }) },
  { name: "t.text", description: "Some lines", handler: ({ lines = 1, word = "row" }) =>
      Array.from({ length: lines }, (_, at) => \`The \${word} number \${at} is about the weather in the north.\`).join("\\n") },
];`;

export const refuse = (status, message, more = {}, headers = {}) =>
  Response.json({ error: { message, type: "invalid_request_error", ...more } }, { status, headers });

export const sse = (...events) =>
  new Response(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""), {
    headers: { "content-type": "text/event-stream" },
  });

/** A Chat Completions stream: these deltas, and then these calls, each `[name, args]`. */
export function chat(calls, { deltas = [], promptTokens = 10 } = {}) {
  const chunk = (delta, more) => ({ id: "c", choices: [{ index: 0, delta, ...more }] });
  const tool_calls = calls.map(([name, args = {}], index) => ({
    index,
    id: crypto.randomUUID().replaceAll("-", "").slice(0, 9),
    type: "function",
    function: { name, arguments: JSON.stringify(args) },
  }));
  const usage = { prompt_tokens: promptTokens, completion_tokens: 5, total_tokens: promptTokens + 5 };
  return sse(...deltas.map((delta) => chunk(delta)), chunk({ role: "assistant", tool_calls }), {
    ...chunk({}, { finish_reason: "tool_calls" }),
    usage,
    x_groq: { usage },
  });
}

export const done = (answer = "ok", options = {}) => chat([["finish", { outcome: "done", answer }]], options);

/** A provider whose `answer` gets each request, with its `body` parsed and its `number` from 1. */
export function startServer(answer) {
  const requests = [];
  const handle = async (incoming) => {
    const raw = await incoming.text();
    const body = incoming.headers.get("content-type")?.includes("json") ? JSON.parse(raw) : {};
    const request = { raw, body, url: new URL(incoming.url), headers: incoming.headers, at: performance.now() };
    return await answer({ ...request, number: requests.push(request) });
  };
  const site = startSite(new Proxy({}, { get: () => handle }));
  return { url: site.url, requests, [Symbol.asyncDispose]: site.stop };
}

/** Lets aimock write a reply in the wire format of this path. */
export async function inFormatOf(path, body, response) {
  const mock = new LLMock({ port: 0, logLevel: "silent" });
  await mock.start();
  mock.addFixture({ match: { predicate: () => true }, response });
  const headers = { "content-type": "application/json" };
  const served = await fetch(mock.url + path, { method: "POST", headers, body: JSON.stringify(body) });
  const reply = new Response(await served.bytes(), { headers: { "content-type": served.headers.get("content-type") } });
  await mock.stop();
  return reply;
}

/** Runs one task with no browser against a provider of its own. `path` follows the provider's origin in the base URL. */
export async function runAgainst(
  model,
  answer,
  { path = "", settings = {}, env = () => ({}), files = {}, task = "Do it" } = {},
) {
  await using server = startServer(answer);
  const cwd = tempDir({ "tools.js": TOOLS, ...(typeof files === "function" ? files(server.url) : files) });
  const all = {
    TASK_MODE: "tools",
    TOOLS: "tools.js",
    DATA_DIR: join(cwd, "data"),
    MODEL: model,
    MODEL_API_KEY: KEY,
    MODEL_BASE_URL: server.url + path,
    ...settings,
  };
  const { stdout, stderr } = await runErrand(["run", "--json", task], {
    cwd,
    settings: all,
    env: env(server.url, cwd),
  });
  return { ...(stdout ? JSON.parse(stdout) : { status: stderr }), stderr, requests: server.requests };
}
