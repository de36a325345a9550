import { afterAll, beforeEach, expect, test } from "bun:test";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { startErrand } from "../support/errand.ts";
import { startOffice } from "./office.ts";
import { callTool, runTask, settled } from "./tasks.ts";

const office = startOffice();
const settings = { TOKENS: "ann=token-of-ann-0123456789,bob=token-of-bob-0123456789" };
let server = await startErrand(settings);
afterAll(() => Promise.all([server.stop(), office.stop()]));
beforeEach(() => void office.reset());

function as(caller) {
  const headers = { authorization: `Bearer token-of-${caller}-0123456789`, "content-type": "application/json" };
  const send = (method) => (path, body) => server.fetch(path, { method, headers, body: JSON.stringify(body) });
  return { headers, fetch: (path) => send("GET")(path), post: send("POST"), put: send("PUT"), delete: send("DELETE") };
}
const [ann, bob] = [as("ann"), as("bob")];
const json = async (response) => (await response).json();

async function save(name, task, more) {
  const { id } = await runTask(ann, task, more);
  office.reset();
  return await json(ann.post("/flows", { name, task_id: id }));
}
const adding = await save("hr.add", `open ${office.url}/new, fill Name with Bo, fill Email with b@x.test, click Save`);
const args = { name: "Cy", email: "cy@x.test" };

test("a saved task is JSON, with its parameters and the writes that it made", () => {
  expect(adding).toMatchObject({ name: "hr.add", version: 1, parameters: ["name", "email"] });
  expect(adding.steps[3]).toMatchObject({
    args: { target: 'button "Save"' },
    expect: { writes: [{ method: "POST", url: `${office.url}/add`, status: 200, carries: ["name", "email"] }] },
  });
  expect(JSON.stringify(adding)).not.toMatch(/\bBo\b|b@x/);
});

test("a method that was edited by hand may be in lower case", async () => {
  await ann.put("/flows/hr.edited", JSON.parse(JSON.stringify(adding).replace('"POST"', '"post"')));
  expect(await runTask(ann, undefined, { tool: "hr.edited", args })).toMatchObject({ status: "succeeded" });
  await ann.delete("/flows/hr.edited");
});

test("a flow is a tool of its caller in every API, and of nobody else", async () => {
  const mcp = new Client({ name: "test", version: "1" });
  await mcp.connect(
    new StreamableHTTPClientTransport(new URL(`${server.url}/mcp`), { requestInit: { headers: ann.headers } }),
  );
  expect((await mcp.listTools()).tools.find(({ name }) => name === "hr_add").annotations.readOnlyHint).toBe(false);
  await mcp.callTool({ name: "hr_add", arguments: args });
  await mcp.close();
  await callTool(ann, "hr.add", args);
  await runTask(ann, undefined, { tool: "hr.add", args });
  expect(office.writes).toEqual(Array(3).fill({ path: "/add", ...args }));
  for (const path of ["/tools", "/flows", "/a2a/v1/extendedAgentCard"]) {
    const texts = await Promise.all([ann, bob].map(async (caller) => (await caller.fetch(path)).text()));
    expect(texts.map((text) => text.includes("hr.add"))).toEqual([true, false]);
  }
  expect(await (await server.fetch("/.well-known/agent-card.json")).text()).not.toContain("hr.add");
  const refused = [
    bob.post("/tasks", { tool: "hr.add", args }),
    bob.fetch("/flows/hr.add"),
    bob.delete("/flows/hr.add"),
  ];
  expect((await Promise.all(refused)).map(({ status }) => status)).toEqual([400, 404, 404]);
});

test("a record that is only clicked is a parameter, named after its column, and keeps its row", async () => {
  const clicked = await save("hr.remove", `open ${office.url}/people, click "Delete" in "Temp"`);
  const searched = await save("hr.find", `open ${office.url}/people, fill Search with Temp, press Enter, click Delete`);
  expect([clicked.parameters, searched.parameters]).toEqual([["person"], ["search"]]);
  const { error } = await runTask(ann, undefined, { tool: "hr.find", args: { search: "Smith" } });
  expect([error, office.writes]).toEqual([expect.stringContaining('matches button "Delete" in "Smith"'), []]);
});

