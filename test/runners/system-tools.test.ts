import { afterAll, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startErrand } from "../support/errand.ts";
import { until } from "../support/wait.ts";
import { callTool } from "./tasks.ts";

const ALLOWED = { POLICY_ALLOW_SHELL: 1, POLICY_ALLOW_FS_WRITE: 1 };
const errand = await startErrand(
  { TASK_MODE: "agent", ...ALLOWED, A2A_TOKEN: "token-1234" },
  { files: { "outside.txt": "outside" }, env: { OPENAI_API_KEY: "key-1234" } },
);
afterAll(() => errand.stop());

const call = (tool, args = {}) => callTool(errand, tool, args, "files");
const shell = (command, seconds) => call("shell.run", { command, seconds });
const isGone = async (pid) => !/^[^Z]/.test((await Bun.$`ps -o stat= -p ${pid}`.nothrow().text()).trim());

test("files and the shell share the workspace, and a write replaces", async () => {
  await call("files.write", { path: "a b.txt", text: "old" });
  await call("files.write", { path: "./a b.txt", text: "é new" });
  expect(await shell("mkdir -p d && tr a-z A-Z < 'a b.txt' | tee d/up.txt")).toBe("é NEW");
  expect(await call("files.read", { path: "a b.txt" })).toBe("é new");
  expect(await call("files.list")).toMatch(/a b\.txt \(6 bytes\).*up\.txt/s);
});

test("a long file is read in pages, with nothing lost", async () => {
  await call("files.write", { path: "long.txt", text: "密".repeat(12_000) });
  let text = "";
  for (let offset = 0; offset >= 0; ) {
    const [page, more] = (await call("files.read", { path: "long.txt", offset })).split("\n");
    text += page;
    offset = more ? Number(/offset (\d+)/.exec(more)[1]) : -1;
  }
  expect(text).toBe("密".repeat(12_000));
});

test("no path or link leads out of the workspace", async () => {
  const outside = join(errand.cwd, "outside.txt");
  await shell(`ln -s ${outside} link; ln -s ${errand.cwd} folder`);
  for (const path of [outside, "../../../../outside.txt", "link", "folder/outside.txt"]) {
    expect((await call("files.read", { path })).error).toContain("has no file");
  }
  for (const path of [outside, "../escaped", "folder/escaped", "..", ".", ""]) {
    expect((await call("files.write", { path, text: "x" })).error).toContain("not a plain file name");
  }
  await call("files.write", { path: "link", text: "x" });
  expect(await call("files.list")).not.toContain("outside.txt");
  expect([await Bun.file(outside).text(), existsSync(join(errand.cwd, "escaped"))]).toEqual(["outside", false]);
});

test("the shell's environment holds no key or token", async () => {
  const env = await shell("env");
  expect(env).toContain("PATH=");
  expect(env).not.toMatch(/1234|ERRAND_/);
});

test("a failing command fails the call, with its output", async () => {
  expect((await shell("echo oops >&2; exit 3")).error).toBe("The command ended with exit code 3.\noops");
  expect((await shell("if")).error).toMatch(/syntax error/i);
});

test("output is bounded, and keeps its start and its end", async () => {
  const output = await shell("seq 1 1000000");
  expect(output).toMatch(/^1\n2\n.*left out.*\n1000000\n$/s);
  expect(output.length).toBeLessThan(17_000);
});

test("all that a command started is stopped, at its end or at the time limit", async () => {
  const left = await shell("sleep 600 & echo $!");
  const { error } = await shell("sleep 600 & echo $!; wait", 1);
  expect(error).toContain("stopped after 1 s");
  for (const pid of [left.trim(), error.split("\n")[1]]) await until(() => isGone(pid));
});

test.each([
  [{ TASK_MODE: "browser", ...ALLOWED }, ["files.list", "files.read", "files.rows", "files.save"]],
  [{ TASK_MODE: "agent" }, ["files.list", "files.read", "files.rows", "files.save"]],
])("with %j only %j are offered, and the rest are refused", async (settings, offered) => {
  await using strict = await startErrand(settings);
  const listed = (await (await strict.fetch("/tools")).text()).match(/(?<="name":")(files|shell)\.\w+/g) ?? [];
  expect(listed).toEqual(offered);
  expect((await callTool(strict, "shell.run", { command: "true" })).error).toContain("ERRAND_POLICY_ALLOW_SHELL");
  expect((await callTool(strict, "files.write", { path: "a", text: "" })).error).toContain(
    "ERRAND_POLICY_ALLOW_FS_WRITE",
  );
});
