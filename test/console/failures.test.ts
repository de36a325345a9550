import { afterAll, expect, test } from "bun:test";
import { calls, finish, startProvider } from "../runners/provider.ts";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const slow = Promise.withResolvers();
const site = startSite({
  "/": `<title>Shop</title><a href=/broken>Refund</a><form method=post action=/order><button>Order</button></form>
    <form method=post action=/slow><button>Slow</button></form>`,
  "/order": "<h1>Ordered</h1>",
  "/slow": () => slow.promise,
  "/broken": () => html("<h1>The database is down</h1>", { status: 500 }),
});
const [errand, browser] = await Promise.all([
  startScripted({ TASK_MODE: "browser", NO_RETRY: 1 }),
  launchOperatorBrowser(),
]);
afterAll(() => Promise.all([errand.stop(), browser.close(), site.stop()]));

const OPEN = `await ctx.call("browser.open", { url: "${site.url}" });`;
const click = (target) => `await ctx.call("browser.click", { target: "${target}" });`;
const openTask = (id, server = errand) => openConsole(browser, `${server.url}/#task?id=${id}`);
const shownImage = ({ page }, other) =>
  until(() =>
    page.evaluate((other) => {
      const image = document.querySelector(".trace img");
      return image?.naturalWidth > 0 && image.src !== other && image.src;
    }, other),
  );
const focused = ({ page }, selector) =>
  page.waitForFunction((selector) => document.activeElement.matches(selector), {}, selector);

test("a model task that gave up shows the error page, and the step where it went wrong", async () => {
  const provider = await startProvider();
  provider.script(
    calls(["browser_open", { url: site.url }], ["browser_click", { target: "Refund" }]),
    calls(["browser_click", { target: "Try again" }]),
    finish("I could not get the refund.", "failed"),
  );
  await using server = await startErrand(provider.settings("anthropic"));
  const { id } = await clientOf(server).run("Get a refund");
  await provider.stop();
  await using operator = await openTask(id, server);
  expect(await operator.sees(".trace", "The database is down")).toContain(`${site.url}/broken`);
  await shownImage(operator);
  expect(await operator.sees(".result", "Step 2 failed: browser.click")).toContain("HTTP 500");
  await operator.pressOn(".failed-step button");
  await focused(operator, "[data-tone=bad] details[open] summary");
  expect(operator.errors).toEqual([]);
});

test("a click on a link that answers 500 is a red step that names it", async () => {
  await using operator = await openTask((await errand.run(OPEN + click("Refund"))).id);
  expect(await operator.sees(".timeline [data-tone=bad]", "HTTP 500")).toContain("browser.click");
});

test("the screenshots can be stepped through, and a task can be run again after a warning", async () => {
  const orders = () => site.requests.filter(({ path }) => path === "/order").length;
  await using operator = await openConsole(browser, errand.url);
  await (await operator.page.waitForSelector("[type=checkbox]")).click();
  await operator.enter("Task", OPEN + click("Order"));
  await operator.sees(".timeline", "Succeeded");
  await operator.sees(".trace h2", "Step 2: browser.click");
  const second = await shownImage(operator);
  await operator.press("Previous screenshot");
  await operator.sees(".trace h2", "Step 1: browser.open");
  await shownImage(operator, second);
  await operator.pressOn(".timeline li:nth-child(3) summary");
  await operator.sees(".trace h2", "Step 2");

  const first = operator.page.url();
  operator.confirms.accept = false;
  await operator.press("Run again");
  await until(() => operator.confirms.asked.length === 1);
  operator.confirms.accept = true;
  await operator.press("Run again");
  await until(() => operator.page.url() !== first);
  await until(() => orders() === 2);
  await operator.sees(".trace h2", "Step 2");
  expect([operator.confirms.asked.length, orders()]).toEqual([2, 2]);
});

