import { afterAll, expect, test } from "bun:test";
import { tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { callTool } from "../support/tools.ts";
import { until } from "../support/wait.ts";
import { clientOf, framesOf, startGate } from "../tasks/support.ts";
import { startNats } from "./nats.ts";
import { startFleet, storedIn, WHO } from "./support.ts";

const TOOLS = `export const tools = [
  { name: "t.note", description: "Saves a file", handler: async ({ text }, ctx) => (await ctx.saveFile("note.txt", text), process.pid) },
  { name: "t.echo", description: "Echoes", handler: ({ text }) => text },
  { name: "t.hang", description: "Hangs", handler: ({ url }, ctx) => fetch(url + "1", { signal: ctx.signal }).catch(() => fetch(url + "2")) },
];`;

const nats = await startNats();
const tools = `${tempDir({ "tools.js": TOOLS })}/tools.js`;
const fleet = await startFleet(nats, 3, { CONCURRENCY: 1, TOOLS: tools, A2A_INLINE_MAX_BYTES: 100 });
const [a, b, c] = fleet.nodes;
const gate = startGate();
afterAll(async () => {
  await fleet.stop();
  await nats.stop();
  gate[Symbol.dispose]();
});

test("a task sent to one node is followed on a second, answered on a third, and listed by all", async () => {
  const id = await a.submit(`return "code " + await ctx.ask("Which code?");`, { context_id: "asking" });
  const stream = await b.fetch(`/tasks/${id}/events`);
  await c.reach(id, "input_required");
  expect((await c.post(`/tasks/${id}/input`, { text: "42" })).status).toBe(200);
  expect((await framesOf(stream)).at(-1).data).toMatchObject({ status: "succeeded", output: "code 42" });
  for (const node of fleet.nodes) {
    expect(await (await node.fetch("/tasks?context_id=asking&status=succeeded")).json()).toMatchObject([{ id }]);
  }
});

test("the turns of a context run in order on one node, wherever they are sent", async () => {
  const ids = [await a.submit(`${gate.wait("order")} ${WHO}`, { context_id: "order" })];
  const turn = "return process.pid + ':' + ctx.history.length;";
  for (const node of [b, c, a, c, b]) ids.push(await node.submit(turn, { context_id: "order" }));
  gate.open("order");
  const [holder, ...rest] = (await Promise.all(ids.map(b.finished))).map(({ output }) => output);
  expect(rest).toEqual([1, 2, 3, 4, 5].map((turns) => `${holder}:${turns}`));
  expect((await c.send("return 1", { contextId: "order" })).metadata.context).toBe("resumed");

  expect(await b.close({ context_id: "order" })).toEqual({ closed: true });
  expect(await c.close({ context_id: "order" })).toEqual({ closed: false });
  expect((await a.send("return 1", { contextId: "order" })).metadata.context).toBe("new");
});

test("first turns that reach three nodes at once make one context", async () => {
  for (let round = 0; round < 5; round++) {
    const turn = "return process.pid + ':' + ctx.history.length;";
    const replies = await Promise.all(fleet.nodes.map((node) => node.send(turn, { contextId: `race-${round}` })));
    const [holder] = replies[0].text.split(":");
    expect(replies.map(({ text }) => text).sort()).toEqual([0, 1, 2].map((turns) => `${holder}:${turns}`));
  }
});

test("a new message takes over from a question that waits on another node", async () => {
  const asking = await a.send(`return ctx.ask("Well?");`, { contextId: "over" });
  expect(asking.status.state).toBe("input-required");
  expect((await b.send(`return "next";`, { contextId: "over" })).text).toBe("next");
  expect((await c.get(asking.id)).status).toBe("canceled");
});

test("work goes to free nodes, the rest waits in one queue, and any node cancels either kind", async () => {
  const running = [];
  for (const name of ["s0", "s1", "s2"]) running.push(await a.submit(`${gate.wait(name)} ${WHO}`));
  await Promise.all(["s0", "s1", "s2"].map((name) => gate.reached(name)));
  const [dropped, waiting] = [await a.submit(gate.wait("never")), await a.submit(WHO)];
  for (const node of fleet.nodes) await until(async () => (await node.metric("queue_depth")) === 2);

  expect(await (await b.cancel(dropped)).json()).toMatchObject({ status: "canceled", attempts: 0 });
  await until(async () => (await c.metric("queue_depth")) === 1);
  gate.open("s2");
  expect((await b.finished(waiting)).output).toBe((await b.finished(running[2])).output);
  expect(await (await c.cancel(running[0])).json()).toMatchObject({ status: "canceled" });
  expect(await (await a.cancel(running[1])).json()).toMatchObject({ status: "canceled" });
  expect(gate.arrivals).not.toContain("never");
});

test("files go in through one node and come out of any, whole or by range", async () => {
  const bytes = Buffer.from(Array.from({ length: 1_500_000 }, (_, index) => index % 251));
  await a.send("return 1", { contextId: "files" });
  const parts = [{ kind: "file", file: { name: "in put.bin", bytes: bytes.toBase64() } }];
  const copy = `await ctx.saveFile("é.bin", Bun.file(ctx.workspaceDir + "/in put.bin")); await ctx.saveFile("s.txt", "hi");`;
  const { id, artifacts } = await b.send(copy, { contextId: "files", parts });
  expect(artifacts.find(({ name }) => name === "s.txt").parts[0].file.bytes).toBe(btoa("hi"));
  const path = `/tasks/${id}/artifacts/${encodeURIComponent("é.bin")}`;
  expect(bytes.equals(await (await c.fetch(path)).bytes())).toBe(true);
  const part = await c.fetch(path, { headers: { range: "bytes=262000-800000" } });
  expect(bytes.subarray(262_000, 800_001).equals(await part.bytes())).toBe(true);
  expect((await c.fetch(`/tasks/${id}/artifacts/other.bin`)).status).toBe(404);
});

test("direct calls reach their context's node, at any size, and stop when their caller leaves", async () => {
  const replies = [];
  for (const node of fleet.nodes)
    replies.push(await callTool(node, "t.note", { text: "x".repeat(200) }, { contextId: "calls" }));
  expect(new Set(replies.map(([{ data }]) => data)).size).toBe(1);
  expect(replies.map(([, file]) => file.filename)).toEqual(["note.txt", "note-2.txt", "note-3.txt"]);
  expect(await (await b.fetch(new URL(replies[0][1].url).pathname)).text()).toBe("x".repeat(200));

  const far = fleet.nodes.find(({ pid }) => pid !== replies[0][0].data);
  const text = "é".repeat(1_200_000);
  expect((await callTool(far, "t.echo", { text }, { contextId: "calls" }))[0].text === text).toBe(true);
  expect((await (await far.fetch("/console/api/contexts")).json()).map(({ contextId }) => contextId)).toContain(
    "calls",
  );

  const leave = new AbortController();
  const parts = [{ data: { tool: "t.hang", args: { url: gate.url("hang") } } }];
  const body = JSON.stringify({ message: { messageId: "m", role: "ROLE_USER", contextId: "calls", parts } });
  const headers = { "content-type": "application/json" };
  far.fetch("/message:send", { method: "POST", body, headers, signal: leave.signal }).catch(() => {});
  await gate.reached("hang1");
  leave.abort();
  await gate.reached("hang2");
});

test("a full queue refuses, one caller's flood holds up no other, and a new node drains it", async () => {
  const settings = { CONCURRENCY: 1, MAX_QUEUED: 5, MAX_QUEUED_PER_CALLER: 4, TOKENS: "ann=ann-token,bob=bob-token" };
  await using small = await startFleet(nats, 1, settings);
  const [ann, bob] = ["ann", "bob"].map((name) => clientOf(small.nodes[0], { authorization: `Bearer ${name}-token` }));
  await ann.submit(gate.wait("busy"));
  await gate.reached("busy");
  gate.open("ann");
  gate.open("bob");
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push(await ann.submit(gate.wait("ann")));
  await expect(ann.submit("1")).rejects.toThrow("ERRAND_MAX_QUEUED_PER_CALLER is 4");
  const bobs = await bob.submit(gate.wait("bob"));
  await expect(bob.submit("1")).rejects.toThrow("ERRAND_MAX_QUEUED is 5");
  expect((await ann.get(bobs)).error.status).toBe("NOT_FOUND");

  await small.join();
  await Promise.all([...ids.map(ann.finished), bob.finished(bobs)]);
  expect(gate.arrivals.filter((name) => name === "ann" || name === "bob").slice(0, 2)).toContain("bob");
});

test("retention holds for the fleet, and leaves nothing in NATS", async () => {
  const hook = startSite({ "/": "" });
  await using brief = await startFleet(nats, 2, { RETENTION_SECS: 1 });
  const [one, other] = brief.nodes;
  const text = `await ctx.saveFile("a", "a"); ctx.progress("x".repeat(2e6)); ${gate.wait("kept")}`;
  const message = { role: "user", messageId: "m", parts: [{ kind: "text", text }] };
  const configuration = { blocking: false, pushNotificationConfig: { url: hook.url } };
  const { result } = await one.rpc("message/send", { message, configuration });
  await until(async () => (await storedIn(nats, brief.name)).objects > 0);
  gate.open("kept");
  await until(async () => (await other.fetch(`/tasks/${result.id}`)).status === 404);
  await other.close({ context_id: result.contextId });
  expect((await other.fetch("/tasks")).headers.get("x-total-count")).toBe("0");
  // What stays is the two nodes, the recovery leader's claim, the format, retention's progress and the reserve.
  const empty = { nodes: 2, claims: 1, records: 2, turns: 0, index: 0, journal: 0, notes: 0, queue: 0, objects: 0 };
  await until(async () => Bun.deepEquals(await storedIn(nats, brief.name), { ...empty, reserve: 16 }));
  await hook.stop();
});
