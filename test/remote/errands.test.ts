import { afterAll, expect, test } from "bun:test";
import { startErrand } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { connected, startCaller, toml } from "./caller.ts";

const site = startSite({ "/": "<title>Quarterly report</title><h1>Figures</h1>" });
const TOOLS = `export const tools = [{
  name: "math.double",
  description: "Doubles a number",
  input: { type: "object", properties: { n: { type: "number" } }, required: ["n"] },
  handler({ n }) {
    if (n < 0) throw new Error("Too small");
    return { doubled: n * 2 };
  },
}];`;
const worker = await startErrand(
  { A2A_TOKEN: "t0k", A2A_INLINE_MAX_BYTES: 0, TOOLS: "tools.js" },
  { files: { "tools.js": TOOLS } },
);
const card = await (await worker.fetch("/a2a/v1/.well-known/agent-card.json")).json();
const restOnly = (card) => ({
  ...card,
  supportedInterfaces: card.supportedInterfaces.filter(({ protocolBinding }) => protocolBinding === "HTTP+JSON"),
});
const rest = startSite({ "/card.json": () => Response.json(restOnly(card)) });
const boss = await startCaller([
  { name: "worker", server_type: "a2a", url: worker.url, env: { A2A_BEARER_TOKEN: "t0k" } },
  { name: "rest", server_type: "a2a", url: `${rest.url}/card.json`, env: { A2A_BEARER_TOKEN: "t0k" } },
]);
await connected(boss, 2);
afterAll(() => Promise.all([boss, worker, site, rest].map(({ stop }) => stop())));

test("a card that sends us to another origin gets no token there, and the error says why", async () => {
  const { threw } = await boss.call("rest__math.double", { n: 1 });
  expect(threw).toContain(`${worker.url} answered 401. Credentials go only to ${rest.url}`);
});

test("one Errand hands a browser task to another and gets a file back", async () => {
  const task = `open ${site.url}, report the title and save as pdf`;
  const { id, results, artifacts } = await boss.run([["worker__browser-readonly", { task }]]);
  expect(results[0]).toContain("Quarterly report");
  const [name] = /[\w-]+\.pdf/.exec(JSON.stringify(artifacts));
  expect(Buffer.from(await boss.file(id, name)).toString("latin1", 0, 5)).toBe("%PDF-");
});

test("its tools are typed", async () => {
  const { results } = await boss.run([{ n: 21 }, { n: "21" }, { n: -1 }].map((args) => ["worker__math.double", args]));
  expect(results).toEqual([
    { doubled: 42 },
    { threw: expect.not.stringMatching(/^worker: /) },
    { threw: "worker: Too small" },
  ]);
});

test("an agent that calls itself over HTTP+JSON is stopped at depth 5", async () => {
  const address = Promise.withResolvers();
  const front = startSite({
    async "/card.json"() {
      const own = await (await fetch(`${await address.promise}/a2a/v1/.well-known/agent-card.json`)).json();
      return Response.json(restOnly(own));
    },
  });
  const files = {
    "servers.toml": toml([{ name: "self", server_type: "a2a", url: `${front.url}/card.json` }]),
    "script.js": `export default (task, ctx) => ctx.call("self__fixed-script", { task });`,
  };
  await using errand = await startErrand(
    { TASK_MODE: "tools", HEADLESS_SCRIPT: "script.js", MCP_SERVERS: "servers.toml", CONCURRENCY: 6 },
    { files },
  );
  address.resolve(errand.url);
  await connected(errand, 1);
  const message = { messageId: "m", role: "ROLE_USER", parts: [{ text: "go round" }] };
  const { task } = await (await errand.post("/a2a/v1/message:send", { message })).json();
  expect(task.status.message.parts[0].text).toContain("in a circle");
  expect((await (await errand.fetch("/a2a/v1/tasks")).json()).totalSize).toBe(6);
  await front.stop();
});
