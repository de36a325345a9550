import { afterAll, expect, test } from "bun:test";
import * as conventions from "@opentelemetry/semantic-conventions/incubating";
import { calls, finish, startProvider } from "../runners/provider.ts";
import { runErrand, startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { startReceiver } from "./otlp-receiver.ts";

const receiver = startReceiver();
const env = { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, OTEL_BSP_SCHEDULE_DELAY: "10" };
const tools = { "tools.ts": 'export const tools = [{ name: "math.one", description: "One", handler: () => 1 }];' };
const worker = await startScripted({ NAME: "Worker", TOOLS: "tools.ts" }, { env, files: tools });
afterAll(() => worker.stop().then(receiver.stop));

const CALLER_SPAN = "00f067aa0ba902b7";
function newTrace(flags = "01") {
  const id = crypto.randomUUID().replaceAll("-", "");
  const spans = () => receiver.spans.filter(({ traceId }) => traceId === id);
  const named = (name) => until(() => spans().find((span) => span.name === name), name);
  return { spans, named, headers: { traceparent: `00-${id}-${CALLER_SPAN}-${flags}`, tracestate: "vendor=1" } };
}

test.concurrent("a task, its model calls and its steps are GenAI spans under the caller's, with no content", async () => {
  const site = startSite({ "/": "<title>PAGETEXT</title><label>Code <input></label>" });
  const provider = await startProvider();
  provider.script(
    new Response("{}", { status: 529, headers: { "retry-after": "0" } }),
    calls(
      ["browser_open", { url: `${site.url}/?URLTEXT` }],
      ["browser_fill", { target: "Code", value: "{{secret:code}}" }],
      ["browser_click", { target: "TARGETTEXT" }],
    ),
    finish("ANSWERTEXT", "failed"),
  );
  const files = { "secrets.toml": '[code]\nvalue = "SECRETTEXT"\ndomains = ["127.0.0.1"]' };
  const more = {
    OTEL_SERVICE_NAME: "shopper",
    OTEL_EXPORTER_OTLP_HEADERS: "x-key=k1",
    OTEL_EXPORTER_OTLP_COMPRESSION: "gzip",
  };
  await using errand = await startErrand(
    { ...provider.settings("google"), SECRETS_FILE: "secrets.toml" },
    { files, env: { ...env, ...more } },
  );
  const trace = newTrace();
  const task = await clientOf(errand, trace.headers).run("PROMPTTEXT", { labels: { a: "LABELTEXT" } });
  const root = await trace.named("invoke_agent Errand");
  await Promise.all([provider.stop(), site.stop()]);

  expect(root).toMatchObject({
    parentSpanId: CALLER_SPAN,
    traceState: "vendor=1",
    status: { code: 2 },
    resource: { "service.name": "shopper" },
  });
  expect(root.attributes).toMatchObject({
    "gen_ai.operation.name": "invoke_agent",
    "gen_ai.conversation.id": task.context_id,
    "gen_ai.usage.input_tokens": task.usage.input_tokens,
    "errand.task.id": task.id,
    "error.type": "failed",
  });
  const children = trace.spans().filter(({ parentSpanId }) => parentSpanId === root.spanId);
  expect(children.map(({ name, kind, status }) => [name, kind, status?.code === 2])).toEqual([
    ["chat gemini-2.5-pro", 3, true],
    ["chat gemini-2.5-pro", 3, false],
    ["execute_tool browser.open", 1, false],
    ["execute_tool browser.fill", 1, false],
    ["execute_tool browser.click", 1, true],
    ["chat gemini-2.5-pro", 3, false],
  ]);
  expect(children[1].attributes).toMatchObject({
    "gen_ai.provider.name": conventions.GEN_AI_PROVIDER_NAME_VALUE_GCP_GEMINI,
    "gen_ai.request.model": "gemini-2.5-pro",
    "gen_ai.usage.input_tokens": provider.requests[1].tokens,
    "gen_ai.usage.output_tokens": 20,
    "gen_ai.response.finish_reasons": [expect.any(String)],
  });
  const keys = trace.spans().flatMap(({ attributes }) => Object.keys(attributes));
  expect(keys.filter((key) => !key.startsWith("errand.") && !Object.values(conventions).includes(key))).toEqual([]);

  const sent = receiver.exports.filter(({ headers }) => headers.get("x-key") === "k1");
  expect(sent[0].headers.get("content-type")).toBe("application/x-protobuf");
  expect(sent.map(({ text }) => text).join()).not.toMatch(/[A-Z]{3}TEXT|127\.0\.0\.1/);
  expect(site.requests).not.toEqual([]);
  expect(site.requests.filter(({ headers }) => headers.has("traceparent") || headers.has("tracestate"))).toEqual([]);
});

test.concurrent("the trace goes on into remote agents and MCP servers", async () => {
  const server = (name, type, url) => `[[servers]]\nname = "${name}"\nserver_type = "${type}"\nurl = "${url}"\n`;
  const files = { "servers.toml": server("agent", "a2a", worker.url) + server("mcp", "http", `${worker.url}/mcp`) };
  await using boss = await startScripted({ MCP_SERVERS: "servers.toml" }, { env, files });
  const trace = newTrace();
  const script = 'await ctx.call("mcp__math_one"); return ctx.call("agent__fixed-script", { task: "return 2" })';
  expect(await clientOf(boss, trace.headers).run(script)).toMatchObject({ status: "succeeded" });
  expect((await trace.named("invoke_agent Worker")).parentSpanId).toBe(
    (await trace.named("execute_tool agent__fixed-script")).spanId,
  );
  expect((await trace.named("execute_tool math.one")).parentSpanId).toBe(
    (await trace.named("execute_tool mcp__math_one")).spanId,
  );
});

test.concurrent.each([
  ["a2a", "/message:send", { message: { messageId: "m", role: "ROLE_USER", parts: [{ text: "return 1" }] } }],
  ["openai", "/v1/chat/completions", { model: "errand", messages: [{ role: "user", content: "return 1" }] }],
  ["anthropic", "/v1/messages", { model: "errand", max_tokens: 9, messages: [{ role: "user", content: "return 1" }] }],
])("a traceparent is continued through the %s API", async (api, path, body) => {
  const trace = newTrace();
  await worker.post(path, body, trace.headers);
  expect(await trace.named("invoke_agent Worker")).toMatchObject({
    parentSpanId: CALLER_SPAN,
    attributes: { "errand.api": api },
  });
});

test.concurrent("a caller's choice not to sample is kept, and a malformed traceparent starts a new trace", async () => {
  const spanOf = ({ id }) => receiver.spans.find(({ attributes }) => attributes["errand.task.id"] === id);
  const unsampled = await clientOf(worker, newTrace("00").headers).run("return 1");
  const malformed = await clientOf(worker, { traceparent: "00-nonsense" }).run("return 1");
  expect((await until(() => spanOf(malformed))).parentSpanId).toBeUndefined();
  expect(spanOf(unsampled)).toBeUndefined();
});

const runWith = (name, more) =>
  runErrand(["run", "hello"], {
    settings: { TASK_MODE: "tools", NAME: name },
    env: { OTEL_EXPORTER_OTLP_ENDPOINT: receiver.url, ...more },
  });
const exported = (name) => receiver.exports.find(({ text }) => text.includes(`invoke_agent ${name}`));

test.concurrent("a command sends its spans before it exits, as JSON if asked", async () => {
  await runWith("Json", { OTEL_EXPORTER_OTLP_PROTOCOL: "HTTP/JSON" });
  expect(exported("Json").headers.get("content-type")).toBe("application/json");
});

test.concurrent.each([
  ["OTEL_SDK_DISABLED", "True", ""],
  ["OTEL_TRACES_EXPORTER", "none", ""],
  ["OTEL_TRACES_SAMPLER", "always_off", ""],
  [
    "OTEL_EXPORTER_OTLP_PROTOCOL",
    "grpc",
    "OTEL_EXPORTER_OTLP_PROTOCOL is not valid; it takes http/protobuf, http/json",
  ],
  ["OTEL_EXPORTER_OTLP_TRACES_ENDPOINT", `${receiver.url}/elsewhere`, "Spans were not exported"],
])("with %s changed, no span arrives and the task still runs", async (variable, value, warning) => {
  const { stderr } = await runWith(variable, { [variable]: value });
  expect([exported(variable), stderr.includes(warning), stderr.includes("tool")]).toEqual([undefined, true, true]);
});