test("a template's parameters are its own, and a user's name is not put into addresses", async () => {
  const template = `open ${office.url}/new, fill Name with {{Who}}, click Save`;
  const { parameters, steps } = await save("hr.who", template, { args: { Who: "Save" } });
  expect([parameters, steps[2].args.target]).toEqual([["Who"], "Save"]);
  const login = `open ${office.url}/admin/, fill User with admin, fill Password with pass-word, click Log in`;
  const flow = await save("post", `${login}, open ${office.url}/admin/note, fill Text with Hi, click Post`);
  expect(JSON.stringify(flow)).not.toContain("pass-word");
  const each = ["admin", "admin", "bob"].map((user) => ({ user, password: "pass-word", text: "Hello" }));
  await runTask(ann, undefined, { tool: "post", each });
  expect(office.writes.map(({ user }) => user)).toEqual(["admin", "admin", "bob"]);
});

test("a position outside a list is saved as it was written", async () => {
  const { steps } = await save("tag", `open ${office.url}/lists, click button "add" #1`);
  expect(steps[1].args.target).toBe('button "add" #1');
});

test("a flow can be a task's login", async () => {
  const task = `open ${office.url}/admin/, fill User with bob, fill Password with pass-word, click Log in`;
  await runTask(ann, task, { flow: "sign.in" });
  await runTask(ann, `open ${office.url}/admin/note, fill Text with Hi, click Post`, { login: "sign.in" });
  expect(office.writes.map(({ user }) => user)).toEqual(["bob"]);
});

test("with no model, a changed page fails with its step and its text", async () => {
  office.look.button = "Store";
  const { error, effect } = await runTask(ann, undefined, { tool: "hr.add", args });
  expect([error, effect]).toEqual([
    expect.stringMatching(/^Step 4 \(browser.click button "Save"\).*shows.*Store/),
    "none",
  ]);
});

test("a flow that could never run, or would need the operator's rights, is refused", async () => {
  const statusOf = async (name, step) =>
    (await ann.put(`/flows/${name}`, { task: "x", steps: step ? [step] : [] })).status;
  const statuses = [
    await statusOf("browser.click"),
    await statusOf("a", { tool: "shell.run", args: { command: "true" } }),
    await statusOf("a", { tool: "browser.click", args: {} }),
    await statusOf("a", { tool: "browser.open", args: { url: "http://ann:pw@127.0.0.1/" } }),
    (await ann.post("/tasks", { tool: "hr.add", args, flow: "a" })).status,
  ];
  expect(statuses).toEqual([400, 400, 400, 400, 400]);
  await ann.put("/flows/peek", { task: "x", steps: [{ tool: "browser.evaluate", args: { expression: "1" } }] });
  await ann.put("/flows/self", { task: "x", steps: [{ tool: "errand.run", args: { code: "await self()" } }] });
  expect((await runTask(ann, undefined, { tool: "peek" })).error).toContain("only for scripts");
  expect((await runTask(ann, undefined, { tool: "self" })).error).toContain("cannot call a flow");
});

test("an edit is the next version, which asks before it saves and outlasts a restart", async () => {
  const steps = adding.steps.toSpliced(3, 0, { tool: "ask", args: { question: "Add {{name}}?" } });
  expect((await json(ann.put("/flows/hr.add", { ...adding, steps }))).version).toBe(2);
  await server.stop();
  server = await startErrand({ ...settings, DATA_DIR: server.dataDir });
  const { id, question } = await runTask(ann, undefined, { tool: "hr.add", args });
  await ann.post(`/tasks/${id}/input`, { text: "no" });
  expect([question, (await settled(ann, id)).status, office.writes]).toEqual(["Add Cy?", "failed", []]);
  expect((await json(ann.fetch("/flows/hr.add?version=1"))).steps).toHaveLength(adding.steps.length);
  await ann.delete("/flows/hr.add");
  expect((await ann.fetch("/flows/hr.add?version=1")).status).toBe(404);
});
