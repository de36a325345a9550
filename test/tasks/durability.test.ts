import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { startGate, startScripted } from "./support.ts";

const restart = (errand, settings) => startScripted(settings, { cwd: errand.cwd });

test("after kill -9 a finished task is whole, a queued one runs, and a running one follows the retry rule", async () => {
  using gate = startGate();
  const before = await startScripted({ CONCURRENCY: 2 });
  const finished = await before.send('await ctx.saveFile("a.txt", "kept"); return "done"', { contextId: "c" });
  const reading = await before.submit(`${gate.wait("read")} return "read"`);
  const buying = await before.submit(gate.wait("buy", "POST"));
  const queued = await before.submit("return ctx.history.length", { context_id: "c" });
  await Promise.all([gate.reached("read"), gate.reached("buy")]);
  await before.stop("SIGKILL");
  gate.open("read");

  await using after = await restart(before);
  expect((await after.rpc("tasks/get", { id: finished.id })).result).toEqual({ ...finished, text: undefined });
  expect(await after.finished(queued)).toMatchObject({ output: 0, context: "new", attempts: 1 });
  expect(await after.finished(reading)).toMatchObject({ output: "read", attempts: 2 });
  expect(await after.finished(buying)).toMatchObject({
    status: "failed",
    error: expect.stringContaining("server stopped"),
  });
  expect(gate.arrivals.filter((name) => name === "buy")).toHaveLength(1);
});

test("SIGTERM stops intake, lets a running task finish, and keeps the queue for the next start", async () => {
  using gate = startGate();
  const before = await startScripted({ CONCURRENCY: 1, SHUTDOWN_GRACE_SECS: 50 });
  const running = before.send(`${gate.wait("work")} return "in time"`);
  await gate.reached("work");
  const queued = await before.submit('return "later"');
  const exited = before.stop();
  await until(async () => (await before.fetch("/readyz")).status === 503);
  expect((await before.post("/tasks", { task: "return 1" })).status).toBe(503);
  gate.open("work");
  expect([(await running).text, await exited]).toEqual(["in time", 0]);

  await using after = await restart(before);
  expect(await after.finished(queued)).toMatchObject({ output: "later", attempts: 1 });
});

test("past the grace period a task is cut short, and no process or temporary file is left", async () => {
  using gate = startGate();
  const site = startSite({ "/": "<p>Page" });
  const TMPDIR = tempDir();
  const errand = await startScripted({ TASK_MODE: "browser" }, { env: { TMPDIR } });
  const sent = errand.send(`await ctx.call("browser.open", { url: "${site.url}" }); ${gate.wait("buy", "POST")}`);
  await gate.reached("buy");
  const processes = async () =>
    (await Bun.$`ps -A -ww -o args=`.text())
      .split("\n")
      .filter((line) => line.includes(TMPDIR) || line.includes(errand.cwd));
  expect(await processes()).not.toEqual([]);
  expect(await errand.stop()).toBe(0);
  site.stop();
  expect((await sent).text).toContain("server stopped");
  expect([await processes(), readdirSync(TMPDIR)]).toEqual([[], []]);
});

test("a second server on the data folder refuses, while a command may share it", async () => {
  await using errand = await startScripted();
  const id = await errand.submit("for (;;);");
  await errand.reach(id, "running");
  const options = {
    cwd: errand.cwd,
    settings: { DATA_DIR: errand.dataDir, TASK_MODE: "tools", HEADLESS_SCRIPT: "script.ts" },
  };
  const second = await runErrand(["serve", "--port", "0"], options);
  expect([second.code, second.stderr]).toEqual([1, expect.stringContaining("Another Errand server")]);
  expect((await runErrand(["run", "return 'shared'"], options)).stdout).toBe("shared\n");
  expect(await errand.get(id)).toMatchObject({ status: "running", attempts: 1 });
  expect([errand.dataDir, `${errand.dataDir}/errand.db`].map((path) => statSync(path).mode & 0o77)).toEqual([0, 0]);
});

test("a journal of a newer format is refused, and left as it is", async () => {
  const errand = await startScripted();
  await errand.stop();
  using db = new Database(`${errand.dataDir}/errand.db`);
  expect(db.query("PRAGMA user_version").get().user_version).toBeWithin(1, 99);
  db.run("PRAGMA user_version = 99");
  await expect(restart(errand)).rejects.toThrow("written by a newer Errand");
  expect(db.query("PRAGMA user_version").get()).toEqual({ user_version: 99 });
});

function filesUnder(errand) {
  try {
    return [...new Bun.Glob("files/**").scanSync(errand.dataDir)];
  } catch (error) {
    // Retention removed a folder during the scan.
    if (error.code !== "ENOENT") throw error;
    return filesUnder(errand);
  }
}

test("retention by age drops finished tasks and their files, and no others", async () => {
  await using errand = await startScripted({ RETENTION_SECS: 1 });
  const waiting = await errand.send('await ctx.ask("?")');
  const { id } = await errand.send('await ctx.saveFile("a", "x")');
  await until(async () => (await errand.fetch(`/tasks/${id}`)).status === 404 && filesUnder(errand).length === 0);
  expect((await errand.get(waiting.id)).status).toBe("input_required");
});

test("retention by size drops the oldest first", async () => {
  const before = await startScripted();
  const ids = [];
  for (let n = 0; n < 4; n++) ids.push((await before.run('await ctx.saveFile("a", new Uint8Array(100_000))')).id);
  await before.stop();
  await using after = await restart(before, { RETENTION_BYTES: 250_000 });
  await until(() => filesUnder(after).length === 2);
  expect((await (await after.fetch("/tasks")).json()).map(({ id }) => id)).toEqual([ids[3], ids[2]]);
});
