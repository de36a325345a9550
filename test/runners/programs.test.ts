import { afterAll, expect, test } from "bun:test";
import { join } from "node:path";
import { startErrand, tempDir } from "../support/errand.ts";
import { html } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { calls, finish, startProvider } from "./provider.ts";
import { PASSWORD, startShop } from "./shop.ts";
import { callTool, runTask, settled } from "./tasks.ts";

const provider = await startProvider();
const shop = startShop({
  "/new": `<form method="post" action="/people"><label>Name <input name="name"></label><button>Save</button></form>`,
  "/ask": `<button onclick="if (confirm('Delete it?')) document.body.append('Deleted')">Delete</button>`,
  "/rows": `<table>${Array.from({ length: 400 }, (_, at) => `<tr><td>Row ${at}<td><input type="checkbox" aria-label="Pick" ${at === 399 ? "checked" : ""}>`).join("")}</table>`,
  "/fields": `<a href="/new">New [e1]</a><label>Size <select><option>S<option selected>M</select></label><label>PIN <input type="password" value="4711"></label>
    <label>Key <input></label><iframe srcdoc="<button disabled>Inner</button>"></iframe>`,
  "/people": async (request) => {
    const name = (await request.formData()).get("name");
    return name === "Mallory" ? html("Refused", { status: 500 }) : `<p>Saved ${name}</p><p>Footer 7731</p>`;
  },
});
const dir = tempDir({ "secrets.toml": `[shop]\nvalue = '${PASSWORD}'\ndomains = ["127.0.0.1"]` });
const errand = await startErrand({
  ...provider.settings("compatible"),
  SECRETS_FILE: join(dir, "secrets.toml"),
  MAX_ACTIONS: 40,
  CONCURRENCY: 4,
});
afterAll(() => Promise.all([errand.stop(), provider.stop(), shop.stop()]));

const run = (code, contextId) => callTool(errand, "errand.run", { code }, contextId);
const enter = (names, onFailure = "throw error") => `const saved = [];
for (const name of ${JSON.stringify(names)}) {
  await browser.open({ url: "${shop.url}/new" });
  await browser.fill({ target: "Name", value: name });
  try { saved.push((await browser.click({ target: "Save" })).text.includes("Saved " + name)); } catch (error) { ${onFailure} }
}
return saved;`;
const received = (name) => shop.requests.filter(({ body }) => body === `name=${name}`).length;

function sandboxes() {
  const listed = Bun.spawnSync(["ps", "-A", "-o", "ppid=,pid=,args="]).stdout.toString();
  return listed.split("\n").filter((line) => Number.parseInt(line, 10) === errand.pid && line.includes("--no-orphans"));
}

test("the model's program loops, leaves steps, and adds only its value to the conversation", async () => {
  provider.script(calls(["errand_run", { code: enter(["Ann", "Bob", "Cy"]) }]), finish("ok"));
  const task = await runTask(errand, "Enter them");
  expect(task).toMatchObject({ status: "succeeded", usage: { model_calls: 2, steps: 10 } });
  expect(["Ann", "Bob", "Cy"].map(received)).toEqual([1, 1, 1]);
  expect(provider.requests[1].text).toContain("[true,true,true]");
  expect(provider.requests[1].text).not.toContain("Footer 7731");
});

test("a finish with no answer gives what the program before it returned", async () => {
  provider.script(
    calls(["errand_run", { code: enter(["Gil", "Hal"]) }], ["finish", { outcome: "done", expect: "Saved Hal" }]),
  );
  expect(await runTask(errand, "Enter them")).toMatchObject({ output: "[true,true]", usage: { model_calls: 1 } });
});

test("a failure gives the line, what was done and the page, and nothing follows it", async () => {
  const { error } = await run(enter(["Dee", "Mallory", "Eve"]));
  expect(error).toMatch(/^The program failed at line 5: .*HTTP 500.*made 6 calls.*Filled.*Page: .*Refused/s);
  expect(["Dee", "Eve"].map(received)).toEqual([1, 0]);
});

test("the model is told of the failures that its program caught, and cannot finish over them", async () => {
  provider.script(
    calls(
      ["errand_run", { code: enter(["Mallory", "Fay"], "") }],
      ["finish", { outcome: "done", answer: "All in", expect: "Saved Fay" }],
    ),
    finish("One was refused", "failed"),
  );
  expect((await runTask(errand, "Enter them")).status).toBe("failed");
  expect(provider.requests[1].text).toMatch(/caught 1 failed.*HTTP 500/s);
});

