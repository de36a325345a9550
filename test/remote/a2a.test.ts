import { afterAll, describe, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { PNG, startAgent } from "./agents.ts";
import { connected, startCaller } from "./caller.ts";

const elsewhere = startSite({ "/rows.csv": () => new Response("x,y\n") });
const routes = {
  "/rows.csv": () => new Response("a,b\n"),
  "/moved.csv": () => Response.redirect(`${elsewhere.url}/rows.csv`, 302),
};
const agents = {
  old: startAgent("0.3", { routes }),
  new: startAgent("1.0", { routes }),
  oldPolled: startAgent("0.3", { routes, streaming: false }),
  newPolled: startAgent("1.0", { routes, streaming: false }),
};
const stalling = startAgent("1.0");
const card = (agent) => () => Response.json(agent.card);
const frontOf = (agent) => ({
  ...agent.card,
  supportedInterfaces: [{ ...agent.card.supportedInterfaces[0], url: "/rpc" }],
});
const behind = startAgent("1.0");
const front = startSite({
  "/points-away.json": card(behind),
  "/redirects.json": () => Response.json(frontOf(behind)),
  "/rpc": () => Response.redirect(`${behind.url}/rpc`, 307),
});
const both = startAgent("1.0", { card: { skills: ["a b", "a b", "a.b"].map((id) => ({ id, name: id, tags: [] })) } });
both.card.supportedInterfaces.unshift({
  url: `${both.url}/legacy`,
  protocolBinding: "JSONRPC",
  protocolVersion: "0.3",
});

const a2a = (name, url, more) => ({ name, server_type: "a2a", url, env: { A2A_BEARER_TOKEN: "t0k" }, ...more });
const errand = await startCaller(
  [
    ...Object.entries(agents).map(([name, { url }]) => a2a(name, url)),
    a2a("stalling", stalling.url, { timeout: 2 }),
    a2a("away", `${front.url}/points-away.json`),
    a2a("redirects", `${front.url}/redirects.json`),
    a2a("both", `${both.url}/rpc`),
  ],
  { POLICY_DOMAIN_ALLOWLIST: "127.0.0.1" },
);
await connected(errand, 8);
afterAll(() =>
  Promise.all([errand, elsewhere, stalling, behind, front, both, ...Object.values(agents)].map(({ stop }) => stop())),
);

describe.each(Object.entries(agents))("the agent %s", (name, agent) => {
  const tool = `${name}__work`;
  const work = (task) => [tool, { task }];
  const arrival = (text) => until(() => agent.received.find((message) => message.text === text));

  test("its answer is found wherever it is", async () => {
    const { results } = await errand.run(
      ["artifact 42", "status in the status", "message direct", "history said once", "data"].map(work),
    );
    expect(results).toEqual(["The answer is 42", "in the status", "direct", "said once", { total: 3 }]);
    expect(errand.log()).toContain(
      `Connected to ${name}: ${agent.card.name} 2.1, A2A ${agent.card.name.slice(-3)} over JSONRPC, 1 skill`,
    );
  });

  test("its failure is the call's", async () => {
    expect(await errand.call(...work("fail out of stock"))).toEqual({
      threw: `${name}: The task failed: out of stock`,
    });
  });

  test("its files land in the workspace", async () => {
    const { id, results } = await errand.run([work(`files ${agent.url}/rows.csv`)]);
    expect(results).toEqual(["Two files."]);
    expect(await errand.file(id, "chart.png")).toEqual(PNG);
    expect(Buffer.from(await errand.file(id, "rows.csv")).toString()).toBe("a,b\n");
    expect(agent.requests.every(({ headers }) => headers.get("authorization") === "Bearer t0k")).toBe(true);
  });

  test("the runner answers its question, in the same remote task", async () => {
    const { results } = await errand.run(["ask", "green"].map(work));
    expect(results).toEqual([expect.stringContaining(`${name} asks: Which colour?`), "You chose green"]);
    const [asked, answered] = agent.received.slice(-2);
    expect(answered.taskId).toBe(asked.taskId);
  });

  test("one local context keeps one remote context", async () => {
    for (const context of ["one", "two", "one"])
      await errand.run([work("status hi")], { context_id: `${name}-${context}` });
    const [first, other, again] = agent.received.slice(-3).map(({ contextId }) => contextId);
    expect(again).toBe(first);
    expect(other).not.toBe(first);
  });

  test("and so do first calls made side by side", async () => {
    expect((await errand.run([["together", ["status a", "status b"].map(work)]])).results).toEqual([["a", "b"]]);
    const [one, other] = agent.received.slice(-2);
    expect(other.contextId).toBe(one.contextId);
  });

  test("cancelling our task cancels its task", async () => {
    const id = await errand.start([work("hold forever")]);
    const { taskId } = await arrival("hold forever");
    await errand.cancel(id);
    await until(() => agent.canceled.includes(taskId));
  });

  test("even before it has named that task", async () => {
    const id = await errand.start([work("late start")]);
    const { taskId } = await arrival("late start");
    await errand.cancel(id);
    agent.release("start");
    await until(() => agent.canceled.includes(taskId));
  });

  test("and while it waits for an answer", async () => {
    const id = await errand.start([work("ask again"), ["ask", "Which colour?"]]);
    await errand.reaches(id, "input_required");
    await errand.cancel(id);
    const { taskId } = await arrival("ask again");
    await until(() => agent.canceled.includes(taskId));
  });

  test("after a drop the whole answer arrives, and the work is sent once", async () => {
    const id = await errand.start([work("hold drop")]);
    await arrival("hold drop");
    const before = agent.methods().length;
    await errand.call(...work("status by now the stream has begun"));
    agent.drop();
    const followUp = agent.card.capabilities.streaming ? /subscribe/i : /get/i;
    await until(() =>
      agent
        .methods()
        .slice(before)
        .some((method) => followUp.test(method)),
    );
    agent.release("drop");
    expect((await errand.finish(id)).results).toEqual(["first second"]);
    expect(agent.received.filter(({ text }) => text === "hold drop")).toHaveLength(1);
  });
});

test("remote progress shows in our own stream", async () => {
  expect(await errand.stream([["new__work", { task: "artifact 1" }]])).toContain("new: thinking it over");
});

test("a stream that stalls does not hide the end of its task", async () => {
  const id = await errand.start([["stalling__work", { task: "hold stall" }]]);
  await until(() => stalling.received.length > 0);
  await errand.call("stalling__work", { task: "status by now the stream has begun" });
  stalling.stall();
  stalling.release("stall");
  expect((await errand.finish(id)).results).toEqual(["first second"]);
});

test("a question that one task left open is not answered by the next", async () => {
  await errand.run([["new__work", { task: "ask and leave" }]], { context_id: "left" });
  expect((await errand.run([["new__work", { task: "status new work" }]], { context_id: "left" })).results).toEqual([
    "new work",
  ]);
  await until(() => agents.new.canceled.includes(agents.new.received.at(-2).taskId));
});

test("the token stays with the configured origin, whatever a card or a redirect says", async () => {
  const { id, results } = await errand.run([
    ["away__work", { task: "status by card" }],
    ["redirects__work", { task: "status by redirect" }],
    ["new__work", { task: `files ${agents.new.url}/moved.csv` }],
  ]);
  expect(results).toEqual(["by card", "by redirect", "Two files."]);
  expect(Buffer.from(await errand.file(id, "rows.csv")).toString()).toBe("x,y\n");
  const tokens = ({ requests }) => [...new Set(requests.map(({ headers }) => headers.get("authorization")))];
  expect([front, behind, elsewhere].map(tokens)).toEqual([["Bearer t0k"], [null], [null]]);
});

test("a file that the network policy bars stays a link", async () => {
  const before = elsewhere.requests.length;
  const url = `http://localhost:${elsewhere.port}/rows.csv`;
  expect(await errand.call("new__work", { task: `files ${url}` })).toMatch(`Two files.\nrows.csv: ${url} (not saved.`);
  expect(elsewhere.requests).toHaveLength(before);
});

test("1.0 is preferred, and skills with one name stay apart", async () => {
  const { results } = await errand.run(
    ["both__a b", "both__a b_2", "both__a.b"].map((tool) => [tool, { task: "status ok" }]),
  );
  expect(results).toEqual(["ok", "ok", "ok"]);
  expect(both.received.map(({ metadata }) => metadata.skillId)).toEqual(["a b", "a b", "a.b"]);
});

test("remote tools are not offered to our own callers", async () => {
  expect(await (await errand.fetch("/tools")).text()).not.toContain("new__work");
  const parts = [{ data: { tool: "new__work", args: { task: "status smuggled" } } }];
  const reply = await errand.post("/a2a/v1/message:send", { message: { messageId: "m", role: "ROLE_USER", parts } });
  expect((await reply.json()).message.parts[0].data).toHaveProperty("error");
  expect(agents.new.received.map(({ text }) => text)).not.toContain("status smuggled");
});
