import { afterAll, beforeAll, expect, test } from "bun:test";
import { Random } from "../../scripts/lib/random.ts";
import { hideCredentials } from "../../src/browser/logs/credentials.ts";
import { browserTools } from "../../src/browser/tools/index.ts";
import { policyOf, withDefaults } from "../../src/read-settings.ts";
import { ToolRegistry } from "../../src/tools/registry.ts";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { newContext, runTask } from "./support.ts";

const site = startSite({
  "/broken": `<title>Orders</title><h1>Orders</h1><button onclick="this.textContent = 'Pressed'">Press</button>
    <div id="totals" style="width: 600px">Totals</div><div style="overflow: auto"><p style="width: 900px">Scrolls</div>
    <script src="/app.js"></script>`,
  "/app.js": () =>
    new Response(`console.log("%cstarted %s", "color: red", "v2", { cart: [1, 2], apiKey: "k-12345" });
      fetch("/api/orders?access_token=t-12345");
      fetch("/missing", { method: "OPTIONS" });
      function renderBadge() { return undefined.length }
      renderBadge();`),
  "/api/orders": () => html("<h1>No column total</h1><input type=hidden name=x value=h-12345>", { status: 500 }),
  "/form": `<label>Password <input type="password"></label><button onclick="save()">Save</button><script>
    const value = () => document.querySelector("input").value;
    function save() {
      console.warn("sending " + value());
      const headers = { authorization: "Basic a-12345", "x-trace": "seven" };
      fetch("/api/save", { method: "POST", headers, body: JSON.stringify({ qty: 2, note: value() }) });
    }</script>`,
  "/api/save": () => new Response('{"id": 12345678901234567890, "session": {"token": "s-12345"}}'),
  "/noisy": `<p>Noisy</p><script>console.error("the first"); for (let n = 0; n < 500; n++) console.log(n + "x".repeat(5000));
    const loop = {}; loop.self = loop;
    console.warn("loop", loop, "\\n".repeat(1e6), Array(1e6).fill(7))</script>`,
  "/framed": () => `<p>Outer</p><iframe src="http://localhost:${site.port}/broken"></iframe>`,
  "/width": `<p id="p"></p><script>p.textContent = "Width " + innerWidth</script>`,
});
let errand;
beforeAll(async () => {
  errand = await startErrand({ MAX_LIVE_CONTEXTS: 1, CONCURRENCY: 1 });
});
afterAll(() => Promise.all([errand.stop(), site.stop()]));

