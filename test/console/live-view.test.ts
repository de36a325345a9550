import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const SCRIPT = `export default async function run(task, ctx) {
  const [verb, url] = task.split(" ");
  await ctx.call("browser.open", { url });
  if (verb === "stuck") await ctx.ask("Please sign in", { auth: true });
  return ctx.call("browser.read", {});
}`;

// The first field covers the lower right quarter, so a click reaches it only if its place is scaled rightly.
const LOGIN = `<form method="post" action="/login">
  <input name="user" style="position:fixed; left:50%; top:50%; width:25%; height:25%">
  <input name="password" type="password"><button>Go</button></form>`;

const site = startSite({
  "/": (request) => (request.headers.get("cookie") === "in=1" ? "<p>Welcome back</p>" : LOGIN),
  "/login": () => html("", { status: 303, headers: { location: "/?in", "set-cookie": "in=1" } }),
  "/long": `<body style="height:9000px" onscroll="fetch('/scrolled')">`,
});
const [errand, browser] = await Promise.all([
  startErrand({ HEADLESS_SCRIPT: "run.ts" }, { files: { "run.ts": SCRIPT } }),
  launchOperatorBrowser(),
]);
afterAll(() => Promise.all([errand.stop(), browser.close(), site.stop()]));

const received = (path) => until(() => site.requests.findLast((request) => request.path === path), path);

async function takeOver(operator) {
  await operator.sees(".result", "Please sign in");
  await operator.page.waitForFunction(() => document.querySelector(".screen img")?.naturalWidth > 0);
  await operator.press("Take over");
  await operator.page.waitForSelector(".input-layer:focus");
  return (await operator.page.$(".input-layer")).boundingBox();
}

test("an operator takes over, logs in, saves the login, and hands back", async () => {
  await using operator = await openConsole(browser, errand.url);
  const { page } = operator;
  await operator.send(`stuck ${site.url}`);

  const box = await takeOver(operator);
  await page.mouse.click(box.x + box.width * 0.7, box.y + box.height * 0.7);
  await page.keyboard.type("wrong");
  await page.keyboard.down("Control");
  await page.keyboard.press("a");
  await page.keyboard.up("Control");
  await page.keyboard.type("Zoë K+1x");
  await page.keyboard.press("Backspace");
  await page.keyboard.press("Tab");
  await page.keyboard.sendCharacter("密码 p@ss");
  await page.keyboard.press("Enter");
  const form = Object.fromEntries(new URLSearchParams((await received("/login")).body));
  expect(form).toEqual({ user: "Zoë K+1", password: "密码 p@ss" });
  await page.waitForFunction(() => document.querySelector("[name=url]").value.endsWith("?in"));

  await page.keyboard.press("Escape");
  expect(await page.evaluate(() => document.activeElement.matches(".input-layer"))).toBe(false);
  await operator.enter("Profile name", "shop");
  await operator.sees(".save-profile", "Saved");
  await operator.press("Hand back");
  await operator.enter("Your answer", "done");
  await operator.sees("[aria-label=Answer]", "Welcome back");

  const { id } = await (await errand.post("/tasks", { task: `read ${site.url}`, profile: "shop" })).json();
  const output = await until(async () => (await (await errand.fetch(`/tasks/${id}`)).json()).output);
  expect(output).toContain("Welcome back");
  expect(operator.errors).toEqual([]);
});

test("the address bar opens pages under the server's policy, and the wheel scrolls", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}`);
  const box = await takeOver(operator);
  await operator.enter("Address", "chrome://version");
  await operator.sees(".live-view [role=alert]", "http");

  await operator.enter("Address", `${site.url}/long`);
  await received("/long");
  await operator.page.mouse.move(box.x + 100, box.y + 100);
  await operator.page.mouse.wheel({ deltaY: 300 });
  await received("/scrolled");
});

test("closing the console hands the browser back", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}`);
  await takeOver(operator);
  const id = operator.page.url().split("id=")[1];
  await operator.page.close();

  await errand.post(`/tasks/${id}/input`, { text: "done" });
  await until(async () => (await (await errand.fetch(`/tasks/${id}`)).json()).status === "succeeded");
});

test("a context can be watched and ended from the list of contexts", async () => {
  await using operator = await openConsole(browser, errand.url);
  await errand.post("/console/api/send", { text: `read ${site.url}/long`, contextId: "../a b#c" });
  await operator.press("Contexts");
  await operator.sees(".entries li", "../a b#c");
  await operator.sees(".entries li", "Idle");
  await operator.pressOn(".entries li a");
  await operator.page.waitForFunction(() => document.querySelector("[name=url]")?.value.endsWith("/long"));
  await operator.pressOn(".entries li .danger");
  await operator.page.waitForFunction(() => !document.querySelector("main").textContent.includes("../a b#c"));
});
