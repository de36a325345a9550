import { afterAll, describe, expect, test } from "bun:test";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { TOTP } from "otpauth";
import { startNats } from "../fleet/nats.ts";
import { startFleet } from "../fleet/support.ts";
import { runErrand } from "../support/errand.ts";
import { html, startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { clientOf, startScripted } from "../tasks/support.ts";
import { chromiumOf } from "./support.ts";

const PASSWORD = "Zq7-päss:word";
const SEED = "JBSWY3DPEHPK3PXP";
const md5 = (text) => Bun.MD5.hash(text, "hex");
const challenge = (header) => html("<p>Who?", { status: 401, headers: { "www-authenticate": header } });
const basic = ({ headers }) =>
  headers.get("authorization") === `Basic ${Buffer.from(`ann:${PASSWORD}`).toString("base64")}`
    ? undefined
    : challenge('Basic realm="r"');

const ROUTES = {
  "/dexie.js": () => new Response(Bun.file(join(import.meta.dir, "../../node_modules/dexie/dist/dexie.min.js"))),
  "/app": `<script src="/dexie.js"></script><script>
    const db = new Dexie("auth");
    db.version(3).stores({ users: "++id, &email, *roles, [org+email]", tokens: "" });
    async function logIn(email) {
      const user = { email, org: 1, roles: ["a", "b"], since: new Date(5), key: new Uint8Array([1, 2]), seen: new Map([[1n, new Set([NaN])]]) };
      await db.users.add(Object.assign(user, { self: user.roles }));
      await db.tokens.bulkPut(Array.from({ length: 120 }, (_, at) => "t" + at), Array.from({ length: 120 }, (_, at) => [at, "k"]));
      sessionStorage.tab = email;
    }
    async function who() {
      const user = await db.users.where("roles").equals("b").first();
      if (!user) return "nobody";
      const whole = user.self === user.roles && +user.since === 5 && user.key[1] === 2 && user.seen.get(1n).has(NaN);
      return [user.email, sessionStorage.tab, whole, await db.tokens.get([119, "k"])].join();
    }</script>`,
  "/other": "<title>Other</title>",
  "/basic": (request) => basic(request) ?? "<title>Inside</title><script>fetch('api/data')</script>",
  "/api/data": (request) => basic(request) ?? "",
  "/file.txt": (request) => basic(request) ?? new Response("figures"),
  "/never": () => challenge('Basic realm="closed"'),
  "/digest": ({ headers }) => {
    const field = (name) => new RegExp(`[ ,]${name}="?([^",]+)`).exec(headers.get("authorization"))?.[1];
    const proof = md5(
      [md5(`ann:r:${PASSWORD}`), "n", field("nc"), field("cnonce"), "auth", md5("GET:/digest")].join(":"),
    );
    return field("response") === proof ? "<title>Inside</title>" : challenge('Digest realm="r", nonce="n", qop="auth"');
  },
  "/code": "<form action=/verify><input name=code aria-label=Code></form>",
  "/verify": "ok",
};
const [site, elsewhere] = [startSite(ROUTES), startSite(ROUTES)];
const secretsFor = (period) => `
[intranet]
http_user = "ann"
value = "${PASSWORD}"
domains = ["127.0.0.1:${site.port}"]
callers = ["ann"]
[otp]
totp = "otpauth://totp/x?secret=${SEED}&period=${period}"
domains = ["127.0.0.1"]`;
const playwright = (valueEncoded) => {
  const stores = [{ name: "s", autoIncrement: false, indexes: [], records: [{ key: "me", valueEncoded }] }];
  return JSON.stringify({
    cookies: [],
    origins: [{ origin: site.url, localStorage: [], indexedDB: [{ name: "pw", version: 2, stores }] }],
  });
};
const errand = await startScripted(
  {
    ...{ TASK_MODE: "browser", MAX_LIVE_CONTEXTS: 1, LOG_LEVEL: "debug", SECRETS_FILE: "secrets.toml" },
    ...{ TOKENS: "ann=ann-token,bob=bob-token", OFFERED_PROFILES: "old,new", PROFILE_CALLERS: "old=ann" },
  },
  {
    files: {
      "secrets.toml": secretsFor(3),
      "data/profiles/old.json": playwright({
        o: [{ k: "at", v: { a: [{ d: "2020-01-01T00:00:00.000Z" }], id: 2 } }],
        id: 1,
      }),
      "data/profiles/new.json": playwright(["o", "at", ["a", { d: "2020-01-01T00:00:00.000Z" }]]),
    },
  },
);
afterAll(() => Promise.all([errand.stop(), site.stop(), elsewhere.stop()]));

const as = (name) => ({ authorization: `Bearer ${name}-token` });
const [ann, bob] = ["ann", "bob"].map((name) => clientOf(errand, as(name)));
const call = (tool, args) => `await ctx.call("browser.${tool}", ${JSON.stringify(args)});`;
const open = (url) => call("open", { url: url.startsWith("/") ? site.url + url : url });
const run = (expression) => call("evaluate", { expression });
const TITLE = `return ${call("extract", { what: "title" })}`;
const eventsOf = async ({ id }) => (await errand.fetch(`/tasks/${id}/events`, { headers: as("ann") })).text();

describe("a login in IndexedDB and sessionStorage", () => {
  // It ends on another site, as after a single sign-on.
  const LOG_IN = open("/app") + run("logIn('ada')") + open(`http://localhost:${site.port}/other`);
  const WHO = `${open("/app")} return ${run("who()")}`;
  const WHOLE = "ada,ada,true,t119";

  test("outlasts a profile and parking, and logging out holds", async () => {
    await ann.run(LOG_IN, { context_id: "app", save_profile_as: "app" });
    expect((await ann.run(WHO, { profile: "app" })).output).toBe(WHOLE);
    expect((await ann.run(WHO)).output).toBe("nobody");
    expect(await ann.run(WHO, { context_id: "app" })).toMatchObject({ output: WHOLE, context: "resumed" });
    const again = `${run("sessionStorage.clear()")} ${open("/app")} return ${run("sessionStorage.length")}`;
    expect((await ann.run(again, { context_id: "app" })).output).toBe(0);
  });

  test.concurrent("outlasts a hand-over, and then a crash", async () => {
    await using nats = await startNats();
    await using fleet = await startFleet(nats, 1, {
      TASK_MODE: "browser",
      FLEET_KEY: "k".repeat(32),
      SHUTDOWN_GRACE_SECS: 20,
    });
    await fleet.nodes[0].run(LOG_IN, { context_id: "app" });
    const [node] = await Promise.all([fleet.join(), fleet.nodes[0].stop()]);
    expect(await node.run(WHO, { context_id: "app" })).toMatchObject({ output: WHOLE, context: "resumed" });
    process.kill(chromiumOf(node), "SIGKILL");
    await until(() => node.log().includes("Chromium stopped"));
    expect((await node.run(WHO, { context_id: "app" })).output).toBe(WHOLE);
  });

  test.concurrent.each(["old", "new"])("comes in from Playwright's %s encoding", async (profile) => {
    const read = `new Dexie("pw").open().then(async (db) => (await db.table("s").get("me")).at[0].getUTCFullYear())`;
    expect((await ann.run(`${open("/app")} return ${run(read)}`, { profile })).output).toBe(2020);
  });

  test("says what it could not keep, and its context is then not resumed", async () => {
    const key = `crypto.subtle.generateKey({ name: "HMAC", hash: "SHA-256" }, false, ["sign"]).then((key) => db.tokens.put(key, "k"))`;
    const cache = `const big = new Dexie("cache"); big.version(1).stores({ c: "" }); await big.c.put("x".repeat(9e6), 1)`;
    const saved = await ann.run(open("/app") + run(key) + run(cache), {
      context_id: "keyed",
      save_profile_as: "keyed",
    });
    const said = /CryptoKey.*cache.{0,4} which is too large/s;
    expect(await eventsOf(saved)).toMatch(said);
    expect(await eventsOf(await ann.run(open("/other"), { profile: "keyed" }))).toMatch(said);
    await until(async () => (await ann.run("0", { context_id: "keyed" })).context === "new");
  });
});

describe("HTTP authentication", () => {
  test.concurrent.each(["/basic", "/digest"])("%s is answered from a secret", async (path) => {
    expect((await ann.run(open(path) + TITLE)).output).toBe("Inside");
  });

  test.concurrent("so is a download's challenge", async () => {
    expect((await ann.run(call("download", { url: `${site.url}/file.txt` }))).artifacts).toEqual(["file.txt"]);
  });

  test.concurrent("not for another origin or caller, who are told how", async () => {
    const tasks = await Promise.all([ann.run(open(`${elsewhere.url}/digest`)), bob.run(open("/basic"))]);
    for (const { error } of tasks) expect(error).toMatch(/401.*http_user/s);
    expect(
      elsewhere.requests.filter(({ path, headers }) => path === "/digest" && headers.has("authorization")),
    ).toEqual([]);
  });

  test.concurrent("a refused password is tried once", async () => {
    expect((await ann.run(open("/never"))).error).toContain(
      "refused the user name and password of the secret intranet",
    );
    expect(site.requests.filter(({ path }) => path === "/never")).toHaveLength(2);
  });

  test.concurrent("a password in a URL works, and is neither stored nor logged", async () => {
    await using node = await startScripted({ TASK_MODE: "browser", LOG_LEVEL: "debug", TRACE: "steps" });
    const url = `http://ann:${encodeURIComponent(PASSWORD)}@127.0.0.1:${elsewhere.port}`;
    const task = await node.run(
      `${open(`${url}/basic`)} return [${call("extract", { what: "url" }).slice(0, -1)}, "${url}/"]`,
      { context_id: "c" },
    );
    expect(task.output).toEqual([`${elsewhere.url}/basic`, `http://ann:***@127.0.0.1:${elsewhere.port}/`]);
    expect((await node.run(open(`${url}/missing`), { context_id: "c" })).error).toContain("404");
    await node.stop();
    const files = readdirSync(node.dataDir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
    const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), "latin1")).join();
    expect([stored.includes("ann:"), /Zq7-p/.test(stored + node.log())]).toEqual([true, false]);
  });
});

