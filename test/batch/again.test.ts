import { afterAll, describe, expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { TypedPasswords } from "../../src/core/credentials.ts";
import { rowsOf } from "../../src/files/table.ts";
import { readSentBack, resultsTable } from "../../src/tasks/batch/results.ts";
import { RowLog } from "../../src/tasks/batch/row-log.ts";
import { startNats } from "../fleet/nats.ts";
import { SHORT_LEASE, startFleet } from "../fleet/support.ts";
import { ERRAND, startErrand, tempDir } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { clientOf, startGate, startScripted } from "../tasks/support.ts";
import { fileOf, numbered, onSaveOf, people, resultsOf, startPeopleSite } from "./support.ts";

const TOOLS = join(
  tempDir({
    "tools.ts": `export const tools = [{
  name: "t.post",
  description: "Posts a name, and saves a file of it",
  async handler({ url, Name }, ctx) {
    const answer = await (await fetch(url + Name, { method: "POST", signal: ctx.signal })).text();
    if (answer === "unsure") await ctx.sideEffect();
    if (answer === "no" || answer === "unsure") throw new Error("Not " + Name);
    return await ctx.saveFile(Name + ".txt", Name);
  },
}, { name: "t.ask", description: "Asks", handler: ({ Name }, ctx) => ctx.ask(Name) }];`,
  }),
  "tools.ts",
);

const errand = await startScripted({ TOOLS, CONCURRENCY: 3 });
afterAll(() => errand.stop());

/** Answers each name as `answers` says at the time, and notes those that it has taken. */
function startLedger(answers) {
  const taken = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const name = new URL(request.url).pathname.slice(1);
      const answer = (await answers[name]) ?? "yes";
      if (answer === "yes") taken.push(name);
      return new Response(answer);
    },
  });
  const request = { tool: "t.post", args: { url: server.url.href } };
  return { taken, request, [Symbol.dispose]: () => server.stop(true) };
}

const retry = (id, body = {}) => errand.post(`/tasks/${id}/retry`, body);
const retried = async (id, body) => errand.finished((await (await retry(id, body)).json()).id);
const sendBack = (request, csv, name = "results.csv") =>
  errand.run(undefined, { ...request, each: name, files: [fileOf(name, csv)] });