test("an action's result is typed, and the action after a program shows the whole page", async () => {
  const code = `const page = await browser.open({ url: "${shop.url}/new" });
    return [page.status, page.url, page.events, page.includes('button "Save"')]`;
  expect(await run(code, "typed")).toEqual([200, `${shop.url}/new`, [], true]);
  expect(await callTool(errand, "browser.fill", { target: "Name", value: "x" }, "typed")).toContain('button "Save"');
});

test("a snapshot gives a program the controls of every frame as data, without passwords or secrets", async () => {
  const code = `await browser.open({ url: "${shop.url}/fields" });
    await browser.fill({ target: "Key", value: "{{secret:shop}}" });
    return (await browser.snapshot()).controls.map(({ ref, line, ...rest }) => rest)`;
  expect(await run(code)).toEqual([
    { role: "link", name: "New [e1]", disabled: false, href: `${shop.url}/new` },
    { role: "combobox", name: "Size", disabled: false, value: "M", options: ["S", "M"] },
    { role: "textbox", name: "PIN", disabled: false },
    { role: "textbox", name: "Key", disabled: false },
    { role: "button", name: "Inner", disabled: true },
  ]);
});

test("the controls are those of the whole page, or of the lines that were found, and their refs are targets", async () => {
  const code = `await browser.open({ url: "${shop.url}/rows" });
    const found = (await browser.snapshot({ find: "Row 250" })).controls;
    await browser.check({ target: found[0].ref });
    const { controls } = await browser.snapshot();
    return [found.length, controls.length, ...controls.filter((it) => it.checked).map((it) => it.line.slice(0, 7))]`;
  expect(await run(code)).toEqual([1, 400, "Row 250", "Row 399"]);
});

test("a program has its author's rights, and never sees a secret", async () => {
  expect(await run("return [typeof browser.evaluate, typeof browser.extract, typeof shell, typeof errand]")).toEqual(
    Array(4).fill("undefined"),
  );
  expect((await run(`await browser.open({ url: "file:///etc/passwd" })`)).error).toContain("line 1");
  const code = `await browser.open({ url: "${shop.url}/new" });
    await browser.fill({ target: "Name", value: "{{secret:shop}}" });
    return [...(await browser.click({ target: "Save" })).text].join("_")`;
  expect((await run(code)).replaceAll("_", "")).toContain("Saved {{secret:shop}}");
});

test("it has nothing of the host, and nothing of an earlier program", async () => {
  await run("globalThis.left = 1; Object.prototype.left = 1");
  const names = ["fetch", "process", "require", "Bun", "WebAssembly", "std", "os", "left", "__errand"];
  const code = `const reached = browser.open.constructor("return this")();
    return [${JSON.stringify(names)}.filter((name) => name in reached), await import("node:fs").then(() => "loaded", () => "refused")]`;
  expect(await run(code)).toEqual([[], "refused"]);
});

test.each([
  ["6 * 7", 42],
  ["async () => { return input }", {}],
  ['console.log("a", { b: 1 })', 'a {"b":1}'],
  ['files.save({ name: "a.txt", text: "hi" }); return files.read({ path: "a.txt" })', "hi"],
  ['async function main() { await files.list(); console.log("late") } main()', "late"],
  ['const f = async () => { await files.list(); throw 1 }; try { await f() } catch { return "caught" }', "caught"],
  ['(async () => { try { await files.read({ path: "none" }) } catch { console.log("caught") } })(); return', "caught"],
  ["(await Promise.allSettled([1, 2].map(async (n) => n.a.b))).map((it) => it.status)", ["rejected", "rejected"]],
  ["const p = Promise.reject(1); await 0; return p.catch(() => p instanceof Promise)", true],
  ["async function f(a, b = async (c) => c)\n{ var a = a + arguments.length; return b(a) } return f(1)", 2],
  [
    "class A { async async() { return 1 } } class B extends A { async [`async`]() { return await super.async() + this.n } n = 2 } return new B().async()",
    3,
  ],
  ["async function* g() { yield 'async () => {}' } for await (const text of g()) return text", "async () => {}"],
  ["await (await (async a => async b => a + b)(1))(2)", 3],
])("%s gives its value", async (code, value) => expect(await run(code)).toEqual(value));

