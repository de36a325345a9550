import { afterAll, beforeEach, describe, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startOffice } from "./office.ts";
import { calls, finish, refOf, startProvider } from "./provider.ts";
import { runTask, settled } from "./tasks.ts";

const office = startOffice();
const provider = await startProvider();
const errand = await startErrand(provider.settings("compatible"));
afterAll(() => Promise.all([errand, provider, office].map((server) => server.stop())));
beforeEach(() => void office.reset());

const done = (basis, answer = "Done") => calls(["finish", { outcome: "done", answer, basis }]);
const flowNamed = async (name) => (await errand.fetch(`/flows/${name}`)).json();
const person = (Name) => ({ Name, Email: `${Name.toLowerCase()}@example.test` });
const addedNames = () => office.writes.filter(({ path }) => path === "/add").map(({ name }) => name);
const ADD = `At ${office.url}/new, add {{Name}} with the address {{Email}}`;
const fill = (target, value) => ["browser_fill", { target, value }];
const click = (target) => ["browser_click", { target }];
const ADDING = calls(fill("Name", "{{Name}}"), fill("Email", "{{Email}}"), click("Save"));

async function learnToAdd(flow) {
  provider.script(ADDING, done("nothing"));
  expect((await runTask(errand, ADD, { args: person("Bo"), flow })).status).toBe("succeeded");
  office.reset();
  provider.script(finish("The model was not expected", "failed"));
}

