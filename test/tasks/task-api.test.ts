import { afterAll, expect, test } from "bun:test";
import { startSite } from "../support/site.ts";
import { framesOf, startScripted } from "./support.ts";

const errand = await startScripted({
  TASK_MODE: "chat",
  POLICY_DOMAIN_ALLOWLIST: "127.0.0.1,shop.example",
  WALL_CLOCK_SECS: 100,
  TOKEN_BUDGET: 5000,
});
afterAll(() => errand.stop());

test("a task has the documented shape", async () => {
  const response = await errand.post("/tasks", { task: 'await ctx.saveFile("a.txt", "x"); return "hi"', mode: null });
  const { id, ...rest } = await response.json();
  expect(rest).toEqual({});
  expect(await errand.finished(id)).toMatchObject({
    id,
    status: "succeeded",
    attempts: 1,
    output: "hi",
    artifacts: ["a.txt"],
    usage: { model_calls: 0, steps: 0 },
  });
});

test("a task made through one API is the same task through the other", async () => {
  const viaApi = await errand.run('return "one"');
  expect((await errand.rpc("tasks/get", { id: viaApi.id })).result.status.message.parts[0].text).toBe("one");
  const viaA2a = await errand.send('return "two"');
  expect(await errand.get(viaA2a.id)).toMatchObject({ output: "two", context_id: viaA2a.contextId });
});

test("a rejected task shows as failed, with its reason", async () => {
  const task = await errand.run('ctx.reject("not my job")');
  expect(task).toMatchObject({ status: "failed", error: "not my job", attempts: 1 });
  expect((await errand.rpc("tasks/get", { id: task.id })).result.status.state).toBe("rejected");
});

test.each([
  [{ mode: "browser" }, "mode"],
  [{ policy: { allow_shell: true } }, "policy.allow_shell"],
  [{ policy: { allow_fs_write: true } }, "policy.allow_fs_write"],
  [{ policy: { allow_upload: true } }, "policy.allow_upload"],
  [{ policy: { domain_allowlist: ["other.example"] } }, "policy.domain_allowlist"],
  [{ policy: { domain_allowlist: ["evilshop.example"] } }, "policy.domain_allowlist"],
  [{ wall_clock_secs: 101 }, "wall_clock_secs"],
  [{ token_budget: 5001 }, "token_budget"],
  [{ profile: "operators" }, "profile"],
])("asking for %j is a 403", async (more, field) => {
  const response = await errand.post("/tasks", { task: "return 1", ...more });
  expect([response.status, (await response.json()).error.field]).toEqual([403, field]);
});

test("a request can narrow the mode and the allow-list", async () => {
  const site = startSite({ "/": "<p>Hello" });
  const open = `return ctx.call("browser.open", { url: "${site.url}" })`;
  expect((await errand.run(open, { mode: "tools" })).error).toContain("not allowed by policy");
  const narrowed = await errand.run(open, { policy: { domain_allowlist: ["WWW.Shop.example"] } });
  expect([narrowed.error, site.requests]).toEqual([expect.stringContaining("ERRAND_POLICY_DOMAIN_ALLOWLIST"), []]);
  expect((await errand.run(open)).output).toContain("Hello");
  site.stop();
});

test.each([
  [{}, "task"],
  [{ task: "  " }, "task"],
  [{ task: 5 }, "task"],
  [{ task: "x", policy: { domain_allow_list: [] } }, "domain_allow_list"],
  [{ task: "x", wall_clock_secs: "9" }, "wall_clock_secs"],
  [{ task: "x", save_profile_as: "../x" }, "cannot name a profile"],
  [{ task: "x", output_schema: { $ref: "#/nowhere" } }, "schema"],
  [{ task: "x", output_schema: { properties: { a: { type: "strng" } } } }, "properties.a.type"],
  [{ task: "x", output_schema: { items: { pattern: "(" } } }, "pattern"],
  [{ task: "x", policy: { domain_allowlist: ["http://shop.example/"] } }, "not a host name"],
])("%j is a 400 that names the cause", async (body, cause) => {
  const response = await errand.post("/tasks", body);
  expect(response.status).toBe(400);
  expect((await response.json()).error.message).toContain(cause);
});

