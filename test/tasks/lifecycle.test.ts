import { afterAll, describe, expect, test } from "bun:test";
import { clientOf, framesOf, startGate, startScripted } from "./support.ts";

const errand = await startScripted({ CONCURRENCY: 1 });
afterAll(() => errand.stop());

describe("the queue", () => {
  test("callers take turns, and a full queue refuses with Retry-After", async () => {
    await using server = await startScripted({ CONCURRENCY: 1, TOKENS: "ann=a,bob=b", MAX_QUEUED_PER_CALLER: 4 });
    using gate = startGate();
    const [ann, bob] = ["a", "b"].map((token) => clientOf(server, { authorization: `Bearer ${token}` }));
    await ann.submit(gate.wait("first"));
    await gate.reached("first");
    const ids = [];
    for (const name of ["a1", "a2", "a3", "a4"]) ids.push(await ann.submit(gate.wait(name)));
    const refused = await server.post("/tasks", { task: "return 1" }, { authorization: "Bearer a" });
    expect([refused.status, refused.headers.get("retry-after")]).toEqual([429, "5"]);
    for (const name of ["b1", "b2"]) await bob.submit(gate.wait(name));
    expect(await ann.metric("queue_depth")).toBe(6);
    for (const name of ["a1", "a2", "a3", "a4", "b1", "b2", "first"]) gate.open(name);
    await ann.finished(ids.at(-1));
    expect(gate.arrivals).toEqual(["first", "a1", "b1", "a2", "b2", "a3", "a4"]);
  });

  test("a queued task that is canceled never runs, and frees its place", async () => {
    using gate = startGate();
    await errand.submit(gate.wait("running"));
    const queued = await errand.submit(gate.wait("canceled"));
    expect(await (await errand.cancel(queued)).json()).toMatchObject({ status: "canceled", attempts: 0 });
    gate.open("running");
    await errand.run("return 1");
    expect([gate.arrivals, await errand.metric("queue_depth")]).toEqual([["running"], 0]);
  });

  test("a disconnect does not cancel an A2A task", async () => {
    using gate = startGate();
    const leaving = new AbortController();
    const parts = [{ kind: "text", text: `${gate.wait("held")} return "kept"` }];
    const params = { message: { role: "user", messageId: "m", contextId: "left", parts } };
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "message/send", params });
    const sent = errand.fetch("/a2a", {
      method: "POST",
      body,
      signal: leaving.signal,
      headers: { "content-type": "application/json" },
    });
    await gate.reached("held");
    leaving.abort();
    await expect(sent).rejects.toThrow();
    const [{ id }] = await (await errand.fetch("/tasks?context_id=left")).json();
    gate.open("held");
    expect((await errand.finished(id)).output).toBe("kept");
  });

  test("many readers get the same events, and one that does not read holds up nobody", async () => {
    using gate = startGate();
    const id = await errand.submit(`${gate.wait("go")} for (let i = 0; i < 500; i++) ctx.progress("x".repeat(20_000))`);
    const [stalled, ...readers] = await Promise.all([1, 2, 3, 4].map(() => errand.fetch(`/tasks/${id}/events`)));
    gate.open("go");
    const [first, ...others] = await Promise.all(readers.map(framesOf));
    expect(first).toHaveLength(503);
    for (const frames of [...others, await framesOf(stalled)]) expect(frames).toEqual(first);
  });
});

describe("stopping", () => {
  test("cancel stops an endless loop, and the state stays final", async () => {
    const id = await errand.submit('ctx.progress("looping"); for (;;);');
    await errand.reach(id, "running");
    expect((await errand.fetch("/healthz")).status).toBe(200);
    const canceled = await (await errand.cancel(id)).json();
    expect(canceled.status).toBe("canceled");
    expect((await errand.run("return 2")).output).toBe(2);
    expect(await errand.get(id)).toEqual(canceled);
  });

  test("no line of a canceled script runs afterwards", async () => {
    using gate = startGate();
    const id = await errand.submit(`${gate.wait("before")} ${gate.wait("after")}`);
    await gate.reached("before");
    await errand.cancel(id);
    gate.open("before");
    gate.open("next");
    await errand.run(gate.wait("next"));
    expect(gate.arrivals).toEqual(["before", "next"]);
  });

  test("the wall clock stops a loop that floods the server with text", async () => {
    const task = await errand.run('for (;;) ctx.emit("x");', { wall_clock_secs: 0.3 });
    expect(task).toMatchObject({ status: "failed", attempts: 1, error: expect.stringContaining("wall clock") });
  });
});

