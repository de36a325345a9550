import { afterAll, expect, test } from "bun:test";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { startAgent } from "./agents.ts";
import { startCaller, toml } from "./caller.ts";

const agent = startAgent("1.0");
const slowCard = Promise.withResolvers();
let isUp = false;
const cardAt = (url) =>
  Response.json({ ...agent.card, supportedInterfaces: [{ ...agent.card.supportedInterfaces[0], url }] });
const site = startSite({
  "/nonsense.json": () => Response.json({ name: 7, skills: "many" }),
  "/silent.json": () => new Promise(() => {}),
  "/slow.json": () => slowCard.promise.then(() => Response.json(agent.card)),
  "/later.json": () => (isUp ? Response.json(agent.card) : new Response("Starting", { status: 503 })),
  "/locked.json": () => new Response("No", { status: 401 }),
  "/good.json": () => Response.json(agent.card),
  "/garbles.json": () => cardAt("/garbles"),
  "/garbles": () => new Response("data: <html>\n\n", { headers: { "content-type": "text/event-stream" } }),
  "/mcp": "<h1>Welcome</h1>",
});
afterAll(() => Promise.all([agent.stop(), site.stop()]));

const a2a = (name, more) => ({ name, server_type: "a2a", url: `${site.url}/${name}.json`, ...more });

test("remotes that are slow, down or garbled block nothing, and are retried", async () => {
  const errand = await startCaller(["slow", "later", "nonsense", "garbles"].map((name) => a2a(name)));
  try {
    const early = await errand.start([["slow__work", { task: "status waited for" }]]);
    slowCard.resolve();
    expect((await errand.finish(early)).results).toEqual(["waited for"]);

    expect(await errand.call("garbles__work", { task: "buy it" })).toEqual({
      threw: expect.stringContaining("not sent again"),
    });
    expect(site.requests.filter(({ path }) => path === "/garbles")).toHaveLength(1);

    expect(await errand.call("later__work", { task: "status up" })).toHaveProperty("threw");
    isUp = true;
    await until(() => errand.log().includes("Connected to later"));
    expect(await errand.call("later__work", { task: "status up" })).toBe("up");
  } finally {
    await errand.stop();
  }
});

test("a connection that closes on the request does not get it twice", async () => {
  let sends = 0;
  const data = (socket, bytes) => {
    if (String(bytes).startsWith("POST")) {
      sends += 1;
      return socket.end();
    }
    const card = JSON.stringify({
      ...agent.card,
      supportedInterfaces: [{ ...agent.card.supportedInterfaces[0], url: "/rpc" }],
    });
    socket.write(`HTTP/1.1 200 OK\r\nContent-Length: ${card.length}\r\n\r\n${card}`);
  };
  using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
  const { stderr, code } = await runErrand(["send", `127.0.0.1:${server.port}`, "buy it"]);
  expect(stderr).toContain("not sent again");
  expect({ code, sends }).toEqual({ code: 1, sends: 1 });
});

test("errand doctor says what is wrong with each", async () => {
  const servers = [
    ...["good", "nonsense", "locked"].map((name) => a2a(name)),
    a2a("silent", { timeout: 0.2 }),
    { name: "page", server_type: "http", url: `${site.url}/mcp` },
    { name: "absent", command: "no-such-command" },
    { name: "dies", command: "sh", args: ["-c", "echo KEY is not set >&2; read line; exit 1"] },
  ];
  const cwd = tempDir({ ".config/errand/mcp-servers.toml": toml(servers) });
  const { stdout } = await runErrand(["doctor"], { cwd, settings: { TASK_MODE: "tools" } });
  expect(stdout).toMatch(/good.*Agent 1\.0 2\.1, A2A 1\.0/);
  expect(stdout).toMatch(/nonsense.*is not an agent card/);
  expect(stdout).toMatch(/locked.*It needs a token/);
  expect(stdout).toMatch(/silent.*No answer within 0\.2 s/);
  expect(stdout).toMatch(/page.*text\/html/);
  expect(stdout).toMatch(/absent.*no-such-command was not found/);
  expect(stdout).toMatch(/dies.*KEY is not set/);
});
