import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { cpSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { startNats } from "../fleet/nats.ts";
import { readiness } from "../fleet/support.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { callTool } from "../support/tools.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { as, FLEET, FLEET_KEY, PLACEHOLDER, readBack, SERVER, startShop, TOOLS } from "./shop.ts";
import { restoreStreams } from "./streams.ts";

// What each release stored, as record.ts had it written. Fixtures never change: new code must open them as they are.
const FIXTURES = `${import.meta.dir}/fixtures`;
const KEEP_OLD_TASKS = { RETENTION_SECS: 50 * 365 * 86_400 };

function fixture(release) {
  const shop = startShop();
  const address = new URL(shop.url).host;
  const text = (name) => readFileSync(`${FIXTURES}/${release}/${name}`, "utf8").replaceAll(PLACEHOLDER, address);
  function dataDir() {
    const dir = tempDir();
    cpSync(`${FIXTURES}/${release}/data`, dir, { recursive: true });
    writeFileSync(`${dir}/profiles/shop.json`, text("data/profiles/shop.json"));
    using db = new Database(`${dir}/errand.db`);
    for (const [table, column] of [
      ["tasks", "snapshot"],
      ["events", "run"],
      ["records", "value"],
    ]) {
      db.run(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`, [PLACEHOLDER, address]);
    }
    return dir;
  }
  const whoAmI = `await ctx.call("browser.open", { url: "${shop.url}/me" });
    return await ctx.call("browser.evaluate", { expression: "document.title" })`;
  return { release, shop, text, json: (name) => JSON.parse(text(name)), dataDir, whoAmI, [Symbol.dispose]: shop.stop };
}

async function expectBatches(errand, ada, { ended, cutShort }) {
  const results = async (id) => {
    await ada.finished(id);
    const csv = await (await errand.fetch(`/tasks/${id}/artifacts/results.csv`, { headers: as("ada") })).text();
    return csv.match(/^[\p{L}]+,(succeeded|failed|unknown|not_run)/gmu);
  };
  expect(await results(cutShort)).toEqual(["Ann,succeeded", "Bad,failed", "Slow,unknown", "Zoë,succeeded"]);
  for (const id of [ended, cutShort]) {
    const retry = await (await errand.post(`/tasks/${id}/retry`, {}, as("ada"))).json();
    expect(await results(retry.id)).toEqual(["Bad,failed"]);
  }
}

async function expectOrders(errand, ada, shop, { flow, held, dryRun }) {
  expect(await (await errand.fetch("/flows/shop.order", { headers: as("ada") })).json()).toMatchObject(flow);
  expect(await ada.finished(held)).toMatchObject({ status: "failed" });
  expect(await ada.finished(dryRun)).toMatchObject({ receipt: [{ fields: { item: "Nut" }, sent: false }] });
  expect(await ada.run(undefined, { tool: "shop.order", args: { item: "Pin" } })).toMatchObject({
    status: "succeeded",
  });
  expect(shop.requests.filter(({ path }) => path === "/order").map(({ body }) => body)).toEqual(["item=Pin"]);
}

async function expectWhole(errand, { shop, release }, { finished, waiting, bought, queued, batches, orders }) {
  const ada = clientOf(errand, as("ada"));
  for (const { caller, ...then } of finished) expect(await readBack(errand, caller, then.task.id)).toMatchObject(then);
  const listed = async (caller) =>
    (await (await errand.fetch("/tasks", { headers: as(caller) })).json()).map(({ id }) => id);
  const idsOf = (owner) => finished.filter(({ caller }) => caller === owner).map(({ task }) => task.id);
  const unfinished = [waiting, bought, queued, batches?.cutShort, orders?.held, orders?.dryRun].filter(Boolean);
  expect((await listed("ada")).sort()).toEqual([...idsOf("ada"), ...unfinished].sort());
  expect(await listed("bob")).toEqual(idsOf("bob"));

  const found = await (await errand.fetch("/tasks?q=Größe+42", { headers: as("ada") })).json();
  expect(found.map(({ output }) => output)).toEqual(["Größe 42"]);

  const profiles = await (await errand.fetch("/profiles", { headers: as("ada") })).json();
  const saved_at = release === "0.1.0" ? null : expect.any(String);
  expect(profiles).toEqual([{ name: "mine", sites: ["127.0.0.1"], saved_at }]);

  expect(await ada.finished(bought)).toMatchObject({ status: "failed", attempts: 1 });
  expect(await ada.finished(queued)).toMatchObject({ output: "Read sent" });
  const told = await until(() =>
    shop.requests.find(({ path, body }) => path === "/hook" && body.includes("Read sent")),
  );
  expect(told.headers.get("x-a2a-notification-token")).toBe("hook-token");
  // It is taken once the task has run again as far as its question.
  await until(async () => (await errand.post(`/tasks/${waiting}/input`, { text: "red" }, as("ada"))).ok);
  expect(await ada.finished(waiting)).toMatchObject({ output: "Ordered in red", attempts: 1 });
  if (batches) await expectBatches(errand, ada, batches);
  if (orders) await expectOrders(errand, ada, shop, orders);
}

describe.each(readdirSync(FIXTURES))("what release %s stored", (release) => {
  test.concurrent("its data folder opens whole, with its profiles and its flow", async () => {
    using old = fixture(release);
    const flowFile = readdirSync(`${FIXTURES}/${release}`)
      .find((name) => name.startsWith("shop.greet"))
      .replace(".txt", "");
    const settings = {
      TASK_MODE: "browser",
      DATA_DIR: old.dataDir(),
      OFFERED_PROFILES: "shop",
      TOOLS: `${flowFile},tools.ts`,
    };
    const files = { [flowFile]: old.text(`${flowFile}.txt`), "tools.ts": TOOLS };
    await using errand = await startScripted({ ...SERVER, ...KEEP_OLD_TASKS, ...settings }, { files });
    await expectWhole(errand, old, old.json("data.json"));

    const ada = clientOf(errand, as("ada"));
    expect(await ada.run(old.whoAmI, { profile: "mine" })).toMatchObject({ output: "user=ada gold" });
    expect(await ada.run(old.whoAmI, { profile: "shop" })).toMatchObject({ output: "user=operator staff" });
    const asAda = { post: (path, body) => errand.post(path, body, as("ada")) };
    expect(await callTool(asAda, "shop.greet", { user: "eve" })).toMatchObject([
      { text: expect.stringContaining("Hello eve") },
    ]);
  });

  test.concurrent("one of its tasks can still be saved as a flow", async () => {
    using old = fixture(release);
    const [{ task }] = old.json("data.json").finished;
    const { stdout, stderr } = await runErrand(["flow", "save", task.id, "shop.greet"], {
      settings: { DATA_DIR: old.dataDir() },
    });
    expect(stderr).toContain("Saved shop.greet(user)");
    expect(await Bun.file(stdout.trim()).text()).toContain('button "Sign in"');
  });

  test.concurrent("its fleet's streams open whole, with a saved login and a context that was handed over", async () => {
    using old = fixture(release);
    await using nats = await startNats();
    // A context that was handed over is kept only for the idle time, which no setting can stretch to years.
    const streams = old.text("streams.json").replace(/(?<=lastUsedAt\\":)\d+/g, Date.now());
    await restoreStreams(nats.url, JSON.parse(streams));
    const settings = { ...SERVER, ...KEEP_OLD_TASKS, ...FLEET, FLEET_KEY, NATS_URL: nats.url, TOOLS: "tools.ts" };
    await using node = await startScripted(settings, { files: { "tools.ts": TOOLS } });
    await readiness(node, true);
    await expectWhole(node, old, old.json("fleet.json"));

    const ada = clientOf(node, as("ada"));
    expect(await ada.run(old.whoAmI, { profile: "mine" })).toMatchObject({ output: "user=ada" });
    expect(await ada.run(old.whoAmI, { context_id: "kept" })).toMatchObject({ output: "user=ada", context: "resumed" });
  });
});

test.concurrent("the upgrade of a data folder erases the text that an earlier release had deleted", async () => {
  using old = fixture("0.2.0");
  const DATA_DIR = old.dataDir();
  {
    using db = new Database(`${DATA_DIR}/errand.db`);
    db.run("PRAGMA secure_delete = OFF");
    db.run("INSERT INTO records VALUES ('old', 'old', ?)", ["zebrafinch ".repeat(20_000)]);
    db.run("DELETE FROM records WHERE collection = 'old'");
  }
  const holdsIt = () => readFileSync(`${DATA_DIR}/errand.db`).includes("zebrafinch");
  expect(holdsIt()).toBe(true);
  await using _errand = await startScripted({ ...KEEP_OLD_TASKS, DATA_DIR });
  expect(holdsIt()).toBe(false);
});
