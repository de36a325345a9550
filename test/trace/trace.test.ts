import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { startNats } from "../fleet/nats.ts";
import { startFleet, storedIn } from "../fleet/support.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { startScripted } from "../tasks/support.ts";

const secret = (name, value) => `[${name}]\nvalue = "${value}"\ndomains = ["127.0.0.1"]\n`;
const site = startSite({
  "/": `<title>Shop</title><form method=post action=/order><label>Item <input name=item></label><button>Order</button></form>
    <form method=post action=/never><button>Pay</button></form><a href=/broken>Refund</a> <button onclick="confirm('Sure?')">Delete</button>`,
  "/order": () => html("<h1>Ordered</h1>", { status: 201 }),
  "/broken": () => html("<title>Oops</title><h1>The database is down</h1>", { status: 500 }),
  "/never": () => new Promise(() => {}),
  "/echo": `<label>Code <input oninput="out.textContent=this.value; location.hash=this.value"></label><h1 id=out style="position:fixed;top:99px"></h1>`,
});
const BROWSER = { TASK_MODE: "browser", NO_RETRY: 1 };
const files = { "secrets.toml": secret("code", "open-sesame-4711") + secret("other", "barley-1234-shut") };
const TOKENS = "bob=bob-0123456789abcdef";
const errand = await startScripted(
  { ...BROWSER, A2A_TOKEN: "ada-0123456789abcdef", TOKENS, SECRETS_FILE: "secrets.toml" },
  { files },
);
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const call = (tool, args) => `await ctx.call("browser.${tool}", ${JSON.stringify(args)});`;
const open = (path = "/") => call("open", { url: site.url + path });
const ORDER = open() + call("fill", { target: "Item", value: "tea" }) + call("click", { target: "Order" });
const REFUND = open() + call("click", { target: "Refund" });
const traceOf = async ({ id }, server = errand) => (await server.fetch(`/tasks/${id}/trace`)).json();
const isJpeg = (bytes) => Buffer.from(bytes).subarray(0, 3).toHex() === "ffd8ff";

async function jpegAt(url, server = errand) {
  const response = await server.fetch(new URL(url).pathname);
  const bytes = await response.bytes();
  expect([response.headers.get("content-type"), isJpeg(bytes)]).toEqual(["image/jpeg", true]);
  return bytes;
}

test.concurrent("a task that succeeds keeps its steps and what they sent, and no screenshot", async () => {
  const task = await errand.run(ORDER);
  const trace = await traceOf(task);
  expect(trace.steps).toMatchObject([
    { tool: "browser.open", ok: true, url: `${site.url}/`, events: [], requests: [] },
    { tool: "browser.fill", args: { target: "Item", value: "tea" } },
    { url: `${site.url}/order`, requests: [{ method: "POST", url: `${site.url}/order`, status: 201 }] },
  ]);
  expect(JSON.stringify(trace)).not.toMatch(/screenshot|last_page/);
});

test.concurrent("a task that fails keeps its last page, for its caller alone and as no artifact", async () => {
  const task = await errand.run(REFUND);
  const { steps, last_page } = await traceOf(task);
  expect(task).toMatchObject({ status: "failed", artifacts: [] });
  expect(steps[1]).toMatchObject({ ok: false, events: [{ type: "http-error", status: 500 }] });
  expect(last_page).toMatchObject({ url: `${site.url}/broken`, text: expect.stringContaining("The database is down") });
  await jpegAt(last_page.screenshot);
  for (const path of [`/tasks/${task.id}/trace`, new URL(last_page.screenshot).pathname]) {
    expect((await errand.fetch(path, { headers: { authorization: "Bearer bob-0123456789abcdef" } })).status).toBe(404);
  }
  expect((await traceOf(await errand.run(REFUND, { trace: "off" }))).last_page).toBeUndefined();
  expect((await errand.post("/tasks", { task: "1", trace: "all" })).status).toBe(400);
});

test.concurrent("a canceled task keeps its last page too, and one that never started keeps none", async () => {
  const context = { context_id: "shared" };
  const id = await errand.submit(
    `${open()} ${call("fill", { target: "Item", value: "half done" })} await ctx.ask("?")`,
    context,
  );
  await errand.reach(id, "input_required");
  expect((await traceOf({ id })).steps).toHaveLength(2);
  await errand.cancel(id);
  expect((await traceOf({ id })).last_page.text).toContain("half done");

  const running = await errand.submit("await new Promise(() => {})", context);
  const queued = await errand.submit("1", context);
  await errand.cancel(queued);
  await errand.cancel(running);
  expect(await traceOf({ id: queued })).toEqual({ steps: [] });
});

