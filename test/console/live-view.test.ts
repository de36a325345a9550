import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const SCRIPT = `export default async function run(task, ctx) {
  const [verb, url] = task.split(" ");
  if (url) await ctx.call("browser.open", { url });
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
  "/opener": `<button style="width:100vw; height:100vh" onclick="window.open('/long')">`,
  "/prompt": `<button style="width:100vw; height:100vh" onclick="fetch('/answered?' + prompt('Your PIN?', '0000'))">`,
  "/select": `<iframe src="/frame" style="position:fixed; inset:0; width:100%; height:100%"></iframe>`,
  "/frame": `<select style="width:100vw; height:100vh" onchange="fetch('/chosen?' + value)">
    <option>Red<option disabled>Sold out<optgroup label=More><option value=g>Green</select>`,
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

test("the address bar opens pages as plain steps do, under the server's policy, and the wheel scrolls", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}`);
  const box = await takeOver(operator);
  await operator.enter("Address", "chrome://version");
  await operator.sees(".live-view [role=alert]", "http");

  await operator.enter("Address", `127.0.0.1:${site.port}/long`);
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
  await operator.pressOn(".entries li a.button");
  await operator.page.waitForFunction(() => document.querySelector("[name=url]")?.value.endsWith("/long"));
  await operator.pressOn(".entries li .danger");
  await operator.page.waitForFunction(() => !document.querySelector("main").textContent.includes("../a b#c"));
});

const address = ({ page }, ending) =>
  page.waitForFunction((ending) => document.querySelector("[name=url]").value.endsWith(ending), {}, ending);

async function clickPage({ page }) {
  const box = await (await page.waitForSelector(".input-layer")).boundingBox();
  await page.mouse.click(box.x + box.width / 2, box.y + box.height / 2);
}

test("a script that asks for a login before any page is open can be taken over", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send("stuck");
  await operator.press("Take over");
  await operator.page.waitForSelector(".input-layer");
  await operator.enter("Address", `${site.url}/?first`);
  await address(operator, "?first");
  await operator.press("Hand back");
  await operator.enter("Your answer", "done");
  await operator.sees(".task-head .badge", "Succeeded");
});

test("a popup that stays open is a tab, which can be left, returned to and closed", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}/opener`);
  await takeOver(operator);
  await clickPage(operator);
  await address(operator, "/long");
  await operator.pressOn(".tabs li:first-child button");
  await address(operator, "/opener");
  await operator.pressOn(".tabs li:last-child button");
  await address(operator, "/long");
  await operator.press("Close tab 2");
  await address(operator, "/opener");
  expect(await operator.page.$(".tabs")).toBeNull();
});

test("a prompt() and a <select> can be seen and answered", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}/prompt`);
  await takeOver(operator);
  await clickPage(operator);
  await operator.sees(".page-prompt", "Your PIN?");
  // Someone who comes while it is open sees it too.
  await operator.page.reload();
  await operator.sees(".page-prompt", "Take over to answer");
  await operator.press("Take over");
  await operator.page.waitForSelector(".page-prompt input:focus");
  await operator.enter("Answer to the page", "4711");
  expect((await received("/answered")).url.search).toBe("?4711");

  await operator.page.waitForSelector(".input-layer:focus");
  await operator.enter("Address", `${site.url}/select`);
  await address(operator, "/select");
  await until(async () => {
    await clickPage(operator);
    return operator.page.waitForSelector(".page-prompt", { timeout: 1000 }).catch(() => {});
  });
  expect(await operator.texts(".page-prompt .options button:enabled")).toEqual(["Red", "Green"]);
  await operator.press("Green");
  expect((await received("/chosen")).url.search).toBe("?g");
  await operator.page.waitForSelector(".page-prompt", { hidden: true });
});

test("at 390 px a swipe scrolls the page and not the console", async () => {
  await using operator = await openConsole(browser, errand.url);
  const { page } = operator;
  await page.setViewport({ width: 390, height: 600, hasTouch: true, isMobile: true });
  site.requests.length = 0;
  await operator.send(`stuck ${site.url}/long`);
  await takeOver(operator);
  const consoleScroll = () => page.$eval(".task-body", (body) => body.scrollTop);
  await page.$eval(".screen", (screen) => screen.scrollIntoView({ block: "nearest" }));
  const [before, box] = [await consoleScroll(), await (await page.$(".input-layer")).boundingBox()];
  const finger = await page.touchscreen.touchStart(box.x + 100, box.y + box.height - 20);
  for (const up of [50, 90, 130]) await finger.move(box.x + 100, box.y + box.height - up);
  await finger.end();
  await received("/scrolled");
  expect(await consoleScroll()).toBe(before);
});

test("a saved login is replaced only after a warning, starts a task, and can be deleted", async () => {
  const profiles = async () => (await (await errand.fetch("/profiles")).json()).filter(({ name }) => name === "mine");
  const { id } = await (
    await errand.post("/tasks", { task: `read ${site.url}/login`, save_profile_as: "mine" })
  ).json();
  await (await errand.fetch(`/tasks/${id}/events`)).text();
  await using operator = await openConsole(browser, errand.url);
  await operator.send(`stuck ${site.url}`);
  await operator.sees(".result", "Please sign in");
  operator.confirms.accept = false;
  await operator.enter("Profile name", "mine");
  expect(await until(() => operator.confirms.asked[0])).toContain("mine exists");

  await operator.press("New");
  await operator.sees(".new-task select", "mine");
  await operator.page.select(".new-task select", "mine");
  await operator.enter("Task", `read ${site.url}`);
  await operator.sees("[aria-label=Answer]", "Welcome back");

  operator.confirms.accept = true;
  await operator.press("Logins");
  expect(await operator.sees(".entries li", "mine")).toContain("127.0.0.1");
  await operator.pressOn(".entries li .danger");
  await until(async () => (await profiles()).length === 0);
});
