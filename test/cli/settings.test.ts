import { expect, test } from "bun:test";
import { readSettings, SETTINGS, variableName, withDefaults } from "../../src/read-settings.ts";
import { settingWarnings } from "../../src/setting-warnings.ts";
import { ROOT } from "../support/errand.ts";

test("a flag wins over ERRAND_, which wins over NEVOFLUX_, and an empty value is unset", () => {
  const env = { ERRAND_NAME: "errand", NEVOFLUX_NAME: "nevoflux" };
  expect(readSettings(env, { name: "flag" }).name).toBe("flag");
  expect(readSettings(env).name).toBe("errand");
  expect(readSettings({ ...env, ERRAND_NAME: " " }).name).toBe("nevoflux");
  expect(readSettings({ ERRAND_A2A_TOKEN: "" })).toEqual({});
  expect(readSettings({ ERRAND_PORT: "tcp://127.0.0.1:80" })).toEqual({});
  expect(withDefaults(readSettings({ ERRAND_HTTP_ADDR: ":2" }, { port: "1" })).httpAddr).toBe("127.0.0.1:1");
});

test.each([
  ["ERRAND_SESSION_MODE", "YES", { sessionMode: true }],
  ["ERRAND_SESSION_MODE", "False\r", { sessionMode: false }],
  ["ERRAND_TASK_MODE", "Chat", { taskMode: "chat" }],
  ["ERRAND_A2A_INLINE_MAX_BYTES", "0", { a2aInlineMaxBytes: 0 }],
  ["ERRAND_HTTP_ADDR", "[::1]:80", { httpAddr: "[::1]:80" }],
  [
    "NEVOFLUX_POLICY_DOMAIN_ALLOWLIST",
    "Shop.Example., *.b.example,,bücher.example, ::1",
    { policyDomainAllowlist: ["shop.example", "b.example", "xn--bcher-kva.example", "[::1]"] },
  ],
])("%s=%j", (name, value, expected) => {
  expect(readSettings({ [name]: value })).toEqual(expected);
});

test.each([
  ["ERRAND_SESSION_MODE", "on", "1 or 0"],
  ["ERRAND_SESSION_MODE", "constructor", "1 or 0"],
  ["NEVOFLUX_TASK_MODE", "all", "tools, chat, browser, agent"],
  ["ERRAND_WALL_CLOCK_SECS", "10m", "seconds"],
  ["ERRAND_WALL_CLOCK_SECS", "0", "above 0"],
  ["ERRAND_CONCURRENCY", "1.5", "whole number"],
  ["ERRAND_HTTP_ADDR", "8080", "HOST:PORT"],
  ["ERRAND_A2A_PUBLIC_URL", "agent.example", "https://"],
  ["ERRAND_POLICY_DOMAIN_ALLOWLIST", "https://shop.example", "host names"],
  ["ERRAND_POLICY_DOMAIN_ALLOWLIST", ",", "host names"],
])("%s=%s is refused with its name and what is accepted", (name, value, accepted) => {
  expect(() => readSettings({ [name]: value })).toThrow(new RegExp(`^${name} is .*${accepted}`));
});

test("a variable that has no effect is pointed out", () => {
  const env = {
    ERRAND_MODLE: "x",
    ERRAND_DOMAIN_ALLOWLIST: "x",
    errand_a2a_token: "x",
    ERRAND_ZZZ: "x",
    ERRAND_NAME: "x",
  };
  expect(settingWarnings(withDefaults({ policyAllowShell: true }), env)).toEqual([
    expect.stringMatching(/^ERRAND_MODLE .* ERRAND_MODEL\?$/),
    expect.stringMatching(/ ERRAND_POLICY_DOMAIN_ALLOWLIST\?$/),
    expect.stringMatching(/ ERRAND_A2A_TOKEN\?$/),
    "ERRAND_ZZZ is not a setting, and is ignored.",
    "ERRAND_POLICY_ALLOW_SHELL has no effect unless ERRAND_TASK_MODE is agent.",
  ]);
});

test("the manual lists every setting, with its default", async () => {
  const page = await Bun.file(`${ROOT}/docs/reference/settings.md`).text();
  const listed = [...page.matchAll(/^\| `(ERRAND_\w+)` \| *(.*?) *\|/gm)].map(([, name, fallback]) => [name, fallback]);
  const shown = (value) => (value === false ? "off" : String(value ?? "") && `\`${value}\``);
  expect(listed).toEqual(
    SETTINGS.filter(([, { flagOnly }]) => !flagOnly).map(([key, schema]) => [variableName(key), shown(schema.default)]),
  );
});