test("running again sends the task's files and options too", async () => {
  const file = { kind: "file", file: { name: "in.txt", bytes: btoa("sent") } };
  const { id } = await errand.send('return Bun.file(ctx.workspaceDir + "/in.txt").text()', { parts: [file] });
  const again = async (id) => errand.finished((await (await errand.post("/console/api/run-again", { id })).json()).id);
  expect(await again(id)).toMatchObject({ output: "sent", artifacts: ["in.txt"], context: "new" });
  const narrowed = await errand.run(OPEN + click("Order"), { mode: "chat", labels: { a: "b" } });
  expect(await again(narrowed.id)).toMatchObject({ status: "failed", error: narrowed.error, labels: { a: "b" } });
});

test("at 1280 × 800 a running task has its timeline beside the browser, with the step in flight", async () => {
  await using operator = await openConsole(browser, errand.url);
  const { page } = operator;
  await page.setViewport({ width: 1280, height: 800 });
  await operator.send(`${OPEN} for (let n = 0; n < 30; n++) ctx.progress("Line " + n); ${click("Slow")}`);
  await operator.sees(".timeline li:last-child", "Slow");
  await operator.sees(".usage", "2 steps");
  const [step, view] = await Promise.all(
    [".timeline li:last-child", ".live-view"].map(async (selector) =>
      (await page.waitForSelector(selector)).boundingBox(),
    ),
  );
  expect(step.x + step.width).toBeLessThanOrEqual(view.x);
  expect(step.y + step.height).toBeLessThanOrEqual(800);
  expect(view.y + view.height).toBeLessThanOrEqual(800);
  slow.resolve("Done");
  await operator.sees(".timeline", "Succeeded");
  expect(await operator.texts(".timeline [data-tone=active]")).toEqual([]);
});

test("the focus follows as a task is opened by keyboard, sent and answered", async () => {
  for (let n = 0; n < 5; n++) await errand.run(`return ${n}`);
  await using operator = await openConsole(browser, errand.url);
  const { keyboard } = operator.page;
  await operator.sees("aside", "return 4");
  expect(await operator.page.$$eval("aside li a", (links) => links.filter((link) => link.tabIndex === 0).length)).toBe(
    1,
  );
  await operator.pressOn("aside li a");
  await focused(operator, ".task-page");
  await keyboard.down("Shift");
  await keyboard.press("Tab");
  await keyboard.up("Shift");
  await focused(operator, "aside a[aria-current]");

  await operator.send('return await ctx.ask("One?") + await ctx.ask("Two?")');
  for (const [question, answer] of [
    ["One?", "a"],
    ["Two?", "b"],
  ]) {
    await operator.sees(".result", question);
    await focused(operator, "[aria-label='Your answer']");
    await keyboard.type(`${answer}\n`);
  }
  await operator.sees("[aria-label=Answer]", "ab");
  await focused(operator, ".task-page");
});

test("a double-click on End ends one context, after a confirmation, and its task's page says so", async () => {
  await using server = await startScripted();
  const [, { id }] = [
    await server.run("return 1", { context_id: "older" }),
    await server.run("return 2", { context_id: "newer" }),
  ];
  await using reader = await openTask(id, server);
  await reader.page.waitForSelector("[aria-label=Follow-up]");
  await using operator = await openConsole(browser, `${server.url}/#contexts`);
  await operator.sees(".entries li", "newer");
  const { x, y } = await (await operator.page.$(".entries .danger")).clickablePoint();
  const { mouse } = operator.page;
  // The row has gone by the second click.
  await mouse.click(x, y);
  await operator.sees(".entries li", "older");
  await (await operator.page.createCDPSession()).send("Input.dispatchMouseEvent", {
    type: "mousePressed",
    x,
    y,
    button: "left",
    clickCount: 2,
  });
  await (await operator.page.createCDPSession()).send("Input.dispatchMouseEvent", {
    type: "mouseReleased",
    x,
    y,
    button: "left",
    clickCount: 2,
  });
  await reader.sees(".task-foot", "context has ended");
  expect(await reader.page.$("[aria-label=Follow-up]")).toBeNull();
  expect(operator.confirms.asked).toEqual([expect.stringContaining("newer")]);
  expect(await (await server.fetch("/console/api/contexts")).json()).toMatchObject([{ contextId: "older" }]);
});

