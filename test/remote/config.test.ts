import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { readServers } from "../../src/remote/config.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { toml } from "./caller.ts";

const FILE = `# Café
[[servers]]
name = "büro"
server_type = "A2A"
url = "http://127.0.0.1:9/"
timeout = 5
[servers.env]
A2A_BEARER_TOKEN = "t0k"

[[servers]]
name = "files"
command = "~/bin/files"
args = ['C:\\data', 8]
work_dir = "work"
enabled = false
env = { DEPTH = 2 }
`;

async function read(content) {
  const dir = tempDir({ "servers.toml": content });
  const { servers } = await readServers(join(dir, "servers.toml"), { HOME: "/home/u" });
  return JSON.parse(JSON.stringify(servers).replaceAll(dir, "DIR"));
}

test.each([
  ["plain", FILE],
  ["with a BOM and CRLF", `\uFEFF${FILE.replaceAll("\n", "\r\n")}`],
  ["in UTF-16", Buffer.from(`\uFEFF${FILE.replaceAll("\n", "\r\n")}`, "utf16le")],
])("a file saved %s", async (_, content) => {
  expect(await read(content)).toEqual([
    {
      name: "büro",
      type: "a2a",
      enabled: true,
      timeoutMs: 5000,
      url: "http://127.0.0.1:9/",
      headers: { authorization: "Bearer t0k" },
    },
    {
      name: "files",
      type: "stdio",
      enabled: false,
      timeoutMs: 60_000,
      command: "/home/u/bin/files",
      args: ["C:\\data", "8"],
      cwd: "DIR/work",
      env: { DEPTH: "2" },
    },
  ]);
});

test("an empty token is none", async () => {
  const [server] = await read(FILE.replace("t0k", " "));
  expect(server.headers).toEqual({});
});

test.each([
  [FILE.replace('"A2A"', '"grpc"'), 'entry 1 ("büro"): server_type takes one of stdio, http, sse, a2a'],
  [FILE.replace("enabled", "enable"), 'entry 2 ("files"): "enable" is not one of'],
  [FILE.replace("false", '"false"'), 'entry 2 ("files"): enabled takes true or false'],
  [FILE.replace('server_type = "A2A"', ""), 'entry 1 ("büro"): it needs a command, or a url with a server_type'],
  [FILE.replace("http://", ""), 'entry 1 ("büro"): the url must start with http://'],
  [FILE.replace('name = "files"', ""), "entry 2: it needs a name"],
  [FILE.replace('"files"', '"büro"'), 'entry 2 ("büro"): an earlier entry has the same name'],
  [FILE.replace("t0k", "t0k\\nX: y"), 'entry 1 ("büro"): the header "Authorization" has a character'],
  [Buffer.from(FILE, "latin1"), "save the file as UTF-8"],
  [FILE.replaceAll("[[servers]]", "[[server]]"), '"server" outside any entry'],
  ['[servers]\nname = "a"', "double brackets"],
  [FILE.replace('"t0k"', "t0k"), "is not valid TOML at line 8: Strings must be quoted"],
])("mistake %# names the file and the entry", async (content, message) => {
  const error = await read(content).catch((error) => error);
  expect(error.message).toContain("servers.toml");
  expect(error.message).toContain(message);
  expect(error.message).not.toContain("t0k");
});

test("a NevoFlux file found by default gives only its agents", async () => {
  const content = `theme = "dark"\n${FILE.replace("timeout = 5", "icon = 5")}`;
  const HOME = tempDir({ ".config/nevoflux/mcp-servers.toml": content });
  expect((await readServers(undefined, { HOME })).servers.map(({ name }) => name)).toEqual(["büro"]);
  await Bun.write(join(HOME, ".config/errand/mcp-servers.toml"), FILE);
  expect((await readServers(undefined, { HOME })).servers.map(({ name }) => name)).toEqual(["büro", "files"]);
});

test("any entry is either read or refused by name", async () => {
  const value = fc.oneof(
    fc.constantFrom("a2a", "http", "http://127.0.0.1:9", ""),
    fc.string(),
    fc.integer(),
    fc.boolean(),
    fc.array(fc.string()),
    fc.constant({ A: "b" }),
  );
  const key = fc.constantFrom(
    "name",
    "server_type",
    "enabled",
    "command",
    "args",
    "work_dir",
    "url",
    "headers",
    "timeout",
    "env",
  );
  const entry = fc.dictionary(key, value, { noNullPrototype: true });
  const property = fc.asyncProperty(entry, async (fields) => {
    const outcome = await read(toml([{ name: "n", command: "c", ...fields }])).catch((error) => error);
    if (Array.isArray(outcome)) expect(outcome).toHaveLength(1);
    else expect(outcome).toMatchObject({ kind: "invalid", message: expect.stringContaining("servers.toml, entry 1") });
  });
  await fc.assert(property, { seed: 7, numRuns: 150 });
});

test("a named file that is missing stops start-up", async () => {
  const { stderr, code } = await runErrand(["serve"], {
    settings: { MCP_SERVERS: "gone.toml", PORT: 0, TASK_MODE: "tools" },
  });
  expect(code).not.toBe(0);
  expect(stderr).toContain("gone.toml cannot be read");
});
