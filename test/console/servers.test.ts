import { afterAll, expect, test } from "bun:test";
import { calls, finish, startProvider } from "../runners/provider.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const site = startSite({ "/": "<title>Shop</title><label>Code <input></label>" });
const browser = await launchOperatorBrowser();
afterAll(() => Promise.all([browser.close(), site.stop()]));

test("a model's calls show in the timeline, and their tokens add up to the task's", async () => {
  const provider = await startProvider();
  provider.script(calls(["browser_open", { url: site.url }]), finish("It is a shop."));
  await using errand = await startErrand(provider.settings("anthropic"));
  await using operator = await openConsole(browser, errand.url);
  await operator.sees(".new-task", "anthropic/");
  await operator.send("What is it?");
  await operator.sees(".timeline", "Succeeded");
  await provider.stop();

  const [first, second] = provider.requests.map((request) => request.tokens);
  const count = (tokens) => tokens.toLocaleString("en-US");
  expect(await operator.texts(".timeline .label")).toEqual(["Started", "Model", "browser.open", "Model", "Succeeded"]);
  await operator.sees(".timeline", `${count(second)} tokens in, 20 out`);
  await operator.sees(".usage", `2 model calls · ${count(first + second + 40)} tokens`);
});

test("the page says when the server is gone, and goes on by itself when it is back", async () => {
  const first = await startErrand();
  await using operator = await openConsole(browser, first.url);
  await operator.send("do something clever");
  await operator.sees("[aria-label='Why it was rejected']", "clever");
  await first.stop();
  await operator.sees("aside [role=alert]", "server");

  await using second = await startErrand({ HTTP_ADDR: new URL(first.url).host }, { cwd: first.cwd });
  await second.post("/tasks", { task: "after the restart" });
  expect(await operator.sees("aside", "after the restart")).toContain("do something clever");
  expect(await operator.page.$("[role=alert]")).toBeNull();
});

test("a server that only reads pages can be watched, and not taken over", async () => {
  await using errand = await startErrand({ TASK_MODE: "chat" });
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`open ${site.url}`);
  await operator.sees(".timeline", "Succeeded");
  await operator.page.reload();
  await operator.press("Show browser");
  await operator.press("Take over");
  await operator.sees(".live-view [role=alert]", "ERRAND_TASK_MODE");
  expect(await operator.page.$(".input-layer")).toBeNull();
});

test("taking over brings back a context whose pages were closed", async () => {
  await using errand = await startErrand({ MAX_LIVE_CONTEXTS: 1, CONCURRENCY: 1 });
  for (const contextId of ["parked", "live"]) {
    const { id } = await (await errand.post("/console/api/send", { text: `open ${site.url}`, contextId })).json();
    await (await errand.post("/console/api/watch-task", { id })).text();
  }
  await using operator = await openConsole(browser, `${errand.url}/#contexts?id=parked`);
  await operator.sees(".screen", "No page is open");
  await operator.press("Take over");
  await operator.page.waitForSelector(".input-layer");
  await operator.page.waitForFunction(
    (url) => document.querySelector("[name=url]").value.startsWith(url),
    {},
    site.url,
  );
});
