import { afterAll, expect, test } from "bun:test";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { launchOperatorBrowser, openConsole } from "./operator.ts";

const MARKUP = '<img src=x onerror="document.title=1"><b id="injected">bold</b>';

const SCRIPT = `export default async function run(task, ctx) {
  const [verb, argument] = task.split(/ (.*)/s);
  if (verb === "visit") {
    await ctx.call("browser.open", { url: argument });
    await ctx.call("browser.click", { target: "css=nothing[" }).catch(() => {});
    await ctx.call("browser.screenshot", {});
    await ctx.saveFile("rés umé #1.html", "<script>1</script>");
    return "Visited";
  }
  if (verb === "ask") return "You said " + (await ctx.ask(argument));
  if (verb === "fail") throw new Error(argument);
  if (verb === "hang") await new Promise(() => ctx.progress("Hanging"));
  if (verb === "recall") return "Before this: " + ctx.history.at(-1)?.answer;
  if (verb === "count") for (let n = 1; n <= Number(argument); n++) ctx.progress("Row " + n);
  if (verb === "echo") ctx.progress(argument);
  return argument;
}`;

const REMOTES = '[[servers]]\nname = "archive"\nserver_type = "a2a"\nurl = "http://127.0.0.1:1"\nenabled = false\n';
const CALLERS = ["ada", "bob", "cy", "dee"];
const tokenOf = (name) => `${name}-0123456789abcdef0123456789`;

const signedIn = (name = "ada") => openConsole(browser, errand.url, tokenOf(name));
const post = (name, path, body) => errand.post(path, body, { authorization: `Bearer ${tokenOf(name)}` });
const submit = async (name, task) => (await (await post(name, "/tasks", { task })).json()).id;

const site = startSite({ "/": "<title>Shop</title><h1>Shop</h1><script>document.cookie = 'in=1'</script>" });
const settings = {
  TOKENS: CALLERS.map((name) => `${name}=${tokenOf(name)}`).join(),
  HEADLESS_SCRIPT: "run.ts",
  MCP_SERVERS: "remotes.toml",
  NO_RETRY: 1,
};
const [errand, browser] = await Promise.all([
  startErrand(settings, { files: { "run.ts": SCRIPT, "remotes.toml": REMOTES } }),
  launchOperatorBrowser(),
]);
afterAll(() => Promise.all([errand.stop(), browser.close(), site.stop()]));

test("the page is public and under a strict policy, and its data is not public", async () => {
  const page = await errand.fetch("/");
  expect(page.headers.get("content-type")).toStartWith("text/html");
  expect(page.headers.get("content-security-policy")).toStartWith("default-src 'none'; script-src 'self';");
  expect(page.headers.get("content-security-policy")).not.toContain("unsafe");
  expect((await errand.fetch("/", { headers: { "if-none-match": page.headers.get("etag") } })).status).toBe(304);
  expect((await errand.fetch("/console/assets/assets.bundle.ts")).status).toBe(404);
  expect((await errand.fetch("/console/api/overview")).status).toBe(401);
  expect((await errand.post("/console/api/watch-tasks", { limit: 1 })).status).toBe(401);
});

test("a request that does not fit is refused, naming the field", async () => {
  const response = await post("ada", "/console/api/watch-tasks", { limit: 1e6 });
  expect(response.status).toBe(400);
  expect(await response.text()).toContain("limit");
});

test("a wrong token is refused, the right one lasts over a reload, and signing out forgets it", async () => {
  await using operator = await openConsole(browser, errand.url);
  await operator.enter("Bearer token", "wrong");
  await operator.sees("[role=alert]", "token");
  await operator.enter("Bearer token", tokenOf("dee"));
  await operator.sees("aside", "No tasks yet");
  await operator.page.reload();
  await operator.press("Sign out");
  await operator.sees("h1", "Sign in");
  expect(await operator.page.evaluate(() => sessionStorage.length + localStorage.length)).toBe(0);
  expect(operator.requested.filter((url) => url.includes(tokenOf("dee")))).toEqual([]);
});

test("a task shows its steps, its answer and its files, with nothing loaded from outside", async () => {
  await using operator = await signedIn();
  const downloads = tempDir();
  await operator.context.setDownloadBehavior({ policy: "allow", downloadPath: downloads });
  await operator.send(`visit ${site.url}`);
  await operator.sees("[aria-label=Answer]", "Visited");
  await operator.sees(".timeline", "Succeeded");

  expect(await operator.texts(".timeline .label")).toEqual([
    "Started",
    "browser.open",
    "browser.click",
    "browser.screenshot",
    "Succeeded",
  ]);
  expect(await operator.texts(".timeline [data-tone=bad] .label")).toEqual(["browser.click"]);
  expect((await operator.texts(".timeline .took"))[0]).toMatch(/^[\d.]+ m?s/);
  await operator.pressOn(".timeline summary");
  await operator.sees(".timeline details[open] pre", site.url);

  await operator.page.waitForFunction(() => document.querySelector(".files img")?.naturalWidth >= 800);
  await operator.pressOn('[title="Download rés umé #1.html"]');
  const saved = join(downloads, "rés umé #1.html");
  await until(() => existsSync(saved));
  expect(readFileSync(saved, "utf8")).toBe("<script>1</script>");

  expect(operator.requested.filter((url) => /^http/.test(url) && !url.startsWith(errand.url))).toEqual([]);
  expect(operator.errors).toEqual([]);
});

