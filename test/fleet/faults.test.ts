import { afterAll, expect, test } from "bun:test";
import { tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { callTool } from "../support/tools.ts";
import { until } from "../support/wait.ts";
import { framesOf, startGate } from "../tasks/support.ts";
import { startCable, startNats } from "./nats.ts";
import { readiness, SHORT_LEASE, startFleet, WHO } from "./support.ts";
import { sendTraffic } from "./traffic.ts";

const nats = await startNats();
afterAll(nats.stop);

const LOST = "The server stopped while this task was running.";

// Each of these mostly waits for a lease to run out, so they wait together.
test.concurrent("three nodes, one killed midway: no accepted task is lost, and none acts twice", async () => {
  await using fleet = await startFleet(nats, 3, { ...SHORT_LEASE, CONCURRENCY: 3 });
  const kill = () => fleet.nodes[0].stop("SIGKILL");
  const result = await sendTraffic(fleet.nodes, { tasks: 120, upsets: { 50: kill } });
  expect(result.faults).toEqual([]);
  expect(result.succeeded).toBeGreaterThan(50);
});

test.concurrent("a dead node's tasks run elsewhere, fail or are retried by the rule, and its webhooks go on", async () => {
  using gate = startGate();
  const hook = startSite({ "/": "" });
  await using fleet = await startFleet(nats, 1, { ...SHORT_LEASE, CONCURRENCY: 3 });
  const [doomed] = fleet.nodes;
  await doomed.send(`await ctx.saveFile("kept.txt", "kept")`, { contextId: "idle" });
  const done = await doomed.run(`await ctx.saveFile("kept.txt", "kept")`);
  const acted = await doomed.submit(gate.wait("buy", "POST"), { context_id: "shop" });
  const behind = await doomed.submit(WHO, { context_id: "shop" });
  const reading = await doomed.submit(`${gate.wait("read")} ${WHO}`);
  const safe = await doomed.submit(`${gate.wait("safe", "POST")} ${WHO}`, { idempotent: true });
  await doomed.rpc("tasks/pushNotificationConfig/set", { taskId: acted, pushNotificationConfig: { url: hook.url } });
  await Promise.all(["buy", "read", "safe"].map((name) => gate.reached(name)));
  await until(async () => (await doomed.get(reading)).status === "running");
  const heir = await fleet.join();
  const stream = await heir.fetch(`/tasks/${acted}/events`);
  await doomed.stop("SIGKILL");
  for (const name of ["buy", "read", "safe"]) gate.open(name);

  expect((await framesOf(stream)).at(-1).data).toMatchObject({ status: "failed", error: LOST, attempts: 1 });
  const output = String(heir.pid);
  expect(await heir.finished(behind)).toMatchObject({ output, attempts: 1 });
  expect(await heir.finished(reading)).toMatchObject({ output, attempts: 2 });
  expect(await heir.finished(safe)).toMatchObject({ output, attempts: 2 });
  expect(gate.arrivals.filter((name) => name === "buy")).toHaveLength(1);
  expect((await heir.send("", { contextId: "idle" })).metadata.context).toBe("new");
  expect(await (await heir.fetch(`/tasks/${done.id}/artifacts/kept.txt`)).text()).toBe("kept");
  await until(() => hook.requests.some(({ body }) => JSON.parse(body).status.state === "failed"));
  await hook.stop();
});

test.concurrent("a node that wakes from a pause does nothing more for the tasks that it lost, and joins again", async () => {
  using gate = startGate();
  await using fleet = await startFleet(nats, 1, SHORT_LEASE);
  const [sleeper] = fleet.nodes;
  gate.open("first");
  gate.open("buy");
  gate.open("second");
  const unmarked = await sleeper.submit(`${gate.wait("held")} ${gate.wait("buy", "POST")} ${WHO}`);
  const marked = await sleeper.submit(
    `${gate.wait("first", "POST")} ${gate.wait("held")} ${gate.wait("second", "POST")}`,
  );
  await gate.reached("held", 2);
  const other = await fleet.join();
  process.kill(sleeper.pid, "SIGSTOP");
  gate.open("held");
  const ends = [await other.finished(unmarked), await other.finished(marked)];
  expect(ends).toMatchObject([{ output: String(other.pid) }, { error: LOST }]);

  process.kill(sleeper.pid, "SIGCONT");
  await until(() => sleeper.log().split("Joined the fleet").length > 2);
  await until(async () => (await sleeper.run(WHO)).output === String(sleeper.pid));
  expect(gate.arrivals.filter((name) => name === "buy" || name === "second")).toEqual(["buy"]);
  expect([await sleeper.get(unmarked), await sleeper.get(marked)]).toEqual(ends);
});

test.concurrent("a node that is cut off stops before another starts, and its late writes change nothing", async () => {
  using cable = await startCable(nats);
  const site = startSite({ "/": "", "/buy": "" });
  await using fleet = await startFleet(nats, 0, SHORT_LEASE);
  const loner = await fleet.join({ NATS_URL: cable.url });
  const beats = `for (const id = process.pid; id === ${loner.pid}; await Bun.sleep(20)) {
    ctx.progress("beat");
    await fetch("${site.url}/?" + id);
  }
  await fetch("${site.url}/?" + process.pid); ${WHO}`;
  const id = await loner.submit(beats);
  const other = await fleet.join();
  await other.reach(id, "running");
  await until(() => site.requests.length > 0);
  cable.cut();
  const end = await other.finished(id);
  expect(end).toMatchObject({ output: String(other.pid), attempts: 2 });
  expect((await loner.fetch("/readyz")).status).toBe(503);

  cable.mend();
  await readiness(loner, true);
  expect(await loner.get(id)).toEqual(end);
  expect(await (await loner.fetch("/tasks?status=succeeded")).json()).toEqual([end]);
  expect(site.requests.at(-1).url.search).toBe(`?${other.pid}`);
  await site.stop();
});

test.concurrent("without NATS a node is not ready and refuses work; it rides out a short outage, and recovers from a long one", async () => {
  using gate = startGate();
  await using first = await startNats();
  await using patient = await startFleet(first, 1, { FLEET_LEASE_SECS: 120 });
  await using hasty = await startFleet(first, 1, SHORT_LEASE);
  const nodes = [...patient.nodes, ...hasty.nodes];
  const ids = await Promise.all(nodes.map((node) => node.submit(`${gate.wait("work", "POST")} return "done";`)));
  await gate.reached("work", 2);
  await first.stop();
  const late = await hasty.join();
  for (const node of [...nodes, late]) {
    await readiness(node, false);
    const refusal = await node.post("/tasks", { task: "1" });
    expect([refusal.status, refusal.headers.get("retry-after")]).toEqual([503, "5"]);
    expect((await refusal.json()).error.message).toContain("NATS cannot be reached");
    expect((await node.fetch("/metrics")).status).toBe(200);
  }
  gate.open("work");
  await until(() => nodes[1].log().includes("lease expired"));

  await using _ = await first.restart();
  expect(await nodes[0].finished(ids[0])).toMatchObject({ output: "done" });
  for (const node of [nodes[1], late]) await readiness(node, true);
  expect(await late.finished(ids[1])).toMatchObject({ error: LOST });
  for (const node of [...nodes, late]) expect((await node.run(`return "again"`)).output).toBe("again");
  expect(gate.arrivals).toHaveLength(2);
});

test.concurrent("a direct call whose node dies is answered with an error, and never made again", async () => {
  using gate = startGate();
  const handler = `({ url }) => (url ? fetch(url, { method: "POST" }) : process.pid)`;
  const tools = tempDir({
    "t.js": `export const tools = [{ name: "t.act", description: "Acts", handler: ${handler} }];`,
  });
  await using fleet = await startFleet(nats, 1, { ...SHORT_LEASE, TOOLS: `${tools}/t.js` });
  const [doomed] = fleet.nodes;
  await doomed.run(WHO, { context_id: "c" });
  const other = await fleet.join();
  const call = callTool(other, "t.act", { url: gate.url("act") }, { contextId: "c" }).catch(String);
  await gate.reached("act");
  await doomed.stop("SIGKILL");
  expect(await call).toContain("stopped answering");
  expect(await callTool(other, "t.act", {}, { contextId: "c" })).toMatchObject([{ data: other.pid }]);
  expect(gate.arrivals).toEqual(["act"]);
});

test.concurrent("a dead node's task is failed while every other node is full and the queue is long", async () => {
  using gate = startGate();
  await using fleet = await startFleet(nats, 1, { ...SHORT_LEASE, CONCURRENCY: 1 });
  const [doomed] = fleet.nodes;
  const lost = await doomed.submit(gate.wait("buy", "POST"));
  await gate.reached("buy");
  const other = await fleet.join();
  await other.submit(gate.wait("busy"), { idempotent: true });
  await gate.reached("busy");
  const queued = await Promise.all(Array.from({ length: 50 }, () => other.submit(WHO)));
  await doomed.stop("SIGKILL");
  expect(await other.finished(lost)).toMatchObject({ error: LOST });
  await until(async () => (await other.metric("queue_depth")) === 50);
  gate.open("busy");
  for (const id of queued) expect((await other.finished(id)).output).toBe(String(other.pid));
});
