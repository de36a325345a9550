import { afterAll, expect, test } from "bun:test";
import { eventText } from "../../src/core/page-text.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { chromiumOf, descendantsOf, LOGIN_ROUTES, newContext, runTask, startBrowser } from "./support.ts";

let stallNext = false;
const site = startSite({
  ...LOGIN_ROUTES,
  "/stall": () => (stallNext ? new Promise(() => {}) : "<title>Through</title>"),
  "/order": `<form action="/stall"><button>Order</button></form>`,
});
const errand = await startErrand();
afterAll(() => Promise.all([errand.stop(), site.stop()]));

async function loggedIn(user, server = errand) {
  const call = newContext(server);
  await call("browser.open", { url: `${site.url}/login?user=${user}` });
  return call;
}

test("a context keeps the cookies of a turn though Chromium dies the moment that it ends", async () => {
  await using browser = startBrowser();
  const session = browser.newSession();
  await browser.turn(session, ({ open }) => open(`${site.url}/login?user=kim`));
  await session.context.chromium.process.kill();
  expect(await browser.turn(session, ({ run }) => run("document.body.innerText"))).toBe("Hello kim");
});

test("a tab that crashes fails its call and no other context's, and the next call gets a new tab", async () => {
  // A server of its own, since the pages of contexts made in advance may be killed too.
  await using server = await startErrand();
  const [victim, bystander] = [await loggedIn("vic", server), await loggedIn("bea", server)];
  await bystander("browser.open", { url: `${site.url}/order` });
  const renderers = () => descendantsOf(server.pid).filter(({ args }) => args.includes("--type=renderer"));
  const before = renderers().map(({ pid }) => pid);
  // Another site's page gets a new process.
  await victim("browser.open", { url: `http://localhost:${site.port}/me` });
  const waiting = victim("browser.wait", { text: "Never" }).catch((error) => error.message);
  for (const { pid } of renderers()) if (!before.includes(pid)) process.kill(pid, "SIGKILL");
  expect(await waiting).toContain("crashed");
  expect(await victim.text("browser.open", { url: `${site.url}/me` })).toContain("Hello vic");
  const view = await bystander.text("browser.snapshot");
  expect(view).toContain('button "Order"');
  expect(view).not.toMatch(/crash|afresh/);
});

test("after Chromium is killed, the running task is retried and each context has its own cookies", async () => {
  const [ann, bob] = [await loggedIn("ann"), await loggedIn("bob")];
  stallNext = true;
  const task = runTask(errand, { task: `open ${site.url}/stall and report the title` });
  await until(() => site.requests.some(({ path }) => path === "/stall"));
  stallNext = false;
  process.kill(chromiumOf(errand), "SIGKILL");
  expect(await task).toMatchObject({ status: "succeeded", output: "Through", attempts: 2 });
  expect(await ann.text("browser.snapshot")).toMatch(/Chromium was restarted.*Hello ann/s);
  expect(await bob.text("browser.open", { url: `${site.url}/me` })).toContain("Hello bob");
});

test("a task that had clicked when Chromium died is not repeated", async () => {
  const orders = () => site.requests.filter(({ path }) => path === "/stall").length;
  const before = orders();
  stallNext = true;
  const task = runTask(errand, { task: `open ${site.url}/order and click Order` });
  await until(() => orders() > before);
  process.kill(chromiumOf(errand), "SIGKILL");
  expect(await task).toMatchObject({
    status: "failed",
    attempts: 1,
    error: expect.stringContaining("Chromium stopped"),
  });
  expect(orders()).toBe(before + 1);
});

test("an address that a cancelled task was still loading opens for the next", async () => {
  const request = { task: `open ${site.url}/stall?again and report the title`, context_id: crypto.randomUUID() };
  stallNext = true;
  const { id } = await (await errand.post("/tasks", request)).json();
  await until(() => site.requests.some(({ url }) => url.search === "?again"));
  stallNext = false;
  await errand.fetch(`/tasks/${id}`, { method: "DELETE" });
  expect(await runTask(errand, request)).toMatchObject({ output: "Through", attempts: 1 });
});

