import { afterAll, expect, test } from "bun:test";
import { mcpClient } from "../options/support.ts";
import { tempDir } from "../support/errand.ts";
import { startGate } from "../tasks/support.ts";
import { startNats } from "./nats.ts";
import { startFleet, WHO } from "./support.ts";

const TOOLS = `export const tools = [{ name: "t.where", description: "Names its node", async handler({ until }, ctx) {
  ctx.progress(String(process.pid));
  await fetch(until);
  return "done";
} }];`;
const nats = await startNats();
const fleet = await startFleet(nats, 2, { FLEET_KEY: "k".repeat(32), TOOLS: `${tempDir({ "t.js": TOOLS })}/t.js` });
afterAll(async () => {
  await fleet.stop();
  await nats.stop();
});

test("a tool's progress and a caller's secrets reach the node that holds the context, and outlast it", async () => {
  const context_id = "mcp-far";
  const { output: pid } = await fleet.nodes[0].run(WHO, { context_id });
  const holder = fleet.nodes.find((node) => String(node.pid) === pid);
  const other = fleet.nodes.find((node) => node !== holder);

  await using mcp = await mcpClient(other.url, undefined, "?client=far");
  using gate = startGate();
  const lines = [];
  const onprogress = ({ message }) => lines.push(message) && gate.open("heard");
  await mcp.client.callTool({ name: "t_where", arguments: { until: gate.url("heard") } }, { onprogress });
  expect(lines).toEqual([pid]);

  const SHOWS = `return atob("${btoa("correct horse")}")`;
  const secrets = { shop: { value: "correct horse", domains: ["shop.example"] } };
  expect((await other.run(SHOWS, { context_id, secrets })).output).toBe("{{secret:shop}}");
  await holder.stop();
  expect(await other.run(SHOWS, { context_id })).toMatchObject({ context: "resumed", output: "{{secret:shop}}" });
});
