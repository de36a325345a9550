import { afterAll, expect, test } from "bun:test";
import { eventText } from "../../src/core/page-text.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { isRunning, LOGIN_ROUTES, startBrowser } from "./support.ts";

const site = startSite({
  ...LOGIN_ROUTES,
  "/": "<script>atLoad = [localStorage.note, sessionStorage.draft]</script>",
  "/service.js": () =>
    new Response(`onfetch = (event) => event.waitUntil(fetch("/woken"))`, {
      headers: { "content-type": "text/javascript" },
    }),
});
const other = `http://localhost:${site.port}`;
const browser = startBrowser({ maxLiveContexts: 1 });
afterAll(() => Promise.all([browser.close(), site.stop()]));

async function crowdOut(where = browser) {
  const session = where.newSession();
  await where.turn(session, ({ open }) => open(`${site.url}/me`));
  await session.close();
}

test("a session that needs no page takes no context", async () => {
  const session = browser.newSession();
  await browser.turn(session, () => {});
  expect([session.used, session.page, browser.stats().live]).toEqual([false, undefined, 0]);
});

test("a parked session comes back with its cookies, storage and tabs, and says so", async () => {
  const session = browser.newSession();
  await browser.turn(session, async ({ open, run }) => {
    await open(other);
    await run("localStorage.note = 'left behind'");
    await open(`${site.url}/login?user=ann`);
    await (await session.pages()).tabs.add();
    await open(site.url);
    await run(`localStorage.note = 'é "</script>'; sessionStorage.draft = 'half'`);
  });
  await crowdOut();
  expect([browser.stats().live, session.page.url]).toEqual([0, `${site.url}/`]);
  await browser.turn(session, async ({ open, run, reloaded }) => {
    expect(reloaded).toBe(true);
    expect(await run("atLoad")).toEqual(['é "</script>', "half"]);
    expect(session.takeEvents().map(eventText).join()).toContain("loaded afresh");
    expect(session.context.tabs.states.map(({ page, tab }) => [page.url, tab.url])).toEqual([
      [`${site.url}/me`, "about:blank"],
      [`${site.url}/`, `${site.url}/`],
    ]);
    expect(await run("fetch('/me').then((reply) => reply.text())")).toContain("Hello ann");
    await open(other);
    expect(await run("atLoad[0]")).toBe("left behind");
  });
  await browser.turn(session, ({ reloaded }) => expect(reloaded).toBe(false));
  await session.close();
  expect(browser.stats()).toMatchObject({ live: 0, parked: 0 });
});

test("storage goes in and out with no request, and what a page cleared stays cleared", async () => {
  const origins = [site.url, other].map((origin) => ({ origin, localStorage: [{ name: "note", value: origin }] }));
  const session = browser.newSession({ storage: { cookies: [], origins }, tabs: [] });
  await browser.turn(session, async ({ open, run }) => {
    let before = site.requests.length;
    await session.currentTab();
    expect(site.requests.length).toBe(before);
    await open(other);
    await run(
      "localStorage.clear(); navigator.serviceWorker.register('/service.js'); navigator.serviceWorker.ready.then(String)",
    );
    await open("about:blank");
    before = site.requests.length;
    expect((await session.export()).storage.origins).toEqual([origins[0]]);
    expect(site.requests.slice(before).filter(({ path }) => path === "/" || path === "/woken")).toEqual([]);
  });
  await session.close();
});

test("cookies keep their scope, prefix, expiry and partition through a copy", async () => {
  const cookie = {
    value: "v",
    domain: "shop.test",
    path: "/",
    expires: -1,
    httpOnly: false,
    secure: true,
    sameSite: "Lax",
  };
  const cookies = [
    { ...cookie, name: "__Host-id", httpOnly: true, sameSite: "Strict" },
    { ...cookie, name: "chip", sameSite: "None", partitionKey: "https://top.test", _crHasCrossSiteAncestor: true },
    { ...cookie, name: "wide", domain: ".shop.test", path: "/cart", expires: Math.floor(Date.now() / 1000) + 3600 },
  ];
  const session = browser.newSession({ storage: { cookies, origins: [] }, tabs: [] });
  await browser.turn(session, () => session.currentTab());
  const copied = (await session.export()).storage.cookies;
  expect(copied.sort((a, b) => (a.name < b.name ? -1 : 1))).toEqual(cookies);
  await session.close();
});

