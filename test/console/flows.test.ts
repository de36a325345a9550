import { afterAll, expect, test } from "bun:test";
import { startOffice } from "../runners/office.ts";
import { startErrand } from "../support/errand.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const office = startOffice();
const [errand, browser] = await Promise.all([startErrand(), launchOperatorBrowser()]);
afterAll(() => Promise.all([errand.stop(), browser.close(), office.stop()]));

test("a task is saved as a flow, which is edited, run and deleted", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`open ${office.url}/new, fill Name with Bo, click Save`);
  await operator.page.evaluate(() => void Object.assign(window, { prompt: () => "hr.add" }));
  await operator.press("Save flow");
  await operator.sees("main", "Version 1");
  const json = await operator.page.$eval("textarea", ({ value }) => value);
  await operator.type("Flow as JSON", json.replaceAll("{{name}}", "Dr {{name}}"));
  await operator.press("Save as next version");
  await operator.sees("main", "Version 2");
  await operator.enter("name", "Cy");
  await operator.sees("[aria-label=Answer]", "Dr Cy was added");

  await operator.press("Flows");
  await operator.press("hr.add");
  await operator.press("Delete");
  await operator.sees("main", "No flow has been saved");
  expect([office.writes.map(({ name }) => name), operator.errors]).toEqual([["Bo", "Dr Cy"], []]);
});
