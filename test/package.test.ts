import { afterAll, describe, expect, test } from "bun:test";
import { cpSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { $ } from "bun";
import manifest from "../package.json";
import { ROOT, tempDir } from "./support/errand.ts";
import { startSite } from "./support/site.ts";

const site = startSite({ "/": '<title>Front</title><a href="/back">Go on</a>', "/back": "<title>Back room</title>" });
afterAll(() => site.stop());

// The options that `bun init` gives a new project.
const TSCONFIG = {
  compilerOptions: {
    lib: ["ESNext"],
    target: "ESNext",
    module: "Preserve",
    moduleResolution: "bundler",
    types: ["bun"],
    allowImportingTsExtensions: true,
    verbatimModuleSyntax: true,
    noEmit: true,
    strict: true,
    skipLibCheck: true,
    noFallthroughCasesInSwitch: true,
    noUncheckedIndexedAccess: true,
    noImplicitOverride: true,
  },
};

const HOST = `
import { createServer, type Tool } from "errand";

const greet: Tool<{ name: string }> = {
  name: "host.greet",
  description: "Greets",
  handler: (args) => "Hello, " + args.name.toUpperCase(),
};

// @ts-expect-error A tool needs a handler. Were the types lost, this line would be the error.
const incomplete: Tool = { name: "host.nothing", description: "Nothing" };

const server = createServer({ tools: [greet], dataDir: "data", logLevel: "silent" });
const { url } = await server.listen(0);
const message = { messageId: "1", role: "ROLE_USER", parts: [{ data: { tool: "host.greet", args: { name: "Ada" } } }] };
const reply = await fetch(url + "/message:send", {
  method: "POST",
  headers: { "content-type": "application/json" },
  body: JSON.stringify({ message }),
});
const script = await fetch(url + "/console/assets/main.js");
console.log(JSON.stringify({ reply: await reply.json(), script: await script.text() }));
await server.stop();
`;

async function packed() {
  const tarball = join(tempDir(), "errand.tgz");
  await $`${process.execPath} pm pack --quiet --filename ${tarball}`.cwd(ROOT).quiet();
  return tarball;
}

/** A repository of the files as they are now, committed or not. */
async function committed() {
  const repository = tempDir();
  for (const name of ["package.json", ".gitignore", "src"]) {
    cpSync(join(ROOT, name), join(repository, name), { recursive: true });
  }
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  await $`git init && git add . && git ${identity} commit --message Test`.cwd(repository).quiet();
  return `git+file://${repository}`;
}

describe.each([
  ["bun pm pack", packed],
  ["a git URL", committed],
])("installed from %s", (_, source) => {
  const project = tempDir({ "package.json": "{}", "tsconfig.json": JSON.stringify(TSCONFIG), "host.ts": HOST });
  const { PATH, TMPDIR, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX } = process.env;
  const env = { PATH, TMPDIR, ERRAND_BROWSER_BIN, ERRAND_BROWSER_NO_SANDBOX, HOME: project };
  const inProject = async (...command) => {
    const child = Bun.spawn(command, { cwd: project, env, stderr: "pipe" });
    const [stdout, stderr, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    expect(code, stdout + stderr).toBe(0);
    return stdout;
  };

  test("it installs, with no build step", async () => {
    const types = `@types/bun@${manifest.devDependencies["@types/bun"]}`;
    await $`${process.execPath} add --prefer-offline ${await source()} ${types}`.cwd(project).quiet();
    expect(await inProject("node_modules/.bin/errand", "--version")).toContain(manifest.version);
  }, 300_000);

  test("errand run does a real task", async () => {
    const task = `open ${site.url}, click "Go on", report the title and take a screenshot`;
    expect(await inProject("node_modules/.bin/errand", "run", task, "--out", "out")).toContain("Back room");
    const [screenshot] = new Bun.Glob("out/*.png").scanSync({ cwd: project, absolute: true });
    expect(readFileSync(screenshot).toString("latin1", 1, 4)).toBe("PNG");
  });

  test("it does the demo's job", async () => {
    const binary = `TEST_BINARY=${project}/node_modules/.bin/errand`;
    const shown = await inProject("env", binary, process.execPath, join(ROOT, "scripts/sample/demo.ts"));
    expect(shown.match(/(?<=,)(succeeded|failed|unknown|not_run)(?=,)/g)).toEqual(["succeeded", "failed", "succeeded"]);
  });

  test("the library serves a host's tool, and the console", async () => {
    const { reply, script } = JSON.parse(await inProject(process.execPath, "host.ts"));
    expect(reply.message.parts[0].text).toBe("Hello, ADA");
    expect(script).toContain("Take over");
  });

  test("the library's types check under a new project's options", async () => {
    expect(await inProject(process.execPath, join(ROOT, "node_modules/.bin/tsc"))).toBe("");
  });
});
