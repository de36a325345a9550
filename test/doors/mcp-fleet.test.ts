import { afterAll, expect, test } from "bun:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { startErrand, tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { files, reaches } from "./script.ts";

const dir = tempDir();
const nats = Bun.spawn(["nats-server", "-js", "-a", "127.0.0.1", "-p", "-1", "-sd", dir, "--ports_file_dir", dir], {
  stderr: "ignore",
});
const ports = await until(() =>
  Bun.file(`${dir}/nats-server_${nats.pid}.ports`)
    .json()
    .catch(() => {}),
);
const errand = await startErrand(
  { TASK_MODE: "tools", HEADLESS_SCRIPT: "script.js", NATS_URL: ports.nats[0], MCP_ADDR: "127.0.0.1:0" },
  { files },
);
afterAll(async () => {
  await errand.stop();
  nats.kill();
});

/** Each port has an MCP endpoint of its own, so taking turns between them is what a load balancer does. */
async function connect() {
  let turn = 0;
  const balanced = (_, init) => fetch(`${turn++ % 2 ? errand.url : errand.urls.mcp}/mcp`, init);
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
