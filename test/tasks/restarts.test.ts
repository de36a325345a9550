import { afterAll, describe, expect, test } from "bun:test";
import { writeFileSync } from "node:fs";
import { startNats } from "../fleet/nats.ts";
import { readiness } from "../fleet/support.ts";
import { tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { startGate, startScripted } from "./support.ts";

const nats = await startNats();
const gate = startGate();
afterAll(() => Promise.all([nats.stop(), gate[Symbol.dispose]()]));

const unique = () => crypto.randomUUID().slice(0, 8);
const BACKENDS = {
  "one server": () => ({}),
  "a fleet": () => ({ NATS_URL: nats.url, FLEET_NAME: unique(), FLEET_LEASE_SECS: 5 }),
};

describe.each(Object.keys(BACKENDS))("on %s", (backend) => {
  /** A server, with `restart` to stop it and start the next one on the same data. */
  async function start(settings = {}, files = {}) {
    const [shared, cwd] = [{ ...BACKENDS[backend](), ...settings }, tempDir()];
    let current = await startScripted(shared, { files });
    const restart = async (signal, more = {}) => {
      await current.stop(signal);
      current = await startScripted({ ...shared, ...more }, { cwd: current.cwd });
      await readiness(current, true);
      return current;
    };
    return { first: current, cwd, restart, [Symbol.asyncDispose]: () => current.stop("SIGKILL") };
  }

  /** A task that asks whether to buy at the price that a file holds. */
  function offer(dir, name) {
    const set = (price) => writeFileSync(`${dir}/${name}`, String(price));
    set(10);
    const task = `const price = await Bun.file("${dir}/${name}").text();
      return (await ctx.ask("Buy at " + price + "?")) + " at " + price`;
    return { set, task };
  }
  const answer = async (errand, id, body) => (await errand.post(`/tasks/${id}/input`, { text: "yes", ...body })).json();
  const asking = (errand, id, question) =>
    until(async () => {
      const task = await errand.get(id);
      return task.question === question && task;
    }, question);

  test.concurrent("an answer to a question that has changed is refused, with or without its id", async () => {
    await using server = await start();
    const [changing, same] = [offer(server.cwd, "a"), offer(server.cwd, "b")];
    const ids = await Promise.all([changing, changing, changing, same].map(({ task }) => server.first.submit(task)));
    const old = await Promise.all(ids.map((id) => asking(server.first, id, "Buy at 10?")));
    changing.set(999);
    const errand = await server.restart("SIGKILL");
    const now = await Promise.all(ids.slice(0, 3).map((id) => asking(errand, id, "Buy at 999?")));

    const refusal = { error: { code: 409, message: expect.stringContaining("Buy at 999?") } };
    expect(await answer(errand, ids[0], {})).toMatchObject(refusal);
    for (const _ of [1, 2])
      expect((await errand.send("yes", { taskId: ids[1], messageId: "retried" })).error.message).toContain(
        "Buy at 999?",
      );
    for (const _ of [1, 2])
      expect(await answer(errand, ids[2], { question_id: old[2].question_id })).toMatchObject(refusal);

    await answer(errand, ids[0], { text: "no" });
    await errand.send("no", { taskId: ids[1], metadata: { questionId: now[1].question_id } });
    await answer(errand, ids[2], { text: "no", question_id: now[2].question_id });
    await until(async () => !(await answer(errand, ids[3], { question_id: old[3].question_id })).error);
    const outputs = await Promise.all(ids.map(async (id) => (await errand.finished(id)).output));
    expect(outputs).toEqual(["no at 999", "no at 999", "no at 999", "yes at 10"]);
  });

  test.concurrent("waiting through restarts uses no attempt, and a changed question stays changed", async () => {
    await using server = await start();
    const { set, task } = offer(server.cwd, "price");
    let errand = server.first;
    const id = await errand.submit(task);
    await asking(errand, id, "Buy at 10?");
    set(11);
    for (const _ of [1, 2, 3]) {
      errand = await server.restart("SIGTERM");
      expect(await asking(errand, id, "Buy at 11?")).toMatchObject({ attempts: 1 });
    }
    expect((await answer(errand, id, {})).error.code).toBe(409);
  });

  test.concurrent("a context keeps its profile across a restart, until its caller ends it", async () => {
    const login = (value) => JSON.stringify({ cookies: [{ name: "user", value, domain: "127.0.0.1" }] });
    const site = startSite({ "/": "<script>document.title = document.cookie</script>" });
    const settings = {
      TASK_MODE: "browser",
      CONCURRENCY: 1,
      BASE_PROFILES: "p",
      TASK_PROFILE: "boss",
      OFFERED_PROFILES: "ada",
    };
    await using server = await start(settings, { "p/ada.json": login("ada"), "p/boss.json": login("boss") });
    const who = `return /user=(\\w+)/.exec(await ctx.call("browser.open", { url: "${site.url}" }))[1]`;
    const name = unique();
    await server.first.run("return 1", { context_id: "idle", profile: "ada" });
    await server.first.submit(gate.wait(name, "POST"), { context_id: "busy", profile: "ada" });
    const queued = await server.first.submit(who, { context_id: "busy" });
    await gate.reached(name);
    const neverRun = await server.first.submit("return 1", { context_id: "late", profile: "ada" });
    const behind = await server.first.submit(who, { context_id: "late" });
    await server.first.cancel(neverRun);

    const errand = await server.restart("SIGKILL");
    expect(await errand.finished(behind)).toMatchObject({ output: "ada" });
    expect(await errand.finished(queued)).toMatchObject({ output: "ada" });
    expect(await errand.run(who, { context_id: "idle" })).toMatchObject({ output: "ada", context: "new" });
    await errand.close({ context_id: "idle" });
    expect((await errand.run(who, { context_id: "idle" })).output).toBe("boss");
    site.stop();
  });

  test.concurrent("a queued task obeys settings that were tightened, and gains nothing from looser ones", async () => {
    await using server = await start({ CONCURRENCY: 1, POLICY_DOMAIN_ALLOWLIST: "127.0.0.1", IDEMPOTENT: 1 });
    const name = unique();
    await server.first.submit(gate.wait(name, "POST"), { idempotent: false });
    await gate.reached(name);
    const slow = await server.first.submit("await Bun.sleep(50_000)", { wall_clock_secs: 600 });
    const failing = await server.first.submit('await ctx.sideEffect(); throw new Error("no")');
    const site = startSite({ "/file": "secret" });
    const url = { kind: "file", file: { uri: `${site.url.replace("127.0.0.1", "localhost")}/file` } };
    const message = { role: "user", messageId: name, parts: [{ kind: "text", text: "return 1" }, url] };
    const { result } = await server.first.rpc("message/send", { message, configuration: { blocking: false } });

    const tighter = { WALL_CLOCK_SECS: 2, IDEMPOTENT: 0, POLICY_DOMAIN_ALLOWLIST: "127.0.0.1,localhost" };
    const errand = await server.restart("SIGTERM", tighter);
    expect((await errand.finished(slow)).error).toContain("limit of 2 s");
    expect(await errand.finished(failing)).toMatchObject({ error: "no", attempts: 1 });
    expect([(await errand.finished(result.id)).status, site.requests]).toEqual(["failed", []]);
    site.stop();
  });

  test.concurrent("artifacts are the last attempt's, and an input cut short is fetched again under its name", async () => {
    let fetches = 0;
    const half = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(100_000)) });
    const site = startSite({ "/in.txt": () => new Response(++fetches === 1 ? half : "whole") });
    await using server = await start();
    const text = `const tried = await Bun.file("${server.cwd}/tried").exists();
      await ctx.saveFile("report.txt", tried ? "second" : "first");
      if (tried) return Bun.file(ctx.workspaceDir + "/in.txt").text();
      await Bun.write(ctx.workspaceDir + "/deep/scrap.txt", "x");
      await Bun.write("${server.cwd}/tried", "");
      throw new Error("once")`;
    const files = [{ uri: `${site.url}/in.txt` }, { name: "sent.txt", bytes: btoa("sent") }];
    const parts = [{ kind: "text", text }, ...files.map((file) => ({ kind: "file", file }))];
    const message = { role: "user", messageId: "m", parts };
    const { result } = await server.first.rpc("message/send", { message, configuration: { blocking: false } });
    await until(() => fetches === 1);

    const errand = await server.restart("SIGKILL");
    const task = await errand.finished(result.id);
    expect([task.output, task.artifacts.sort(), fetches]).toEqual(["whole", ["in.txt", "report.txt", "sent.txt"], 2]);
    expect(await (await errand.fetch(`/tasks/${task.id}/artifacts/report.txt`)).text()).toBe("second");
    site.stop();
  });

  test.concurrent("large requests wait outside the journal, within a limit, and run whole after a restart", async () => {
    await using server = await start({ CONCURRENCY: 1, MAX_QUEUED_BYTES: 5_000_000 });
    const name = unique();
    await server.first.submit(gate.wait(name, "POST"));
    await gate.reached(name);
    const data = { rows: "é".repeat(500_000) };
    const text = "return ctx.message.parts[1].data.rows.length";
    const parts = [
      { kind: "text", text },
      { kind: "data", data },
    ];
    const send = (messageId) =>
      server.first.rpc("message/send", {
        message: { role: "user", messageId, parts },
        configuration: { blocking: false },
      });
    const sent = [await send("a"), await send("b"), await send("c")];
    expect(sent[2].error.message).toContain("ERRAND_MAX_QUEUED_BYTES");
    const small = await server.first.submit("return 1");
    const listed = await (
      await server.first.post("/a2a/v1", { jsonrpc: "2.0", id: 1, method: "ListTasks", params: {} })
    ).json();
    expect([listed.result.totalSize, JSON.stringify(listed).length < 10_000]).toEqual([4, true]);

    const errand = await server.restart("SIGTERM");
    expect((await errand.finished(sent[1].result.id)).output).toBe(500_000);
    expect((await errand.finished(small)).output).toBe(1);
    const { history } = (await errand.rpc("tasks/get", { id: sent[0].result.id })).result;
    expect(Bun.deepEquals(history[0].parts, parts)).toBe(true);
  });
});