test("a session that closes just after its turn leaves no command unanswered", async () => {
  for (const pause of [() => {}, () => new Promise(setImmediate)]) {
    const session = browser.newSession();
    await browser.turn(session, ({ open }) => open(site.url));
    const { connection } = session.context.chromium;
    await pause();
    await session.close();
    await until(() => connection.getPendingProtocolErrors().length === 0);
  }
});

test("one bad saved cookie does not cost the others", async () => {
  const cookie = { domain: "127.0.0.1", path: "/", expires: -1, httpOnly: true, secure: false, sameSite: "None" };
  const cookies = [
    { ...cookie, name: "bad", value: "a;\nb" },
    { ...cookie, name: "user", value: "bea" },
  ];
  const session = browser.newSession({ storage: { cookies, origins: [] }, tabs: [] });
  await browser.turn(session, async ({ open, run }) => {
    await open(`${site.url}/me`);
    expect(await run("document.body.innerText")).toBe("Hello bea");
    expect(session.takeEvents().map(eventText)).toEqual(["Chromium refused these saved cookies: bad."]);
  });
  await session.close();
});

test("the session idle longest is parked, and never one in a turn", async () => {
  await using two = startBrowser({ maxLiveContexts: 2 });
  const [busy, old, recent] = [two.newSession(), two.newSession(), two.newSession()];
  await two.turn(recent, ({ open }) => open(site.url));
  await two.turn(old, ({ open }) => open(site.url));
  await two.turn(recent, () => {});
  await two.turn(busy, async ({ open }) => {
    await open(site.url);
    expect([old, recent].map(({ context }) => Boolean(context))).toEqual([false, true]);
    await two.turn(recent, () => two.turn(old, () => old.currentTab()));
    expect([busy, old].map(({ context }) => Boolean(context))).toEqual([true, false]);
  });
});

test("past the limit on parked state, the largest loses its storage and keeps its login", async () => {
  await using small = startBrowser({ maxLiveContexts: 1 }, { parkedBytes: 10_000 });
  const [modest, greedy] = [small.newSession(), small.newSession()];
  for (const [session, size] of [
    [modest, 10],
    [greedy, 20_000],
  ]) {
    await small.turn(session, async ({ open, run }) => {
      await open(`${site.url}/login?user=cy`);
      await run(`localStorage.note = "x".repeat(${size})`);
    });
  }
  await crowdOut(small);
  expect((await modest.export()).storage.origins).toHaveLength(1);
  expect((await greedy.export()).storage).toMatchObject({ cookies: [{ value: "cy" }], origins: [] });
  expect([modest.lostLogin, greedy.lostLogin]).toEqual([false, true]);
  await small.turn(greedy, () => greedy.pages());
  expect(greedy.takeEvents().map(eventText).join()).toContain("too large to keep");
});

test("Chromium is recycled around a running turn, and an idle session moves over", async () => {
  await using aging = startBrowser(
    {},
    { recycleAfterContexts: 4, checkEveryMs: 20, frozenAfterChecks: 3000, drainAfterIdleMs: 0 },
  );
  const session = aging.newSession();
  const first = await aging.turn(session, async ({ open, run }) => {
    await open(`${site.url}/login?user=di`);
    await run("kept = 1");
    await until(() => crowdOut(aging).then(() => aging.stats().launches > 1));
    await crowdOut(aging);
    expect(await run("kept")).toBe(1);
    return session.context.chromium.process.pid;
  });
  await until(() => !isRunning(first));
  expect(await aging.turn(session, ({ run }) => run("document.body.innerText"))).toBe("Hello di");
});

test("at rest Chromium is recycled sooner, but not under a context that holds pages", async () => {
  await using browser = startBrowser(
    {},
    { recycleIdleAfterContexts: 3, idleMs: 0, checkEveryMs: 20, frozenAfterChecks: 3000 },
  );
  const session = browser.newSession();
  await browser.turn(session, ({ open }) => open(`${site.url}/me`));
  const { chromium } = session.context;
  await until(() => chromium.contextsMade >= 3);
  await Bun.sleep(100);
  expect(browser.stats().launches).toBe(1);
  await session.close();
  await chromium.process.gone;
  await until(() => browser.stats().launches === 2);
});
