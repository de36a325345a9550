import { afterAll, beforeEach, expect, test } from "bun:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { BINDINGS } from "../a2a/support/clients.ts";
import { launchOperatorBrowser, openConsole } from "../console/operator.ts";
import { runTask, settled } from "../runners/tasks.ts";
import { runErrand, startErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { answer, answerAll, startShop } from "./support.ts";

const form = (action, button) => `<form method="post" action="${action}"><label>User <input name="user"></label>
  <label>Password <input name="pw" type="password" autocomplete="current-password"></label><button>${button}</button></form>`;
const shop = startShop({
  "/login": form("/session", "Sign in"),
  "/session": () => Response.redirect("/", 303),
  "/close-account": form("/order", "Delete my account"),
  "/late": `<script>setTimeout(() => fetch("/graphql", { method: "POST", body: "page=1" })
    .then(() => (document.body.innerHTML = "<label>Item <input></label>")), 1200)</script>`,
  "/priced": ({ url }) => `<form method="post" action="/order"><label>Item <input name="item"></label>
    <input type="hidden" name="price" value="${url.includes("Piano") ? 9000 : 900}"><button>Order</button></form>`,
});
const errand = await startErrand({ TASK_MODE: "browser" });
afterAll(() => Promise.all([errand.stop(), shop.stop()]));
beforeEach(() => void shop.orders.splice(0));

const order = (channel = "form") => `open ${shop.via(channel)}, fill Item with Lamp, click Order`;
const ASK = { writes: "ask" };
const FORM = { method: "POST", url: `${shop.url}/order`, fields: { item: "Lamp", price: "900", csrf_token: "***" } };

test.each(["form", "fetch", "synchronous", "mutation", "socket", "binary socket", "frame", "popup", "own timer"])(
  "a write by %s asks once, and is then sent once",
  async (channel) => {
    const held = await runTask(errand, order(channel), ASK);
    expect(held.status).toBe("input_required");
    if (channel !== "own timer") expect(JSON.stringify(held.approval.fields)).toContain("Lamp");
    expect([held.receipt, shop.orders]).toEqual([[], []]);
    const done = await answer(errand, held, { approve: true });
    expect(done.error ?? done.question).toBeUndefined();
    expect(shop.orders).toHaveLength(1);
  },
);

test("the question shows hidden fields, and only yes or approve approves", async () => {
  const held = await runTask(errand, order(), ASK);
  expect(held.approval).toEqual(FORM);
  expect(held.question).toContain('price: "900"');
  const declined = await answer(errand, held, { text: "yes, but cheaper" });
  expect(declined).toMatchObject({ status: "failed", effect: "none", receipt: [] });
  expect(declined.error).toContain("was not sent: the caller declined it");
  const thrown = await answer(errand, await runTask(errand, order("fetch"), ASK), { approve: false });
  expect(thrown.error).toEndWith(`Clicked button "Order". POST ${FORM.url} was not sent: the caller declined it.`);
  const done = await answer(errand, await runTask(errand, order(), ASK), { text: " Approve " });
  expect(done.receipt).toMatchObject([{ ...FORM, status: 200 }]);
  expect(shop.orders).toEqual(["item=Lamp&price=900&csrf_token=c5rf"]);
});

test("a binary message is shown by its fields", async () => {
  const { asked } = await answerAll(errand, await runTask(errand, order("protobuf"), ASK), { approve: false });
  expect(asked.map(({ fields }) => fields)).toEqual([{ 1: "order Lamp", 2.1: "12.5" }]);
});

test("what a page sends before the first step has found its target does not ask", async () => {
  const task = await runTask(errand, `open ${shop.url}/late, fill Item with Lamp`, ASK);
  expect(task.status).toBe("succeeded");
});

test("signing in with a secret does not ask, but confirming something else with it does", async () => {
  const secrets = { shop: { value: "correct horse", domains: ["127.0.0.1"] } };
  const send = (path, button) =>
    `open ${shop.url}${path}, fill User with ann, fill Password with {{secret:shop}}, click ${button}`;
  const task = `${send("/login", "Sign in")}, ${send("/close-account", "Delete my account")}`;
  const { asked } = await answerAll(errand, await runTask(errand, task, { ...ASK, secrets }), { approve: false });
  expect(asked).toEqual([{ ...FORM, fields: { user: "ann", pw: "{{secret:shop}}" } }]);
});

test("waiting counts against no limit, and a cancel, a stop or no answer sends nothing", async () => {
  const limits = { WRITE_TIMEOUT_SECS: 2, NAVIGATION_TIMEOUT_SECS: 4, A2A_CONTEXT_IDLE_SECS: 9, WRITES: "ask" };
  await using strict = await startErrand({ TASK_MODE: "browser", ...limits });
  expect((await strict.post("/tasks", { task: order(), writes: "allow" })).status).toBe(403);
  const unanswered = await runTask(strict, order("beacon"));
  const clock = { wall_clock_secs: 4 };
  const slow = await Promise.all([
    runTask(strict, order("form"), clock),
    runTask(strict, order("fetch"), clock),
    runTask(strict, `${order("synchronous")}, expect no {{word}}`, { ...clock, each: [{ word: "Sorry" }] }),
  ]);
  await Bun.sleep(4500);
  for (const task of await Promise.all(slow.map((it) => answer(strict, it, { approve: true }))))
    expect(task).toMatchObject({ status: "succeeded", receipt: [{ status: 200 }] });
  await until(async () => (await settled(strict, unanswered.id)).error?.includes("No answer came"), "the timeout");
  await strict.fetch(`/tasks/${(await runTask(strict, order("beacon"))).id}`, { method: "DELETE" });
  await runTask(strict, order("beacon"));
  await strict.stop();
  expect(shop.orders).toHaveLength(3);
});

test("an approval does not outlast a restart", async () => {
  const first = await startErrand({ TASK_MODE: "browser" });
  const held = await runTask(first, order(), { ...ASK, idempotent: true });
  await first.stop("SIGKILL");
  await using second = await startErrand({ TASK_MODE: "browser" }, { cwd: first.cwd });
  const again = await until(async () => {
    const task = await settled(second, held.id);
    return task.question_id !== held.question_id && task;
  }, "the new question");
  await expect(answer(second, held, { approve: true })).rejects.toThrow("no longer open");
  await expect(answer(second, { id: held.id }, { approve: true })).rejects.toThrow("ran again");
  expect(shop.orders).toEqual([]);
  expect((await answer(second, again, { approve: true })).status).toBe("succeeded");
});

const ROWS = `open ${shop.url}/priced?{{item}}, fill Item with {{item}}, click Order`;
const rowsOf = (...items) => items.map((item) => ({ item }));

test("approving all covers the rows whose writes differ only in their own values", async () => {
  const held = await runTask(errand, ROWS, { ...ASK, each: rowsOf("Lamp", "Oak desk", "Piano", "Rug") });
  const dear = await answer(errand, held, { approve: "all" });
  expect(dear.approval.fields).toEqual({ item: "Piano", price: "9000" });
  expect((await answer(errand, dear, { approve: false })).rows).toMatchObject({ succeeded: 3, failed: 1 });
  expect(shop.orders).toEqual(["Lamp", "Oak+desk", "Rug"].map((item) => `item=${item}&price=900`));
});

test("a dry run takes every row as far as its first write", async () => {
  const each = rowsOf("Lamp", "Desk", "Rug");
  const task = await runTask(errand, ROWS, { writes: "deny", each, max_failures: 1 });
  expect(task.receipt).toMatchObject(each.map((fields, at) => ({ row: at + 1, fields, sent: false })));
  expect(task).toMatchObject({ rows: { failed: 3 }, effect: "none" });
  expect(shop.orders).toEqual([]);
});

test("A2A has the approval in the task's metadata", async () => {
  const client = await Object.values(BINDINGS)[0](errand.url);
  const held = await client.send(order(), { metadata: ASK });
  expect(held.metadata.approval).toEqual(FORM);
  await client.send("yes", { taskId: held.id });
  expect(shop.orders).toHaveLength(1);
});

test("MCP asks by elicitation", async () => {
  const client = new Client({ name: "test", version: "1" }, { capabilities: { elicitation: { form: {} } } });
  const replies = [{ action: "decline" }, { action: "accept", content: { answer: "yes" } }];
  const asked = [];
  client.setRequestHandler("elicitation/create", ({ params }) => asked.push(params.message) && replies.shift());
  await client.connect(new StreamableHTTPClientTransport(new URL(`${errand.url}/mcp`)));
  const run = () => client.callTool({ name: "run_browser_task", arguments: { task: order(), ...ASK } });
  expect((await run()).structuredContent).toMatchObject({ status: "failed", effect: "none" });
  expect((await run()).structuredContent.status).toBe("succeeded");
  await client.close();
  expect([asked[0], shop.orders.length]).toEqual([expect.stringContaining('price: "900"'), 1]);
});

test("errand run asks on standard input", async () => {
  const { stderr, code } = await runErrand(["run", order(), "--writes", "ask"], { stdin: new Blob(["yes\n"]) });
  expect([stderr, code, shop.orders.length]).toEqual([expect.stringContaining('price: "900"'), 0, 1]);
});

test("the console shows the fields, and approves", async () => {
  const { id } = await runTask(errand, order(), ASK);
  await using browser = await launchOperatorBrowser();
  await using operator = await openConsole(browser, `${errand.url}/#task?id=${id}`);
  expect(await operator.sees(".approval", "/order")).toMatch(/price\s+900/);
  await operator.page.click(".approval button");
  await until(() => shop.orders.length === 1, "the order");
});
