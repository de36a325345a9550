import { afterAll, describe, expect, test } from "bun:test";
import { TaskOptionsSchema } from "../../src/core/task-options.ts";
import { BINDINGS, refusal } from "../a2a/support/clients.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { camelCase, mcpClient } from "./support.ts";

const site = startSite({
  "/login": () => html("<h1>Welcome</h1>", { headers: { "set-cookie": "who=ada" } }),
  "/me": (request) => `<title>${request.headers.get("cookie") ?? "nobody"}</title>`,
  "/shop": `<form method="post" action="/order"><button>Order</button></form>`,
  "/order": "Ordered",
});
const TOOLS = `export const tools = [{
  name: "show.options",
  description: "The task's options",
  readOnly: true,
  handler: (_, { options: { origin, unnamedContext, ...options } }) => JSON.stringify(options),
}];`;
const errand = await startScripted(
  {
    TASK_MODE: "browser",
    TOOLS: "tools.ts",
    A2A_TOKEN: "t0k",
    TOKENS: "ada=ad4",
    A2A_ADDR: "127.0.0.1:0",
    MCP_ADDR: "127.0.0.1:0",
    GRPC_ADDR: "127.0.0.1:0",
    BASE_PROFILES: "profiles",
    OFFERED_PROFILES: "bank",
    PROXIES: "berlin=http://127.0.0.1:9",
  },
  {
    files: {
      "tools.ts": TOOLS,
      "profiles/bank.json": JSON.stringify({ cookies: [{ name: "who", value: "boss", domain: "127.0.0.1" }] }),
    },
  },
);
const mcp = await mcpClient(errand.url, "t0k");
const a2a = await BINDINGS["1.0 JSON-RPC"](errand.url, "t0k");
afterAll(async () => {
  await mcp.client.close();
  await Promise.all([errand.stop(), site.stop()]);
});

const open = (path) =>
  `return /who=\\w+|nobody|$/.exec(await ctx.call("browser.open", { url: "${site.url}${path}" }))[0];`;
const ORDER = `await ctx.call("browser.open", { url: "${site.url}/shop" }); await ctx.call("browser.click", { target: "Order" })`;
const answerOf = (task) => task.status.message.parts[0].text;
const SHOW = `return await ctx.call("show.options", {})`;

const GIVEN = {
  mode: "chat",
  policy: { allow_upload: false, domain_allowlist: ["localhost"] },
  browser: { user_agent: "Tester", color_scheme: "dark" },
  wall_clock_secs: 30,
  token_budget: 500,
  no_retry: true,
  idempotent: true,
  end_session: true,
  trace: "off",
  labels: { cost_centre: "7" },
};
const IN_CAMEL_CASE = JSON.parse(JSON.stringify(GIVEN).replace(/"(?!cost)\w+":/g, camelCase));
const RESOLVED = JSON.parse((await errand.run(SHOW, GIVEN)).output);

describe("the same options give the same task", () => {
  test("through the task API", () => {
    expect(RESOLVED).toMatchObject({
      policy: { mode: "chat", domainAllowlist: ["localhost"] },
      browser: GIVEN.browser,
      labels: GIVEN.labels,
      ...{ wallClockSecs: 30, tokenBudget: 500, retry: "never", endContext: true, trace: "off" },
    });
  });

  test.each(Object.keys(BINDINGS))(
    "over A2A %s, in either spelling and beside keys that are not ours",
    async (name) => {
      const client = await BINDINGS[name](errand.url, "t0k");
      for (const metadata of [GIVEN, { ...IN_CAMEL_CASE, requestedBy: { team: "sales" }, profile: null }]) {
        expect(JSON.parse(answerOf(await client.send(SHOW, { metadata })))).toEqual(RESOLVED);
      }
    },
  );

  test("over MCP", async () => {
    expect(JSON.parse((await mcp.run(SHOW, GIVEN)).text)).toEqual(RESOLVED);
  });

  test("as flags of errand run, with JSON also from a file as Windows saves it", async () => {
    const { policy, ...others } = GIVEN;
    const flags = Object.entries(others).flatMap(([name, value]) => [
      `--${name.replaceAll("_", "-")}`,
      ...(value === true ? [] : [typeof value === "string" ? value : JSON.stringify(value)]),
    ]);
    const cwd = tempDir({ "policy.json": `\uFEFF${JSON.stringify(policy)}\r\n` });
    const settings = {
      HEADLESS_SCRIPT: `${errand.cwd}/script.ts`,
      TOOLS: `${errand.cwd}/tools.ts`,
      POLICY_DOMAIN_ALLOWLIST: "127.0.0.1,localhost",
    };
    const { stdout } = await runErrand(["run", SHOW, ...flags, "--policy", "@policy.json"], { settings, cwd });
    expect(JSON.parse(stdout)).toEqual(RESOLVED);
    const refused = await runErrand(["run", SHOW, "--policy", '{"domain_alowlist": []}'], { settings });
    expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("domain_alowlist")]);
  });
});