test("an open task page says when a restart has ended its context, and signing in says when the server is down", async () => {
  const A2A_TOKEN = "ada-0123456789abcdef";
  const first = await startScripted({ A2A_TOKEN });
  const { id } = await first.run("return 1", { context_id: "c" });
  await using operator = await openConsole(browser, `${first.url}/#task?id=${id}`, A2A_TOKEN);
  await using late = await openConsole(browser, first.url);
  await Promise.all([operator.page.waitForSelector("[aria-label=Follow-up]"), late.sees("h1", "Sign in")]);
  await first.stop();
  await late.enter("Bearer token", A2A_TOKEN);
  await late.sees("[role=alert]", "cannot be reached");

  await using _second = await startScripted({ A2A_TOKEN, HTTP_ADDR: new URL(first.url).host }, { cwd: first.cwd });
  await operator.sees(".task-foot", "context has ended");
  expect(await operator.page.$("[aria-label=Follow-up]")).toBeNull();
  await late.press("Sign in");
  await late.sees("aside", "return 1");
});

test("among 1,500 tasks an early one is found by a word, its id or its day; the list names its API", async () => {
  await using server = await startScripted({ NO_RETRY: 1 });
  const early = await server.send('throw new Error("zeppelin")');
  const canceled = await server.submit('await ctx.ask("?")');
  await server.cancel(canceled);
  for (let n = 0; n < 30; n++) await Promise.all(Array.from({ length: 50 }, () => server.submit("return 1")));
  await using operator = await openConsole(browser, server.url);
  const listed = (pattern) => until(async () => pattern.test(await operator.sees(".rows")), String(pattern));
  const ONLY_EARLY = /^throw new Error\("zeppelin"\)\s+Failed · .* · A2A$/;
  for (const search of ["Zeppel", early.id]) {
    await operator.type("Search tasks", " ");
    await listed(/of 1,502 tasks/);
    await operator.type("Search tasks", search);
    await listed(ONLY_EARLY);
  }
  const setDay = (label, days) =>
    operator.page.$eval(
      `[aria-label=${label}]`,
      (field, at) => {
        field.value = new Date(at).toLocaleDateString("sv");
        field.dispatchEvent(new Event("input"));
      },
      Date.parse(early.status.timestamp) + days * 86_400_000,
    );
  await setDay("To", -2);
  await listed(/No task matches/);
  await setDay("To", 0);
  await listed(ONLY_EARLY);
  await setDay("From", 2);
  await listed(/No task matches/);

  await operator.page.reload();
  await operator.press("Failed");
  await listed(ONLY_EARLY);
  await operator.press("Canceled");
  await listed(/^await ctx.ask\("\?"\)\s+Canceled · .* · Task API$/);
});

test("a program shows its code, and an each task its rows, of which only the failed ones run again", async () => {
  const code = 'const { url } = await browser.open({ url: "URL" });\nreturn url;'.replace("URL", site.url);
  const program = await errand.run(undefined, { tool: "errand.run", args: { code } });
  await using operator = await openTask(program.id);
  expect(await operator.sees(".program", "browser.open")).toBe(code);

  const each = [{ url: site.url }, { url: `${site.url}/broken` }, { url: `${site.url}/order` }];
  const { id } = await errand.run(undefined, { tool: "browser.open", each });
  await operator.page.goto(`${errand.url}/#task?id=${id}`);
  await operator.sees("aside", "browser.open, for each of 3 rows");
  await operator.sees("[aria-label=Rows]", "2 of 3 rows succeeded");
  expect(await operator.texts(".task-rows .badge")).toEqual(["Succeeded", "Failed", "Succeeded"]);
  await operator.page.click("[aria-label=Rows] input");
  expect(await operator.sees(".task-rows li:only-child", "/broken")).toContain("HTTP 500");
  await operator.press("Retry 1 row");
  await until(() => !operator.page.url().endsWith(id));
  expect(await errand.finished(operator.page.url().split("=")[1])).toMatchObject({ rows: { total: 1, failed: 1 } });
});
