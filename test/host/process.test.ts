import { afterAll, expect, test } from "bun:test";
import { chmodSync, existsSync, readdirSync, renameSync } from "node:fs";
import { join } from "node:path";
import { findChromium } from "../../src/browser/host/find.ts";
import { checkBrowser } from "../../src/browser/index.ts";
import { withDefaults } from "../../src/read-settings.ts";
import { startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { chromiumOf, descendantsOf, isRunning, LOGIN_ROUTES, newContext } from "./support.ts";

const site = startSite(LOGIN_ROUTES);
afterAll(() => site.stop());

/** A stand-in for Chromium that runs this shell code. */
function fakeChromium(code) {
  const path = join(tempDir({ chromium: `#!/bin/sh\n${code}\n` }), "chromium");
  chmodSync(path, 0o755);
  return path;
}

async function startWithPage(TMPDIR) {
  const errand = await startErrand({}, { env: { TMPDIR } });
  await newContext(errand)("browser.open", { url: `${site.url}/me` });
  return { errand, children: descendantsOf(errand.pid).map(({ pid }) => pid) };
}

test("a clean stop leaves no process and no file, nor what an earlier run left", async () => {
  const { pid: dead } = Bun.spawnSync(["true"]);
  const inUse = `errand-chromium-${process.pid}-inuse`;
  const temp = tempDir({ [`errand-chromium-${dead}-old/profile/file`]: "", [`${inUse}/file`]: "" });
  const { errand, children } = await startWithPage(temp);
  await errand.stop();
  expect(readdirSync(temp)).toEqual([inUse]);
  await until(() => !children.some(isRunning));
});

test("a server keeps its folder though its process id means nothing to another, as across containers", async () => {
  const temp = tempDir();
  const first = await startWithPage(temp);
  const { pid: unknown } = Bun.spawnSync(["true"]);
  const inUse = `errand-chromium-${unknown}-inuse`;
  renameSync(join(temp, readdirSync(temp)[0]), join(temp, inUse));
  await (await startWithPage(temp)).errand.stop();
  const left = readdirSync(temp);
  await first.errand.stop();
  expect(left).toEqual([inUse]);
  await (await startWithPage(temp)).errand.stop();
  expect(readdirSync(temp)).toEqual([]);
});

test("not even a frozen Chromium outlives kill -9", async () => {
  const temp = tempDir();
  const { errand, children } = await startWithPage(temp);
  expect(children.length).toBeGreaterThan(3);
  process.kill(chromiumOf(errand), "SIGSTOP");
  await errand.stop("SIGKILL");
  await until(() => !children.some(isRunning));
  expect(readdirSync(temp)).toEqual([]);
});

test("Chromium gets site isolation and no key, and a missing sandbox is logged", async () => {
  const seen = join(tempDir(), "seen");
  const BROWSER_BIN = fakeChromium(`(env; echo "$@") > ${seen}.part; mv ${seen}.part ${seen}`);
  const settings = {
    BROWSER_BIN,
    A2A_TOKEN: "planted-token",
    BROWSER_NO_SANDBOX: 1,
    BROWSER_ARGS: "--disable-features=Extra",
  };
  await using errand = await startErrand(settings, { env: { OPENAI_API_KEY: "planted-key", LANG: "C.UTF-8" } });
  await until(() => existsSync(seen));
  const text = await Bun.file(seen).text();
  expect(text).not.toContain("planted");
  for (const part of ["LANG=C.UTF-8", "--site-per-process", "--remote-debugging-pipe", ",Extra "])
    expect(text).toContain(part);
  expect(errand.log()).toContain("without its sandbox: ERRAND_BROWSER_NO_SANDBOX");
});

test("a Chromium that is killed as it starts fails no task", async () => {
  const lives = tempDir({ 1: "", 2: "" });
  const BROWSER_BIN = fakeChromium(
    `for life in 1 2; do rm ${lives}/$life && kill -9 $$; done; exec "${findChromium()}" "$@"`,
  );
  await using errand = await startErrand({ BROWSER_BIN });
  expect(await newContext(errand).text("browser.open", { url: `${site.url}/me` })).toContain("Hello");
  expect((await errand.fetch("/readyz")).status).toBe(200);
});

test("with no Chromium, the server says how to get one and is not ready", async () => {
  await using errand = await startErrand({}, { env: { PATH: tempDir() } });
  await expect(newContext(errand)("browser.open", { url: site.url })).rejects.toThrow(/No Chromium.*apt-get install/);
  expect((await errand.fetch("/readyz")).status).toBe(503);
});

test("the check gives the version, or the cause and its remedy", async () => {
  const check = async (browserBin) => (await checkBrowser(withDefaults({ browserBin, dataDir: tempDir() })))[0];
  expect(await check()).toMatchObject({ status: "ok", detail: expect.stringMatching(/Chrome\/\d+.* at \//) });
  expect((await check("/no/such")).detail).toContain("ERRAND_BROWSER_BIN is /no/such");
  expect(await check(fakeChromium("echo '[1:FATAL:zygote.cc] No usable sandbox!' >&2; exit 1"))).toMatchObject({
    status: "fail",
    detail: expect.stringMatching(/No usable sandbox.*ERRAND_BROWSER_NO_SANDBOX=1/),
  });
});
