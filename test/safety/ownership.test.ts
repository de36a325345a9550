import { afterAll, beforeAll, expect, test } from "bun:test";
import { BINDINGS, refusal } from "../a2a/support/clients.ts";
import { startErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, MCP_ACCEPT, rpc, startScripted, TOKENS } from "./support.ts";

const site = startSite({
  "/hook": "",
  "/login": () => html("<title>In</title>", { headers: { "set-cookie": "user=ada" } }),
  "/who": ({ headers }) => `<title>${headers.get("cookie") ?? "nobody"}</title>`,
});
const errand = await startScripted({ TOKENS, GRPC_ADDR: "127.0.0.1:0" });
const [ada, ben] = ["ada", "ben"].map((name) => clientOf(errand, `token-of-${name}`));
const NO_SUCH_ID = Bun.randomUUIDv7();
let done;
let waiting;

beforeAll(async () => {
  done = (await ada.run("save secret.txt", { context_id: "shared" })).id;
  waiting = await ada.submit("ask", { context_id: "asking" });
  await until(async () => (await ada.get(`/tasks/${waiting}`)).status === "input_required");
  await ada.post(`/a2a/v1/tasks/${waiting}/pushNotificationConfigs`, { id: "hook", url: `${site.url}/hook` });
});
afterAll(async () => {
  await errand.stop();
  site.stop();
});

async function expectAdasUntouched() {
  expect((await ada.get(`/tasks/${waiting}`)).status).toBe("input_required");
  const { configs } = await ada.get(`/a2a/v1/tasks/${waiting}/pushNotificationConfigs`);
  expect(configs.map(({ id }) => id)).toEqual(["hook"]);
}

/** Ben must not be able to tell Ada's task from one that never was. */
async function expectNoTrace(attempt) {
  const replyFor = async (id) => JSON.stringify(await attempt(id)).replaceAll(id, "ID");
  const unknown = await replyFor(NO_SUCH_ID);
  expect(unknown).toContain("not found");
  for (const id of [done, waiting]) expect(await replyFor(id)).toBe(unknown);
}

test.each(Object.keys(BINDINGS))("%s: another caller's tasks and webhooks do not exist", async (binding) => {
  const client = await BINDINGS[binding](errand.url, "token-of-ben");
  const attempts = [
    (id) => client.get(id),
    (id) => client.cancel(id),
    (id) => client.subscribe(id).next(),
    (id) => client.send("an answer", { taskId: id }),
    (id) => client.send("an answer", { taskId: id, contextId: "wrong" }),
    (id) => client.setWebhook(id, { id: "bens", url: `${site.url}/hook` }),
    (id) => client.getWebhook(id, "hook"),
    (id) => client.listWebhooks(id),
    (id) => client.deleteWebhook(id, "hook"),
  ];
  for (const attempt of attempts) await expectNoTrace((id) => refusal(attempt(id)));
  if (client.list) expect((await client.list({ contextId: "asking" })).tasks).toBeUndefined();
  await expectAdasUntouched();
});

test("nor do they, or their files, through the task API, the chat routes, MCP or the console", async () => {
  const answering = (id) => [
    { role: "assistant", content: `(Reply to continue task ${id}.)` },
    { role: "user", content: "an answer" },
  ];
  const answer = (id) => ({ name: "run_browser_task", arguments: { task: "an answer", task_id: id } });
  const attempts = [
    (id) => ben.fetch(`/tasks/${id}`),
    (id) => ben.fetch(`/tasks/${id}/events`),
    (id) => ben.fetch(`/tasks/${id}/artifacts/secret.txt`),
    (id) => ben.cancel(id),
    (id) => ben.post(`/tasks/${id}/input`, { text: "an answer" }),
    (id) => ben.post("/v1/chat/completions", { messages: answering(id) }),
    (id) => ben.post("/v1/messages", { messages: answering(id) }),
    (id) => ben.post("/v1/responses", { input: "history", previous_response_id: `resp_${id}_0` }),
    (id) => ben.post("/v1/responses", { input: [{ type: "item_reference", id: `msg_${id}_0` }] }),
    (id) => ben.post("/mcp", rpc("tools/call", answer(id)), MCP_ACCEPT),
    (id) => ben.post("/console/api/watch-task", { id }),
    (id) => ben.post("/console/api/send", { text: "an answer", taskId: id }),
  ];
  for (const attempt of attempts) {
    await expectNoTrace((id) => attempt(id).then(async (response) => [response.status, await response.text()]));
  }
  expect(await ben.get("/tasks?context_id=asking")).toEqual([]);
  await expectAdasUntouched();
});

