import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { html, startSite } from "../support/site.ts";
import { callTool } from "../support/tools.ts";
import { until } from "../support/wait.ts";
import { startGate } from "../tasks/support.ts";
import { startNats } from "./nats.ts";
import { startFleet, storedIn, WHO } from "./support.ts";

const COOKIE = "s3cret-of-ann";
const nats = await startNats();
const site = startSite({
  "/login": () =>
    html("<script>localStorage.theme = 'dark'</script>In", { headers: { "set-cookie": `sid=${COOKIE}; HttpOnly` } }),
  "/me": (request) =>
    `<p>${request.headers.get("cookie")?.includes(COOKIE) ? "Ann" : "Nobody"}</p><script>document.write(localStorage.theme)</script>`,
});
afterAll(() => Promise.all([nats.stop(), site.stop()]));

const BROWSER = { TASK_MODE: "browser", MAX_LIVE_CONTEXTS: 2, CONCURRENCY: 2 };
const open = (path) => `await ctx.call("browser.open", { url: "${site.url}${path}" });`;
const READ = `return await ctx.call("browser.read", {});`;

function onNatsDisk(text) {
  const files = readdirSync(nats.dir, { recursive: true, withFileTypes: true }).filter(({ name }) =>
    name.endsWith(".blk"),
  );
  return files.some(({ parentPath, name }) => readFileSync(`${parentPath}/${name}`).includes(text));
}

test("a rolling restart keeps a login, its page, history and files, and NATS never sees the cookie", async () => {
  await using fleet = await startFleet(nats, 1, { ...BROWSER, FLEET_KEY: "old key" });
  const [first] = fleet.nodes;
  await first.run(`${open("/login")} ${open("/me")} return "logged in";`, {
    context_id: "ann",
    save_profile_as: "mine",
  });
  const shot = (await callTool(first, "browser.screenshot", {}, { contextId: "ann" })).at(-1);
  const second = await fleet.join({ FLEET_KEY: "new key,old key" });

  const leave = new AbortController();
  const watch = {
    method: "POST",
    body: '{"contextId":"ann"}',
    headers: { "content-type": "application/json" },
    signal: leave.signal,
  };
  const screen = (await second.fetch("/console/api/watch-screen", watch)).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  for (let seen = ""; !seen.includes("jpegBase64"); ) seen += (await screen.read()).value ?? expect.unreachable();
  expect(await first.stop()).toBe(0);
  leave.abort();
  expect(await (await second.fetch("/console/api/contexts")).json()).toMatchObject([{ contextId: "ann" }]);

  const report = `return [ctx.pagesReloaded, ctx.history[0].answer, await ctx.call("browser.read", {})].join();`;
  const turn = await second.send(report, { contextId: "ann" });
  expect(turn.metadata.context).toBe("resumed");
  expect(turn.text).toMatch(/^true,logged in,.*Ann.*dark/s);
  expect((await callTool(second, "browser.screenshot", {}, { contextId: "ann" })).at(-1).filename).not.toBe(
    shot.filename,
  );
  expect((await second.run(`${open("/me")} ${READ}`, { profile: "mine" })).output).toContain("Ann");

  // With no other node up, the context waits in NATS.
  expect(await second.stop()).toBe(0);
  const third = await fleet.join({ FLEET_KEY: "new key" });
  expect((await third.send(READ, { contextId: "ann" })).text).toContain("Ann");
  await expect(third.submit("1", { profile: "mine" })).rejects.toThrow("ERRAND_FLEET_KEY");
  await third.stop();
  expect([onNatsDisk("logged in"), onNatsDisk(COOKIE)]).toEqual([true, false]);
});

test("with no key, logins stay out of NATS, and the caller is told", async () => {
  await using fleet = await startFleet(nats, 1, BROWSER);
  const [first] = fleet.nodes;
  expect(first.log()).toContain("ERRAND_FLEET_KEY is not set");
  const saving = await first.run(open("/login"), { context_id: "ann", save_profile_as: "mine" });
  expect(saving.error).toContain("ERRAND_FLEET_KEY is not set");
  await first.stop();
  const second = await fleet.join({ TASK_MODE: "tools" });
  expect((await second.send("", { contextId: "ann" })).metadata.context).toBe("new");
  expect(onNatsDisk(COOKIE)).toBe(false);
});

test("a stopping node finishes its running turn, and the turns behind it go on elsewhere with the history", async () => {
  using gate = startGate();
  await using fleet = await startFleet(nats, 1, { SHUTDOWN_GRACE_SECS: 60 });
  const [old] = fleet.nodes;
  const running = await old.submit(`${gate.wait("slow", "POST")} ${WHO}`, { context_id: "c" });
  const turn = "return process.pid + ':' + ctx.history.length;";
  const before = await old.submit(turn, { context_id: "c" });
  const fresh = await fleet.join();
  await gate.reached("slow");
  const stopped = old.stop();
  await until(async () => !(await old.fetch("/readyz")).ok);
  expect((await old.post("/tasks", { task: "1" })).status).toBe(503);
  const during = await fresh.submit(turn, { context_id: "c" });
  gate.open("slow");
  const outputs = (await Promise.all([running, before, during].map(fresh.finished))).map(({ output }) => output);
  expect(outputs).toEqual([`${old.pid}`, `${fresh.pid}:1`, `${fresh.pid}:2`]);
  expect(await stopped).toBe(0);
});

test("a context that was handed over ends after the idle time, like any other", async () => {
  await using fleet = await startFleet(nats, 2, { A2A_CONTEXT_IDLE_SECS: 1, FLEET_LEASE_SECS: 5 });
  const [one, other] = fleet.nodes;
  await one.send("", { contextId: "c" });
  await one.stop();
  await until(async () => (await storedIn(nats, fleet.name)).claims === 1);
  expect((await other.send("", { contextId: "c" })).metadata.context).toBe("new");
});
