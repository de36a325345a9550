import { afterAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { loadSecrets } from "../../src/tools/secrets/index.ts";
import { decryptSecrets, encryptSecrets } from "../../src/tools/secrets/sent.ts";
import { BINDINGS, refusal } from "../a2a/support/clients.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { mcpClient } from "./support.ts";

const PASSWORD = "Tr0ub4dor&3-of-ann";
const passwordOf = ({ body }) => new URLSearchParams(body).get("password");
const site = startSite({
  "/login": `<form method="post" action="/session"><label>User <input name="user"></label>
    <label>Password <input name="password" type="password"></label><button>Sign in</button></form>`,
  "/session": async (request) =>
    html(`Signed in with ${Bun.escapeHTML((await request.formData()).get("password"))}`, {
      headers: { "set-cookie": "who=ann" },
    }),
  "/orders": (request) => (request.headers.get("cookie") === "who=ann" ? "Ann has 3 orders" : "Nobody"),
  "/basic": (request) =>
    request.headers.has("authorization")
      ? `Hello ${atob(request.headers.get("authorization").slice(6))}`
      : html("", { status: 401, headers: { "www-authenticate": 'Basic realm="x"' } }),
});
afterAll(() => site.stop());

const secrets = { shop: { value: PASSWORD, domains: ["127.0.0.1"] } };
const logIn = (name = "shop", url = site.url) =>
  `open ${url}/login, fill Password with {{secret:${name}}}, click Sign in, report the text`;
const lastPassword = () => passwordOf(site.requests.findLast(({ path }) => path === "/session"));

function expectNoTrace({ dataDir, log }, ...shown) {
  const files = readdirSync(dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1"));
  expect([...stored, log(), JSON.stringify(shown)].filter((text) => text.includes("Tr0ub4dor"))).toEqual([]);
}

/** Each gives a task's text, or its error. A2A's follows the card's examples, with this site in place of theirs. */
const CLIENTS = {
  async A2A({ urls }) {
    const client = await BINDINGS["1.0 JSON-RPC"](urls.a2a, "t0k");
    const { extensions } = (await client.extendedCard()).capabilities;
    const examples = JSON.stringify(extensions.find(({ params }) => params.examples).params.examples);
    const [login, restricted] = JSON.parse(
      examples
        .replaceAll("shop.example/", `${site.url}/`)
        .replaceAll("shop.example", "127.0.0.1")
        .replace("correct horse", PASSWORD),
    );
    const send = async (text, metadata) => JSON.stringify(await client.send(text, { metadata }));
    return {
      logIn: () => send(`${login.text}, report the text`, login.metadata),
      restricted: (text = restricted.text) => send(text, restricted.metadata),
    };
  },
  async MCP({ urls }) {
    const send = async (text, options) => {
      await using mcp = await mcpClient(urls.mcp, "t0k");
      return JSON.stringify(await mcp.run(text, options));
    };
    const options = { profile: "shop", mode: "chat", policy: { domain_allowlist: ["127.0.0.1"] } };
    return {
      logIn: () => send(logIn(), { secrets, save_profile_as: "shop" }),
      restricted: (text = `open ${site.url}/orders and report the text`) => send(text, options),
    };
  },
};

test.each(Object.keys(CLIENTS))(
  "the official %s client logs in with its own secret, keeps the login across a restart, and is held to one site",
  async (api) => {
    const settings = { A2A_TOKEN: "t0k", A2A_ADDR: "127.0.0.1:0", MCP_ADDR: "127.0.0.1:0", LOG_LEVEL: "debug" };
    await using first = await startErrand(settings);
    const reply = await (await CLIENTS[api](first)).logIn();
    expect([reply, lastPassword()]).toEqual([expect.stringContaining("Signed in with {{secret:shop}}"), PASSWORD]);
    await first.stop("SIGKILL");
    expectNoTrace(first, reply);

    await using second = await startErrand(settings, { cwd: first.cwd });
    const client = await CLIENTS[api](second);
    expect(await client.restricted()).toContain("Ann has 3 orders");
    expect(await client.restricted(`open localhost:${site.port}/elsewhere`)).toContain("is refused");
    expect(site.requests.filter(({ path }) => path === "/elsewhere")).toEqual([]);
  },
);

describe("on one server", async () => {
  const file = (value) => `[op]\nvalue = '${value}'\ndomains = ['127.0.0.1']\n`;
  const command = (name, script, more = "") =>
    `[${name}]\ncommand = ${JSON.stringify(["sh", "-c", script, "$HOME;id"])}\ndomains = ['127.0.0.1']\n${more}\n`;
  const COMMANDS =
    command("counted", `echo run >> runs; printf '%s-%s\\r\\nnotes\\n' "$0" $(wc -l < runs)`) +
    command("failing", "echo Tr0ub4dor; echo Tr0ub4dor >&2; exit 3") +
    command("slow", "sleep 600 & wait", "timeout_secs = 0.1") +
    command("silent", "true") +
    command("wiki", "echo from-the-vault", "http_user = 'ann'") +
    "[missing]\ncommand = ['no-such-program']\ndomains = ['127.0.0.1']\n";
  const server = await startErrand(
    { SECRETS_FILE: "etc/secrets.toml" },
    { files: { "etc/secrets.toml": file("first password") + COMMANDS } },
  );
  const errand = clientOf(server);
  afterAll(() => server.stop());

  test("a caller's secret is for its domains and its context alone", async () => {
    const elsewhere = await errand.run(logIn("shop", `localhost:${site.port}`), { secrets, context_id: "own" });
    expect(elsewhere.error).toContain("may be typed only on 127.0.0.1");
    const followUp = await errand.run(logIn(), { context_id: "own", trace: "steps" });
    expect(followUp.output).toContain("Signed in with {{secret:shop}}");
    expect((await errand.run(logIn())).error).toContain("There is no {{secret:shop}}");
    const failed = await errand.run(`${logIn()}, click Nothing`, { secrets });
    expectNoTrace(server, followUp, failed, await (await server.fetch(`/tasks/${failed.id}/trace`)).json());
  });

  test("it works in a direct call, wherever the metadata holds it", async () => {
    const client = await BINDINGS["0.3 JSON-RPC"](server.url);
    const wiki = { ...secrets.shop, httpUser: "bob", totp: null };
    const metadata = { "urn:errand:a2a:task-options:v1": { Secrets: { my_wiki: wiki } } };
    const call = [{ data: { tool: "browser.open", args: { url: `${site.url}/basic` } } }];
    expect((await client.send(call, { metadata })).parts[0].text).toContain("Hello bob:{{secret:my_wiki}}");
    expectNoTrace(server, await client.send(`open ${site.url}/basic, report the text`, { metadata }));
  });

  test.each([
    [{ value: PASSWORD }, "domains"],
    [{ value: PASSWORD, domains: ["shop.example/login"] }, "no path"],
    [{ command: ["true"], domains: ["127.0.0.1"] }, '"command" is not a known field'],
  ])("the secret %j is refused before anything runs", async (shop, why) => {
    const client = await BINDINGS["1.0 HTTP+JSON"](server.url);
    const { message } = await refusal(client.send(logIn(), { metadata: { secrets: { shop } } }));
    expect([message, message.includes(PASSWORD)]).toEqual([expect.stringContaining(why), false]);
  });

  test("a command runs in the file's folder each time its value is typed, and its arguments stay text", async () => {
    expect((await errand.run(logIn("counted", `localhost:${site.port}`))).error).toContain("may be typed only on");
    for (const run of [1, 2]) {
      expect((await errand.run(logIn("counted"))).output).toContain("Signed in with {{secret:counted}}");
      expect(lastPassword()).toBe(`$HOME;id-${run}`);
    }
    expect(readFileSync(join(server.cwd, "etc/runs"), "utf8")).toBe("run\nrun\n");
    expect((await errand.run(`open ${site.url}/basic, report the text`)).output).toContain("ann:{{secret:wiki}}");
  });

  test.each([
    ["failing", "ended with exit code 3"],
    ["slow", "took over 0.1 s"],
    ["silent", "must print 3 to 4096 characters"],
    ["missing", "could not be started (ENOENT)"],
  ])("a command that is %s fails the step", async (name, why) => {
    const task = await errand.run(logIn(name));
    expect(task.error).toContain(`The command of the secret ${name} ${why}`);
    expectNoTrace(server, task);
  });

  test("a changed file needs no restart, and one with a mistake changes nothing", async () => {
    const save = (text) => writeFileSync(join(server.cwd, "etc/secrets.toml"), text);
    await errand.run(logIn("op"), { context_id: "open" });
    save(file("second password"));
    expect((await errand.run("report the text", { context_id: "open" })).output).toContain("with {{secret:op}}");
    await errand.run(logIn("op"));
    expect(lastPassword()).toBe("second password");
    save("[op]\nvalue = third");
    expect((await errand.run(logIn("op"))).status).toBe("succeeded");
    expect(lastPassword()).toBe("second password");
    expect(server.log()).toContain("is not valid TOML from line 2");
  });

  test("a browser that is signed in nowhere saves no login, and replaces none", async () => {
    await errand.run(logIn(), { secrets, save_profile_as: "kept" });
    const empty = await errand.run(`open ${site.url}/orders`, { save_profile_as: "kept" });
    expect(empty.error).toContain("No login was saved as kept");
    expect((await errand.run(`open ${site.url}/orders, report the text`, { profile: "kept" })).output).toContain("Ann");
  });
});

test("secrets may come with an answer, and a task whose secrets a restart lost says so", async () => {
  await using first = await startScripted();
  const client = await BINDINGS["1.0 JSON-RPC"](first.url);
  const ASKS = `await ctx.ask("Password?", { auth: true }); return atob("${btoa(PASSWORD)}")`;
  const { id: taskId } = await client.send(ASKS);
  const answered = await client.send("Here", { taskId, metadata: { secrets } });
  expect(answered.status.message.parts[0].text).toBe("{{secret:shop}}");

  const waiting = await first.submit(ASKS, { secrets });
  await first.reach(waiting, "input_required");
  await first.stop();
  await using second = await startScripted({}, { cwd: first.cwd });
  expect((await second.finished(waiting)).error).toContain("The secrets that were sent with this task are lost");
  expectNoTrace(second, answered);
});

test("a caller's secret tells nothing of the operator's, and opens for no other caller", async () => {
  const path = join(tempDir({ "s.toml": "[op]\nvalue = 'hunter2-x'\ndomains = ['a.test']" }), "s.toml");
  const operators = await loadSecrets(path);
  const keys = { fleetKey: ["shared"] };
  const sent = (value) => encryptSecrets({ guess: { value, domains: ["a.test"] } }, keys, "ada");
  for (const guess of ["Password: h", "Password: x", "secret"]) {
    const context = operators.forContextOf("ada");
    context.add(decryptSecrets(sent(guess), keys, "ada"));
    expect(context.mask("Password: hunter2-x")).toBe("Password: {{secret:op}}");
  }
  expect(() => decryptSecrets(sent("abc"), keys, "bob")).toThrow("are lost");
});
