import { afterAll, describe, expect, test } from "bun:test";
import { startNats } from "../fleet/nats.ts";
import { startFleet } from "../fleet/support.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { chromiumOf, isRunning } from "./support.ts";

let price = 10;
const site = startSite({
  "/shop": ({ url }) => {
    const { search } = new URL(url);
    return `<title>Shop</title><a href="/order${search}">Order</a> <a href="/via${search}">Via</a> <a href="/big${search}">Big</a>
      <a href="/order${search}" target=_blank>Tab</a> <form method=post action="/order${search}"><button>Post</button></form>`;
  },
  "/via": ({ url }) => Response.redirect(url.replace("via", "order")),
  "/order": "<title>Bestellt ✓</title><button onclick=\"document.title = 'Live'\">Next</button>",
  "/big": `<title>Big</title><!-- ${"x".repeat(3e6)} -->`,
  "/other": "<title>Other</title>",
  "/price": () => `<title>Price ${price}</title><p>Buy at ${price}`,
  "/form": "<title>Form</title><input aria-label=Name>",
  "/poll": ({ url }) => {
    const tick = `setInterval(() => fetch("${site.url}/tick${new URL(url).search}"), 50)`;
    return `<title>Poll</title><script>kept = "yes"; ${tick}; new Worker(URL.createObjectURL(new Blob([\`${tick}\`])))</script>`;
  },
  "/tick": "",
  "/hoard": () =>
    html(`<body><script>async function hoard(megabytes) {
      const cache = await caches.open("c");
      for (let at = 0; at < megabytes; at += 5) await cache.put("/" + at, new Response(new Uint8Array(5 << 20)));
      return "stored";
    }</script>`),
});
const BROWSER = { TASK_MODE: "browser", MAX_LIVE_CONTEXTS: 1, CONCURRENCY: 2 };
const errand = await startScripted(BROWSER);
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const call = (tool, args) => `await ctx.call("browser.${tool}", ${JSON.stringify(args)});`;
const open = (path) => call("open", { url: path.startsWith("/") ? site.url + path : path });
const TITLE = `return ${call("extract", { what: "title" })}`;
const hits = (path, id) => site.requests.filter(({ url }) => url.pathname === path && url.search === `?${id}`).length;
const eventsOf = async (node, { id }) => (await node.fetch(`/tasks/${id}/events`)).text();

const park = (node) => node.run(open("/other")).then(() => node);
async function crash(node) {
  const pid = chromiumOf(node);
  process.kill(pid, "SIGKILL");
  await until(() => !isRunning(pid) && node.log().includes("Chromium stopped"));
  return node;
}

/** Orders in four contexts, closes their pages, and goes on in each. */
async function ordersOnce(first, closePages) {
  const [left, ...needed] = ["Order", "Via", "Tab", "Post"].map((target) => ({
    target,
    context_id: crypto.randomUUID(),
  }));
  for (const { target, context_id } of [left, ...needed])
    await first.run(open(`/shop?${context_id}`) + call("click", { target }), { context_id });
  const node = await closePages(first);
  expect((await node.run(open("/other") + TITLE, { context_id: left.context_id })).output).toBe("Other");
  for (const { target, context_id } of needed) {
    const task = await node.run(TITLE, { context_id });
    expect([target, task.error ?? task.output, task.context]).toEqual([target, "Bestellt ✓", "resumed"]);
    expect(await eventsOf(node, task)).toContain("reloaded from a copy");
    expect((await node.run(call("click", { target: "Next" }) + TITLE, { context_id })).output).toBe("Live");
  }
  for (const { context_id } of [left, ...needed])
    expect([hits("/order", context_id), hits("/shop", context_id)]).toEqual([1, 1]);
}

describe("what a link did is not done again", () => {
  test("after parking", () => ordersOnce(errand, park));

  test.concurrent("after a crash", async () => {
    await using node = await startScripted({ TASK_MODE: "browser" });
    await ordersOnce(node, crash);
  });

  test.concurrent("after a hand-over", async () => {
    await using nats = await startNats();
    await using fleet = await startFleet(nats, 1, {
      TASK_MODE: "browser",
      FLEET_KEY: "k".repeat(32),
      SHUTDOWN_GRACE_SECS: 20,
    });
    await ordersOnce(fleet.nodes[0], async (node) => (await Promise.all([fleet.join(), node.stop()]))[0]);
  });

  test("a page too large to copy is left for the caller to open, and one that was opened loads again", async () => {
    const [clicked, opened] = [crypto.randomUUID(), crypto.randomUUID()];
    await errand.run(open(`/shop?${clicked}`) + call("click", { target: "Big" }), { context_id: clicked });
    await errand.run(open(`/shop?${opened}`), { context_id: opened });
    await park(errand);
    expect((await errand.run(TITLE, { context_id: clicked })).error).toContain("might repeat that action");
    const task = await errand.run(TITLE, { context_id: opened });
    expect([task.output, hits("/big", clicked), hits("/shop", opened)]).toEqual(["Shop", 1, 2]);
    expect(await eventsOf(errand, task)).toContain("loaded afresh");
  });
});