describe("questions", () => {
  const ASK = 'return "got " + await ctx.ask("Code?")';

  test("a waiting task frees its slot, and goes on when answered", async () => {
    const asked = await errand.send(ASK);
    expect([asked.status.state, asked.text]).toEqual(["input-required", "Code?"]);
    expect(await errand.get(asked.id)).toMatchObject({ status: "input_required", question: "Code?" });
    expect((await errand.run("return 1")).status).toBe("succeeded");
    const done = await errand.send("1234", { taskId: asked.id });
    expect([done.id, done.text]).toEqual([asked.id, "got 1234"]);
    expect(done.history.map(({ parts }) => parts[0].text)).toEqual([ASK, "Code?", "1234"]);
  });

  test("the wall clock pauses while it waits", async () => {
    await errand.run("return 'a thread is ready'");
    const id = await errand.submit(ASK, { wall_clock_secs: 2 });
    await errand.reach(id, "input_required");
    await Bun.sleep(2200);
    await errand.post(`/tasks/${id}/input`, { text: "late" });
    expect((await errand.finished(id)).output).toBe("got late");
  });

  test("a message with no taskId cancels the waiting task and starts a new one", async () => {
    const asked = await errand.send(ASK);
    expect((await errand.send('return "new"', { contextId: asked.contextId })).text).toBe("new");
    expect((await errand.get(asked.id)).status).toBe("canceled");
  });

  test("an answer must fit the task's context and state", async () => {
    using gate = startGate();
    const asked = await errand.send(`await ctx.ask("?", { auth: true }); ${gate.wait("on")}`);
    expect(asked.status.state).toBe("auth-required");
    expect((await errand.send("x", { taskId: asked.id, contextId: "other" })).error.code).toBe(-32602);
    const answers = await Promise.all([1, 2].map(() => errand.post(`/tasks/${asked.id}/input`, { text: "x" })));
    expect(answers.map(({ status }) => status).sort()).toEqual([200, 409]);
    gate.open("on");
    expect((await errand.finished(asked.id)).status).toBe("succeeded");
  });

  test("with no answer it fails after the idle time", async () => {
    await using server = await startScripted({ A2A_CONTEXT_IDLE_SECS: 0.2 });
    expect((await server.run(ASK)).error).toMatch(/No answer came.*Code\?/);
  });
});

describe("retries", () => {
  const FAIL = 'throw new Error("boom")';

  test("a failure before any side effect is tried three times in all", async () => {
    expect(await errand.run(FAIL)).toMatchObject({ status: "failed", attempts: 3, error: "boom" });
    expect((await errand.run(FAIL, { no_retry: true })).attempts).toBe(1);
  });

  test("a later attempt can succeed, and what an earlier one published is gone", async () => {
    const { id, output, attempts } = await errand.run(`
      ctx.publish({ name: "note", parts: [{ kind: "text", text: "n" }] });
      if (!(await Bun.file(ctx.taskId).exists())) { await Bun.write(ctx.taskId, ""); ${FAIL}; }
      return "second"`);
    expect([output, attempts]).toEqual(["second", 2]);
    const { artifacts } = (await errand.rpc("tasks/get", { id })).result;
    expect(artifacts.filter(({ name }) => name === "note")).toHaveLength(1);
  });

  test.each([
    ["a declared side effect", () => "await ctx.sideEffect();"],
    ["a POST", (gate) => gate.wait("order", "POST")],
    ["a process", () => 'require("node:child_process").execSync("true");'],
    ["a shell line", () => "await Bun.$`true`;"],
    [
      "node:http",
      (gate) =>
        `await new Promise((done) => require("node:http").request("${gate.url("order")}", { method: "POST" }, done).end());`,
    ],
    [
      "a socket",
      (gate) =>
        `await new Promise((done) => require("node:net").connect(${new URL(gate.url("")).port}, "127.0.0.1", done).unref());`,
    ],
  ])("after %s it is retried only if idempotent", async (_, act) => {
    using gate = startGate();
    gate.open("order");
    const script = `const require = process.getBuiltinModule; ${act(gate)} ${FAIL}`;
    expect(await errand.run(script)).toMatchObject({ attempts: 1, error: "boom" });
    expect((await errand.run(script, { idempotent: true })).attempts).toBe(3);
  });

  test("a tool counts as a side effect unless it is read-only", async () => {
    const tools = `export const tools = [
      { name: "t.look", description: "Look", readOnly: true, handler: () => 1 },
      { name: "t.buy", description: "Buy", handler: () => 1 }];`;
    await using server = await startScripted({ TOOLS: "tools.ts" }, { files: { "tools.ts": tools } });
    expect((await server.run(`await ctx.call("t.look"); ${FAIL}`)).attempts).toBe(3);
    expect((await server.run(`await ctx.call("t.buy"); ${FAIL}`)).attempts).toBe(1);
  });
});