test("no path leads from a caller's own files to another's", async () => {
  const { id } = await ben.run("save own.txt");
  const [folder] = await Array.fromAsync(new Bun.Glob(`*/${done}/secret.txt`).scan(`${errand.dataDir}/files`));
  const up = (path) => encodeURIComponent(`../${path}`);
  expect(await (await ada.fetch(`/tasks/${done}/artifacts/secret.txt`)).text()).toBe("private");
  for (const path of [
    `${id}/artifacts/${up(`../${folder}`)}`,
    `${up(folder.replace("/secret.txt", ""))}/artifacts/secret.txt`,
    `${up("..")}/artifacts/errand.db`,
  ]) {
    expect((await ben.fetch(`/tasks/${path}`)).status).toBe(404);
  }
});

test("two callers who use one context id have two contexts", async () => {
  expect(await ben.run("history", { context_id: "shared" })).toMatchObject({ context: "new", output: "[]" });
  expect((await ada.run("history", { context_id: "shared" })).output).toContain("save secret.txt");
  expect(await (await ben.post("/session/close", { context_id: "asking" })).json()).toEqual({ closed: false });
  expect((await ben.get("/console/api/contexts")).map(({ contextId }) => contextId)).not.toContain("asking");
  // A new message in a context cancels its open question, but only in its own caller's.
  await ben.run("hello", { context_id: "asking" });
  await expectAdasUntouched();
});

test("an MCP session is its caller's alone", async () => {
  const hello = { protocolVersion: "2025-06-18", capabilities: {}, clientInfo: { name: "test", version: "1" } };
  const { headers } = await ada.post("/mcp", rpc("initialize", hello), MCP_ACCEPT);
  const session = { ...MCP_ACCEPT, "mcp-session-id": headers.get("mcp-session-id") };
  expect((await ben.post("/mcp", rpc("tools/list"), session)).status).toBe(404);
  expect((await ben.fetch("/mcp", { method: "DELETE", headers: session })).status).toBe(404);
  expect((await ada.post("/mcp", rpc("tools/list"), session)).status).toBe(200);
});

test("so are a browser's cookies, its screen and a saved login", async () => {
  await using browsing = await startErrand({ TOKENS });
  const [ada, ben] = ["ada", "ben"].map((name) => clientOf(browsing, `token-of-${name}`));
  const who = `open ${site.url}/who and report the title`;
  await ada.run(`open ${site.url}/login`, { context_id: "shop", save_profile_as: "shop" });
  for (const route of ["watch-screen", "control", "save-profile"]) {
    const body = { contextId: "shop", commands: [{ type: "take" }], name: "stolen" };
    expect(await (await ben.post(`/console/api/${route}`, body)).text()).toContain("There is no context");
  }
  const refusalOf = async (profile) => (await ben.run(who, { profile }).catch(String)).replace(profile, "NAME");
  expect(await refusalOf("shop")).toBe(await refusalOf("unknown"));
  expect((await ben.run(who, { context_id: "shop" })).output).toBe("nobody");
  const bensOwn = await ben.run(`open localhost:${site.port}/login`, { context_id: "shop", save_profile_as: "shop" });
  expect(bensOwn.status).toBe("succeeded");
  expect((await ada.run(who, { profile: "shop" })).output).toBe("user=ada");
});
