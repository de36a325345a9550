import { afterAll, expect, test } from "bun:test";
import { $ } from "bun";
import { ROOT, startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { BINDINGS } from "./support/clients.ts";
import { envelope, message, oldMessage, rpc } from "./support/server.ts";

const TOKEN = "a-secret-token-0123";
const site = startSite({ "/": "<title>Corner shop</title><button>Buy</button>" });
const errand = await startErrand({ A2A_TOKEN: TOKEN, GRPC_ADDR: "127.0.0.1:0" });
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const TASK = `open "${site.url}" and report the title`;

test.each([
  ["/a2a", envelope("message/send", { message: oldMessage(TASK) })],
  ["/a2a/v1", envelope("sendMessage", { message: message(TASK) })],
])("plain curl gets a page's title from %s", async (path, body) => {
  const authorization = `Authorization: Bearer ${TOKEN}`;
  const { result } = await $`curl -sS ${errand.url + path} -H ${authorization} -d ${JSON.stringify(body)}`.json();
  expect(result.status.message.parts[0].text).toBe("Corner shop");
});

test.each(["0.3", "1.0"])("so does the example for %s", async (version) => {
  const example = `${ROOT}/docs/examples/a2a-${version}.sh`;
  const { result } = await $`sh ${example} ${errand.url} ${TASK}`.env({ PATH: process.env.PATH, TOKEN }).json();
  expect((version === "1.0" ? result.task : result).status.message.parts[0].text).toBe("Corner shop");
});

test.each(Object.keys(BINDINGS))("%s streams a browser task's steps, and calls tools on its page", async (binding) => {
  const agent = await BINDINGS[binding](errand.url, TOKEN);
  const seen = await Array.fromAsync(agent.stream(TASK));
  const lines = seen.flatMap(({ status }) => status?.message?.parts[0].text ?? []);
  expect([lines[0], lines.at(-1)]).toEqual([expect.stringContaining("browser.open"), "Corner shop"]);
  const reply = await agent.send([{ data: { tool: "browser.snapshot" } }], { contextId: seen[0].contextId });
  expect(reply.parts[0].text).toContain('button "Buy"');
});

test("the browser's tools are on the extended card only", async () => {
  const ids = ({ skills }) => skills.map(({ id }) => id);
  expect(ids(await (await errand.fetch("/.well-known/agent-card.json")).json())).toEqual(["browser-readonly"]);
  expect(ids((await rpc(errand, "agent/getAuthenticatedExtendedCard")).result)).toContain("browser.click");
});
