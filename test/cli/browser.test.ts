import { afterAll, expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { browserTools } from "../../src/browser/tools/index.ts";
import { FILE_ROUTES } from "../host/attach-site.ts";
import { LOGIN_ROUTES } from "../host/support.ts";
import { runErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";

const api = startSite({ "/": () => new Response("from the API", { headers: { "access-control-allow-origin": "*" } }) });
const site = startSite({
  ...LOGIN_ROUTES,
  ...FILE_ROUTES,
  "/form": `<label>Name <input></label><label><input type="checkbox" checked> News</label>
    <button onclick="fetch('/save', { method: 'POST', body: document.querySelector('input').value })">Save</button>`,
  "/save": () => new Response("No room", { status: 500 }),
  "/data": `<p id="p"></p><script>fetch("${api.url}").then(async (reply) => p.textContent = await reply.text())</script>`,
});
afterAll(() => Promise.all([site.stop(), api.stop()]));
const host = `localhost:${site.port}`;

function newShell(settings = {}) {
  const cwd = tempDir();
  const sessions = join(cwd, `errand-shell-${process.getuid()}`);
  const run = (args, more = {}) =>
    runErrand(["browser", ...args], { cwd, settings: { ...settings, ...more }, env: { XDG_RUNTIME_DIR: cwd } });
  const text = async (...args) => {
    const { code, stdout, stderr } = await run(args);
    return code === 0 ? stdout : `exit ${code}: ${stderr}`;
  };
  const close = () => Promise.all([run(["close"]), run(["close", "--session=other"])]);
  return { cwd, sessions, run, text, [Symbol.asyncDispose]: close };
}

test("commands share a browser that the first one starts, and the exit code tells a failure", async () => {
  await using shell = newShell();
  const { text, cwd } = shell;
  expect(await text("open", `${host}/form`)).toContain('button "Save"');
  expect(statSync(shell.sessions).mode & 0o777).toBe(0o700);
  await text("fill", "Name", "--", "--session");
  expect(await text("check", "News", "--no-checked")).toStartWith("Unchecked");
  expect(await text("click", "Save")).toMatch(/^exit 1: .*HTTP 500/s);
  expect(site.requests.at(-1).body).toBe("--session");
  expect(await text("logs", "network", "--find", "save")).toContain(`POST http://${host}/save 500`);
  expect(await text("resize", "375", "667")).toStartWith("Resized to 375x667.");
  expect(await text("evaluate", "innerWidth")).toBe("375\n");
  expect(await text("evaluate", "'%%'.repeat(200_000)")).toHaveLength(400_001);

  expect(await text("click", "Save", "now")).toMatch(
    /^exit 1: .*too many.*\nUsage: errand browser click TARGET \[--double\]/,
  );
  expect(await text("resize", "wide", "667")).toMatch(/^exit 1: .*width/);
  expect(await text("fly")).toContain('There is no tool "fly"');
  const { stderr } = await shell.run(["snapshot"], { POLICY_DOMAIN_ALLOWLIST: "shop.example" });
  expect(stderr).toContain("started with another ERRAND_POLICY_DOMAIN_ALLOWLIST");

  for (const version of ["first", "second"]) {
    await text("open", `${host}/files`);
    writeFileSync(join(cwd, "note.txt"), version);
    expect(await text("upload", "File", "note.txt")).toContain(`Got ${version}`);
  }
  writeFileSync(join(cwd, "report.csv"), "mine");
  expect(await text("download", "Report")).toContain(`File: ${join(cwd, "report-2.csv")}`);
  expect(["report.csv", "report-2.csv"].map((name) => readFileSync(join(cwd, name), "utf8"))).toEqual([
    "mine",
    "a,b\n1,2\n",
  ]);

  // Only what was typed is allowed, and the page says what it lacks.
  await text("open", `${host}/data`);
  expect(await text("logs", "network")).toContain("127.0.0.1 is refused: it is a private address");
  expect(await text("open", `${host}/data`, "--allow", `127.0.0.1:${api.port}`)).toContain("from the API");
});

test("sessions are apart, two first commands share one server, and close ends it", async () => {
  await using shell = newShell();
  const { text } = shell;
  await Promise.all([text("open", `${host}/login?user=ann`), text("tabs")]);
  expect(await text("--session", "other", "open", `${host}/me`)).toContain("Hello stranger");
  expect(await text("open", `${host}/me`)).toContain("Hello ann");
  expect([await text("close"), await text("close")]).toEqual(["Closed.\n", "No browser is open.\n"]);
  expect(await text("open", `${host}/me`)).toContain("Hello stranger");
});

test("the server ends when idle; a bad setting and a folder that others can enter are refused", async () => {
  await using shell = newShell({ A2A_CONTEXT_IDLE_SECS: 1 });
  expect(await shell.run(["tabs"], { MAX_TABS: "many" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("ERRAND_MAX_TABS"),
  });
  expect(await shell.text("tabs")).toStartWith("1 tab is open.");
  while (existsSync(join(shell.sessions, "default/socket"))) await Bun.sleep(50);
  expect(await shell.text("close")).toBe("No browser is open.\n");
  chmodSync(shell.sessions, 0o755);
  expect(await shell.text("tabs")).toContain("is not a folder that only you can enter");
  expect(await shell.text("--session", "../up", "tabs")).toContain("--session takes a name");
});

test("the skill file has its front matter, and names every tool that a shell can use", async () => {
  const { stdout } = await runErrand(["skill"]);
  expect(Bun.YAML.parse(stdout.split("---\n")[1])).toEqual({ name: "errand-browser", description: expect.any(String) });
  const names = browserTools({ policyAllowEvaluate: true })
    .filter(({ actors }) => actors?.includes("caller") ?? true)
    // A shell command cannot wait for an approval.
    .filter(({ name }) => name !== "browser.ask_first")
    .map(({ name }) => name.replace("browser.", ""));
  expect(names.length).toBeGreaterThan(20);
  expect(names.filter((name) => !new RegExp(`\`${name}[ \`]`).test(stdout))).toEqual([]);
});