test("one caller's open questions leave room for another, and an answer never acts on a page that changed", async () => {
  await using node = await startScripted({ ...BROWSER, TOKENS: "ann=ann-token,bob=bob-token" });
  const [ann, bob] = ["ann", "bob"].map((name) => clientOf(node, { authorization: `Bearer ${name}-token` }));
  const ask = async (client, first) => {
    const id = await client.submit(`${first} await ctx.ask("Go on?"); ${TITLE}`);
    expect((await client.reach(id, "input_required", "failed")).status).toBe("input_required");
    return id;
  };
  const answer = async (name, client, id) => {
    await node.post(`/tasks/${id}/input`, { text: "yes" }, { authorization: `Bearer ${name}-token` });
    const { output, error } = await client.finished(id);
    return output ?? error;
  };
  const typed = open("/form") + call("fill", { target: "Name", value: "Ada" });
  const bobs = await ask(bob, typed);
  const anns = [];
  for (const first of [open("/other"), open("/price"), typed, ...Array(3).fill(open("/other"))])
    anns.push(await ask(ann, first));
  expect((await bob.run(open("/other") + TITLE)).output).toBe("Other");
  price = 999;
  const answers = [await answer("bob", bob, bobs)];
  for (const id of anns.slice(0, 3)) answers.push(await answer("ann", ann, id));
  const changed = expect.stringContaining("no longer as it was");
  expect(answers).toEqual(["Form", "Other", changed, changed]);
});

test.concurrent("a context's storage is held to its limit, on one origin and over several", async () => {
  await using node = await startScripted({ TASK_MODE: "browser", MAX_STORAGE_BYTES: 100 * 2 ** 20 });
  const hoard = (host, megabytes) =>
    open(`http://${host}:${site.port}/hoard`) + call("evaluate", { expression: `hoard(${megabytes})` });
  await node.run(`${hoard("127.0.0.1", 20)}`, { context_id: "modest" });
  expect((await node.run(hoard("127.0.0.1", 150))).error).toContain("Quota");
  const stay = call("wait", { text: "never", seconds: 30 });
  const task = await node.run(hoard("127.0.0.1", 90) + hoard("localhost", 90) + stay);
  expect([task.error, task.attempts]).toEqual([expect.stringContaining("ERRAND_MAX_STORAGE_BYTES"), 1]);
  const kept = `return ${call("evaluate", { expression: "caches.has('c')" })}`;
  expect((await node.run(kept, { context_id: "modest" })).output).toBe(true);
});

test.concurrent("an unnamed context's pages are frozen, thaw for a follow-up, and are parked first", async () => {
  await using node = await startScripted({ TASK_MODE: "browser", MAX_LIVE_CONTEXTS: 3, CONCURRENCY: 1 });
  const KEPT = `return ${call("evaluate", { expression: "String(window.kept)" })}`;
  const mark = call("evaluate", { expression: "kept = 'marked'" });
  await node.send(open("/poll?named") + mark, { contextId: "named" });
  const { contextId } = await node.send(open("/poll?unnamed") + mark);
  // Quiet for as long as the named one takes to poll twenty times.
  await until(async () => {
    const [named, unnamed] = [hits("/tick", "named"), hits("/tick", "unnamed")];
    await until(() => hits("/tick", "named") > named + 20);
    return hits("/tick", "unnamed") === unnamed;
  });
  const frozenAt = hits("/tick", "unnamed");
  expect((await node.send(KEPT, { contextId })).text).toBe("marked");
  await until(() => hits("/tick", "unnamed") > frozenAt + 5);

  const newest = await node.send(open("/poll?newest") + mark);
  await node.run(open("/other"));
  expect((await node.send(KEPT, { contextId: "named" })).text).toBe("marked");
  expect((await node.send(KEPT, { contextId: newest.contextId })).text).toBe("yes");
});