describe("learning", () => {
  test("the first row is the model's, and the others cost no call, whatever their values spell", async () => {
    const names = ["Save", "Name", 'Cy "the" {{Email}}'];
    const files = [
      { name: "p.csv", base64: btoa('Name,Email\nSave,a@x.test\nName,\n"Cy ""the"" {{Email}}",c@x.test') },
    ];
    provider.script(ADDING, done("nothing"));
    const task = await runTask(errand, ADD, { each: "p.csv", files });
    expect([task.status, provider.requests.length, addedNames()]).toEqual(["succeeded", 2, names]);
    expect(provider.requests[0].text).toContain("will be replayed");
    expect(provider.requests[0].text).not.toContain("c@x.test");
  });

  test("a flow runs for the same task, and another task becomes its next version", async () => {
    await learnToAdd("hr.add");
    expect((await runTask(errand, ADD, { args: person("Di"), flow: "hr.add" })).output).toBe("Di was added.");
    expect(provider.requests).toEqual([]);
    provider.script(ADDING, done("nothing"));
    await runTask(errand, `${ADD}, please`, { args: person("Ed"), flow: "hr.add" });
    expect(await flowNamed("hr.add")).toMatchObject({ version: 2, parameters: ["Name", "Email"] });
  });

  test("a stored flow is a tool of its caller's model", async () => {
    await learnToAdd("hr.hire");
    provider.script(calls(["hr_hire", person("Flo")]), finish("Hired"));
    expect([(await runTask(errand, "Hire Flo")).output, addedNames()]).toEqual(["Hired", ["Flo"]]);
  });

  test("a target keeps its row, so a record that is missing is not taken for one like it", async () => {
    provider.script(
      calls(fill("Search", "Temp"), ["browser_press", { key: "Enter" }]),
      (request) => calls(click(refOf(request, 'button "Delete"'))),
      done("nothing"),
    );
    const each = ["Temp", "Smith", "Ann"].map((Name) => ({ Name }));
    const { rows } = await runTask(errand, `Delete {{Name}} at ${office.url}/people`, { each });
    expect(office.people.map(({ name }) => name)).toEqual(["Smithson"]);
    expect([rows.succeeded, rows.failed, provider.requests.length]).toEqual([2, 1, 3]);
  });

  const payLast = (request) => calls(click(refOf(request, 'button "Pay"')));
  test.each([
    ["a row that the task does not name", "Pay what is due", "nothing"],
    ["what the model says it decided", "Pay INV-7001 when it is under 100", "actions"],
    ["a condition, where the model does not say", "Pay INV-7001 if it is under 100", undefined],
  ])("%s is left to the model on each run", async (_, words, basis) => {
    const run = () => runTask(errand, `${words} at ${office.url}/invoices`, { flow: "pay" });
    provider.script(payLast, done(basis));
    expect((await run()).warnings).toEqual([expect.stringContaining("depends on what the page says")]);
    office.invoices[0].amount = 500;
    provider.script(done(undefined, "Too much"));
    expect([(await run()).output, office.writes.length]).toEqual(["Too much", 1]);
  });

  test("a program works its choice and its answer out again", async () => {
    const code = `const { rows } = await browser.table();
      const newest = rows.map((row) => row.Invoice ?? row[0]).sort().at(-1);
      await browser.click({ target: \`button "Pay" in "\${newest}"\` });
      return "{{Payer}} paid " + newest;`;
    const run = (Payer) =>
      runTask(errand, `{{Payer}} pays the newest at ${office.url}/invoices`, { args: { Payer }, flow: "newest" });
    provider.script(calls(["errand_run", { code }]), done("nothing"));
    await run("Ann");
    office.invoices.unshift({ id: 7002, amount: 5 });
    expect((await run('"; throw `$1')).output).toBe('"; throw `$1 paid INV-7002');
    expect([office.writes.map(({ id }) => id), provider.requests.length]).toEqual([["7001", "7002"], 2]);
  });

  test("an answer is read afresh", async () => {
    const run = () => runTask(errand, `What do we owe at ${office.url}/invoices?`, { flow: "owed" });
    provider.script(done(undefined, "50"));
    await run();
    office.invoices[0].amount = 977;
    expect([(await run()).output, provider.requests.length]).toEqual([expect.stringContaining("977"), 1]);
  });

  test("a value that was rewritten, or that could be either of two, is not frozen", async () => {
    const typing = (name) => calls(fill("Name", name), click("Save"));
    provider.script(typing("LOVELACE, A"), done("nothing"), typing("HOPPER, G"), done());
    await runTask(errand, `Add {{Name}} at ${office.url}/new`, {
      each: [{ Name: "Ada Lovelace" }, { Name: "Grace Hopper" }],
    });
    const both = (a, b) => calls(fill("Name", a), fill("Email", b), click("Save"));
    provider.script(both("a@x.test", "a@x.test"), done("nothing"), both("Bo", "bo@example.test"), done("nothing"));
    await runTask(errand, ADD, { each: [{ Name: "a@x.test", Email: "a@x.test" }, person("Bo"), person("Cy")] });
    expect([addedNames(), provider.requests.length]).toEqual([["LOVELACE, A", "HOPPER, G", "a@x.test", "Bo", "Cy"], 4]);
  });

  test("a question is asked again on each run, and another answer orders nothing", async () => {
    const run = async (Name, text) => {
      const { id, question } = await runTask(errand, `${ADD}, but ask me`, { args: person(Name), flow: "ask.add" });
      await errand.post(`/tasks/${id}/input`, { text });
      return { question, status: (await settled(errand, id)).status };
    };
    provider.script(calls(["ask", { question: "Add Bo?" }]), ADDING, done("nothing"), ADDING);
    await run("Bo", "yes");
    expect(await run("Cy", "Yes.")).toEqual({ question: "Add Cy?", status: "succeeded" });
    expect(await run("Di", "no")).toEqual({ question: "Add Di?", status: "failed" });
    expect(addedNames()).toEqual(["Bo", "Cy"]);
  });
});

