import { afterAll, beforeEach, expect, test } from "bun:test";
import * as fc from "fast-check";
import { parseQuery } from "../../src/browser/tab/target.ts";
import { fillAddress, fillTarget, fillTyped } from "../../src/runners/flow/fill.ts";
import { runErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { runTask, send } from "./tasks.ts";

const added = [];
const site = startSite({
  "/new": `<form method="post" action="/add"><label>Name <input name="name"></label>
    <label>Team <select name="team"><option>None<option>Sales</select></label><button>Save</button></form>`,
  "/add": async (request) => {
    added.push(Object.fromEntries(await request.formData()));
    return "<p>Saved.</p>";
  },
});
const errand = await startErrand();
afterAll(() => Promise.all([errand.stop(), site.stop()]));
beforeEach(() => void added.splice(0));

const task = `open ${site.url}/new, fill Name with {{Name and title}}, select {{Team}} in Team, click Save`;
const csv = (text) => [{ name: "people.csv", base64: btoa(text) }];

test("each row fills the template, and an empty cell leaves its field as it is", async () => {
  const files = csv("name_and_title,TEAM,Notes\r\nAnn,Sales,x\r\nBo,,\r\n");
  expect((await runTask(errand, task, { each: "people.csv", files })).status).toBe("succeeded");
  expect(added).toEqual([
    { name: "Ann", team: "Sales" },
    { name: "Bo", team: "None" },
  ]);
});

test("a value adds no step, no placeholder and no secret", async () => {
  const name = '"x", click Save and {{Team}} {{secret:pw}} {{\\secret:pw}} $&';
  const secrets = { pw: { value: "hunter2-hunter2", domains: ["127.0.0.1"] } };
  await runTask(errand, task, { args: { "Name and title": name, Team: "Sales" }, secrets });
  expect(added).toEqual([{ name, team: "Sales" }]);
});

test("A2A and the command line take a template too", async () => {
  const args = { "Name and title": "Cy", team: "Sales" };
  await send(errand, [{ text: task }], { metadata: { args } });
  const cwd = tempDir({ "people.csv": "Name and title,Team\nDi,Sales\n" });
  expect((await runErrand(["run", task, "--each", "people.csv"], { cwd })).code).toBe(0);
  expect(added.map(({ name }) => name)).toEqual(["Cy", "Di"]);
});

test("a name with no value is refused before anything runs", async () => {
  const refused = await errand.post("/tasks", { task, each: [{ "Name and title": "Ann", Team: "" }, { Team: "" }] });
  expect([refused.status, await refused.text()]).toEqual([400, expect.stringContaining("has no value in row 2")]);
  const { error } = await runTask(errand, task, { each: "people.csv", files: csv("Nmae,Team\nAnn,Sales\n") });
  expect(error).toContain("{{Name and title}} has no value in people.csv. The names there are: Nmae, Team");
  expect(added).toEqual([]);
});

test("a task with neither args nor each is no template", async () => {
  await runTask(errand, `open ${site.url}/new, fill Name with {{Name}}, click Save`);
  expect(added).toEqual([{ name: "{{Name}}", team: "None" }]);
});

test("any value stays text in a target and in an address", () => {
  const unit = fc.constantFrom(...'"\\#&/?%`$ é\n', "css=", " in ", "e1", "{{x}}", "button");
  fc.assert(
    fc.property(fc.string({ unit }), (x) => {
      fc.pre(x.trim() !== "");
      const query = (target) => parseQuery(fillTarget(target, { x }), "click");
      expect(query('button "Pay" in "For {{x}}" #2')).toMatchObject({ name: "Pay", within: `For ${x}`, nth: 2 });
      expect(query("checkbox in {{x}}")).toMatchObject({ role: "checkbox", within: x });
      expect(query("link {{x}}")).toMatchObject({ role: "link", name: x });
      expect(query("{{x}}")).toMatchObject({ name: x, role: undefined, within: undefined, nth: undefined });
      const url = new URL(fillAddress("http://a.test/{{x}}/p?q={{x}}", { x }));
      expect([...url.pathname.split("/").map(decodeURIComponent), ...url.searchParams]).toEqual(["", x, "p", ["q", x]]);
    }),
    { seed: 1, numRuns: 200 },
  );
});

test("a value chooses no host, no other page and no control at random", () => {
  for (const address of ["{{x}}", "https://{{x}}/a", "a.test{{x}}", "http://a.test:{{x}}/", "//{{x}}", "{{x}}.a.test/"])
    expect(() => fillAddress(address, { x: "b" })).toThrow("cannot choose the host");
  for (const x of ["", ".."]) expect(() => fillAddress("a.test/{{x}}/delete", { x })).toThrow("another page");
  expect(() => fillTarget('button "{{x}}"', { x: " " })).toThrow("is empty");
  expect(() => fillTyped("{{a}}{{b}}", { a: "{{sec", b: "ret:pw}}" })).toThrow("spell a secret");
});
