import Anthropic from "@anthropic-ai/sdk";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import OpenAI from "openai";
import { BINDINGS } from "../../../test/a2a/support/clients.ts";
import { ERRAND } from "../../../test/support/errand.ts";
import { callTool } from "../contenders/mcp.ts";
import { figure, freshMark, mustHold, timed } from "../measure.ts";
import { type Scene, scaled, scratchDir } from "../scene.ts";
import { ECHO, environment, Server } from "../server.ts";
import { type Probe, repeat } from "./probe.ts";

const ROUNDS = 10;
const LARGE_CHARS = 1_000_000;
/** Linux allows one argument 128 KiB. */
const LARGE_ARGUMENT_CHARS = 100_000;

/** Gives a task's answer. */
type Api = (task: string) => Promise<string>;

/** Each through its official client, where it has one. */
async function apisOf(server: Server, { stack }: Scene): Promise<Record<string, Api>> {
  const apis: Record<string, Api> = {};
  for (const [name, connect] of Object.entries(BINDINGS)) {
    const client = await connect(server.url, undefined);
    apis[`A2A ${name}`] = async (task) => (await client.send(task, {})).artifacts[0].parts[0].text;
  }
  const mcp = new Client({ name: "bench", version: "1" });
  await mcp.connect(new StreamableHTTPClientTransport(new URL("/mcp", server.url)));
  stack.defer(() => mcp.close());
  const openai = new OpenAI({ baseURL: `${server.url}/v1`, apiKey: "none" });
  const anthropic = new Anthropic({ baseURL: server.url, apiKey: "none" });
  const chat = (content: string) => ({ model: "errand", messages: [{ role: "user" as const, content }] });
  return {
    ...apis,
    "Task API": (task) => server.run(task),
    MCP: (task) => callTool(mcp, "run_browser_task", { task }),
    "OpenAI chat": async (task) => (await openai.chat.completions.create(chat(task))).choices[0]?.message.content ?? "",
    "OpenAI responses": async (input) => (await openai.responses.create({ model: "errand", input })).output_text,
    async Anthropic(task) {
      const [block] = (await anthropic.messages.create({ ...chat(task), max_tokens: 1024 })).content;
      return block?.type === "text" ? block.text : "";
    },
  };
}

function commandLine({ stack }: Scene, settings = {}): Api {
  const cwd = scratchDir(stack);
  return async (task) => {
    const child = Bun.spawn([...ERRAND, "run", task], { cwd, env: environment(cwd, settings), stderr: "pipe" });
    const [answer, progress, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    return code === 0 ? answer : progress;
  };
}

function timeEcho(scene: Scene, api: Api, rounds: number, chars: number): Promise<string> {
  return repeat(scene, rounds, async () => {
    const task = `${freshMark().padEnd(chars - 1, " and so on")}.`;
    const [ms, answer] = await timed(() => api(task));
    if (answer.trim() !== task)
      throw new Error(`${chars} characters came back as ${answer.length}: ${answer.slice(0, 200)}`);
    return ms;
  });
}

function timeVisit(scene: Scene, api: Api): Promise<string> {
  return repeat(scene, ROUNDS, async () => {
    const mark = freshMark();
    await Bun.sleep(scene.options.think);
    const [ms, answer] = await timed(() => api(`open ${scene.site.url("/login", mark)} and report the text`));
    mustHold(answer, `visit ${mark}`);
    return ms;
  });
}

interface Trial {
  /** The same API of a server that echoes, and of one that runs plain steps. */
  echo: Api;
  browse: Api;
  smallRounds: number;
  largeChars: number;
}

async function describe(scene: Scene, { echo, browse, smallRounds, largeChars }: Trial): Promise<string> {
  const chars = scaled(scene, largeChars);
  return [
    `20 characters: ${await timeEcho(scene, echo, smallRounds, 20)}`,
    `${figure(chars)}: ${await timeEcho(scene, echo, ROUNDS, chars)}`,
    `a page: ${await timeVisit(scene, browse)}`,
  ].join("; ");
}

export const apis: Probe = {
  id: "apis",
  async *run(scene) {
    const start = async (settings: object): Promise<Record<string, Api>> =>
      await apisOf(await Server.start(scene.stack, { ...settings, GRPC_ADDR: "127.0.0.1:0" }), scene);
    const [echoing, browsing] = [await start(ECHO), await start({})];
    for (const [name, echo] of Object.entries(echoing)) {
      const trial = { echo, browse: browsing[name] as Api, smallRounds: 200, largeChars: LARGE_CHARS };
      yield [`A task through ${name}`, await describe(scene, trial)];
    }
    const [echo, browse] = [commandLine(scene, ECHO), commandLine(scene)];
    const trial = { echo, browse, smallRounds: ROUNDS, largeChars: LARGE_ARGUMENT_CHARS };
    yield ["A task through `errand run`", await describe(scene, trial)];
  },
};
