import { afterAll, describe, expect, test } from "bun:test";
import { cpSync, existsSync, readFileSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import pino from "pino";
import { createApp } from "../../src/app.ts";
import { textMessage } from "../../src/core/message.ts";
import { withDefaults } from "../../src/read-settings.ts";
import { startNats } from "../fleet/nats.ts";
import { readiness, SHORT_LEASE, startFleet } from "../fleet/support.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startGate, startScripted } from "./support.ts";

const nats = await startNats();
afterAll(() => nats.stop());

const TOKENS = "ada=token-of-ada,bob=token-of-bob";
const as = (name) => ({ authorization: `Bearer token-of-${name}` });
const saving = (bytes) => `await ctx.saveFile("a.bin", new Uint8Array(${bytes})); return "saved"`;
const purge = (errand, id, headers) => errand.fetch(`/tasks/${id}?purge=true`, { method: "DELETE", headers });
const filesUnder = (dir) => [...new Bun.Glob("files/**").scanSync(dir)].sort();

describe.each(["one server", "a fleet"])("on %s", (backend) => {
  const start = (settings) =>
    startScripted({
      ...settings,
      ...(backend === "a fleet" && { NATS_URL: nats.url, FLEET_NAME: crypto.randomUUID() }),
    });

  test.concurrent("retention evicts from the caller who holds most", async () => {
    await using errand = await start({ TOKENS, RETENTION_BYTES: 1_000_000 });
    const [ada, bob] = [clientOf(errand, as("ada")), clientOf(errand, as("bob"))];
    const light = await ada.run(saving(100_000));
    const total = async (name) => (await errand.fetch("/tasks", { headers: as(name) })).headers.get("x-total-count");
    const heavy = [await bob.run(saving(400_000)), await bob.run(saving(400_000))];
    expect(await total("bob")).toBe("2");
    heavy.push(await bob.run(saving(400_000)));
    await until(async () => (await bob.get(heavy[0].id)).error && (await total("bob")) === "2");
    expect([await ada.get(light.id), await bob.get(heavy[1].id)]).toEqual([light, heavy[1]]);
  });

  test.concurrent("a caller can delete a finished task of its own, and a late cancel deletes nothing", async () => {
    await using errand = await start({ TOKENS });
    const ada = clientOf(errand, as("ada"));
    const waiting = await ada.submit('await ctx.ask("?")');
    const { id } = await ada.run(`${saving(10)} // ${"large ".repeat(20_000)}`);
    const read = (path) => errand.fetch(`/tasks${path}`, { headers: as("ada") });
    expect((await read("")).headers.get("x-total-count")).toBe("2");
    const late = await ada.cancel(id);
    expect([late.status, await late.text()]).toEqual([409, expect.stringContaining("?purge=true")]);
    expect((await purge(errand, id, as("bob"))).status).toBe(404);
    expect((await purge(errand, waiting, as("ada"))).status).toBe(409);
    expect((await read(`/${id}/artifacts/a.bin`)).status).toBe(200);

    expect(await (await purge(errand, id, as("ada"))).json()).toMatchObject({ id, status: "succeeded" });
    const paths = [`/${id}`, `/${id}/artifacts/a.bin`, `/${id}.request/artifacts/request.json`];
    expect(await Promise.all(paths.map(async (path) => (await read(path)).status))).toEqual([404, 404, 404]);
    expect([(await read("")).headers.get("x-total-count"), filesUnder(errand.dataDir)]).toEqual(["1", []]);
  });
});

test.concurrent("writing a file again needs no more room, and a write that fails keeps the old file", async () => {
  await using errand = await startScripted({ TASK_MODE: "agent", POLICY_ALLOW_FS_WRITE: 1, MAX_WORKSPACE_BYTES: 1000 });
  const task = await errand.run(`
    const write = (letter, count) => ctx.call("files.write", { path: "a.txt", text: letter.repeat(count) });
    for (const letter of "abc") await write(letter, 400);
    await write("d", 900);
    return write("e", 1001).catch((error) => error.message)`);
  expect(task).toMatchObject({ output: expect.stringContaining("past its limit"), artifacts: ["a.txt"] });
  expect(await (await errand.fetch(`/tasks/${task.id}/artifacts/a.txt`)).text()).toBe("d".repeat(900));
  expect(filesUnder(errand.dataDir)).toHaveLength(1);
});

test.concurrent("start-up deletes only Errand's own leftovers, and says so", async () => {
  const foreign = ["files/invoices/a.pdf", "files/notes.txt", `files/${"0".repeat(32)}/mine/b.txt`];
  const DATA_DIR = tempDir(Object.fromEntries(foreign.map((path) => [path, "mine"])));
  const first = await startScripted({ DATA_DIR });
  await first.run(saving(10));
  await first.stop();
  const kept = filesUnder(DATA_DIR);
  await Bun.write(join(DATA_DIR, "files", "0".repeat(32), crypto.randomUUID(), "left.txt"), "of a direct call");
  await using second = await startScripted({ DATA_DIR });
  expect([kept.length, filesUnder(DATA_DIR)]).toEqual([4, kept]);
  expect(second.log()).toMatch(/"count":1.*belong to no task/);
});

test.concurrent("a missing, empty or corrupt database stops start-up, names the cause, and costs no file", async () => {
  const errand = await startScripted();
  await errand.run(saving(10));
  await errand.stop();
  const overwrite = (from, to) => (path) => writeFileSync(path, readFileSync(path).fill(0x55, from, to));
  const damages = [
    ["is missing", rmSync],
    ["is empty", truncateSync],
    ["is corrupt", overwrite(0, 100)],
    ["is corrupt", overwrite(8192, 20_000)],
    ["is corrupt", (path) => truncateSync(path, 10_000)],
  ];
  for (const [cause, damage] of damages) {
    const DATA_DIR = tempDir();
    cpSync(errand.dataDir, DATA_DIR, { recursive: true });
    damage(join(DATA_DIR, "errand.db"));
    // A command must not put a new database in its place either.
    for (const args of [
      ["run", "hi"],
      ["serve", "--port", "0"],
    ]) {
      if (args[0] === "run" && cause === "is corrupt") continue;
      const { code, stderr } = await runErrand(args, { settings: { DATA_DIR, TASK_MODE: "tools" } });
      expect([code, stderr]).toEqual([1, expect.stringMatching(`errand.db ${cause}.*backup`)]);
    }
    expect(filesUnder(DATA_DIR)).toEqual(filesUnder(errand.dataDir));
  }
});

const canTrace = Bun.which("strace") && Bun.spawnSync(["strace", "-o", "/dev/null", "true"]).success;

/** A server under strace. `calls` waits for the system call that holds `last`, and gives what matches in all so far. */
async function startTraced(settings) {
  const trace = join(tempDir(), "trace");
  const traced = "fsync,fdatasync,mkdir,mkdirat,execve,sendto";
  const wrapper = ["strace", "-D", "-f", "--seccomp-bpf", "-y", "-s", "4000", "-e", traced, "-o", trace];
  const errand = await startScripted(settings, { wrapper });
  const calls = async (pattern, first, last) => {
    await until(() => existsSync(trace) && readFileSync(trace, "utf8").includes(last));
    const text = readFileSync(trace, "utf8");
    return text.slice(text.indexOf(first), text.indexOf(last)).match(pattern)?.join(" ");
  };
  return { ...errand, calls };
}

const WAL = "errand.db-wal";
const mkdir = (name) => `(await import("node:fs")).mkdirSync("${name}");`;

test.concurrent.if(canTrace)("the side-effect mark is synced before the action, and progress is not", async () => {
  await using errand = await startTraced();
  const syncsBetween = async (name, code) => {
    const pause = "await Bun.sleep(200);";
    await errand.run(`${pause} ${mkdir(`${name}-starts`)} ${code} ${mkdir(`${name}-ends`)}`);
    return await errand.calls(/errand\.db-wal|action(?=")/g, `("${name}-starts`, `("${name}-ends`);
  };
  expect(await syncsBetween("mark", `await ctx.sideEffect(); ${mkdir("action")}`)).toBe(`${WAL} action`);
  expect(await syncsBetween("spawn", 'Bun.spawnSync(["true", "action"]);')).toBe(`${WAL} action`);
  expect(await syncsBetween("progress", 'ctx.progress("Busy"); await Bun.sleep(50);')).toBeUndefined();
});

test.concurrent.if(canTrace)("what a caller is told has been synced: an id, an answer, a result, a flow", async () => {
  using gate = startGate();
  await using errand = await startTraced({ TASK_MODE: "browser" });
  /** What was synced between the request and its reply, by the last part of each path. */
  const syncedBy = async (request) => {
    const [first, last] = [crypto.randomUUID(), crypto.randomUUID()];
    await errand.fetch(`/tasks/${first}`);
    const reply = await request();
    await errand.fetch(`/tasks/${last}`);
    const calls = await errand.calls(/(?<=sync\(\d+<\S*\/)[^/>]+(?=>)|HTTP\/1.1 20\d/g, first, last);
    return [reply, calls.split("HTTP")[0].trim().split(" ")];
  };
  const files = [{ name: "in.txt", base64: btoa("sent") }];
  const script = `${gate.wait("ask")} await ctx.ask("?"); ${gate.wait("end")}`;
  const [id, submitted] = await syncedBy(() => errand.submit(script, { files }));
  expect(submitted).toEqual(expect.arrayContaining(["in.txt", id, "files"]));
  expect(submitted.at(-1)).toBe(WAL);

  gate.open("ask");
  await errand.reach(id, "input_required");
  expect((await syncedBy(() => errand.post(`/tasks/${id}/input`, { text: "Yes" })))[1]).toContain(WAL);

  const [, finished] = await syncedBy(() => errand.send('await Bun.sleep(100); await ctx.saveFile("out.txt", "x")'));
  expect(finished.slice(finished.indexOf("out.txt"))).toEqual(expect.arrayContaining(["out.txt", WAL]));

  const body = JSON.stringify({ task: "Open", steps: [{ tool: "browser.open", args: { url: gate.url("page") } }] });
  const put = { method: "PUT", body, headers: { "content-type": "application/json" } };
  expect(await syncedBy(() => errand.fetch("/flows/shop.open", put))).toMatchObject([{ ok: true }, [WAL]]);
});

test.concurrent("a task that died with its server after acting on a page is not called safe to repeat", async () => {
  using gate = startGate();
  const site = startSite({ "/": "<button>Next</button>" });
  const before = await startScripted({ TASK_MODE: "browser" });
  const id = await before.submit(`await ctx.call("browser.open", { url: "${site.url}" });
    await ctx.call("browser.click", { target: "Next" }); ${gate.wait("clicked")}`);
  await gate.reached("clicked");
  await until(async () => (await before.get(id)).usage.steps === 2);
  await before.stop("SIGKILL");
  site.stop();
  await using after = await startScripted({}, { cwd: before.cwd });
  expect(await after.finished(id)).toMatchObject({ status: "failed", effect: "unknown" });
});

describe("with JetStream limited to 20 MB", () => {
  const startLimited = () => startNats(["-c", join(tempDir({ conf: "jetstream { max_file_store: 20MB }" }), "conf")]);

  test.concurrent("a file or an answer that does not fit fails its task, and the fleet goes on", async () => {
    await using limited = await startLimited();
    await using fleet = await startFleet(limited, 2, SHORT_LEASE);
    const [one, other] = fleet.nodes;
    const full = expect.stringContaining("JetStream is full");
    const small = 'await ctx.saveFile("small.txt", "x");';
    expect(await one.run(`${small} ${saving(30e6)}`)).toMatchObject({ error: full, artifacts: ["small.txt"] });
    expect(await one.run(`${small} return "x".repeat(8e6)`)).toMatchObject({ error: full, artifacts: ["small.txt"] });
    for (const node of [one, other]) {
      await readiness(node, true);
      expect(await node.run(saving(1e6))).toMatchObject({ output: "saved" });
      expect(node.log()).not.toContain("lease expired");
    }
  });

  test.concurrent("once it is full, leases, cancel and delete go on, and the fleet recovers by itself", async () => {
    await using limited = await startLimited();
    await using fleet = await startFleet(limited, 2, SHORT_LEASE);
    const [one, other] = fleet.nodes;
    const stored = await one.run(saving(12e6));
    const waiting = await one.submit('await ctx.ask("?")');
    await one.reach(waiting, "input_required");
    const flood = await one.run('for (;;) { ctx.progress("x".repeat(100_000)); await Bun.sleep(20) }');
    expect(flood.error).toContain("JetStream is full");
    await Promise.all([readiness(one, false), readiness(other, false)]);
    const refused = await other.post("/tasks", { task: "return 1" });
    expect([refused.status, await refused.text()]).toEqual([503, expect.stringContaining("JetStream is full")]);
    const settings = { TASK_MODE: "tools", NATS_URL: limited.url, FLEET_NAME: fleet.name };
    expect((await runErrand(["doctor"], { settings })).stdout).toMatch(/fail +Fleet .*full/);
    expect(await (await other.cancel(waiting)).json()).toMatchObject({ status: "canceled" });

    expect((await purge(other, stored.id)).status).toBe(200);
    await Promise.all([readiness(one, true), readiness(other, true)]);
    expect(await other.run(saving(1e6))).toMatchObject({ output: "saved" });
    expect(one.log() + other.log()).not.toContain("lease expired");
  });
});

test.concurrent("a tool's unexpected error is logged with its stack", async () => {
  const tools = `export const tools = [{ name: "t.slip", description: "Slips", handler: function slip(args) { return args.no.such } }]`;
  await using errand = await startScripted({ TOOLS: "tools.ts" }, { files: { "tools.ts": tools } });
  const { id } = await errand.run('await ctx.call("t.slip")');
  const entry = JSON.parse(await until(() => /^.*"level":"error".*$/m.exec(errand.log())?.[0]));
  expect(entry).toMatchObject({ task: id, reason: expect.stringContaining("undefined") });
  expect(entry.stack).toMatch(/TypeError.*at slip .*tools\.ts:1/s);
});

test("an unexpected error in Errand's own code is logged, and not shown", async () => {
  const lines = [];
  const handler = () => Promise.reject(new TypeError("/srv/private/path is not a function"));
  await using app = await createApp({
    settings: withDefaults({ taskMode: "tools", dataDir: tempDir() }),
    env: {},
    log: pino({}, { write: (line) => lines.push(line) }),
    role: "server",
    tools: [{ name: "own.slip", description: "Slips", source: "builtin", handler }],
  });
  const reply = await app.service.callTool("ada", { name: "own.slip", args: {}, message: textMessage("user", "") });
  expect(reply.message.parts[0].data.error).toBe("An internal error occurred. The server's log has the cause.");
  expect(lines.filter((line) => /"stack":"TypeError: \/srv\/private/.test(line))).toHaveLength(1);
});
