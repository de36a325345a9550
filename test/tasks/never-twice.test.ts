import { afterAll, describe, expect, test } from "bun:test";
import { isUnsafeToRepeat } from "../../src/core/task.ts";
import { startNats } from "../fleet/nats.ts";
import { startFleet } from "../fleet/support.ts";
import { tempDir } from "../support/errand.ts";
import { clientOf, framesOf, startGate, startScripted } from "./support.ts";

const TOKENS = "ada=token-of-ada,ben=token-of-ben";
const as = (name) => ({ authorization: `Bearer token-of-${name}` });
const nats = await startNats();
const gate = startGate();
afterAll(async () => {
  gate[Symbol.dispose]();
  await nats.stop();
});

/** Each gives two ways in, and a way to kill every process and go on in a new one. */
const SETUPS = {
  async "one node"() {
    const cwd = tempDir();
    const start = () => startScripted({ TOKENS, DATA_DIR: cwd });
    let node = await start();
    const restart = async () => {
      await node.stop("SIGKILL");
      node = await start();
    };
    return { node: () => node, restart, stop: () => node.stop() };
  },
  async "a fleet"() {
    const fleet = await startFleet(nats, 2, { TOKENS });
    let nodes = fleet.nodes;
    const restart = async () => {
      await Promise.all(nodes.map((node) => node.stop()));
      nodes = [await fleet.join()];
    };
    return { node: (n = 0) => nodes[n % nodes.length], restart, stop: fleet.stop };
  },
};

for (const [name, setUp] of Object.entries(SETUPS)) {
  const { node, restart, stop } = await setUp();
  afterAll(stop);
  const ada = (n) => clientOf(node(n), as("ada"));
  /** A task that pays, and the number of payments that it has made. */
  const payment = (open = true) => {
    const id = crypto.randomUUID();
    if (open) gate.open(id);
    return { id, task: gate.wait(id, "POST"), count: () => gate.arrivals.filter((arrived) => arrived === id).length };
  };
  const post = (n, key, body, caller = "ada") =>
    node(n).post("/tasks", body, { ...as(caller), "idempotency-key": key });
  const idOf = async (response) => (await (await response).json()).id;
  const chat = (n, content, retries) =>
    node(n).post(
      "/v1/chat/completions",
      { messages: [{ role: "user", content }] },
      { ...as("ada"), "x-stainless-retry-count": retries },
    );

  describe(`on ${name}`, () => {
    test("requests with one Idempotency-Key, all at once, pay once", async () => {
      const { task, count } = payment();
      const replies = await Promise.all(Array.from({ length: 12 }, (_, n) => post(n, "at-once", { task })));
      expect(replies.filter(({ headers }) => headers.has("idempotent-replayed"))).toHaveLength(11);
      const ids = new Set(await Promise.all(replies.map(idOf)));
      expect(ids.size).toBe(1);
      expect([(await ada().finished([...ids][0])).status, count()]).toEqual(["succeeded", 1]);
    });

    test("a key stands for one body of one caller, and a refused request does not use it up", async () => {
      expect((await post(0, "k", { task: "return 1", wall_clock_secs: 1e9 })).status).toBe(403);
      const id = await idOf(post(0, "k", { task: "return 1", no_retry: true }));
      expect(await idOf(post(1, "k", { no_retry: true, profile: null, task: "return 1" }))).toBe(id);
      const other = await post(1, "k", { task: "return 2" });
      expect([other.status, (await other.json()).error.message]).toEqual([422, expect.stringContaining(id)]);
      const bens = await idOf(post(1, "k", { task: "return 1", no_retry: true }, "ben"));
      expect([typeof bens, bens === id]).toEqual(["string", false]);
      for (const bad of ["", "k".repeat(257)]) expect((await post(0, bad, { task: "return 1" })).status).toBe(400);
    });

    test("an A2A message that is sent again gives its task, while it runs and after it has acted", async () => {
      const { id, task, count } = payment(false);
      const sends = [0, 1, 2].map((n) => ada(n).send(task, { messageId: "m1" }));
      await gate.reached(id);
      gate.open(id);
      const tasks = [...(await Promise.all(sends)), await ada(1).send(task, { messageId: "m1" })];
      expect(new Set(tasks.map(({ id, status }) => `${id} ${status.state}`))).toEqual(
        new Set([`${tasks[0].id} completed`]),
      );
      expect([tasks.filter(({ metadata }) => metadata.repeated).length, count()]).toEqual([3, 1]);

      await ada().send(task, { messageId: "m2" });
      await ada().send(`${task} `, { messageId: "m1" });
      await clientOf(node(), as("ben")).send(task, { messageId: "m1" });
      expect(count()).toBe(4);
    });

    test("a message whose task only read runs anew", async () => {
      const first = await ada().send("return 1", { messageId: "m1" });
      const second = await ada(1).send("return 1", { messageId: "m1" });
      expect([second.id === first.id, second.metadata.repeated]).toEqual([false, undefined]);
    });

    test("an answer that is sent again does not answer the next question", async () => {
      const script = 'return [await ctx.ask("Buy at 10?"), await ctx.ask("Another?")].join()';
      const { id: taskId } = await ada().send(script, { messageId: "q" });
      const message = { role: "user", messageId: "q", parts: [{ kind: "text", text: script }] };
      const rpc = { jsonrpc: "2.0", id: 1, method: "message/stream", params: { message } };
      const frames = await framesOf(await node(1).post("/a2a", rpc, as("ada")));
      expect(frames.map(({ data }) => [data.result.id, data.result.status.state])).toEqual([
        [taskId, "input-required"],
      ]);

      for (const n of [0, 1]) expect((await ada(n).send("yes", { taskId, messageId: "a" })).text).toBe("Another?");
      expect((await ada().send("no", { taskId, messageId: "a" })).text).toBe("yes,no");
    });

    test("all three are remembered through a restart", async () => {
      const [keyed, sent, chatted] = [payment(), payment(), payment()];
      const id = await idOf(post(0, "lasting", { task: keyed.task }));
      await ada().finished(id);
      const first = await ada().send(sent.task, { messageId: "m1" });
      expect((await chat(0, chatted.task, "0")).status).toBe(200);
      await restart();
      expect(await idOf(post(0, "lasting", { task: keyed.task }))).toBe(id);
      expect((await ada().send(sent.task, { messageId: "m1" })).id).toBe(first.id);
      expect(await (await chat(0, chatted.task, "1")).text()).toContain("not run twice");
      expect([keyed.count(), sent.count(), chatted.count()]).toEqual([1, 1, 1]);
      // A person may ask twice.
      await chat(0, chatted.task, "0");
      expect(chatted.count()).toBe(2);
    });
  });
}

test("a task that acted is unsafe to repeat for ten minutes", () => {
  const ended = (minutes) => ({ state: "failed", hadSideEffect: true, updatedAt: Date.now() - minutes * 60_000 });
  expect([isUnsafeToRepeat(ended(9)), isUnsafeToRepeat(ended(11))]).toEqual([true, false]);
});
