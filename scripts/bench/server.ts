import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { Subprocess } from "bun";
import { EventSourceParserStream } from "eventsource-parser/stream";
import type { TaskView } from "../../src/api/task-view.ts";
import { ERRAND } from "../../test/support/errand.ts";
import { CHROMIUM } from "./machine.ts";
import { scratchDir } from "./scene.ts";

/** Variables without their ERRAND_ prefix. */
export type Settings = Record<string, string | number>;

const AGENT = join(import.meta.dir, "agent.ts");
export const ECHO: Settings = { HEADLESS_SCRIPT: AGENT, TOOLS: AGENT };
export const RPC_HEADERS = { "content-type": "application/json", "a2a-version": "1.0" };

export const rpcBody = (method: string, params: object): string =>
  JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });

export const sendBody = (part: object, messageId: string, contextId?: string): string =>
  rpcBody("SendMessage", { message: { messageId, contextId, role: "ROLE_USER", parts: [part] } });

/** The defaults, but for leave to visit the site. BUN_OPTIONS is let through for profiling. */
export function environment(dir: string, settings: Settings = {}): Record<string, string | undefined> {
  const all = { BROWSER_BIN: CHROMIUM, DATA_DIR: join(dir, "data"), POLICY_DOMAIN_ALLOWLIST: "127.0.0.1", ...settings };
  const variables = Object.entries(all).map(([name, value]) => [`ERRAND_${name}`, String(value)]);
  const { PATH, ERRAND_BROWSER_NO_SANDBOX, BENCH_BUN_OPTIONS: BUN_OPTIONS } = process.env;
  return { PATH, ERRAND_BROWSER_NO_SANDBOX, BUN_OPTIONS, HOME: dir, ...Object.fromEntries(variables) };
}

/**
 * Starts a process that lasts as long as the stack, and waits for a line of its standard error. That goes to a file,
 * since reading a busy server's log from a pipe would take CPU from it.
 */
export async function launch(
  stack: AsyncDisposableStack,
  command: string[],
  { ready, env }: { ready: RegExp; env(dir: string): Record<string, string | undefined> },
): Promise<{ child: Subprocess; found: string }> {
  const dir = scratchDir(stack);
  const log = join(dir, "stderr");
  const child = Bun.spawn(command, {
    cwd: dir,
    env: env(dir),
    stdout: "ignore",
    stderr: Bun.file(log),
    detached: true,
  });
  stack.defer(async () => {
    // The whole group, since Debian's Chromium is started through a shell script.
    if (child.exitCode === null && !child.signalCode) process.kill(-child.pid);
    await child.exited;
  });
  for (; child.exitCode === null && !child.signalCode; await Bun.sleep(1)) {
    const found = ready.exec(readFileSync(log, "utf8"))?.[1];
    if (found) return { child, found };
  }
  throw new Error(`${command[0]} did not start: ${readFileSync(log, "utf8")}`);
}

/** `errand serve`, and the calls that the rows make to it. */
export class Server {
  private constructor(
    readonly url: string,
    readonly pid: number,
  ) {}

  static async start(stack: AsyncDisposableStack, settings: Settings = {}): Promise<Server> {
    const { child, found } = await launch(stack, [...ERRAND, "serve"], {
      ready: /Errand is listening on (http:[^"]+)"/,
      env: (dir) => environment(dir, { HTTP_ADDR: "127.0.0.1:0", SHUTDOWN_GRACE_SECS: 0, ...settings }),
    });
    return new Server(found, child.pid);
  }

  /** With a body it is a POST. */
  async fetch(path: string, body?: object | string, method = body ? "POST" : "GET"): Promise<Response> {
    const text = typeof body === "object" ? JSON.stringify(body) : body;
    const response = await fetch(this.url + path, { method, body: text, headers: RPC_HEADERS });
    if (!response.ok) throw new Error(`${path} gave ${response.status}: ${await response.text()}`);
    return response;
  }

  /** Calls a tool over A2A, and gives its text. */
  async call(contextId: string, tool: string, args: object = {}): Promise<string> {
    const body = sendBody({ data: { tool, args } }, crypto.randomUUID(), contextId);
    const reply = await (await this.fetch("/a2a/v1", body)).json();
    const text = reply.result?.message.parts[0].text;
    if (text === undefined) throw new Error(`${tool} failed: ${JSON.stringify(reply)}`);
    return text;
  }

  async closeContext(contextId: string): Promise<void> {
    const { closed } = await (await this.fetch("/session/close", { context_id: contextId })).json();
    if (!closed) throw new Error(`The context ${contextId} was not open`);
  }

  async submit(task: string, more: object = {}): Promise<string> {
    return (await (await this.fetch("/tasks", { task, ...more })).json()).id;
  }

  /** The task as it stands at each change of status, to its end. */
  async *statuses(id: string): AsyncGenerator<TaskView> {
    const text = (await this.fetch(`/tasks/${id}/events`)).body?.pipeThrough(new TextDecoderStream());
    for await (const { event, data } of text?.pipeThrough(new EventSourceParserStream()) ?? []) {
      if (event === "status") yield JSON.parse(data);
    }
  }

  async ending(id: string): Promise<TaskView> {
    return (await Array.fromAsync(this.statuses(id))).at(-1) as TaskView;
  }

  /** Runs a task through the task API, and gives its answer. */
  async run(task: string): Promise<string> {
    const { status, output, error } = await this.ending(await this.submit(task));
    if (status !== "succeeded") throw new Error(`The task ended as ${status}: ${error}`);
    return String(output);
  }
}
