// Writes the fixtures of a release: TEST_BINARY=ITS_BINARY bun test/released/record.ts test/released/fixtures/VERSION
import { Database } from "bun:sqlite";
import { cpSync, mkdirSync } from "node:fs";
import { basename, resolve } from "node:path";
import { startNats } from "../fleet/nats.ts";
import { readiness } from "../fleet/support.ts";
import { runErrand, startErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { as, FLEET, FLEET_KEY, PLACEHOLDER, readBack, SERVER, startShop, TOOLS } from "./shop.ts";
import { dumpStreams } from "./streams.ts";

const out = resolve(process.argv[2]);
const shop = startShop({ webhookStatus: 503 });
const address = new URL(shop.url).host;
const save = (name, text) => Bun.write(`${out}/${name}`, text.replaceAll(address, PLACEHOLDER));
const saveJson = (name, value) => save(name, `${JSON.stringify(value)}\n`);
const signIn = (user) => `await ctx.call("browser.open", { url: "${shop.url}/account?user=${user}" });`;

const { stdout: version } = await runErrand(["--version"]);
const isAtLeast = (wanted) => Bun.semver.order(/\d+\.\d+\.\d+/.exec(version)[0], wanted) >= 0;
const BATCHES = { TOOLS: "tools.ts", CONCURRENCY: 2 };

/** One that has ended, and one that is in its third row. */
async function leaveBatches(ada, finished) {
  const submit = (...names) => {
    const files = [{ name: "people.csv", base64: Buffer.from(["Name", ...names].join("\r\n")).toBase64() }];
    return ada.submit(undefined, { tool: "shop.add", each: "people.csv", files });
  };
  const ended = (await ada.finished(await submit("Ann", "Bad"))).id;
  finished.push(["ada", ended]);
  const cutShort = await submit("Ann", "Bad", "Slow", "Zoë");
  await until(async () => (await ada.get(cutShort)).rows?.failed === 1);
  return { ended, cutShort };
}

/** A stored flow, a receipt, a write that was approved and one that waits for approval. */
async function leaveOrders(errand, ada, finished) {
  const order = `await ctx.call("browser.open", { url: "${shop.url}/new" });
    await ctx.call("browser.fill", { target: "Item", value: "Bolt" });
    await ctx.call("browser.click", { target: "Order" });`;
  const approved = await ada.submit(order, { writes: "ask" });
  await ada.reach(approved, "input_required");
  await errand.post(`/tasks/${approved}/input`, { approve: true }, as("ada"));
  await ada.finished(approved);
  finished.push(["ada", approved]);
  const flow = await (await errand.post("/flows", { name: "shop.order", task_id: approved }, as("ada"))).json();
  if (flow.error) throw new Error(flow.error.message);
  const held = await ada.submit(order, { writes: "ask" });
  await ada.reach(held, "input_required");
  return { flow, held };
}

/** Leaves tasks of every kind on a scripted server, which is then killed. */
async function fill(errand, finished) {
  const [ada, bob] = [clientOf(errand, as("ada")), clientOf(errand, as("bob"))];
  const attached = { kind: "file", file: { name: "in.txt", mimeType: "text/plain", bytes: btoa("sent") } };
  const canceled = await ada.submit('await ctx.ask("Go on?")');
  await ada.reach(canceled, "input_required");
  await ada.cancel(canceled);
  const answered = await ada.submit('return "Größe " + await ctx.ask("Which size?")');
  await ada.reach(answered, "input_required");
  await errand.post(`/tasks/${answered}/input`, { text: "42" }, as("ada"));
  await ada.finished(answered);
  const invoice = 'ctx.progress("Saving"); await ctx.saveFile("invoice.csv", "n,sum\\n1,9\\n"); return { invoices: 1 }';
  const broken = `await ctx.call("browser.open", { url: "${shop.url}/login" }); await ctx.call("browser.click", { target: "Refund" })`;
  finished.push(
    ["ada", canceled],
    ["ada", answered],
    ["ada", (await ada.send(invoice, { parts: [attached] })).id],
    ["ada", (await ada.run(broken)).id],
    ["bob", (await bob.run('ctx.reject("Not for bob")')).id],
  );
  const waiting = await ada.submit('return "Ordered in " + await ctx.ask("Which colour?")');
  await ada.reach(waiting, "input_required");
  const orders = isAtLeast("0.3.0") ? await leaveOrders(errand, ada, finished) : undefined;
  const batches = await leaveBatches(ada, finished);
  const bought = await ada.submit("await ctx.sideEffect(); await new Promise(() => {})");
  await ada.reach(bought, "running");
  const reader = 'return "Read " + await Bun.file(ctx.workspaceDir + "/in.txt").text()';
  const message = { role: "user", messageId: "m", parts: [{ kind: "text", text: reader }, attached] };
  const configuration = { blocking: false, pushNotificationConfig: { url: `${shop.url}/hook`, token: "hook-token" } };
  const queued = (await ada.rpc("message/send", { message, configuration })).result.id;
  if (orders)
    orders.dryRun = await ada.submit(undefined, { tool: "shop.order", args: { item: "Nut" }, writes: "deny" });
  const read = await Promise.all(
    finished.map(async ([caller, id]) => ({ caller, ...(await readBack(errand, caller, id)) })),
  );
  // The side effect's mark is no part of what a caller can read.
  await Bun.sleep(1000);
  await errand.stop("SIGKILL");
  return { finished: read, waiting, bought, queued, batches, orders };
}

async function recordFolder() {
  const first = await startErrand(SERVER);
  const steps = `open ${shop.url}/login, fill User with ada, click Sign in, report the text`;
  const { id } = await clientOf(first, as("ada")).run(steps, { save_profile_as: "mine" });
  await first.stop();
  const { cwd, dataDir } = first;
  const options = { cwd, settings: { DATA_DIR: dataDir } };
  const flowFile = resolve(cwd, (await runErrand(["flow", "save", id, "shop.greet"], options)).stdout.trim());
  await save(`${basename(flowFile)}.txt`, await Bun.file(flowFile).text());
  const cookies = [{ name: "user", value: "operator", domain: "127.0.0.1" }];
  const origins = [{ origin: shop.url, localStorage: [{ name: "plan", value: "staff" }] }];
  await runErrand(["profile", "import", "shop", "-"], {
    ...options,
    stdin: new Blob([JSON.stringify({ cookies, origins })]),
  });
  await save("data/profiles/shop.json", await Bun.file(`${dataDir}/profiles/shop.json`).text());

  await Bun.write(
    `${cwd}/script.ts`,
    "export default (task, ctx) => new (async () => {}).constructor('ctx', task)(ctx);",
  );
  await Bun.write(`${cwd}/tools.ts`, TOOLS);
  const second = await startScripted({ ...SERVER, TASK_MODE: "browser", ...BATCHES }, { cwd });
  await saveJson("data.json", await fill(second, [["ada", id]]));
  cpSync(`${dataDir}/files`, `${out}/data/files`, { recursive: true });
  using db = new Database(`${dataDir}/errand.db`);
  for (const [table, column] of [
    ["tasks", "snapshot"],
    ["events", "run"],
    ["records", "value"],
  ]) {
    db.run(`UPDATE ${table} SET ${column} = replace(${column}, ?, ?)`, [address, PLACEHOLDER]);
  }
  db.run("VACUUM INTO ?", [`${out}/data/errand.db`]);
}

/** What the key encrypts cannot be rewritten, so it holds no address that is ever opened. */
async function recordFleet() {
  await using nats = await startNats();
  const join = async (more) => {
    const node = await startScripted(
      { ...SERVER, ...FLEET, NATS_URL: nats.url, ...more },
      { files: { "tools.ts": TOOLS } },
    );
    await readiness(node, true);
    return node;
  };
  const first = await join({ FLEET_KEY });
  const leave = 'await ctx.call("browser.tabs", { close: 1 }); return "Signed in"';
  const { id, status } = await clientOf(first, as("ada")).run(`${signIn("ada")} ${leave}`, {
    save_profile_as: "mine",
    context_id: "kept",
  });
  if (status !== "succeeded") throw new Error("The login failed");
  await first.stop();
  await saveJson("fleet.json", await fill(await join(BATCHES), [["ada", id]]));
  await saveJson("streams.json", await dumpStreams(nats.url));
}

mkdirSync(out, { recursive: true });
await recordFolder();
await recordFleet();
shop.stop();