test("contexts get their cookies back when Chromium's network process dies", async () => {
  await using browser = startBrowser(
    { browserArgs: "--disable-features=NetworkServiceInProcess2" },
    { checkEveryMs: 20, frozenAfterChecks: 3000 },
  );
  const session = browser.newSession();
  await browser.turn(session, ({ open }) => open(`${site.url}/login?user=ivy`));
  await session.export();
  const below = descendantsOf(session.context.chromium.process.pid);
  process.kill(below.find(({ args }) => args.includes("NetworkService")).pid, "SIGKILL");
  await until(() => !session.context);
  expect(await browser.turn(session, ({ run }) => run("document.body.innerText"))).toBe("Hello ivy");
});

test("a page that opens tabs without end is stopped, and the context goes on", async () => {
  await using browser = startBrowser({ maxTabs: 3 }, { floodPopups: 5 });
  const session = browser.newSession();
  await browser.turn(session, async ({ open, run }) => {
    await open(`${site.url}/login?user=eve`);
    await run("setInterval(() => open(), 1)");
    await until(() => {
      expect(session.context.tabs.all.length).toBeLessThanOrEqual(3);
      return session.takeEvents().map(eventText).join().includes("kept opening tabs");
    });
    await open(`${site.url}/me`);
    expect(await run("document.body.innerText")).toBe("Hello eve");
  });
});

test.skipIf(process.platform !== "linux")("a page that eats memory is killed, and no other", async () => {
  await using browser = startBrowser({}, { checkEveryMs: 50, frozenAfterChecks: 1000, rendererBytes: 150 * 2 ** 20 });
  const [hog, bystander] = [browser.newSession(), browser.newSession()];
  await browser.turn(bystander, ({ open, run }) => open(`${site.url}/me`).then(() => run("kept = 1")));
  await browser.turn(hog, async ({ open, run }) => {
    await open(`${site.url}/login?user=gil`);
    const tab = await hog.currentTab();
    await run("setTimeout(() => { hoard = new Uint8Array(200e6).fill(1) })");
    await expect(tab.evaluate(() => new Promise(() => {}))).rejects.toThrow("The tab crashed");
    await open(`${site.url}/me`);
    expect(await run("document.body.innerText")).toBe("Hello gil");
  });
  expect(await browser.turn(bystander, ({ run }) => run("kept"))).toBe(1);
});

test.concurrent("a frozen Chromium is replaced, and the turn that met it fails as a passing fault", async () => {
  await using browser = startBrowser({}, { checkEveryMs: 100, frozenAfterChecks: 100 });
  const session = browser.newSession();
  await browser.turn(session, ({ open }) => open(`${site.url}/login?user=fay`));
  await browser.turn(session, async ({ open, run }) => {
    await run("0");
    process.kill(-session.context.chromium.process.pid, "SIGSTOP");
    await expect(open(`${site.url}/me`)).rejects.toMatchObject({ kind: "unavailable" });
  });
  expect(await browser.turn(session, ({ run }) => run("document.body.innerText"))).toBe("Hello fay");
  expect(browser.stats().launches).toBe(2);
});

test.concurrent("a page that spins between turns is closed, while another context works", async () => {
  await using browser = startBrowser({}, { spinCheckEveryMs: 200 });
  const [spinner, bystander] = [browser.newSession(), browser.newSession()];
  await browser.turn(spinner, async ({ open, run }) => {
    await open(`${site.url}/me`);
    await run("setInterval(() => { for (;;); })");
  });
  await browser.turn(bystander, async ({ open, run }) => {
    await open(`${site.url}/login?user=hal`);
    await until(() => spinner.page === undefined);
    expect(await run("document.body.innerText")).toBe("Hello hal");
  });
  expect(spinner.takeEvents().map(eventText)).toEqual(["A tab stopped responding, and was closed."]);
});
