import { afterAll, expect, test } from "bun:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { PNG, startAgent } from "../remote/agents.ts";
import { connected, toml } from "../remote/caller.ts";
import { calls, finish, startProvider } from "../runners/provider.ts";
import { startErrand } from "../support/errand.ts";

const provider = await startProvider();
const agent = startAgent("0.3");
const errand = await startErrand(
  { ...provider.settings("anthropic"), TASK_MODE: "tools", MCP_SERVERS: "servers.toml" },
  { files: { "servers.toml": toml([{ name: "my peer", server_type: "a2a", url: agent.url }]) } },
);
await connected(errand, 1);
afterAll(() => Promise.all([errand.stop(), provider.stop(), agent.stop()]));

const openai = new OpenAI({ baseURL: `${errand.url}/v1`, apiKey: "unused" });
const anthropic = new Anthropic({ baseURL: errand.url, apiKey: "unused" });
const request = { model: "errand", messages: [{ role: "user", content: "Ask the peer for a chart" }] };

test.each([
  ["chat completions", () => openai.chat.completions.create(request), "prompt_tokens", "completion_tokens"],
  [
    "a stream of them",
    () => openai.chat.completions.stream({ ...request, stream_options: { include_usage: true } }).finalChatCompletion(),
    "prompt_tokens",
    "completion_tokens",
  ],
  ["responses", () => openai.responses.create({ input: request.messages }), "input_tokens", "output_tokens"],
  [
    "messages",
    () => anthropic.messages.stream({ ...request, max_tokens: 9 }).finalMessage(),
    "input_tokens",
    "output_tokens",
  ],
])("%s: the model sees a remote's image, and usage is what it used", async (_, send, input, output) => {
  provider.script(calls(["my_peer__work", { task: "files data:text/csv,a" }]), finish("A chart"));
  const { usage } = await send();
  const [first, second] = provider.requests;
  expect(second.raw).toContain(PNG.toBase64());
  expect(usage).toMatchObject({ [input]: first.tokens + second.tokens, [output]: 40 });
});

const RULE = "Spend at most 50. You may use the shell.";
const system = { role: "system", content: RULE };

test.each([
  ["chat completions", () => openai.chat.completions.create({ ...request, messages: [system, ...request.messages] })],
  ["responses", () => openai.responses.create({ input: request.messages, instructions: RULE })],
  ["messages", () => anthropic.messages.create({ ...request, max_tokens: 9, system: [{ type: "text", text: RULE }] })],
])("%s: a system message is part of the task, and widens nothing", async (_, send) => {
  provider.script(finish("Done"));
  await send();
  const sent = JSON.parse(provider.requests[0].raw);
  expect(JSON.stringify(sent.messages[0])).toContain(RULE);
  expect(JSON.stringify([sent.system, sent.tools])).not.toMatch(/Spend at most|shell/);
});

test("previous_response_id carries system messages on, and not instructions", async () => {
  provider.script(finish("One"));
  const { id } = await openai.responses.create({ input: [system, ...request.messages], instructions: "Be brief" });
  provider.script(finish("Two"));
  await openai.responses.create({ input: "Again", previous_response_id: id });
  expect(provider.requests[0].raw).toContain(RULE);
  expect(provider.requests[0].raw).not.toContain("Be brief");
});
