import { Database } from "bun:sqlite";
import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { runTask, settled } from "../runners/tasks.ts";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";

const TOKEN = "tok9f3a77c1b2";
const site = startSite({
  "/": `<form method="post" action="/in"><label>User <input name="u"></label>
    <label>Code word <input name="w" type="password"></label><button>Go</button></form>`,
  "/in": () => Response.redirect(`/home?access_token=${TOKEN}&tab=2#id_token=${TOKEN}`, 303),
  "/home": "<h1>Home</h1>",
});
const errand = await startErrand({ TASK_MODE: "browser" });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const text = async (path) => (await errand.fetch(path)).text();
const shown = async (id) =>
  (await Promise.all(["", "/trace", "/events"].map((it) => text(`/tasks/${id}${it}`)))).join();
const found = async (words) => JSON.parse(await text(`/tasks?q=${words}`)).length;
const sent = () => site.requests.filter(({ path }) => path === "/in").map(({ body }) => body);

test("a typed password and an address's token are in no step, trace, receipt or search", async () => {
  const steps = `open ${site.url}, fill User with annika, fill Code word with hunter2zq, click Go, click Nothing`;
  const { id, status } = await runTask(errand, steps);
  expect(status).toBe("failed");
  expect(sent().at(-1)).toBe("u=annika&w=hunter2zq");
  const all = await shown(id);
  expect(all).toContain("access_token=***&tab=2");
  expect(all).not.toMatch(new RegExp(`hunter2zq|${TOKEN}`));
  expect([await found("annika"), await found("hunter2zq"), await found(TOKEN)]).toEqual([1, 0, 0]);
});

test("results.csv masks them, and a mask is never typed", async () => {
  const at = site.url.replace("//", "//ann:urlpw77@");
  const each = [
    { at, word: "first-pw-1" },
    { at: `${site.url}/?api_key=${TOKEN}`, word: "pw2" },
  ];
  const { id, error } = await runTask(errand, `open ${site.url}, fill User with {{at}}, fill Code word with {{word}}`, {
    each,
  });
  expect(error).toBeUndefined();
  const results = await text(`/tasks/${id}/artifacts/results.csv`);
  expect(results).toContain("ann:***@");
  expect(results + (await shown(id))).not.toMatch(new RegExp(`urlpw77|first-pw-1|pw2|${TOKEN}`));
  expect([await found("first-pw-1"), await found(TOKEN)]).toEqual([0, 0]);
  const masked = await runTask(errand, `open ${site.url}, fill Code word with ***, click Go`);
  expect(masked.error).toContain("masked password");
});

test("a task whose request held a password can be run again", async () => {
  const steps = `open ${site.url}, fill Code word with again-pw-3, click Go, expect no {{word}}`;
  const { id } = await runTask(errand, steps, { each: [{ word: "Home" }] });
  expect(await found("again-pw-3")).toBe(0);
  const retry = await (await errand.post(`/tasks/${id}/retry`, { include_unknown: true })).json();
  await settled(errand, retry.id);
  expect(sent().slice(-2)).toEqual(["u=&w=again-pw-3", "u=&w=again-pw-3"]);
});

test("a login's password is not stored with its finished task, which can still be run again", async () => {
  const login = `open ${site.url}, fill Code word with login-pw-4, click Go`;
  const { id } = await runTask(errand, `open ${site.url}/home, click {{name}}`, { login, each: [{ name: "Nothing" }] });
  using db = new Database(`${errand.dataDir}/errand.db`, { readonly: true });
  const { snapshot } = db.query("SELECT snapshot FROM tasks WHERE id = ?").get(id);
  expect(snapshot).toContain("fill Code word with");
  expect(snapshot).not.toContain("login-pw-4");
  await settled(errand, (await (await errand.post(`/tasks/${id}/retry`, {})).json()).id);
  expect(sent().slice(-2)).toEqual(["u=&w=login-pw-4", "u=&w=login-pw-4"]);
});

test("a purged task leaves nothing readable in the data folder", async () => {
  const { id } = await runTask(errand, `open ${site.url}, fill User with zebrafinch41, click Go`);
  expect(await found("zebrafinch41")).toBe(1);
  const holders = () =>
    readdirSync(errand.dataDir, { recursive: true, withFileTypes: true })
      .filter((it) => it.isFile() && readFileSync(join(it.parentPath, it.name)).includes("ebrafinch41"))
      .map(({ name }) => name);
  expect(holders()).not.toEqual([]);
  await errand.fetch(`/tasks/${id}?purge=true`, { method: "DELETE" });
  expect(holders()).toEqual([]);
});
