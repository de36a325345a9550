import { afterAll, expect, test } from "bun:test";
import { startOffice } from "../runners/office.ts";
import { callTool, runTask } from "../runners/tasks.ts";
import { startErrand } from "../support/errand.ts";
import { startNats } from "./nats.ts";
import { readiness } from "./support.ts";

const office = startOffice();
const nats = await startNats();
const nodes = await Promise.all([0, 1].map(() => startErrand({ NATS_URL: nats.url, FLEET_NAME: "flows" })));
await Promise.all(nodes.map((node) => readiness(node, true)));
afterAll(async () => {
  await Promise.all([...nodes, office].map((server) => server.stop()));
  await nats.stop();
});

test("a flow that one node saved runs on another, and is gone from both when deleted", async () => {
  const [first, second] = nodes;
  const task = `open ${office.url}/new, fill Name with {{Name}}, click Save`;
  const { id } = await runTask(first, task, { args: { Name: "Bo" }, flow: "hr.add" });
  expect((await (await second.post("/flows", { name: "hr.add", task_id: id })).json()).version).toBe(2);
  expect(await callTool(second, "hr.add", { Name: "Cy" })).toContain("Cy was added");
  expect((await first.fetch("/flows/hr.add?version=1")).status).toBe(200);
  await second.fetch("/flows/hr.add", { method: "DELETE" });
  expect(await (await first.fetch("/flows")).json()).toEqual([]);
});
