import { afterAll, expect, test } from "bun:test";
import { startUpstream } from "../net/support.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";

/** Sends the site what its page, frame or worker sees. */
const report = (who, id) => `fetch("/seen?${id}", { method: "POST", body: JSON.stringify({ who: "${who}",
  language: navigator.language, number: (1234.5).toLocaleString(), userAgent: navigator.userAgent,
  zone: Intl.DateTimeFormat().resolvedOptions().timeZone, dark: self.matchMedia?.("(prefers-color-scheme: dark)").matches }) });`;
const idOf = ({ url }) => new URL(url).search.slice(1);
const script = (who) => (request) =>
  new Response(report(who, idOf(request)), { headers: { "content-type": "text/javascript" } });
const site = startSite({
  "/": (request) => {
    const id = idOf(request);
    return `<iframe src="http://localhost:${site.port}/frame?${id}"></iframe><script>${report("page", id)}
      new Worker("/worker?${id}"); new SharedWorker("/shared?${id}"); navigator.serviceWorker.register("/service?${id}");
      </script><button onclick="window.open('/popup?${id}')">Pop</button>`;
  },
  "/frame": (request) => `<script>${report("frame", idOf(request))}</script>`,
  "/popup": (request) => `<script>${report("popup", idOf(request))}</script>`,
  "/worker": script("worker"),
  "/shared": script("shared"),
  "/service": script("service"),
  "/seen": "",
  "/plain": "<title>Plain</title>",
});
const upstream = await startUpstream();
const errand = await startScripted(
  {
    ...{ TASK_MODE: "browser", TOKENS: "ann=ann-token,bob=bob-token", MAX_LIVE_CONTEXTS: 1, CONCURRENCY: 4 },
    ...{ PROXIES: `berlin=${upstream.url}`, PROXY_CALLERS: "berlin=ann" },
  },
  { env: { TZ: "UTC" } },
);
afterAll(() => Promise.all([errand.stop(), site.stop(), upstream.stop()]));

const as = (name) => ({ authorization: `Bearer ${name}-token` });
const ann = clientOf(errand, as("ann"));
const call = (tool, args) => `await ctx.call("browser.${tool}", ${JSON.stringify(args)});`;
const open = (path) => call("open", { url: path.startsWith("/") ? site.url + path : path });
const value = (expression) => `return ${call("evaluate", { expression })}`;

async function seenWith(browser) {
  const id = crypto.randomUUID();
  const task = await ann.submit(`${open(`/?${id}`)} ${call("click", { target: "Pop" })} await ctx.ask("Done?")`, {
    browser,
  });
  const own = () => site.requests.filter(({ url }) => url.search === `?${id}`);
  await until(() => own().filter(({ path }) => path === "/seen").length === 6);
  await ann.cancel(task);
  const reports = own()
    .filter(({ path }) => path === "/seen")
    .map(({ body }) => JSON.parse(body));
  // Chromium fetches that script before anything can be set for it.
  const requests = own()
    .filter(({ path }) => path !== "/service")
    .map(({ path, headers }) => ({
      path,
      language: headers.get("accept-language"),
      agent: headers.get("user-agent"),
    }));
  return { reports, requests };
}

test("options hold in frames, popups and workers, and in no other context", async () => {
  const german = { locale: "de_de", timezone: "europe/berlin", user_agent: "Ours/1.0", color_scheme: "dark" };
  const [own, plain] = await Promise.all([seenWith(german), seenWith()]);
  const isDocument = (who) => ["page", "frame", "popup"].includes(who);
  const expected = ({ reports }, seen, dark) =>
    reports.map(({ who }) => ({ who, ...seen, dark: isDocument(who) ? dark : undefined }));
  const chromium = expect.stringContaining("Chrome");
  expect(own.reports).toEqual(
    expected(own, { language: "de-DE", number: "1.234,5", zone: "Europe/Berlin", userAgent: "Ours/1.0" }, true),
  );
  expect(plain.reports).toEqual(
    expected(plain, { language: "en-US", number: "1,234.5", zone: "UTC", userAgent: chromium }, false),
  );
  expect(own.requests).toEqual(
    own.requests.map(({ path }) => ({ path, language: "de-DE,de;q=0.9", agent: "Ours/1.0" })),
  );
  expect(plain.requests).toEqual(
    plain.requests.map(({ path }) => ({ path, language: expect.stringMatching(/^en-US,en/), agent: chromium })),
  );
});

const VISITOR =
  value(`new Promise((done) => navigator.geolocation.getCurrentPosition(({ coords }) => done(coords.latitude), () => done("denied")))
  .then((place) => [innerWidth, innerHeight, place, new Date(0).getHours(), navigator.language].join())`);

test("they are the context's: they outlast parking and a closed tab, and cannot change", async () => {
  const browser = {
    viewport: { width: 390, height: 844 },
    geolocation: { latitude: 35.7, longitude: 139.7 },
    timezone: "Asia/Tokyo",
  };
  const TOKYO = "390,844,35.7,9,en-US";
  const popup = call("evaluate", { expression: "void window.open('/plain')" }) + call("tabs", { close: 1 });
  expect((await ann.run(open("/plain") + popup + VISITOR, { browser, context_id: "tokyo" })).output).toBe(TOKYO);
  expect((await ann.run(open("/plain") + VISITOR)).output).toBe("1280,720,denied,0,en-US");
  expect((await ann.run(VISITOR, { context_id: "tokyo" })).output).toBe(TOKYO);
  expect((await ann.run(VISITOR, { context_id: "tokyo", browser: { locale: "fr" } })).error).toContain(
    "not started with",
  );
});

test.concurrent("settings give the defaults, and A2A metadata overrides them, but names no proxy", async () => {
  await using node = await startScripted({
    TASK_MODE: "browser",
    BROWSER_LOCALE: "fr-CA",
    BROWSER_TIMEZONE: "Asia/Tokyo",
    BROWSER_VIEWPORT: "800x600",
  });
  expect((await node.run(open("/plain") + VISITOR)).output).toBe("800,600,denied,9,fr-CA");
  const send = (browser) => node.send(open("/plain") + VISITOR, { metadata: { browser } });
  expect((await send({ locale: "ja" })).text).toBe("800,600,denied,9,ja");
  expect((await send({ proxy: "berlin" })).error.message).toContain("proxy");
});

test.concurrent("a named proxy carries its context's requests alone, under the egress rules", async () => {
  const browser = { proxy: "berlin" };
  await Promise.all([ann.run(open("/plain?via"), { browser }), ann.run(open("/plain?direct"))]);
  expect((await ann.run(open(`http://off.localhost:${site.port}/plain?off`), { browser })).error).toContain(
    "private address",
  );
  expect(upstream.asked).toEqual([`GET ${site.url}/plain?via ${upstream.credentials}`]);
});

test.concurrent.each([
  [{ proxy: "berlin" }, 403, "ERRAND_PROXIES"],
  [{ proxy: "http://127.0.0.1:1" }, 403, "ERRAND_PROXIES"],
  [{ locale: "german" }, 400, "locale"],
  [{ timezone: "Mars/Olympus" }, 400, "timezone"],
  [{ viewport: { width: 1e6, height: 600 } }, 400, "width"],
  [{ user_agent: "a\r\nX: y" }, 400, "user_agent"],
  [{ time_zone: "UTC" }, 400, "time_zone"],
])("%j is refused", async (browser, status, cause) => {
  const reply = await errand.post("/tasks", { task: "1", browser }, as("bob"));
  expect([reply.status, await reply.text()]).toEqual([status, expect.stringContaining(cause)]);
});