describe("only the others run again", () => {
  test("a retry takes the failed and not_run rows, the unknown ones if asked, and none twice", async () => {
    const answers = { B: "unsure", C: "no", D: "no" };
    using ledger = startLedger(answers);
    const { id } = await errand.run(undefined, { ...ledger.request, each: people(..."ABCDE"), max_failures: 3 });
    expect((await resultsOf(errand, id)).statuses).toEqual(["succeeded", "unknown", "failed", "failed", "not_run"]);
    Object.assign(answers, { B: "yes", C: "yes" });
    const second = await retried(id);
    expect([second.rows, ledger.taken]).toEqual([{ total: 3, succeeded: 2, failed: 1, unknown: 0 }, [..."ACE"]]);
    answers.D = "yes";
    expect((await retried(id)).rows.total).toBe(1);
    for (const done of [id, second.id]) expect((await retry(done)).status).toBe(409);
    expect((await retried(id, { include_unknown: true })).rows.total).toBe(1);
    expect((await retry(id, { include_unknown: true })).status).toBe(409);
    expect(ledger.taken).toEqual([..."ACEDB"]);
  });

  test("a retry that is under way is given back, and results sent beside it leave its row alone", async () => {
    const answers = { A: "no" };
    using ledger = startLedger(answers);
    const { id } = await errand.run(undefined, { ...ledger.request, each: people("A") });
    const held = Promise.withResolvers();
    answers.A = held.promise;
    const [first, second] = await Promise.all([retry(id), retry(id)].map(async (sent) => (await sent).json()));
    await until(async () => (await errand.get(first.id)).rows);
    const beside = await sendBack(ledger.request, (await resultsOf(errand, id)).csv);
    held.resolve("yes");
    await errand.finished(first.id);
    expect([second.id, beside.rows.unknown, ledger.taken]).toEqual([first.id, 1, ["A"]]);
  });

  test("results sent back, corrected or not, under any name and however often, repeat no row", async () => {
    const answers = { B: "no", Typo: "no", D: "unsure" };
    using ledger = startLedger(answers);
    const { id } = await errand.run(undefined, { ...ledger.request, each: people("A", "B", "Typo", "D") });
    const { csv } = await resultsOf(errand, id);
    Object.assign(answers, { B: "yes", D: "yes" });
    await sendBack(ledger.request, csv);
    const corrected = csv.replace("Typo,failed", "C,FAILED").replace("status", "Status");
    const last = await sendBack(ledger.request, corrected, "fixed.csv");
    await sendBack(ledger.request, corrected);
    await sendBack(ledger.request, csv);
    expect([ledger.taken, (await retry(id)).status]).toEqual([[..."ABC"], 409]);
    const results = await resultsOf(errand, last.id);
    expect(results.rows.map(({ Name, status }) => `${Name} ${status}`)).toEqual([
      "A succeeded",
      "B succeeded",
      "C succeeded",
      "D unknown",
    ]);
    const checked = results.csv.replace("D,unknown", "D,failed");
    await Promise.all([sendBack(ledger.request, checked), sendBack(ledger.request, checked)]);
    expect(ledger.taken).toEqual([..."ABCD"]);
    expect((await sendBack(ledger.request, csv.replace("B,failed", "B,redo"))).error).toContain(
      'Row 2 has the status "redo"',
    );
  });

  test("results whose address was masked are refused, since the mask would be saved", async () => {
    using ledger = startLedger({ A: "no" });
    const each = [{ Name: "A", Link: "https://maps.example/?key=ABCDEFGHIJKLMNOPQRSTUV" }];
    const { csv } = await resultsOf(errand, (await errand.run(undefined, { ...ledger.request, each })).id);
    expect((await sendBack(ledger.request, csv)).error).toContain("Link is masked in row 1");
  });

  test("results give back the rows that they were made from, whatever their columns are called", () => {
    const header = fc.constantFrom("Name", "status", "error", "output", "files", "row_id", "Status");
    const status = fc.constantFrom("succeeded", "failed", "unknown", undefined);
    const property = fc.property(
      fc.uniqueArray(header, { minLength: 1 }),
      fc.array(fc.tuple(fc.string(), status), { minLength: 1 }),
      (headers, cells) => {
        const log = new RowLog(crypto.randomUUID());
        log.rows = cells.map(([text]) => Object.fromEntries(headers.map((name) => [name, text])));
        for (const [at, [, status]] of cells.entries()) if (status) log.apply({ type: "row", row: at + 1, status });
        const { rows, earlier } = readSentBack(rowsOf(resultsTable(log, new TypedPasswords())), false);
        expect(rows).toEqual(log.rows);
        expect(earlier.map(({ result }) => result?.status)).toEqual(
          cells.map(([, status]) => (status === "failed" ? undefined : status)),
        );
      },
    );
    fc.assert(property, { seed: 30 });
  });

  test("a status column of the user's own is only data", () => {
    const rows = [{ payment: "1", status: "succeeded", error: "" }];
    expect(readSentBack(rows, false)).toEqual({ rows });
  });

  test("a task with no rows, or one that is running, has no retry", async () => {
    const asking = await errand.submit(undefined, { tool: "t.ask", each: people("A") });
    for (const id of [asking, (await errand.run("return 1")).id]) expect((await retry(id)).status).toBe(409);
    await errand.cancel(asking);
  });
});

test("rows side by side keep their own files, and ask one question at a time", async () => {
  const held = Promise.withResolvers();
  using ledger = startLedger({ A: held.promise });
  const id = await errand.submit(undefined, { ...ledger.request, each: people(..."ABC"), concurrency: 2 });
  await until(() => ledger.taken.length === 2);
  held.resolve("yes");
  await errand.finished(id);
  expect((await resultsOf(errand, id)).rows.map(({ files }) => files)).toEqual(["A.txt", "B.txt", "C.txt"]);

  const asking = await errand.submit(undefined, { tool: "t.ask", each: people(..."ABC"), concurrency: 3 });
  for (const name of "ABC") {
    const { question_id } = await until(async () => errand.get(asking).then((task) => task.question === name && task));
    await errand.post(`/tasks/${asking}/input`, { text: `${name}!`, question_id });
  }
  await errand.finished(asking);
  expect((await resultsOf(errand, asking)).rows.map(({ output }) => output)).toEqual(["A!", "B!", "C!"]);
});

test("a search finds a batch by a row of its file, while it runs", async () => {
  const id = await errand.submit(undefined, {
    tool: "t.ask",
    each: "p.csv",
    files: [fileOf("p.csv", "Name\nAda\nQuasimodo\n")],
  });
  await errand.reach(id, "input_required");
  expect((await (await errand.fetch("/tasks?q=quasimodo")).json()).map((task) => task.id)).toEqual([id]);
  await errand.cancel(id);
});

