import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { runTask } from "./tasks.ts";

const site = startSite({
  "/": `<title>Order form</title><p>Fresh every day.</p><a href="/about">About us</a><form action="/sent">
    <label>Note <input name="note"></label>
    <label>Country <select name="country"><option>Peru<option>Trinidad and Tobago</select></label>
    <button>Send, and close</button></form>`,
  "/risky": `<a href="/gone">Gone</a><button onclick="confirm('Sure?')">Delete</button>`,
  "/sent": `<title>Sent</title><script>setTimeout(() => document.body.append("Thank you"), 800)</script><body>`,
});
const errand = await startErrand();
afterAll(() => Promise.all([errand.stop(), site.stop()]));

test.each([
  ["title", "Order form"],
  ["url", `${site.url}/`],
  ["first paragraph", "Fresh every day."],
  ["links", `About us: ${site.url}/about`],
  ["text", expect.stringContaining("Fresh every day.")],
])("a bare address opens, and its %s is the whole answer", async (what, output) => {
  expect(await runTask(errand, `open 127.0.0.1:${site.port} and report the ${what}`)).toMatchObject({
    status: "succeeded",
    output,
  });
});

test("every kind of step runs", async () => {
  const task = await runTask(
    errand,
    `Open ${site.url}, fill note with "tea, milk and sugar"\r\nselect Trinidad and Tobago in Country, press Tab
    then click "Send, and close" and wait for Thank you. Take a screenshot, save as pdf and report the title.`,
  );
  expect(task).toMatchObject({ status: "succeeded", output: "Sent" });
  expect(JSON.stringify(task.artifacts)).toMatch(/\.(png|jpe?g).*\.pdf|\.pdf.*\.(png|jpe?g)/);
  const { searchParams } = site.requests.find(({ path }) => path === "/sent").url;
  expect(Object.fromEntries(searchParams)).toEqual({ note: "tea, milk and sugar", country: "Trinidad and Tobago" });
});

test("nothing runs unless the whole task is understood", async () => {
  const task = await runTask(errand, `open ${site.url}/never and order me a pizza`);
  expect(task).toMatchObject({ status: "failed", error: expect.stringContaining('"order me a pizza"') });
  expect(site.requests.map(({ path }) => path)).not.toContain("/never");
});

test.each([
  ["click Gone and report the title", "HTTP 404"],
  ["click Delete", "Sure?"],
])("%j is no success", async (steps, cause) => {
  expect(await runTask(errand, `open ${site.url}/risky, ${steps}`)).toMatchObject({
    status: "failed",
    error: expect.stringContaining(cause),
  });
});

test("with no report, the answer says what each step did", async () => {
  expect((await runTask(errand, `open ${site.url} and fill Note with hi`)).output).toMatch(/^Opened .*\n.*Note.*$/);
});