test("every API describes every option", async () => {
  const names = Object.keys(TaskOptionsSchema.properties);
  const openApi = await (await errand.fetch("/openapi.json")).json();
  const { schema } = openApi.paths["/tasks"].post.requestBody.content["application/json"];
  expect(schema.properties).toContainKeys(names);
  expect((await mcp.client.listTools()).tools[0].inputSchema.properties).toContainKeys(names);
  const { capabilities } = await (await errand.fetch("/.well-known/agent-card.json")).json();
  const { params } = capabilities.extensions.find(({ uri }) => uri === "urn:errand:a2a:task-options:v1");
  expect(JSON.parse(params.schema).properties).toContainKeys(names.map(camelCase));
  const { stdout } = await runErrand(["run", "--help"]);
  for (const name of names) expect(stdout).toContain(`--${name.replaceAll("_", "-")}`);
});

test("a restriction stops the order, wherever it is written", async () => {
  const message = { role: "user", messageId: "m", parts: [{ kind: "text", text: ORDER }] };
  const onRequest = await errand.rpc("message/send", { message, metadata: { mode: "chat" } });
  expect(onRequest.result.status.state).toBe("failed");
  for (const metadata of [
    { mode: "chat" },
    { policy: { domainAllowlist: ["localhost"] } },
    { "urn:errand:a2a:task-options:v1": { mode: "chat" } },
  ]) {
    expect((await a2a.send(ORDER, { metadata })).status.state).toBe("failed");
  }
  expect((await mcp.run(ORDER, { mode: "chat", context_id: "restricted" })).isError).toBe(true);
  const call = [{ data: { tool: "browser.click", args: { target: "Order" } } }];
  expect((await a2a.send(call, { metadata: { mode: "chat" } })).parts[0].data.type).toBe("ForbiddenError");
  expect(site.requests.filter(({ path }) => path === "/order")).toEqual([]);
  expect((await a2a.send(ORDER)).status.state).toBe("completed");
});

test.each([
  [{ mode: "agent" }, "more than this server allows"],
  [{ mode: "readonly" }, "must be one of"],
  [{ policy: { allow_shell: true } }, "more than this server allows"],
  [{ policy: { domain_allowlist: ["shop.example"] } }, "more than this server allows"],
  [{ policy: { domains: ["localhost"] } }, "is not a known field"],
  [{ domain_allowlist: ["localhost"] }, "domain_allowlist"],
  [{ profile: "bank" }, "cannot name the operator's"],
  [{ save_profile_as: "bank" }, "is taken"],
  [{ browser: { proxy: "berlin" } }, "cannot name a proxy"],
])("A2A and MCP refuse %j", async (options, why) => {
  expect((await refusal(a2a.send("return 1", { metadata: options }))).message).toContain(why);
  expect(await mcp.run("return 1", options)).toMatchObject({ isError: true, text: expect.stringContaining(why) });
});

test("an option that comes too late, or that needs a task, is refused", async () => {
  const metadata = { policy: { domainAllowlist: ["localhost"] }, labels: { a: "b" } };
  const { id: taskId } = await a2a.send(`return await ctx.ask("Go?")`, { metadata });
  const late = await refusal(a2a.send("yes", { taskId, metadata: { mode: "chat" } }));
  expect(late.message).toContain("cannot change its task's policy");
  expect((await mcp.run("yes", { task_id: taskId, token_budget: 5 })).text).toContain("cannot change");
  expect(answerOf(await a2a.send("yes", { taskId, metadata }))).toBe("yes");

  const call = [{ data: { tool: "browser.open", args: { url: site.url } } }];
  expect((await refusal(a2a.send(call, { metadata: { saveProfileAs: "x" } }))).message).toContain("asTask");
});

test("a separate port gains no login of the operator's", async () => {
  await errand.run(open("/login"), { save_profile_as: "operators" });
  await clientOf(errand, { authorization: "Bearer ad4" }).run(open("/login"), { save_profile_as: "adas" });
  await errand.run(open("/me"), { profile: "bank", context_id: "banking" });
  const asOperator = { metadata: { profile: "operators" } };
  expect(answerOf(await a2a.send(open("/me"), asOperator))).toBe("who=ada");

  for (const binding of ["1.0 JSON-RPC", "1.0 gRPC"]) {
    const apart = await BINDINGS[binding](errand.urls.a2a, "t0k");
    expect((await refusal(apart.send(open("/me"), asOperator))).message).toContain("that this port may use");
    const overwrite = apart.send(open("/login"), { metadata: { saveProfileAs: "operators" } });
    expect((await refusal(overwrite)).message).toContain("is taken");
  }
  await using mcpApart = await mcpClient(errand.urls.mcp, "t0k");
  expect((await mcpApart.run(open("/me"), { profile: "operators" })).text).toContain("that this port may use");
  expect((await mcpApart.run(open("/me"), { context_id: "banking" })).text).toBe("nobody");

  const ada = await BINDINGS["0.3 JSON-RPC"](errand.urls.a2a, "ad4");
  expect(answerOf(await ada.send(open("/me"), { metadata: { profile: "adas" } }))).toBe("who=ada");
});