describe("a replay", () => {
  test.each([
    [{ unnamed: true }, "without the value of Email"],
    [{ status: 202 }, "answered HTTP 202, not 200"],
    [
      { form: `onsubmit="event.preventDefault(); fetch('/audit', { method: 'POST', body: new FormData(this) })"` },
      "which it did not when",
    ],
  ])("on a page with %j is no success, and is not handed over", async (look, cause) => {
    await learnToAdd(`check${cause.length}`);
    Object.assign(office.look, look);
    const task = await runTask(errand, undefined, { tool: `check${cause.length}`, args: person("Cy") });
    expect([task.error, task.effect, provider.requests]).toEqual([expect.stringContaining(cause), "partial", []]);
  });

  test("that sends nothing is no success, even if the model says so", async () => {
    await learnToAdd("silent");
    office.look.form = 'onsubmit="return false"';
    provider.script(done("nothing"));
    const { error } = await runTask(errand, undefined, { tool: "silent", args: person("Cy") });
    expect(error).toMatch(/did not send POST .*\/add.*it saved nothing/);
  });

  test("over a socket needs its message sent and accepted", async () => {
    provider.script(finish("No", "failed"));
    const steps = `open ${office.url}/chat, fill Text with {{Text}}, click Send`;
    const each = ["hello", "rude", "drop", "again"].map((Text) => ({ Text }));
    expect((await runTask(errand, steps, { each, flow: "chat" })).rows).toMatchObject({ succeeded: 2, failed: 2 });
  });

  test("signs in once for one user, and anew for another", async () => {
    const steps = `open ${office.url}/admin/, fill User with {{User}}, fill Password with pass-word, click Log in
      open ${office.url}/admin/note, fill Text with {{Text}}, click Post`;
    const users = ["admin", "admin", "bob"];
    await runTask(errand, steps, { each: users.map((User) => ({ User, Text: "hi" })) });
    expect([office.writes.map(({ user }) => user), office.logins]).toEqual([users, ["admin", "bob"]]);
  });
});

describe("repair", () => {
  const REQUIRED = '<label>Team <input name="team" required></label>';
  test.each([
    ["renamed", { button: "Store" }, calls(click("Store"))],
    ["required", { field: REQUIRED }, calls(fill("Team", "Unassigned"), click("Save"))],
  ])("of a %s control is paid for once, and becomes the next version", async (name, look, mending) => {
    await learnToAdd(name);
    Object.assign(office.look, look);
    provider.script(mending, done("nothing"));
    const names = ["Cy", "Di", "Ed"];
    const task = await runTask(errand, undefined, { tool: name, each: names.map(person), concurrency: 2 });
    expect([task.status, addedNames().sort(), provider.requests.length]).toEqual(["succeeded", names, 2]);
    expect(task.warnings).toEqual([expect.stringMatching(/^Step 4 .*mended flow is version 2/)]);
    expect((await flowNamed(name)).version).toBe(2);
  });

  test("is not tried for a value that the form refuses", async () => {
    await learnToAdd("refused");
    const { error } = await runTask(errand, undefined, { tool: "refused", args: { Name: "Cy", Email: "cy" } });
    expect([error, provider.requests]).toEqual([expect.stringMatching(/^Step 4 .*not sent/), []]);
  });

  test("cannot go back to a form that the run has saved", async () => {
    const task = `open ${office.url}/new, fill Name with {{Name}}, click Save, open ${office.url}/invoices, click Settle`;
    const again = calls(["browser_open", { url: `${office.url}/new` }], fill("Name", "{{Name}}"), click("Save"));
    provider.script(again, finish("Stuck", "failed"));
    const { effect } = await runTask(errand, task, { args: { Name: "Cy" } });
    expect([addedNames(), effect, provider.requests.length]).toEqual([["Cy"], "partial", 2]);
  });

  test("cannot repeat a write", async () => {
    await learnToAdd("once");
    const flow = await flowNamed("once");
    flow.steps.at(-1).expect.url = `${office.url}/elsewhere`;
    await errand.fetch("/flows/once", {
      method: "PUT",
      body: JSON.stringify(flow),
      headers: { "content-type": "application/json" },
    });
    provider.script(calls(["browser_open", { url: `${office.url}/new` }]), ADDING, done("nothing"));
    await runTask(errand, undefined, { tool: "once", args: person("Cy") });
    expect([addedNames(), provider.requests.at(-1).text]).toEqual([
      ["Cy"],
      expect.stringContaining("has been written"),
    ]);
  });
});
