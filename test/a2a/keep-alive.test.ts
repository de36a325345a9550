import { afterAll, expect, test } from "bun:test";
import { KEEP_ALIVE_MS } from "../../src/api/http/sse.ts";
import { envelope, message, oldMessage, startAgent } from "./support/server.ts";

const tools = 'export const tools = [{ name: "t.hang", description: "Hangs", handler: () => new Promise(() => {}) }];';
const errand = await startAgent({ TOOLS: "tools.ts" }, { files: { "tools.ts": tools } });
afterAll(() => errand.stop());

const ACCEPT = { accept: "application/json, text/event-stream" };

async function mcpCall() {
  const hello = { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "t", version: "1" } };
  const { headers } = await errand.post("/mcp", envelope("initialize", hello), ACCEPT);
  const session = { ...ACCEPT, "mcp-session-id": headers.get("mcp-session-id") };
  return errand.post("/mcp", envelope("tools/call", { name: "t_hang" }), session);
}

test.concurrent.each([
  ["an A2A task", () => errand.post("/a2a", envelope("message/stream", { message: oldMessage("hang") }))],
  [
    "a direct call",
    () => errand.post("/message:stream", { message: message("", { parts: [{ data: { tool: "t.hang" } }] }) }),
  ],
  ["a chat reply", () => errand.post("/v1/responses", { input: "hang", stream: true })],
  ["an MCP call", mcpCall],
])("the quiet stream of %s has keep-alives", async (_, open) => {
  expect(KEEP_ALIVE_MS).toBeLessThanOrEqual(3000);
  const { body } = await open();
  // Under the SDK's own interval of 15 s, so that a stream which lacks ours fails.
  const signal = AbortSignal.timeout(14_000);
  let text = "";
  for await (const chunk of body.pipeThrough(new TextDecoderStream(), { signal })) {
    text += chunk;
    if (/^: keep-?alive/m.test(text)) break;
  }
  expect(text).toMatch(/^: keep-?alive/m);
});
