import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { createParser } from "eventsource-parser";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { rawRequest } from "./raw-http.ts";
import { clientOf, MCP_ACCEPT, sendsOf, startScripted } from "./support.ts";

/** Would end a header, an event, a log line or a label, and start one of its own. */
const FORGERY =
  'a"} 1\r\nx-forged: 1\r\n\r\nevent: forged\rid: forged\ndata: forged\n\n{"msg":"forged"}\nforged 1\u2028\x1b[2J';

const errand = await startScripted({ LOG_LEVEL: "debug" });
afterAll(() => errand.stop());
const client = clientOf(errand);

/** Every event is whole JSON, and one of them carries the text unchanged. */
async function expectCarried(response, text) {
  const events = [];
  const onError = (error) => expect.unreachable(error.message);
  createParser({ onEvent: (event) => events.push(event), onError }).feed(await response.text());
  for (const { event, id, data } of events) {
    expect([event, id]).not.toContain("forged");
    if (data !== "[DONE]") expect(JSON.parse(data)).toBeObject();
  }
  expect(events.map(({ data }) => data).join()).toContain(JSON.stringify(text).slice(1, -1));
}

test.each(["say", "fail"])("what a task has to %s stays inside its events, on every API", async (command) => {
  const task = `${command} ${FORGERY}`;
  for (const [path, body] of sendsOf(task, true))
    await expectCarried(await client.post(path, body, MCP_ACCEPT), FORGERY);
  const id = await client.submit(task, { context_id: FORGERY });
  await expectCarried(await client.fetch(`/tasks/${id}/events`), FORGERY);
  await expectCarried(await client.post("/console/api/watch-task", { id }), FORGERY);
});

test("a caller's text forges no log line and no metric", async () => {
  await client.run(`throw ${FORGERY}`, { context_id: FORGERY });
  await client.fetch(`/${encodeURIComponent(FORGERY)}`);
  await client.post("/mcp", { jsonrpc: "2.0", id: FORGERY, method: FORGERY }, MCP_ACCEPT);
  for (const line of errand.log().trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
  const metrics = await (await client.fetch("/metrics")).text();
  for (const line of metrics.trim().split("\n"))
    expect(line).toMatch(/^(# (HELP|TYPE) .*|errand_\w+(\{state="\w+"\})? [\d.]+)$/);
});

test("a context's id stays inside the Link header", async () => {
  for (const _ of [1, 2]) await client.run("hello", { context_id: `>; ${FORGERY}` });
  const { headers } = await client.fetch(`/tasks?${new URLSearchParams({ limit: 1, context_id: `>; ${FORGERY}` })}`);
  const [, next] = /^<([^<>\s]+)>; rel="next"$/.exec(headers.get("link"));
  expect(new URL(next).searchParams.get("context_id")).toBe(`>; ${FORGERY}`);
});

test.each([
  FORGERY,
  "../../escape.html",
  "..\\escape",
  "/",
  "..",
  "-rf",
  "a\0b",
  "gpj.\u202eexe",
  "\ud800",
  "%2e%2e%2f",
  "é".repeat(300),
])("a file named %j lands in its workspace, and downloads as an attachment", async (filename) => {
  const parts = [{ text: "hello" }, { raw: btoa("<script>"), filename, mediaType: `text/html\r\nx-forged: 1` }];
  const { task } = await (
    await client.post("/message:send", { message: { messageId: "m", role: "ROLE_USER", parts } })
  ).json();
  const [owner, ...others] = readdirSync(`${errand.dataDir}/files`);
  const [name] = readdirSync(`${errand.dataDir}/files/${owner}/${task.id}`);
  expect(others).toEqual([]);
  expect(name).toMatch(/^[^.-][^\p{Cc}\p{Bidi_Control}\\]*$/u);
  const { head, body } = await rawRequest(errand.url, {
    path: `/tasks/${task.id}/artifacts/${encodeURIComponent(name)}`,
  });
  expect(body).toBe("<script>");
  expect(head).toMatch(/^content-disposition: attachment; filename="[\w .-]+"; filename\*=UTF-8''[\w%.~!-]+\r?$/im);
  expect(head).toMatch(/^content-security-policy: sandbox/im);
  expect(head).not.toMatch(/^x-forged/im);
});

test("a page's text stays text too", async () => {
  const site = startSite({
    "/": `<body><script>alert(${JSON.stringify(FORGERY)}); throw ${JSON.stringify(FORGERY)}</script>`,
  });
  await using browsing = await startErrand({ LOG_LEVEL: "debug" });
  const browser = clientOf(browsing);
  const id = await browser.submit(`open ${site.url}`);
  await expectCarried(await browser.fetch(`/tasks/${id}/events`), "event: forged");
  site.stop();
  for (const line of browsing.log().trim().split("\n")) expect(JSON.parse(line)).toHaveProperty("level");
});
