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
  "/more": `<label><input type="checkbox" id="a" checked>News</label><label><input type="checkbox" id="b" checked>Terms</label>
    <span onmouseenter="this.append(' is here')">Help</span><label>Code <input id="code"></label>
    <label>Attachment <input type="file" id="file"></label><a href="/rows.csv" download>Export</a><a href="/">Home</a>
    <button onclick="alert('Noted')">Note</button><button onclick="this.append(' ' + prompt('Name?'))">Rename</button>
    <button onclick="if (confirm('Sure?')) fetch('/order', { method: 'POST', body: [a.checked, b.checked, code.value, file.files[0]?.name] })">Order</button>`,
  "/rows.csv": () => new Response("a,b\n1,2"),
  "/order": "ok",
  "/sent": `<title>Sent</title><script>setTimeout(() => document.body.append("Thank you"), 800)</script><body>`,
});
const errand = await startErrand({ POLICY_ALLOW_UPLOAD: 1 });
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

test("expect no fails only if the page shows the text", async () => {
  expect((await runTask(errand, `open ${site.url}, expect no Sold out`)).status).toBe("succeeded");
  expect((await runTask(errand, `open ${site.url}, expect no fresh every day`)).error).toContain("did not go away");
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

test("boxes, keys, files and dialogs have steps too", async () => {
  const task = await runTask(
    errand,
    `open ${site.url}/more, click Home, go back, uncheck News, check Terms, hover Help, expect Help is here, click Code, type 42,
    download Export, upload rows.csv to Attachment, click Note, accept the dialog, click Rename, accept the dialog with Ann,
    expect Rename Ann, click Order, dismiss the dialog, click Order, accept the dialog`,
  );
  expect(task).toMatchObject({ status: "succeeded" });
  expect(site.requests.filter(({ path }) => path === "/order").map(({ body }) => body)).toEqual([
    "false,true,42,rows.csv",
  ]);
});

test("nothing runs unless the whole task is understood", async () => {
  const task = await runTask(errand, `open ${site.url}/never and order me a pizza`);
  expect(task).toMatchObject({ status: "failed", error: expect.stringContaining('"order me a pizza"') });
  expect(site.requests.map(({ path }) => path)).not.toContain("/never");
});

test.each([
  ["click Gone and report the title", "HTTP 404"],
  ["click Delete", "Sure?"],
  ["expect Deleted", '"Deleted" did not appear'],
])("%j is no success", async (steps, cause) => {
  expect(await runTask(errand, `open ${site.url}/risky, ${steps}`)).toMatchObject({
    status: "failed",
    error: expect.stringContaining(cause),
  });
});

test("with no report, the answer says what each step did", async () => {
  expect((await runTask(errand, `open ${site.url} and fill Note with hi`)).output).toMatch(/^Opened .*\n.*Note.*$/);
});
