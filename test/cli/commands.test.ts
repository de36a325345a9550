import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { version } from "../../package.json";
import { runErrand, spawnErrand, startErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";

const other = startSite({ "/": "<title>Other</title>" });
const site = startSite({
  "/": "<title>Home</title><p>Hello <label>Code <input></label>",
  "/away": () => Response.redirect(other.url),
});
afterAll(() => Promise.all([site.stop(), other.stop()]));

const scripted = (source) => ({
  settings: { HEADLESS_SCRIPT: "s.ts", TASK_MODE: "tools" },
  cwd: tempDir({ "s.ts": `export default async (task, ctx) => { ${source} }` }),
});

test("--version and --help", async () => {
  expect((await runErrand(["--version"])).stdout).toBe(`${version}\n`);
  expect((await runErrand(["--help"])).stdout).toMatch(/serve.*run.*send.*doctor.*Examples:/s);
  expect((await runErrand(["serve", "--help"])).stdout).toMatch(/--a2a-addr <host:port>.*ERRAND_A2A_TOKEN/s);
});

test("--daemon --headless serves, with a port that has only A2A", async () => {
  const args = ["--daemon", "--headless", "--a2a-addr", "127.0.0.1:0", "--name", "Flagged"];
  await using errand = await startErrand({ TASK_MODE: "tools", NAME: "Variable" }, { args });
  expect((await (await fetch(`${errand.urls.a2a}/.well-known/agent-card.json`)).json()).name).toBe("Flagged");
  expect((await fetch(`${errand.urls.a2a}/tasks`)).status).toBe(404);
  expect(errand.log()).toContain("ERRAND_WALL_CLOCK_SECS is not set");
});

test("an error is one line with no stack trace", async () => {
  const taken = await runErrand(["serve", "--port", String(site.port)], {
    settings: { TASK_MODE: "tools", LOG_LEVEL: "warn" },
  });
  expect([taken.code, taken.stderr]).toEqual([1, expect.stringMatching(/^errand: Cannot listen on [^\n]*\n$/)]);
  const bad = await runErrand(["serve", "--concurrency", "many"]);
  expect(bad.stderr).toBe('errand: --concurrency is "many"; it takes a whole number from 1 up.\n');
});

test("run prints the answer, and leaves files and result.json in --out without replacing any", async () => {
  const cwd = tempDir({ "out/screenshot.png": "mine" });
  const task = `open ${site.url}, take a screenshot and report the title`;
  const { code, stdout, stderr } = await runErrand(["run", task, "--out", "out"], { cwd });
  expect([code, stdout]).toEqual([0, "Home\n"]);
  expect(stderr).toContain("browser.open");
  expect(stderr).toContain("Saved this task's screenshot.png as out/screenshot-2.png");
  expect(readdirSync(`${cwd}/out`).sort()).toEqual(["result.json", "screenshot-2.png", "screenshot.png", "trace.json"]);
  expect(await Bun.file(`${cwd}/out/screenshot.png`).text()).toBe("mine");
  const result = await Bun.file(`${cwd}/out/result.json`).json();
  expect(result).toMatchObject({ status: "succeeded", output: "Home", artifacts: ["screenshot-2.png"] });
});

test("run allows only the host and port that were typed to be private", async () => {
  const { code, stdout } = await runErrand(["run", `open ${site.url}/away and report the title`, "--json"]);
  expect([code, JSON.parse(stdout).error, other.requests]).toEqual([1, expect.stringContaining("ERRAND_POLICY"), []]);
});

test("a secret's placeholder is never typed as it stands", async () => {
  const { code, stderr } = await runErrand(["run", "open", site.url, "and fill Code with {{secret:pin}}"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("Nothing was typed. Add it to ERRAND_SECRETS_FILE")]);
});

test("run prints a long answer whole", async () => {
  expect((await runErrand(["run", "x"], scripted('return "x".repeat(3_000_000)'))).stdout).toHaveLength(3_000_001);
});

test("run fails when a question has no answer, and when interrupted", async () => {
  const unanswered = await runErrand(["run", "x"], scripted('return ctx.ask("Code?")'));
  expect([unanswered.code, unanswered.stdout, unanswered.stderr]).toEqual([1, "", expect.stringContaining("Code?")]);
  const child = spawnErrand(["run", "x", "--json"], scripted('ctx.progress("started"); for (;;);'));
  await child.stderr.getReader().read();
  child.kill("SIGINT");
  expect([(await child.stdout.json()).status, await child.exited]).toEqual(["canceled", 1]);
});

test("with no Chromium, run and doctor say how to get one", async () => {
  const options = { env: { PATH: "/nonexistent", ERRAND_BROWSER_BIN: "" } };
  const run = await runErrand(["run", `open ${site.url}`], options);
  expect([run.code, run.stderr]).toEqual([1, expect.stringContaining("ERRAND_BROWSER_BIN")]);
  const doctor = await runErrand(["doctor"], options);
  expect([doctor.code, doctor.stdout]).toEqual([1, expect.stringMatching(/^fail Chromium .*ERRAND_BROWSER_BIN/)]);
});

test("doctor passes a sound set-up, and names each thing that is not", async () => {
  const sound = await runErrand(["doctor"]);
  expect([sound.code, sound.stdout]).toEqual([0, expect.stringMatching(/^ok +Chromium.*Sandbox.*ok +Data folder/s)]);
  const settings = {
    TASK_MODE: "tools",
    DATA_DIR: "file/data",
    MODEL: "nobody/x",
    TOOLS: "gone.ts",
    TASK_PROFILE: "nope",
  };
  const { code, stdout } = await runErrand(["doctor"], { settings, cwd: tempDir({ file: "" }) });
  expect([code, stdout.match(/^fail \w+/gm)]).toEqual([1, ["fail Profiles", "fail Data", "fail Model", "fail Tools"]]);
});

test("the binary does not read its folder's .env, as bun itself would", async () => {
  const options = scripted("return process.env.PLANTED ?? 'clean'");
  await Bun.write(`${options.cwd}/.env`, "PLANTED=env");
  const { stdout } = await runErrand(["run", "x"], options);
  expect(stdout).toBe(process.env.TEST_BINARY ? "clean\n" : "env\n");
});