test("opening a page tells that it threw and that its data failed, and the logs say where", async () => {
  const { text } = newContext(errand);
  const opened = await text("browser.open", { url: `${site.url}/broken` });
  expect(opened).toMatch(/The page's script threw: .*'length'\) \(in renderBadge\)\n/);
  expect(opened).not.toMatch(/OPTIONS|1 more/);
  expect(opened).toContain(`The page's request 2 failed: GET ${site.url}/api/orders?access_token=*** 500`);

  const logs = await text("browser.logs");
  expect(logs).toContain('log: started v2 {"cart":[1,2],"apiKey":"***"}');
  expect(logs).toMatch(/exception: TypeError: .*'length'.*\n +at renderBadge \(.*app\.js:4:/);
  expect(logs).not.toContain("12345");
  expect(await text("browser.logs")).toBe(logs);
  expect(await text("browser.logs", { kind: "console", find: "TYPEERROR" })).not.toMatch(/started|Network/);

  const id = Number(/^(\d+)\. GET \S+api\/orders/m.exec(logs)[1]);
  const request = await text("browser.request", { id });
  expect(request).toContain("No column total");
  expect(request).not.toContain("12345");
  await expect(text("browser.request", { id: 99 })).rejects.toThrow("This tab has no request 99");
  expect(await text("browser.click", { target: /\[?(e\d+)/.exec(opened)[1] })).toContain("Pressed");
});

test("a request's headers and bodies are whole but for credentials and typed passwords", async () => {
  const { text } = newContext(errand);
  await text("browser.open", { url: `${site.url}/form` });
  await text("browser.fill", { target: "Password", value: 'p"-12345' });
  await text("browser.click", { target: "Save" });
  const logs = await text("browser.logs");
  expect(logs).toContain("warning: sending ***");
  const request = await text("browser.request", { id: Number(/^(\d+)\. POST/m.exec(logs)[1]) });
  expect(request).toContain("x-trace: seven");
  expect(request).toContain('{"qty":2,"note":"***"}');
  expect(request).toContain('{"id":12345678901234567890,"session":{"token":"***"}}');
  expect(logs + request).not.toContain("-12345");
});

test("a noisy page's log is short, and keeps its error; another site's frame is in the log", async () => {
  const { text } = newContext(errand);
  await text("browser.open", { url: `${site.url}/noisy` });
  const logs = await text("browser.logs", { kind: "console" });
  expect(logs).toContain("error: the first");
  expect(logs).toContain("log: 499x");
  expect(logs).toContain("warning: loop Object");
  expect(logs.length).toBeLessThan(32_000);
  await text("browser.open", { url: `${site.url}/framed` });
  expect(await text("browser.logs")).toMatch(/exception: TypeError.*\n +at renderBadge \(http:\/\/localhost/);
});

test("a resize names what sticks out, and holds in new tabs and after parking", async () => {
  const { text } = newContext(errand);
  expect(await text("browser.resize", { width: 800, height: 600 })).toStartWith("Resized to 800x600.");
  await text("browser.open", { url: `${site.url}/broken` });
  expect(await text("browser.resize", { width: 375, height: 667 })).toEndWith(
    "The page is 608 px wide, so it scrolls sideways. Past its right edge: div#totals (600 px wide).",
  );
  expect(await text("browser.tabs", { open: `${site.url}/width` })).toContain("Width 375");
  await newContext(errand).text("browser.open", { url: `${site.url}/form` });
  const loads = () => site.requests.filter(({ path }) => path === "/width").length;
  expect([await text("browser.snapshot"), loads()]).toEqual([expect.stringContaining("Width 375"), 2]);
});

test("a failed task's trace keeps the last errors", async () => {
  const { id, status } = await runTask(errand, { task: `open ${site.url}/broken, click Missing` });
  const { last_page } = await (await errand.fetch(`/tasks/${id}/trace`)).json();
  expect(status).toBe("failed");
  expect(last_page.text).toMatch(/Last errors:\nGET \S+access_token=\*\*\* 500.*exception: TypeError/s);
});

test("the model has these tools only if the operator asks", () => {
  const offered = (actor, given) => {
    const settings = withDefaults(given);
    const names = new ToolRegistry(browserTools(settings), [])
      .offered(actor, policyOf(settings))
      .map(({ name }) => name);
    return names.filter((name) => /logs|request|resize/.test(name)).length;
  };
  expect([offered("model", {}), offered("caller", {}), offered("model", { modelDebugTools: true })]).toEqual([0, 3, 3]);
});

test.each([
  ["user=ann&password=hunter2&next=%2F", "user=ann&password=***&next=%2F"],
  ["GET /a?to=/b?token=abc done", "GET /a?to=/b?token=*** done"],
  ['got {"refresh_token": "a b", "n": "1"', 'got {"refresh_token": "***", "n": "1"'],
  ["sent Bearer abcdefgh12 and eyJhbGciOiJIUzI1.eyJzdWIi.c2ln", "sent Bearer *** and ***"],
  ['{"tokens":["a"],"total":1.50}', '{"tokens":"***","total":1.50}'],
  ["SyntaxError: Unexpected token: }", "SyntaxError: Unexpected token: }"],
])("credentials in %s", (text, masked) => {
  expect(hideCredentials(text, (same) => same)).toBe(masked);
});

test("a token is masked wherever it stands in JSON, a form or an address, and its neighbours are kept", () => {
  const random = new Random(32);
  for (let round = 0; round < 200; round++) {
    const fields = {
      qty: "7",
      [random.pick(["token", "apiKey", "user[password]", "X-CSRF"])]: "hidden-1",
      city: "Oslo",
    };
    let value = random.pick([
      fields,
      `${new URLSearchParams(fields)}`,
      `https://shop.example/a?${new URLSearchParams(fields)}`,
    ]);
    while (random.oneIn(2)) value = random.pick([[1, value], { data: value }]);
    const masked = hideCredentials(typeof value === "string" ? value : JSON.stringify(value), (same) => same);
    expect([masked.includes("hidden"), masked.includes("Oslo")], masked).toEqual([false, true]);
  }
});