test("an answer is held to the output schema", async () => {
  const output_schema = { type: "object", properties: { price: { type: "number" } }, required: ["price"] };
  expect((await errand.run("return { price: 3 }", { output_schema })).output).toEqual({ price: 3 });
  expect((await errand.run('return { price: "3" }', { output_schema })).error).toMatch(/output schema.*price/);
});

test("events tell the whole story, and Last-Event-ID gives the rest of it", async () => {
  const id = await errand.submit(
    'ctx.progress("a\\n\\ndata: b"); await ctx.call("nope").catch(() => {}); return "end"',
  );
  const frames = await framesOf(await errand.fetch(`/tasks/${id}/events`));
  expect(frames.map(({ event, data }) => [event, data.status ?? data.text ?? data.tool])).toEqual([
    ["status", "queued"],
    ["status", "running"],
    ["step", "a\n\ndata: b"],
    ["step", "nope"],
    ["status", "succeeded"],
  ]);
  expect(frames.at(-1).data).toEqual(await errand.get(id));
  const after = (seen) => errand.fetch(`/tasks/${id}/events`, { headers: { "last-event-id": seen } });
  expect([(await after("soon")).status, (await after("999")).status]).toEqual([400, 400]);
  const rest = await after(frames[2].id);
  expect(await framesOf(rest)).toEqual(frames.slice(3));
});

test("the list filters, and pages through its Link header", async () => {
  const ids = [];
  for (const n of [1, 2, 3, 4, 5]) ids.unshift((await errand.run(`return ${n}`, { context_id: "listed" })).id);
  await errand.run("ctx.reject('no')", { context_id: "listed" });
  const seen = [];
  for (let url = `${errand.url}/tasks?context_id=listed&status=succeeded&limit=2`; url; ) {
    const response = await fetch(url);
    expect(response.headers.get("x-total-count")).toBe("5");
    seen.push(...(await response.json()).map(({ id }) => id));
    url = /<(.*)>/.exec(response.headers.get("link") ?? "")?.[1];
  }
  expect(seen).toEqual(ids);
  expect((await errand.fetch("/tasks?cursor=junk")).status).toBe(400);
  expect((await (await errand.fetch("/tasks?limit=101")).json()).error.message).toBe(
    "limit: expected a number from 1 to 100.",
  );
});

test("an unknown task is a 404, and a finished one cannot be canceled or answered", async () => {
  expect((await errand.fetch("/tasks/none")).status).toBe(404);
  expect((await errand.fetch("/tasks/none/events")).status).toBe(404);
  const { id } = await errand.run("return 1");
  expect((await errand.cancel(id)).status).toBe(409);
  expect((await errand.post(`/tasks/${id}/input`, { text: "late" })).status).toBe(409);
});

test("health, metrics and the API description are served", async () => {
  expect((await errand.fetch("/healthz")).status).toBe(200);
  expect((await errand.fetch("/readyz")).status).toBe(200);
  const before = await errand.metric('tasks_total{state="succeeded"}');
  await errand.run("return 1");
  expect(await errand.metric('tasks_total{state="succeeded"}')).toBe(before + 1);
  const { openapi, paths } = await (await errand.fetch("/openapi.json")).json();
  expect(openapi).toBe("3.1.0");
  expect(paths["/tasks"].post.requestBody.content["application/json"].schema.properties).toHaveProperty("task");
  expect(paths["/tasks"].post.requestBody.content).toHaveProperty(["multipart/form-data"]);
  expect(paths["/tasks/{id}/artifacts/{name}"].get.parameters.map(({ name }) => name)).toEqual(["id", "name"]);
});