describe("callers take turns between rows", () => {
  async function isServedBetweenRows(node) {
    const slow = {
      get P() {
        return Bun.sleep(20);
      },
    };
    using ledger = startLedger(slow);
    const [ann, bob] = ["ann", "bob"].map((name) =>
      clientOf(node, { authorization: `Bearer ${name}-token-0123456789` }),
    );
    const batches = [];
    for (const _ of [1, 2])
      batches.push(await ann.submit(undefined, { ...ledger.request, each: Array(5000).fill({ Name: "P" }) }));
    await until(() => ledger.taken.length > 0);
    expect((await bob.run("return 1")).status).toBe("succeeded");
    for (const id of batches) expect((await ann.cancel(id)).status).toBe(200);
  }
  const settings = { TOOLS, CONCURRENCY: 1, TOKENS: "ann=ann-token-0123456789,bob=bob-token-0123456789" };

  test("on one node", async () => {
    await using node = await startScripted(settings);
    await isServedBetweenRows(node);
  });

  test("in a fleet", async () => {
    const nats = await startNats();
    {
      await using fleet = await startFleet(nats, 1, settings);
      await isServedBetweenRows(fleet.nodes[0]);
    }
    await nats.stop();
  });
});

describe("the login stays", () => {
  const start = async (settings) => {
    const server = await startErrand({ CONCURRENCY: 2, ...settings });
    return { ...server, ...clientOf(server) };
  };

  test("through SIGTERM, in a context that had signed in", async () => {
    await using site = startPeopleSite();
    const settings = { DATA_DIR: tempDir(), SHUTDOWN_GRACE_SECS: 50 };
    const first = await start(settings);
    await first.run(site.login(), { context_id: "c" });
    const stopped = Promise.withResolvers();
    site.before = onSaveOf("P2", () => {
      stopped.resolve(first.stop());
      return until(async () => !(await first.fetch("/readyz")).ok);
    });
    const id = await first.submit(site.task, { each: people(...numbered(4)), context_id: "c" });
    await stopped.promise;
    expect(site.saved).toEqual(["P1", "P2"]);
    await using second = await start(settings);
    expect([(await second.finished(id)).status, site.saved, site.logins.length]).toEqual(["succeeded", numbered(4), 1]);
  });

  test("through kill -9, though the password that was sent with the task is lost", async () => {
    await using site = startPeopleSite();
    const settings = { DATA_DIR: tempDir() };
    const first = await start(settings);
    const killed = Promise.withResolvers();
    site.before = onSaveOf("P2", () => first.stop("SIGKILL").then(killed.resolve));
    const secrets = { hr: { value: "right", domains: [site.url] } };
    const id = await first.submit(site.task, {
      each: people(...numbered(3)),
      login: site.login("{{secret:hr}}"),
      secrets,
    });
    await killed.promise;
    await using second = await start(settings);
    expect((await second.finished(id)).warnings).toEqual([expect.stringContaining("ERRAND_FLEET_KEY")]);
    expect([(await resultsOf(second, id)).statuses, site.logins.length]).toEqual([
      ["succeeded", "unknown", "succeeded"],
      1,
    ]);
  });

  test("through a move to another node, where only the rows in flight are unknown", async () => {
    await using site = startPeopleSite();
    using gate = startGate();
    const nats = await startNats();
    const settings = { NATS_URL: nats.url, FLEET_KEY: "k".repeat(32), ...SHORT_LEASE };
    const first = await start(settings);
    await until(async () => (await first.fetch("/readyz")).ok);
    site.before = async ({ name }) => void (["P4", "P5"].includes(name) && (await fetch(gate.url("save"))));
    const id = await first.submit(site.task, { each: people(...numbered(7)), login: site.login(), concurrency: 2 });
    await gate.reached("save", 2);
    await first.stop("SIGKILL");
    gate.open("save");
    {
      await using second = await start(settings);
      await until(async () => (await second.fetch("/readyz")).ok);
      await second.finished(id);
      const { statuses } = await resultsOf(second, id);
      expect(statuses).toEqual(numbered(7).map((name) => (["P4", "P5"].includes(name) ? "unknown" : "succeeded")));
      expect([site.saved.toSorted(), site.logins.length]).toEqual([numbered(7), 1]);
    }
    await nats.stop();
  });
});

test("on a terminal, errand run shows a line of progress and the rows that fail", async () => {
  using ledger = startLedger({ B: "no" });
  const cwd = tempDir({ "p.csv": "Name\nA\nB\nC\n" });
  let shown = "";
  const args = ["run", "--tool", "t.post", "--args", JSON.stringify(ledger.request.args), "--each", "p.csv"];
  await Bun.spawn([...ERRAND, ...args], {
    cwd,
    env: { HOME: cwd, ERRAND_TOOLS: TOOLS, ERRAND_TASK_MODE: "tools" },
    terminal: { data: (_, bytes) => (shown += Buffer.from(bytes)) },
  }).exited;
  await until(() => shown.includes("use --each results.csv"));
  expect(shown).toContain("2 of 3 rows done, 1 failed");
  expect(shown).toContain("Row 2: failed. Not B");
  expect(shown).not.toContain("Row 1");
});