test.concurrent("logins at the same moment each get a code of their own", async () => {
  const logIn =
    open("/code") + call("fill", { target: "Code", value: "{{secret:otp:totp}}" }) + call("press", { key: "Enter" });
  await Promise.all([ann.run(logIn), bob.run(logIn)]);
  const codes = site.requests.filter(({ path }) => path === "/verify").map(({ url }) => url.searchParams.get("code"));
  const totp = new TOTP({ secret: SEED, period: 3 });
  expect(new Set(codes.filter((token) => totp.validate({ token, window: 20 }) !== null)).size).toBe(2);
});

test.concurrent("a code that one node typed is not typed by another", async () => {
  await using nats = await startNats();
  const settings = { TASK_MODE: "browser", NATS_URL: nats.url, SECRETS_FILE: "s.toml" };
  const start = () => startScripted(settings, { files: { "s.toml": secretsFor(1e9) } });
  const fill = open("/code") + call("fill", { target: "Code", value: "{{secret:otp:totp}}" });
  await using first = await start();
  expect((await first.run(fill)).status).toBe("succeeded");
  await using second = (await Promise.all([start(), first.stop()]))[0];
  const id = await second.submit(fill);
  const steps = async () => (await second.get(id)).usage.steps;
  await until(steps);
  await second.run(open("/code") + call("fill", { target: "Code", value: "1" }));
  expect([(await second.get(id)).status, await steps()]).toEqual(["running", 1]);
});

test.concurrent("a secret or an offered profile that names its callers does not exist for others", async () => {
  const fill = open("/code") + call("fill", { target: "Code", value: "{{secret:intranet}}" });
  expect((await ann.run(fill)).status).toBe("succeeded");
  expect((await bob.run(fill)).error).toContain(
    "There is no {{secret:intranet}}. The secrets are: {{secret:otp:totp}}.",
  );
  const statusFor = async (profile) => (await errand.post("/tasks", { task: "1", profile }, as("bob"))).status;
  expect([await statusFor("old"), await statusFor("new")]).toEqual([403, 200]);
  const { stderr } = await runErrand(["serve"], {
    settings: { PROFILE_CALLERS: "odl=ann", TASK_MODE: "tools", HTTP_ADDR: "127.0.0.1:0" },
  });
  expect(stderr).toContain("ERRAND_PROFILE_CALLERS names odl");
});
