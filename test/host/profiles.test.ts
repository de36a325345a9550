import { afterAll, expect, test } from "bun:test";
import { chmodSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { findChromium } from "../../src/browser/host/find.ts";
import { runErrand, spawnErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { LOGIN_ROUTES, runTask } from "./support.ts";

const site = startSite({
  ...LOGIN_ROUTES,
  "/theme": "<script>document.title = localStorage.theme</script>",
  "/by-hand": `<script>localStorage.theme = "blue"; fetch("/login?user=ida")</script>`,
});
const stateOf = (user) =>
  JSON.stringify({
    cookies: [{ name: "user", value: user, domain: "127.0.0.1", sameSite: "lax" }],
    origins: [{ origin: site.url, localStorage: [{ name: "theme", value: "dark" }] }],
  });
const files = Object.fromEntries(
  ["base", "extra", "hidden"].map((name) => [`data/profiles/${name}.json`, stateOf(name)]),
);
const errand = await startErrand(
  { TOKENS: "ann=token-of-ann,bob=token-of-bob", TASK_PROFILE: "base", OFFERED_PROFILES: "extra" },
  { files },
);
afterAll(() => Promise.all([errand.stop(), site.stop()]));

const as = (caller) => ({ authorization: `Bearer token-of-${caller}` });
const greet = `open ${site.url}/me and report the text`;
const greeting = async (caller, profile) => (await runTask(errand, { task: greet, profile }, as(caller))).output;

test("a context starts with a copy of the default profile, or of an offered one", async () => {
  expect((await runTask(errand, { task: `open ${site.url}/theme and report the title` }, as("ann"))).output).toBe(
    "dark",
  );
  await runTask(errand, { task: `open ${site.url}/login?user=changed` }, as("ann"));
  expect([await greeting("ann"), await greeting("ann", "extra")]).toEqual(["Hello base", "Hello extra"]);
});

test("a saved profile is its caller's alone, and never replaces the operator's", async () => {
  for (const save_profile_as of ["mine", "base"]) {
    await runTask(errand, { task: `open ${site.url}/login?user=ann`, save_profile_as }, as("ann"));
  }
  expect([await greeting("ann", "mine"), await greeting("ann", "base")]).toEqual(["Hello ann", "Hello ann"]);
  expect([await greeting("ann"), await greeting("bob", "base")]).toEqual(["Hello base", "Hello base"]);
  expect(readFileSync(join(errand.dataDir, "profiles/base.json"), "utf8")).toBe(stateOf("base"));
  for (const [profile, status] of [
    ["mine", 403],
    ["hidden", 403],
    ["absent", 403],
    ["../profiles/hidden", 400],
  ]) {
    expect([profile, (await errand.post("/tasks", { task: greet, profile }, as("bob"))).status]).toEqual([
      profile,
      status,
    ]);
  }
});

test("profiles are imported for their owner's eyes only, listed and removed", async () => {
  const cwd = tempDir({
    "in.json": `\uFEFF${stateOf("x")}\r\n`,
    "bad.json": '{"cookies": [{"name": "a", "value": "hunter2"}]}',
  });
  const profile = (...args) => runErrand(["profile", ...args], { cwd, settings: { DATA_DIR: "data" } });
  expect((await profile("import", "shop", "in.json")).stdout).toContain("1 cookie, for 127.0.0.1");
  expect(["profiles", "profiles/shop.json"].map((path) => statSync(join(cwd, "data", path)).mode & 0o777)).toEqual([
    0o700, 0o600,
  ]);
  expect(await profile("import", "shop", "bad.json")).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/^(?!.*hunter2).*cookies\.0.*domain/),
  });
  expect((await profile("list")).stdout).toBe("shop  1 cookie, for 127.0.0.1\n");
  expect((await profile("remove", "shop")).code).toBe(0);
  expect((await profile("remove", "shop")).stderr).toContain("no profile named shop");
});

test("a login in a browser is saved on Enter", async () => {
  // Under another name, the headless shell stands in for a browser with a window.
  const cwd = tempDir({ browser: `#!/bin/sh\nexec "${findChromium()}" --headless "$@"\n` });
  chmodSync(join(cwd, "browser"), 0o755);
  const options = {
    cwd,
    settings: { DATA_DIR: "data", BROWSER_BIN: join(cwd, "browser") },
    env: { DISPLAY: "none" },
    stdin: "pipe",
  };
  const login = spawnErrand(["profile", "login", "ida", `${site.url}/by-hand`], options);
  await until(() => site.requests.some(({ headers }) => headers.get("cookie") === "user=ida"));
  login.stdin.write("\n");
  login.stdin.flush();
  expect(await login.exited).toBe(0);
  expect(await Bun.file(join(cwd, "data/profiles/ida.json")).json()).toMatchObject({
    cookies: [{ name: "user", value: "ida", httpOnly: true }],
    origins: [{ origin: site.url, localStorage: [{ name: "theme", value: "blue" }] }],
  });
});
