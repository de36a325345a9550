import { afterAll, beforeEach, expect, test } from "bun:test";
import { join } from "node:path";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
import { calls, finish, refOf, startProvider } from "./provider.ts";
import { PASSWORD, startShop } from "./shop.ts";
import { callTool, runTask } from "./tasks.ts";

const provider = await startProvider();
const invoices = ["INV-10", "INV-10-CREDIT"];
const shop = startShop({
  "/invoices": () =>
    `<table>${invoices.map((id) => `<tr><td>${id}<td><button onclick="document.title = 'Paid'">Pay</button>`).join("")}</table>`,
  "/sizes": () => `<title>Choose</title><label>Size <select id="size"><option>S<option>M<option>L</select></label>
    <button onclick="if (size.value !== 'L') document.title = 'Picked ' + size.value">Pick</button>`,
});
const dir = tempDir({ "secrets.toml": `[shop]\nvalue = '${PASSWORD}'\ndomains = ["127.0.0.1"]` });
const settings = { SECRETS_FILE: join(dir, "secrets.toml") };
const file = join(dir, "shop.balance.ts");
const recorder = await startErrand({ ...settings, ...provider.settings("anthropic") });

const save = (...args) => runErrand(["flow", "save", ...args], { settings: { DATA_DIR: recorder.dataDir }, cwd: dir });

provider.script(
  (request) =>
    calls(
      ["browser_fill", { target: refOf(request, 'textbox "User"'), value: "ann" }],
      ["browser_fill", { target: "Password", value: "{{secret:shop}}" }],
      ["browser_click", { target: refOf(request, 'button "Sign in"') }],
    ),
  finish("41.50"),
);
const taskId = (await runTask(recorder, `Get the balance of ann from ${shop.url}/login`)).id;
expect(await save(taskId, "shop.balance")).toMatchObject({
  code: 0,
  stdout: expect.stringContaining("shop.balance.ts"),
});
const [withModel, withoutModel] = await Promise.all([
  startErrand({ ...settings, ...provider.settings("anthropic"), TOOLS: file }),
  startErrand({ ...settings, TOOLS: file }),
]);
beforeEach(() => Object.assign(shop.look, { button: "Sign in", home: "account" }));
afterAll(() => Promise.all([recorder, withModel, withoutModel, provider, shop].map((server) => server.stop())));

test("the file has names, parameters and placeholders, and nothing of the recorded run", async () => {
  const source = await Bun.file(file).text();
  expect(source).toContain('"value": "{{user}}"');
  expect(source).toContain("{{secret:shop}}");
  expect(source).not.toMatch(/\bann\b|41\.50|Tr0ub|"e\d+"/);
  const card = await (await withModel.fetch("/.well-known/agent-card.json")).json();
  expect(card.skills.map(({ id }) => id)).toContain("shop.balance");
});

test("it replays with other parameters and no model call", async () => {
  provider.script(finish("unused"));
  expect(await callTool(withModel, "shop.balance", { user: "bob" })).toContain("Balance: 977.25");
  expect(provider.requests).toEqual([]);
});

test("a step that leads elsewhere stops it", async () => {
  shop.look.home = "home";
  const { error } = await callTool(withoutModel, "shop.balance", { user: "bob" });
  expect(error).toMatch(/^Step 4 .*Sign in.* led to .*\/home\/bob, not to .*\/account\/\*/);
});

test("with a model, the rest is handed over, for these values", async () => {
  shop.look.button = "Enter";
  provider.script(calls(["browser_click", { target: "Enter" }]), ({ text }) => finish(/Balance: [\d.]+/.exec(text)[0]));
  expect(await callTool(withModel, "shop.balance", { user: "bob" })).toBe("Balance: 977.25");
  expect(provider.requests[0].text).toMatch(/Get the balance of \{\{user\}\}.*"user":"bob"/s);
  expect(provider.requests[0].text).not.toContain("shop_balance");
});

test("plain steps make a flow too, which checks the title where only that changes", async () => {
  const { id } = await runTask(
    withoutModel,
    `open ${shop.url}/sizes, select M in Size, click Pick and report the title`,
  );
  await runErrand(["flow", "save", id, "pick"], { settings: { DATA_DIR: withoutModel.dataDir }, cwd: dir });
  await using errand = await startErrand({ TOOLS: join(dir, "pick.ts") });
  expect(await callTool(errand, "flow.pick", { size: "S" })).toBe("Picked S");
  expect((await callTool(errand, "flow.pick", { size: "L" })).error).toContain('the title "Choose", not "Picked *"');
});

test("saving refuses an unknown or failed task, a bad name, and to overwrite", async () => {
  provider.script(finish("No", "failed"));
  const failed = await runTask(recorder, "Fail");
  const results = await Promise.all([
    save("nope", "a"),
    save(failed.id, "a"),
    save(taskId, "../a"),
    save(taskId, "shop.balance"),
  ]);
  expect(results.map(({ stderr }) => stderr)).toEqual(
    ["There is no task", "is failed", "cannot name a flow", "exists already"].map((cause) =>
      expect.stringContaining(cause),
    ),
  );
});

test("a flow does not take a row with a longer text for its own", async () => {
  const { id } = await runTask(withoutModel, `open ${shop.url}/invoices, click "Pay" #1`);
  await runErrand(["flow", "save", id, "pay"], { settings: { DATA_DIR: withoutModel.dataDir }, cwd: dir });
  invoices.shift();
  await using errand = await startErrand({ TOOLS: join(dir, "pay.ts") });
  expect((await callTool(errand, "flow.pay", {})).error).toMatch(
    /matches button "Pay" in "INV-10"\..*"INV-10-CREDIT"/s,
  );
});
