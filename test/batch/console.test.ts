import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { launchOperatorBrowser, openConsole } from "../console/operator.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { html } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { startScripted } from "../tasks/support.ts";
import { numbered, onSaveOf, startPeopleSite } from "./support.ts";

const [errand, browser] = await Promise.all([startErrand(), launchOperatorBrowser()]);
afterAll(() => Promise.all([errand.stop(), browser.close()]));

test("a batch starts from a file, shows its progress and its failed row, and retries only that row", async () => {
  await using site = startPeopleSite();
  const held = Promise.withResolvers();
  const refuse = onSaveOf("P2", () => html("<h1>The payroll is locked</h1>", { status: 409 }));
  site.before = (request) => (request.name === "P4" ? held.promise : refuse(request));
  await using operator = await openConsole(browser, errand.url);
  const { page } = operator;
  const dir = tempDir({ "people.csv": `\ufeffname\r\n${numbered(11).join("\r\n")}\r\n` });
  await (await page.waitForSelector("[type=file]")).uploadFile(join(dir, "people.csv"));
  await operator.type("Steps that sign in", site.login());
  expect(await page.$eval(".login-steps", ({ clientWidth }) => clientWidth)).toBeGreaterThan(400);
  await operator.enter("Task", site.task);
  expect(await operator.sees(".row-progress", "3 of 11")).toMatch(
    /^3 of 11 rows done, 1 failed, about \d+ (s|min) left/,
  );
  held.resolve();
  expect(await operator.sees(".result", "1 of 11 rows did not succeed")).not.toContain("Step");
  expect(await operator.texts(".task-rows .badge")).toEqual(["Failed"]);
  expect(await operator.texts(".task-body .side")).toEqual([]);
  await operator.press("Last page");
  await operator.sees(".task-rows .trace", "The payroll is locked");

  await operator.type("Search tasks", "P11");
  await operator.pressOn('a[href="#agent"]');
  await page.goBack();
  expect(await (await page.waitForSelector("[type=search]")).evaluate(({ value }) => value)).toBe("P11");
  await operator.sees("aside li", "people.csv");

  await operator.press("Retry 1 row");
  await operator.sees(".result", "1 of 1 rows succeeded");
  expect(site.saved.toSorted()).toEqual(numbered(11).toSorted());
});

test("a task that is sent again after its reply was lost runs once", async () => {
  await using site = startPeopleSite({ open: true });
  await using operator = await openConsole(browser, errand.url);
  await operator.page.evaluate(() => {
    const send = fetch;
    window.fetch = async (path, init) => {
      const response = await send(path, init);
      if (!path.endsWith("/send")) return response;
      window.fetch = send;
      throw new TypeError("Lost");
    };
  });
  await operator.enter("Task", site.task.replace("{{Name}}", "Once"));
  await operator.sees("[role=alert]", "cannot be reached");
  await until(() => site.saved.length === 1);
  await operator.press("Send");
  await operator.sees(".result", "Clicked");
  expect(site.saved).toEqual(["Once"]);
});

test("a task that recovered from one step is said to have failed at the later one", async () => {
  await using site = startPeopleSite({ open: true });
  const open = (path) => `await ctx.call("browser.open", { url: "${site.url}${path}" })`;
  await using scripted = await startScripted({ TASK_MODE: "browser" });
  const { id } = await scripted.run(
    `${open("/none")}.catch(() => {}); ${open("/add")}; await ctx.call("browser.click", { target: "css=[" });`,
  );
  await using operator = await openConsole(browser, `${scripted.url}/#task?id=${id}`);
  expect(await operator.sees(".failed-step", "failed")).toStartWith("Step 3 failed");
});
