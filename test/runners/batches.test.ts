import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { calls, finish, refOf, startProvider } from "./provider.ts";
import { runTask } from "./tasks.ts";

const provider = await startProvider();
const site = startSite({
  "/": `<title>Home</title><a href="/edit">Edit</a><a href="/twins">Twins</a><button>Help</button><p>Saved searches</p>`,
  "/edit": `<title>Editor</title><h1>Drafts are kept</h1><label>Name <input></label><label><input type="checkbox">Public</label>
    <button onclick="fetch('/save', { method: 'POST' }).then(() => { note.textContent = 'Stored 125 rows' })">Save</button>
    <button onclick="fetch('/missing', { method: 'POST' }).then(() => { note.textContent = 'Stored' })">Break</button>
    <button onclick="alert('All done')">Alert</button><button>Nothing</button>
    <button onclick="more.hidden = !more.hidden">More</button><p id="note"></p>
    <div id="more" hidden>${Array.from({ length: 9 }, (_, at) => `<p>Detail ${at}</p>`).join("")}</div>`,
  "/twins": `<button onclick="fetch('/pay')">Pay</button><button onclick="fetch('/pay')">Pay</button>`,
  "/save": "ok",
  "/label": `<dialog><p>Label them Urgent</p><button onclick="list.innerHTML = '<p>Urgent</p>'.repeat(8); this.parentNode.close()">Apply</button></dialog>
    <div id="list"></div><script>document.querySelector("dialog").showModal()</script>`,
  "/records": `<label><input type="checkbox" id="box" checked>Public</label><button onclick="box.checked = false">Second</button>`,
  "/cart": `<form method="post" action="/question"><button>Delete</button><button formaction="/wizard">Order</button><button formaction="/unchanged">Merge</button></form>`,
  "/question": "<p>Delete these 3 things?</p><button>Do it</button>",
  "/unchanged": "<p>No items have been changed.</p>",
  "/login": `<form method="post" action="/home"><label>Password <input type="password" name="password"></label><button>Sign in</button></form>`,
  "/home": "<p>Hello Ann</p>",
  "/wizard": "<p>Total: 12</p><button>Place order</button>",
});
const errand = await startErrand(provider.settings("compatible"));
afterAll(() => Promise.all([errand.stop(), provider.stop(), site.stop()]));

const click = (target) => ["browser_click", { target }];
const fill = ["browser_fill", { target: "Name", value: "Zelda" }];
const done = (text) => ["finish", { outcome: "done", answer: "At once", expect: text }];
const results = () =>
  provider.requests[1].body.messages.filter(({ role }) => role === "tool").map(({ content }) => content);

async function play(path, reply, more) {
  provider.script(reply, finish("Later"));
  return await runTask(errand, `Use ${site.url}${path}`, more);
}

test("a batch goes on by name on a new page, and each action says what it changed", async () => {
  await play(
    "/",
    calls(click("Edit"), fill, ["browser_press", { key: "End" }], click("More"), click("Save"), click("Nothing")),
  );
  const [opened, , pressed, more, saved, last] = results();
  expect(opened).toContain('Page: "Editor"');
  expect(opened).not.toContain("Drafts");
  expect(pressed).toContain("Pressed");
  expect(more).toMatch(/\+ Detail 0.*6 more lines/s);
  expect(saved).toContain("+ Stored 125 rows");
  expect(last).toMatch(/Drafts are kept.*Zelda.*Detail 8/s);
});

test.each([
  ["a ref", (request) => click(refOf(request, 'button "Help"')), "the page changed"],
  ["a position", () => click('button "Pay" #2'), "the page changed"],
  ["a key", () => ["browser_press", { key: "Enter" }], "the page changed"],
  ["a name that matches twice", () => click("Pay"), "ambiguous"],
])("after a page change, %s stops the batch, and the page is shown", async (_, call, cause) => {
  await play("/", (request) => calls(click("Twins"), call(request)));
  expect(results()[1]).toContain(cause);
  expect(results().join()).toMatch(/\[e\d+\] button "Pay"/);
  expect(site.requests.map(({ path }) => path)).not.toContain("/pay");
});

test("after a page change, a scroll with no target goes on", async () => {
  await play("/", calls(click("Edit"), ["browser_scroll", {}], click("Save")));
  expect(results()[2]).toContain("Stored 125 rows");
});

test("an error in a batch shows the page once", async () => {
  await play("/edit", calls(click("More"), ["browser_select", { target: "Help", value: "x" }], click("Save")));
  expect(
    results()
      .join()
      .match(/Detail 8/g),
  ).toHaveLength(1);
});

test("the model may give up in the same reply, unless that sent something", async () => {
  const giveUp = ["finish", { outcome: "failed", answer: "No way" }];
  expect((await play("/edit", calls(click("More"), giveUp))).error).toBe("No way");
  expect((await play("/edit", calls(click("Save"), giveUp))).output).toBe("Later");
});

test("a page that is opened and left is shown whole", async () => {
  await play("/", calls(click("Edit"), ["browser_back"], click("Help")));
  expect(results()[0]).toContain("Drafts are kept");
});