test.concurrent.each([
  ["const a = 1;\nconst = 2", /line 2: SyntaxError/],
  ["\n\nmissing()", /line 3: ReferenceError/],
  ['files.read({ path: "none" }); return "fine"', /line 1: .*no file/],
  ['async function main() {\n await files.list();\n throw new Error("late") }\nmain()', /line 3: Error: late/],
  ["[1, 2].forEach(async (row) => {\n await files.list(); row.a.b }); return 1", /line 2: TypeError.*made 1 call:/s],
  ['const job = { async run() { throw "plain" } }; job.run(); return 1', /plain/],
  ["class Job { static async run() { missing() } } Job.run(); return 1", /ReferenceError/],
  ["files.list().then(() => missing()); return 1", /ReferenceError/],
  ['Promise.all([files.read({ path: "none" })]).finally(() => {}); return 1', /no file/],
  ['new Promise((_, reject) => reject(new Error("lost"))); await files.list()', /lost.*no call/s],
  ["const loop = {}; loop.loop = loop; return loop", /circular/],
  ["await browser.goto()", /not a function.*browser\.open/],
  ["await new Promise(() => {})", /nothing will settle/],
  ["const f = () => f() + 1; f()", /stack/],
  ["const all = []; for (;;) all.push(new Uint8Array(1e6))", /128 MiB/],
  ["const all = []; for (;;) all.push({})", /128 MiB/],
  ["let deep = []; for (let i = 0; i < 100; i++) deep = [deep]; return deep", /nested/],
  ["for (;;) await files.list().catch(() => {})", /ERRAND_MAX_ACTIONS.*made 40 calls/s],
  ["for (;;) try { for (;;); } catch {}", /over 5 s/],
])("%j fails with the cause", async (code, cause) => expect((await run(code)).error).toMatch(cause));

test("the CPU limit counts CPU: it spares a program that is kept waiting, and stops a long built-in", async () => {
  await until(() => sandboxes().length === 0);
  const kept = run("const end = Date.now() + 1000; while (Date.now() < end); return 1");
  const pid = Number((await until(() => sandboxes()[0])).trim().split(/\s+/)[1]);
  process.kill(pid, "SIGSTOP");
  // This takes over 9 s, as long as the other would have been allowed by the clock.
  expect((await run('"a".repeat(2e7).indexOf("a".repeat(1e6) + "b")')).error).toContain("over 5 s");
  process.kill(pid, "SIGCONT");
  expect(await kept).toBe(1);
}, 120_000);

const openDialog = `await browser.open({ url: "${shop.url}/ask" }); await browser.click({ target: "Delete" });`;

test("a program that returns under an open dialog fails", async () => {
  expect((await run(`${openDialog} return "deleted"`)).error).toMatch(/returned too early.*Delete it\?/);
  expect(await run(`${openDialog} await browser.dialog({ accept: true }); return "deleted"`)).toBe("deleted");
});

test("a model is told of the dialog that its program left open, and cannot finish under it", async () => {
  const accept = calls(["browser_dialog", { accept: true }]);
  provider.script(calls(["errand_run", { code: openDialog }]), finish("early"), accept, finish("deleted"));
  expect((await runTask(errand, "Delete it")).output).toBe("deleted");
  expect(provider.requests[1].text).toContain("Delete it?");
});

test("a failed action that a program caught is a warning of its task", async () => {
  const task = await runTask(errand, undefined, { tool: "errand.run", args: { code: enter(["Mallory"], "") } });
  expect(task).toMatchObject({ status: "succeeded", warnings: [expect.stringMatching(/line 5: .*HTTP 500/s)] });
});

test("cancel stops a program that is inside one endless built-in", async () => {
  const code = 'await files.list(); "a".repeat(2e7).indexOf("a".repeat(1e6) + "b")';
  provider.script(calls(["errand_run", { code }]));
  const { id } = await (await errand.post("/tasks", { task: "Search" })).json();
  await until(async () => (await (await errand.fetch(`/tasks/${id}`)).json()).usage?.steps);
  expect(sandboxes()).toHaveLength(1);
  await errand.fetch(`/tasks/${id}`, { method: "DELETE" });
  expect((await settled(errand, id)).status).toBe("canceled");
  await until(() => sandboxes().length === 0);
});

test.each([
  ["calls", calls(...Array(50).fill(["files_list"]))],
  ["a program's calls", calls(["errand_run", { code: "for (;;) await files.list()" }])],
])("when %s use up the actions, the model gets a last reply", async (_, reply) => {
  provider.script(reply, finish("Got so far", "failed"));
  expect(await runTask(errand, "List")).toMatchObject({ error: "Got so far", usage: { steps: 40 } });
  expect(provider.requests[0].text).toContain("40 calls");
  expect(provider.requests[1].text).toMatch(/40 actions are spent.*your last reply/s);
  provider.script(reply);
  expect((await runTask(errand, "List")).error).toContain("ERRAND_MAX_ACTIONS");
  expect(provider.requests).toHaveLength(2);
});
