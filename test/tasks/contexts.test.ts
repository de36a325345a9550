import { afterAll, describe, expect, test } from "bun:test";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startGate, startScripted } from "./support.ts";

const site = startSite({
  "/login": '<form action="/enter"><label>Name <input name="name"></label><button>Log in</button></form>',
  "/enter": (request) => {
    const name = new URL(request.url).searchParams.get("name");
    return html(`<script>localStorage.name = "${name}"</script>In`, { headers: { "set-cookie": `name=${name}` } });
  },
  "/me": (request) =>
    `<p>cookie ${request.headers.get("cookie")}</p><script>document.write("stored " + localStorage.name)</script>`,
});
afterAll(() => site.stop());

const logIn = (name) => `
  await ctx.call("browser.open", { url: "${site.url}/login" });
  await ctx.call("browser.fill", { target: "Name", value: "${name}" });
  await ctx.call("browser.click", { target: "Log in" });`;
const WHO = `return ctx.call("browser.open", { url: "${site.url}/me" })`;
const TURNS = "return String(ctx.history.length)";

describe("with a browser", async () => {
  const errand = await startScripted({ TASK_MODE: "browser", CONCURRENCY: 8, MAX_LIVE_CONTEXTS: 8 });
  afterAll(() => errand.stop());

  test("eight contexts logged in as eight users each see only their own name and files", async () => {
    const names = Array.from({ length: 8 }, (_, n) => `user${n}`);
    await Promise.all(
      names.map(async (name) => {
        const first = await errand.send(logIn(name), { contextId: name });
        expect([first.status.state, first.metadata.context]).toEqual(["completed", "new"]);
        const second = await errand.send(`await ctx.saveFile("${name}.txt", ""); ${WHO}`, { contextId: name });
        expect(second.metadata.context).toBe("resumed");
        expect(second.text.match(/user\d/g)).toEqual([name, name]);
        expect(second.artifacts.map((artifact) => artifact.name)).toEqual(["answer", `${name}.txt`]);
      }),
    );
  });

  test("a waiting task keeps its page", async () => {
    const asked = await errand.send(`${logIn("kept")} await ctx.ask("?"); return ctx.call("browser.snapshot")`);
    expect((await errand.send("go", { taskId: asked.id })).text).toContain("/enter?name=kept");
  });

  test("closing a context logs it out", async () => {
    await errand.send(logIn("ann"), { contextId: "closed" });
    expect(await errand.close({ context_id: "closed" })).toEqual({ closed: true });
    expect(await errand.close({ context_id: "closed" })).toEqual({ closed: false });
    const after = await errand.send(WHO, { contextId: "closed" });
    expect([after.metadata.context, after.text.includes("ann")]).toEqual(["new", false]);
  });

  test("a saved profile starts other contexts logged in, and does not change with them", async () => {
    await errand.run(logIn("saved"), { save_profile_as: "mine" });
    expect((await errand.run(logIn("changed"), { profile: "mine" })).status).toBe("succeeded");
    expect((await errand.run(WHO, { profile: "mine" })).output.match(/saved/g)).toHaveLength(2);
    await errand.run(WHO, { context_id: "plain" });
    expect((await errand.run(WHO, { context_id: "plain", profile: "mine" })).error).toContain("not started with");
  });
});

test("past MAX_LIVE_CONTEXTS a context is parked, and its next turn is told so", async () => {
  await using errand = await startScripted({ TASK_MODE: "browser", MAX_LIVE_CONTEXTS: 1 });
  await errand.send(`${logIn("parked")} ${WHO}`, { contextId: "a" });
  await errand.send(WHO, { contextId: "b" });
  await until(async () => (await errand.metric('browser_contexts{state="parked"}')) === 1);
  const back = await errand.send('return ctx.pagesReloaded + await ctx.call("browser.snapshot")', { contextId: "a" });
  expect(back.text).toMatch(/^true.*cookie name=parked.*stored parked/s);
  expect(back.metadata.context).toBe("resumed");
});

