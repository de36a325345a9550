import { afterAll, expect, test } from "bun:test";
import Anthropic from "@anthropic-ai/sdk";
import OpenAI from "openai";
import { BINDINGS } from "../a2a/support/clients.ts";
import { launchOperatorBrowser, openConsole } from "../console/operator.ts";
import { runErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { startScripted } from "../tasks/support.ts";
import { mcpClient } from "./support.ts";

const site = startSite({
  "/": `<form method="post" action="/order"><label>Item <input name="item" value="Lamp"></label><button>Order</button></form>`,
  "/order": () => html("Ordered"),
});
const TOOLS = `export const tools = [{ name: "slow.count", description: "Counts", async handler(_, ctx) {
  ctx.progress("one");
  ctx.progress("two");
  await fetch(ctx.message.parts[0].data.args.until);
  return "done";
} }];`;
const errand = await startScripted(
  { TASK_MODE: "browser", GRPC_ADDR: "127.0.0.1:0", TOOLS: "tools.ts" },
  { files: { "tools.ts": TOOLS } },
);
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const ORDER = `await ctx.call("browser.open", { url: "${site.url}" }); await ctx.call("browser.click", { target: "Order" });`;
const WARNS = `${ORDER} await ctx.call("browser.open", { url: "${site.url}/gone" }).catch(() => {}); return "Ordered"`;
const FAILS = `${ORDER} throw new Error("No confirmation")`;
const receipt = [
  expect.objectContaining({ step: 2, method: "POST", url: `${site.url}/order`, status: 200, fields: { item: "Lamp" } }),
];
const WARNED = { receipt, warnings: [expect.stringContaining("404")] };
const FAILED = { receipt, warnings: [], effect: "partial" };

test("the task API tells what was sent, and its description has those fields", async () => {
  const warned = await errand.run(WARNS);
  expect(warned).toMatchObject(WARNED);
  expect(warned).not.toHaveProperty("effect");
  expect(await errand.run(FAILS)).toMatchObject(FAILED);
  expect(await errand.run("throw new Error('Early')")).toMatchObject({ receipt: [], effect: "none" });
  const { paths } = await (await errand.fetch("/openapi.json")).json();
  const { schema } = paths["/tasks/{id}"].get.responses[200].content["application/json"];
  expect(schema.properties).toContainKeys(["receipt", "warnings", "effect"]);
});

test.each(Object.keys(BINDINGS))(
  "A2A %s has them in the task's metadata, and in a stream's last update",
  async (name) => {
    const client = await BINDINGS[name](errand.url);
    expect((await client.send(WARNS)).metadata).toMatchObject(WARNED);
    expect((await Array.fromAsync(client.stream(FAILS))).at(-1).metadata).toMatchObject(FAILED);
  },
);

test("MCP has them in its structured content, with the task's id and usage", async () => {
  await using mcp = await mcpClient(errand.url);
  const { content, structuredContent } = await mcp.run(WARNS);
  expect(structuredContent).toMatchObject({ ...WARNED, output: "Ordered", usage: { steps: 3 } });
  expect((await errand.get(structuredContent.task_id)).output).toBe("Ordered");
  expect(content.map(({ text }) => text)).toEqual(["Ordered", expect.stringMatching(/^Warning: .*404/s)]);
  const failed = await mcp.run(FAILS);
  expect(failed).toMatchObject({ isError: true, structuredContent: { ...FAILED, error: "No confirmation" } });
  expect(failed.content[1].text).toContain("before you repeat");
});

test("an operator's tool reports progress over MCP while it runs", async () => {
  await using mcp = await mcpClient(errand.url);
  const lines = [];
  const heard = Promise.withResolvers();
  await using gate = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => heard.promise });
  const onprogress = ({ message }) => lines.push(message) === 2 && heard.resolve(new Response("go"));
  await mcp.client.callTool({ name: "slow_count", arguments: { until: gate.url.href } }, { onprogress });
  expect(lines).toEqual(["one", "two"]);
});

test("OpenAI and Anthropic clients find them in the field errand, of a reply and of an error", async () => {
  const openai = new OpenAI({ baseURL: `${errand.url}/v1`, apiKey: "none" });
  const anthropic = new Anthropic({ baseURL: errand.url, apiKey: "none" });
  const request = (content) => ({ model: "errand", max_tokens: 1, messages: [{ role: "user", content }] });
  expect((await openai.chat.completions.create(request(WARNS))).errand).toMatchObject(WARNED);
  expect((await anthropic.messages.create(request(WARNS))).errand).toMatchObject(WARNED);
  const bodyOf = ({ error }) => error;
  expect((await openai.responses.create({ model: "errand", input: FAILS }).catch(bodyOf)).errand).toMatchObject(FAILED);
  expect((await anthropic.messages.create(request(FAILS)).catch(bodyOf)).error.errand).toMatchObject(FAILED);
});

test("errand run prints them", async () => {
  const { stderr, stdout } = await runErrand(["run", `open ${site.url}, click Order, click Nothing`, "--json"]);
  expect(JSON.parse(stdout)).toMatchObject(FAILED);
  expect(stderr).toContain(`Sent POST ${site.url}/order (HTTP 200)`);
  expect(stderr).toContain("The site kept some of this task's work");
});

test("the console shows them on the task's page", async () => {
  const { id } = await errand.run(`${WARNS.replace("return", "throw")}`);
  await using browser = await launchOperatorBrowser();
  await using operator = await openConsole(browser, `${errand.url}/#task?id=${id}`);
  expect(await operator.sees(".receipt", "/order")).toMatch(/accepted\s+POST 127.+HTTP 200 · step 2\s+item\s+Lamp/s);
  expect(await operator.sees(".cautions")).toContain("before you repeat");
});
