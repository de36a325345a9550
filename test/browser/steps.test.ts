import { afterAll, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { framesOf, startScripted } from "../tasks/support.ts";

const row = (name) => `<li>${name} <button onclick="fetch('/hit?${name}')">Delete</button>`;
const site = startSite({
  "/rows": `<ul>${row("Alice")}${row("Bob")}</ul><button onclick="fetch('/hit?top')">Help</button><iframe src="/frame"></iframe>`,
  "/frame": `<button onclick="fetch('/hit?frame')">Help</button>`,
  "/late": `<button disabled onclick="fetch('/hit?late')">Pay</button><script>fetch("/released").then(() => (document.querySelector("button").disabled = false))</script>`,
  "/thief": "<input id='i' oninput=\"fetch('/hit?stolen')\"><script>setInterval(() => i.focus())</script>",
  "/login": ({ url }) =>
    `<input aria-label="Key" onkeydown="0" oninput="fetch('/hit?' + value)"><iframe src="http://localhost:${new URL(url).port}/thief"></iframe>`,
  "/released": () => released.promise,
  "/hit": "",
});
const released = Promise.withResolvers();
const files = { "secrets.toml": '[key]\nvalue = "a-long-planted-value"\ndomains = ["127.0.0.1"]\n' };
const errand = await startScripted({ TASK_MODE: "browser", SECRETS_FILE: "secrets.toml" }, { files });
afterAll(async () => {
  await errand.stop();
  site.stop();
});

const hits = () =>
  site.requests
    .splice(0)
    .filter(({ path }) => path === "/hit")
    .map(({ url }) => url.search.slice(1));
const open = (path) => `const view = await ctx.call("browser.open", { url: "${site.url}${path}" });`;
const run = async (script) => errand.reach(await errand.submit(script), "succeeded", "failed");

test("each step records a target that finds the same element with no ref", async () => {
  const task = await run(
    `${open("/rows")} for (const ref of view.match(/e\\d+(?=\\])/g)) await ctx.call("browser.click", { target: ref })`,
  );
  const steps = (await framesOf(await errand.fetch(`/tasks/${task.id}/events`))).filter(
    ({ event }) => event === "step",
  );
  const targets = steps.flatMap(({ data }) => (data.step ?? data).targets?.target ?? []);
  expect(targets).toEqual([
    'button "Delete" in "Alice"',
    'button "Delete" in "Bob"',
    'button "Help" #1',
    'button "Help" #2',
  ]);
  expect(hits()).toEqual(["Alice", "Bob", "top", "frame"]);
  // Side by side, they still run one after another.
  await run(
    `${open("/rows")} await Promise.all(${JSON.stringify(targets)}.map((target) => ctx.call("browser.click", { target })))`,
  );
  expect(hits()).toEqual(["Alice", "Bob", "top", "frame"]);
});

test("a frame that keeps taking the focus gets no part of a secret", async () => {
  const task = await run(
    `${open("/login")} await ctx.call("browser.fill", { target: "Key", value: "{{secret:key}}" }).catch(() => {}); return "over"`,
  );
  expect(task.output).toBe("over");
  expect(hits()).not.toContain("stolen");
});

test("a canceled click is not made when its target becomes ready", async () => {
  const context = { context_id: "canceled" };
  const id = await errand.submit(
    `${open("/late")} const click = ctx.call("browser.click", { target: "Pay" }); await fetch("${site.url}/hit?waiting"); await click`,
    context,
  );
  await until(() => hits().includes("waiting"));
  await errand.fetch(`/tasks/${id}`, { method: "DELETE" });
  await errand.reach(id, "canceled", "failed");
  released.resolve("");
  const next = `await ctx.call("browser.hover", { target: "Pay" }); return ctx.call("browser.evaluate", { expression: "fetch('/hit?end').then(() => document.querySelector('button').disabled)" })`;
  await errand.reach(await errand.submit(next, context), "succeeded");
  expect(hits()).toEqual(["end"]);
});