test.concurrent("a page that cannot be read says why: a server that is silent, or a dialog", async () => {
  const id = await errand.submit(open() + call("click", { target: "Pay" }));
  await until(() => site.requests.some(({ path }) => path === "/never"));
  // The site may hear of the request first. Chromium tells Errand of it before it answers any later command.
  await errand.run(open());
  await errand.cancel(id);
  const { steps, last_page } = await traceOf({ id });
  expect([steps.at(-1).ok, last_page.text]).toEqual([false, `Still waiting for ${site.url}/never to answer.`]);
  expect(steps.at(-1).requests).toEqual([{ method: "POST", url: `${site.url}/never` }]);
  const blocked = await errand.run(`${open()} ${call("click", { target: "Delete" })} throw new Error("Stuck")`);
  expect((await traceOf(blocked)).last_page.text).toContain("Sure?");
});

test.concurrent('with "steps" each browser step has its own screenshot, which the task cannot see', async () => {
  const task = await errand.run(`${ORDER} return (await import("node:fs")).readdirSync(ctx.workspaceDir)`, {
    trace: "steps",
  });
  expect(task).toMatchObject({ output: [], artifacts: [] });
  const { steps } = await traceOf(task);
  const pictures = await Promise.all(steps.map(({ screenshot }) => jpegAt(screenshot)));
  expect(new Set(pictures.map((bytes) => Bun.hash(bytes))).size).toBe(3);
});

test.concurrent("a secret is in no text of a trace, and is hidden in its screenshots", async () => {
  const typing = (value) =>
    errand.run(`${open("/echo")} ${call("fill", { target: "Code", value })} throw new Error("No")`, { trace: "steps" });
  const values = ["{{secret:code}}", "{{secret:other}}", "plain one", "plain two"];
  const traces = await Promise.all(values.map(async (value) => traceOf(await typing(value))));
  expect(JSON.stringify(traces)).not.toMatch(/sesame|barley/);
  expect(traces[0].last_page.text).toContain("{{secret:code}}");
  const looks = ({ steps, last_page }) =>
    Promise.all([steps[1], last_page].map(async ({ screenshot }) => Bun.hash(await jpegAt(screenshot))));
  const [code, other, one, two] = await Promise.all(traces.map(looks));
  expect(code).toEqual(other);
  expect(one).not.toEqual(two);
});

test.concurrent("a trace survives kill -9, counts towards retention, and goes with its task", async () => {
  const first = await startScripted({ ...BROWSER, TRACE: "steps" });
  const task = await first.run(REFUND);
  const { steps } = await traceOf(task, first);
  await first.stop("SIGKILL");
  const second = await startScripted({}, { cwd: first.cwd });
  const { last_page } = await traceOf(task, second);
  const pictures = await Promise.all([...steps, last_page].map(({ screenshot }) => jpegAt(screenshot, second)));
  await second.stop();
  const RETENTION_BYTES = Buffer.concat(pictures).length;
  await using third = await startScripted({ RETENTION_BYTES }, { cwd: first.cwd });
  await until(() => [...new Bun.Glob("files/**").scanSync(third.dataDir)].length === 0);
  expect((await third.fetch(`/tasks/${task.id}/trace`)).status).toBe(404);
});

test.concurrent("in a fleet any node serves it, when its own is gone, until retention removes it", async () => {
  await using nats = await startNats();
  await using fleet = await startFleet(nats, 1, BROWSER);
  const task = await fleet.nodes[0].run(REFUND, { trace: "steps" });
  await fleet.nodes[0].stop();
  const other = await fleet.join({ TASK_MODE: "tools" });
  await until(async () => (await other.fetch("/readyz")).ok);
  const { steps, last_page } = await traceOf(task, other);
  for (const { screenshot } of [...steps, last_page]) await jpegAt(screenshot, other);
  await other.stop();
  await fleet.join({ TASK_MODE: "tools", RETENTION_SECS: 1 });
  await until(async () => (await storedIn(nats, fleet.name)).objects === 0);
});

test.concurrent("errand run --out writes it", async () => {
  const out = tempDir();
  const { code } = await runErrand(["run", `open ${site.url}, click Refund`, "--out", out, "--trace", "steps"]);
  const { steps, last_page } = JSON.parse(readFileSync(`${out}/trace.json`, "utf8"));
  expect([code, last_page.url, readdirSync(out).length]).toEqual([1, `${site.url}/broken`, 3]);
  expect([...steps, last_page].map(({ screenshot }) => isJpeg(readFileSync(`${out}/${screenshot}`)))).toEqual([
    true,
    true,
    true,
  ]);
});