test("a question is answered, and a follow-up goes to the same context", async () => {
  await using operator = await signedIn();
  await operator.send("ask Which code?");
  await operator.sees("[aria-label=Question]", "Which code?");
  await operator.enter("Your answer", "4711");
  await operator.sees("[aria-label=Answer]", "You said 4711");
  await operator.enter("Follow-up", "recall it");
  await operator.sees("[aria-label=Answer]", "Before this: You said 4711");

  await operator.pressOn(".task-head .link");
  await until(async () => (await operator.texts("aside .title")).join() === "recall it,ask Which code?");
});

test("a running task can be canceled", async () => {
  await using operator = await signedIn();
  await operator.send("hang on");
  await operator.sees(".timeline", "Hanging");
  await operator.press("Cancel");
  await operator.sees(".task-head .badge", "Canceled");
});

test("what callers and runners wrote stays text", async () => {
  await using operator = await signedIn();
  for (const verb of ["echo", "fail"]) {
    await operator.page.goto(`${errand.url}/#task?id=${await submit("ada", `${verb} ${MARKUP}`)}`);
    await operator.sees(".request", `${verb} ${MARKUP}`);
    await operator.sees(".result", MARKUP);
    await operator.sees("aside", `${verb} ${MARKUP}`);
    expect(await operator.page.$('#injected, img[src="x"]')).toBeNull();
  }
  expect(operator.errors).toEqual([]);
});

test("the list follows tasks from other APIs, filters them, and is walked by keyboard", async () => {
  await using operator = await signedIn("bob");
  const listed = (...titles) =>
    until(async () => Bun.deepEquals((await operator.texts("aside .title")).sort(), titles), titles.join());
  for (const task of ["echo apples", "fail pears", "ask plums?"]) await submit("bob", task);
  await listed("ask plums?", "echo apples", "fail pears");
  await operator.press("Failed");
  await listed("fail pears");
  await operator.press("Waiting");
  await listed("ask plums?");
  await operator.press("All");
  await operator.type("Search tasks", "APP");
  await listed("echo apples");
  await operator.type("Search tasks", " ");
  await listed("ask plums?", "echo apples", "fail pears");

  const [, second] = await operator.texts("aside .title");
  await operator.page.focus("aside li a");
  await operator.page.keyboard.press("ArrowDown");
  await operator.page.keyboard.press("Enter");
  await operator.sees(".request", second);
});

test("another caller's tasks and contexts do not exist", async () => {
  const { id } = await (
    await post("ada", "/console/api/send", { text: `visit ${site.url}`, contextId: "hers" })
  ).json();
  await (await post("ada", "/console/api/watch-task", { id })).text();
  expect((await post("ada", "/console/api/save-profile", { contextId: "hers", name: "hers" })).status).toBe(200);
  const attempts = {
    "watch-task": { id },
    "watch-screen": { contextId: "hers" },
    send: { text: "yes", taskId: id },
    control: { contextId: "hers", commands: [{ type: "take" }] },
    "save-profile": { contextId: "hers", name: "taken" },
  };
  for (const [name, body] of Object.entries(attempts)) {
    expect(await (await post("cy", `/console/api/${name}`, body)).text(), name).toMatch(
      /^(event: error\ndata: )?{"error":{"code":404/,
    );
  }
  await using operator = await signedIn("cy");
  await operator.sees("aside", "No tasks yet");
  await operator.press("Contexts");
  await operator.sees("main", "No context is open");
});

test("a long timeline shows its end, and the rest on request", async () => {
  await using operator = await signedIn();
  await operator.send("count 300");
  expect(await operator.sees(".timeline", "Succeeded")).not.toContain("Row 1\n");
  await operator.pressOn(".timeline .note button");
  await operator.sees(".timeline", "Row 1\n");
  expect(await operator.texts(".timeline .label")).toHaveLength(302);
});

test("the agent's page has its card, tools and remotes, and a curl line that works", async () => {
  await using operator = await signedIn();
  await operator.press("Agent");
  await operator.sees("[aria-label=Card]", `${errand.url}/a2a/v1`);
  await operator.sees("[aria-label=Tools]", "browser.open");
  expect(await operator.sees("[aria-label^=Remote]", "archive")).toContain("disabled");

  const line = await operator.sees("[aria-label$=shell] pre", "curl");
  expect(line).not.toContain(tokenOf("ada"));
  const env = { PATH: process.env.PATH, ERRAND_A2A_TOKEN: tokenOf("ada") };
  const { result } = await Bun.spawn(["sh", "-c", line], { env }).stdout.json();
  // This server's script only repeats the words after the first.
  expect(result.task.status.message.parts[0].text).toBe("example.com and report the title");
});

test("every page fits a narrow window, and the theme follows the system until it is switched", async () => {
  await using operator = await signedIn();
  const { page } = operator;
  await page.setViewport({ width: 360, height: 700 });
  const id = await submit("ada", `echo ${"long".repeat(100)}`);
  const pages = { [`task?id=${id}`]: ".result", tasks: "aside li", agent: "[aria-label=Tools]", contexts: ".entries" };
  for (const [route, selector] of Object.entries(pages)) {
    await page.goto(`${errand.url}/#${route}`);
    await page.waitForSelector(selector, { visible: true });
    const overflowing = await page.$$eval("body, header, main, aside, .task-body", (boxes) =>
      boxes.filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.className),
    );
    expect(overflowing, route).toEqual([]);
  }

  const scheme = (wanted) =>
    page.waitForFunction((wanted) => getComputedStyle(document.body).colorScheme === wanted, {}, wanted);
  await page.emulateMediaFeatures([{ name: "prefers-color-scheme", value: "dark" }]);
  await scheme("dark");
  await operator.press("Switch theme");
  await page.reload();
  await scheme("light");
});