describe("with no browser", async () => {
  const errand = await startScripted({ MAX_CONTEXTS_PER_CALLER: 3 });
  afterAll(() => errand.stop());

  test("turns of one context run in order, and other contexts beside them", async () => {
    using gate = startGate();
    await errand.submit(gate.wait("first"), { context_id: "ordered" });
    const second = await errand.submit(gate.wait("second"), { context_id: "ordered" });
    await gate.reached("first");
    for (const name of ["second", "other"]) gate.open(name);
    await errand.run(gate.wait("other"));
    expect((await errand.get(second)).status).toBe("queued");
    gate.open("first");
    await errand.finished(second);
    expect(gate.arrivals).toEqual(["first", "other", "second"]);
  });

  test("history is the last 20 turns, and bounded in bytes", async () => {
    for (let n = 1; n <= 22; n++) await errand.send(`return "${n}"`, { contextId: "long" });
    const answers = await errand.run("return ctx.history.map(({ answer }) => answer)", { context_id: "long" });
    expect(answers.output).toEqual(Array.from({ length: 20 }, (_, n) => String(n + 3)));
    for (let n = 0; n < 8; n++) await errand.send('return "é".repeat(100_000)', { contextId: "long" });
    const bytes = await errand.run("return Buffer.byteLength(JSON.stringify(ctx.history))", { context_id: "long" });
    expect(bytes.output).toBeWithin(90_000, 132_000);
  });

  test("callers who never reuse a context cannot fill the server", async () => {
    const oldest = await errand.send(TURNS);
    for (let n = 0; n < 10; n++) await errand.send(TURNS);
    expect(await errand.metric("contexts")).toBe(3);
    expect((await errand.send(TURNS, { contextId: oldest.contextId })).metadata.context).toBe("new");
    expect((await errand.close({})).error.message).toContain("several contexts");
  });

  test("a task API request with no context gets one of its own, and end_session ends a named one", async () => {
    await errand.run(TURNS);
    expect((await errand.run(TURNS)).output).toBe("0");
    await errand.run(TURNS, { context_id: "named" });
    expect((await errand.run(TURNS, { context_id: "named", end_session: true })).output).toBe("1");
    expect(await errand.run(TURNS, { context_id: "named" })).toMatchObject({ output: "0", context: "new" });
  });

  test("closing a context cancels its tasks", async () => {
    const ids = [
      await errand.submit("for (;;);", { context_id: "c" }),
      await errand.submit(TURNS, { context_id: "c" }),
    ];
    await errand.close({ context_id: "c" });
    for (const id of ids) expect((await errand.finished(id)).status).toBe("canceled");
  });
});

test("a context ends after the idle time", async () => {
  await using errand = await startScripted({ A2A_CONTEXT_IDLE_SECS: 0.2 });
  const { contextId } = await errand.send(TURNS);
  await until(async () => (await errand.metric("contexts")) === 0);
  expect((await errand.send(TURNS, { contextId })).metadata.context).toBe("new");
});

test("under SESSION_MODE each caller's contextless requests share a context, and A2A's do not", async () => {
  await using errand = await startScripted({ SESSION_MODE: "Yes", TOKENS: "ann=a,bob=b" });
  const [ann, bob] = ["a", "b"].map((token) => clientOf(errand, { authorization: `Bearer ${token}` }));
  await ann.run(TURNS);
  expect([(await ann.run(TURNS)).output, (await bob.run(TURNS)).output]).toEqual(["1", "0"]);
  expect((await ann.send(TURNS)).text).toBe("0");
  expect(await ann.close({})).toEqual({ closed: true });
  expect([(await ann.run(TURNS)).output, (await bob.run(TURNS)).output]).toEqual(["0", "1"]);
});

test("under SINGLE_CONTEXT every message joins the one context, and another is refused", async () => {
  await using errand = await startScripted({ SINGLE_CONTEXT: 1 });
  const [first, second] = await Promise.all([errand.send(TURNS), errand.send(TURNS)]);
  expect(second.contextId).toBe(first.contextId);
  expect([first.text, second.text].sort()).toEqual(["0", "1"]);
  expect((await errand.run(TURNS)).output).toBe("2");
  expect((await errand.send(TURNS, { contextId: "other" })).error.code).toBe(-32004);
  expect(await errand.close({})).toEqual({ closed: true });
  expect((await errand.send(TURNS, { contextId: "other" })).text).toBe("0");
});
