import { afterAll, expect, test } from "bun:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { startNats } from "../fleet/nats.ts";
import { startErrand } from "../support/errand.ts";
import { files, reaches } from "./script.ts";

const nats = await startNats();
const settings = { TASK_MODE: "tools", HEADLESS_SCRIPT: "script.js", NATS_URL: nats.url };
const nodes = [await startErrand(settings, { files }), await startErrand(settings, { files })];
const [errand] = nodes;
afterAll(async () => {
  await Promise.all(nodes.map((node) => node.stop()));
  await nats.stop();
});

/** Takes turns between the nodes, as a load balancer does. */
async function connect() {
  let turn = 0;
  const balanced = (_, init) => fetch(`${nodes[turn++ % 2].url}/mcp`, init);
  const client = new Client({ name: "test", version: "1" });
  await client.connect(new StreamableHTTPClientTransport(new URL(`${errand.url}/mcp`), { fetch: balanced }));
  return {
    client,
    run: (task, options) => client.callTool({ name: "run_browser_task", arguments: { task } }, options),
  };
}

test("in a fleet, a session keeps its context, cancels and ends wherever its requests land", async () => {
  const [one, other] = [await connect(), await connect()];
  await one.run("first");
  expect((await one.run("history")).content[0].text).toContain("Did: first");
  expect((await other.run("history")).content[0].text).toBe("[]");

  const cancel = new AbortController();
  one.run("hang until canceled", { signal: cancel.signal }).catch(() => {});
  await reaches(errand, "hang until canceled", "working");
  cancel.abort();
  await reaches(errand, "hang until canceled", "canceled");

  other.run("hang until gone").catch(() => {});
  await reaches(errand, "hang until gone", "working");
  await other.client.transport.terminateSession();
  await reaches(errand, "hang until gone", "canceled");
  await Promise.all([one.client.close(), other.client.close()]);
});
