import { afterAll, expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { runErrand, spawnErrand, tempDir } from "../support/errand.ts";
import { startSite } from "../support/site.ts";
import { until } from "../support/wait.ts";
import { PNG, startAgent } from "./agents.ts";

const agent = startAgent("1.0", { routes: { "/rows.csv": () => new Response("a,b\n") } });
const legacy = startAgent("0.3");
const elsewhere = startSite({ "/rows.csv": "secret", "/": "<h1>Not an agent</h1>" });
afterAll(() => Promise.all([agent, legacy, elsewhere].map(({ stop }) => stop())));

test("progress goes to stderr and the answer alone to stdout", async () => {
  const { stdout, stderr, code } = await runErrand([
    "send",
    legacy.url,
    "artifact 42",
    "--token",
    "t0k",
    "--context",
    "c1",
  ]);
  expect({ stdout, code }).toEqual({ stdout: "The answer is 42\n", code: 0 });
  expect(stderr).toContain("thinking it over");
  expect(legacy.received.at(-1).contextId).toBe("c1");
  expect(legacy.requests.at(-1).headers.get("authorization")).toBe("Bearer t0k");
});

test("files are saved under plain names, and never over one that is there", async () => {
  const cwd = tempDir({ "out/rows.csv": "mine" });
  const { stdout } = await runErrand(["send", agent.url, `files ${agent.url}/rows.csv`, "--out", "out", "--json"], {
    cwd,
  });
  expect(JSON.parse(stdout)).toMatchObject({
    state: "succeeded",
    output: "Two files.",
    files: ["out/chart.png", "out/rows-2.csv"],
  });
  expect(await Bun.file(join(cwd, "out/rows.csv")).text()).toBe("mine");
  expect(await Bun.file(join(cwd, "out/rows-2.csv")).text()).toBe("a,b\n");
  expect(await Bun.file(join(cwd, "out/chart.png")).bytes()).toEqual(PNG);
});

test("a file on another origin is shown as a link, and not fetched", async () => {
  const cwd = tempDir();
  const { stderr, code } = await runErrand(["send", agent.url, `files ${elsewhere.url}/rows.csv`, "--out", "out"], {
    cwd,
  });
  expect(code).toBe(0);
  expect(stderr).toContain(`${elsewhere.url}/rows.csv`);
  expect(readdirSync(join(cwd, "out"))).toEqual(["chart.png"]);
  expect(elsewhere.requests).toEqual([]);
});

test("a question is answered from stdin", async () => {
  const { stdout, stderr, code } = await runErrand(["send", agent.url, "ask"], { stdin: new Blob(["green\r\n"]) });
  expect(stderr).toContain("Which colour?");
  expect({ stdout, code }).toEqual({ stdout: "You chose green\n", code: 0 });
});

test("with nobody to answer it exits 3, and --task answers later", async () => {
  const asked = await runErrand(["send", agent.url, "ask"]);
  expect(asked).toMatchObject({ stdout: "", code: 3 });
  const [, id] = /--task (\S+)/.exec(asked.stderr);
  expect(await runErrand(["send", agent.url, "blue", "--task", id])).toMatchObject({
    stdout: "You chose blue\n",
    code: 0,
  });
});

test("a failed task exits 1 with its reason, which cannot steer the terminal", async () => {
  const { stdout, stderr, code } = await runErrand(["send", agent.url, "fail \u001b[2Jout of\u0007 stock"]);
  expect({ stdout, code }).toEqual({ stdout: "", code: 1 });
  expect(stderr).toContain("The task failed: out of stock");
});

test("an address with no agent says so", async () => {
  const { stderr, code } = await runErrand(["send", elsewhere.url, "hello"]);
  expect(code).toBe(1);
  expect(stderr).toContain(`No A2A agent was found: ${elsewhere.url}/.well-known/agent-card.json answered 404`);
});

test("Ctrl-C cancels the remote task", async () => {
  const child = spawnErrand(["send", agent.url, "hold interrupted"]);
  const { taskId } = await until(() => agent.received.find(({ text }) => text === "hold interrupted"));
  child.kill("SIGINT");
  expect(await child.exited).toBe(130);
  expect(agent.canceled).toContain(taskId);
});