test.each([
  ["a text that the actions brought", "/", [click("Edit"), fill, click("Save"), done("stored 125 ROWS")]],
  ["a text that an earlier action brought", "/edit", [click("Save"), click("Nothing"), done("Stored")]],
  ["one of several guesses", "/edit", [click("Save"), done("Drafts OR Saved OR Stored | 125")]],
  ["a state", "/edit", [click("Public"), done('checkbox "Public" checked')]],
  ["a text that stood in the dialog, and is new in the rows", "/label", [click("Apply"), done("Urgent")]],
  [
    "a state that an earlier record had",
    "/records",
    [click("Second"), click("Public"), done('checkbox "Public" checked')],
  ],
  ["an alert", "/edit", [click("Alert"), done("All done")]],
])("%s ends the task in the same reply", async (_, path, list) => {
  expect(await play(path, calls(...list))).toMatchObject({ output: "At once", usage: { model_calls: 1 } });
});

test.each([
  ["a text that was there", "/", [click("Help"), done("Saved")], "was on the page before"],
  [
    "a text of a page on the way",
    "/",
    [click("Edit"), click("Nothing"), done("Drafts are kept")],
    "was on the page before",
  ],
  ["a text that did not come", "/edit", [click("Nothing"), done("Stored")], "did not appear"],
  ["part of a number", "/edit", [click("Save"), done("Stored 12")], "did not appear"],
  ["what was only typed", "/edit", [fill, click("Nothing"), done("Zelda")], "did not appear"],
  [
    "a state that was there",
    "/records",
    [["browser_hover", { target: "Second" }], done('checkbox "Public" checked')],
    "was on the page before",
  ],
  ["a write, if a state did not come,", "/edit", [click("Save"), done('checkbox "Public" checked')], "did not appear"],
  ["a write before the last action", "/edit", [click("Save"), click("More"), done("Deleted")], "did not appear"],
  ["a write that the site says changed nothing", "/cart", [click("Merge"), done("Merged")], "did not appear"],
  ["a write before a look", "/edit", [click("Save"), ["browser_read"], done("Deleted")], "did not appear"],
  [
    "a sign-in",
    "/login",
    [["browser_fill", { target: "Password", value: "hunter2-x" }], click("Sign in"), done("Balance")],
    "did not appear",
  ],
  ["a write that leads to a question", "/cart", [click("Delete"), done("Deleted")], "did not appear"],
  ["a write that leads to a further step", "/cart", [click("Order"), done("Thank you")], "did not appear"],
  ["a text that came with a failed write", "/edit", [click("Break"), done("Stored")], "an earlier call failed"],
])("%s proves nothing, and the model sees the results", async (_, path, list, cause) => {
  expect((await play(path, calls(...list))).output).toBe("Later");
  expect(results().at(-1)).toContain(cause);
});

test.each([
  ["is not found", [fill, click("Save"), done("Draft was saved")]],
  ["is not new", [click("Save"), done("Drafts are kept")]],
  [
    "is not found after a program",
    [["errand_run", { code: 'await browser.click({ target: "Save" })' }], done("Saved")],
  ],
])("a finish whose text %s stands on an accepted write", async (_, list) => {
  expect(await play("/edit", calls(...list))).toMatchObject({
    output: "At once",
    warnings: [expect.stringContaining("acceptance of its writes")],
  });
});

test("a saved file is the answer, as text or as data that fits the schema", async () => {
  const save = (name) => ["files_save", { name, rows: [{ id: "007", city: "Oslo" }] }];
  const answer = (file) => calls(["finish", { outcome: "done", file }]);
  const schema = (key) => ({ output_schema: { type: "array", items: { type: "object", required: [key] } } });
  provider.script(calls(save("a.csv")), answer("none.csv"), answer("a.csv"));
  expect((await runTask(errand, "Export")).output).toMatch(/^id,city\s+007,Oslo/);
  for (const name of ["a.json", "a.xlsx"]) {
    provider.script(calls(save(name)), answer(name));
    expect((await runTask(errand, "Export", schema("id"))).output).toEqual([{ id: "007", city: "Oslo" }]);
  }
  provider.script(calls(save("a.csv")), answer("a.csv"));
  expect((await runTask(errand, "Export", schema("price"))).error).toContain("does not fit the output schema");
});

test("notes that no longer fit go to a file, whole", async () => {
  const note = (count) =>
    `Note ${count}: ${Array.from({ length: 700 }, (_, at) => count * 1000 + at).join(" ")} end ${count}`;
  provider.script(({ text }, count) => {
    if (text.includes("Note 1: 1000") && text.includes("errand-notes.txt"))
      return finish(String(text.includes(note(1))));
    const path = /files_read (\S+) has all/.exec(text)?.[1];
    return {
      content: note(count),
      ...calls(path ? ["files_read", { path }] : ["files_save", { name: "a", text: `${count}` }]),
    };
  });
  expect((await runTask(errand, "Take notes")).output).toBe("true");
});
