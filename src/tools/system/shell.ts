import { spawn } from "node:child_process";
import { once } from "node:events";
import { Type } from "@sinclair/typebox";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { RegisteredTool, ToolContext } from "../../core/tool.ts";

const DEFAULT_SECS = 60;
/** Of the output's start, and as much of its end. */
const SHOWN_CHARS = 8000;
/** More is held than shown, so that a secret is still whole when it is masked. */
const HELD_CHARS = 4 * SHOWN_CHARS;
/** How long to wait for output that a process outside the command's group may be holding open. */
const DRAIN_MS = 500;

export function shellTool(longestSecs: number): RegisteredTool<{ command: string; seconds?: number }> {
  return {
    name: "shell.run",
    description: `Run sh in the workspace, for up to seconds (${DEFAULT_SECS}).`,
    input: Type.Object({ command: Type.String(), seconds: Type.Optional(Type.Number({ exclusiveMinimum: 0 })) }),
    source: "builtin",
    needs: "shell",
    handler: ({ command, seconds = DEFAULT_SECS }, ctx) => run(command, Math.min(seconds, longestSecs), ctx),
  };
}

async function run(command: string, seconds: number, { workspace, secrets, signal }: ToolContext): Promise<string> {
  const cwd = workspace.ensure();
  // A process group of its own, so that everything the command starts can be stopped with it.
  const child = spawn("/bin/sh", ["-c", `exec 2>&1; ${command}`], {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, LANG: "C.UTF-8" },
    detached: true,
    stdio: ["ignore", "pipe", "pipe"],
  });
  const output = new Output();
  // A syntax error is reported before the redirection has run.
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", (text) => output.add(text));
  const closed = new Promise((resolve) => child.once("close", resolve));
  const timeUp = AbortSignal.timeout(seconds * 1000);
  const exit = await untilAborted(once(child, "exit"), AbortSignal.any([signal, timeUp]))
    .catch((error) => {
      if (error !== timeUp.reason) throw error;
    })
    .finally(async () => {
      if (child.pid) killGroup(child.pid);
      await within(DRAIN_MS, closed);
      child.stdout.destroy();
      child.stderr.destroy();
    });

  const text = output.text(secrets.mask);
  if (!exit) throw new ErrandError("timeout", `The command was stopped after ${seconds} s.\n${text}`.trimEnd());
  const [code, killedBy] = exit;
  if (code === 0) return text;
  throw new ErrandError("failed", `The command ended with ${killedBy ?? `exit code ${code}`}.\n${text}`.trimEnd());
}

export function killGroup(pid: number): void {
  try {
    process.kill(-pid, "SIGKILL");
  } catch {
    // Nothing of the group is left.
  }
}

/** The start and the end of any amount of output. */
class Output {
  #head = "";
  #tail = "";
  #length = 0;

  add(text: string): void {
    const room = HELD_CHARS - this.#head.length;
    this.#head += text.slice(0, room);
    this.#tail = (this.#tail + text.slice(room)).slice(-HELD_CHARS);
    this.#length += text.length;
  }

  text(mask: (text: string) => string): string {
    const held = mask(this.#head + this.#tail);
    if (held.length <= 2 * SHOWN_CHARS && this.#length <= 2 * HELD_CHARS) return held;
    const cut = `[the middle of ${this.#length} characters is left out]`;
    return `${held.slice(0, SHOWN_CHARS)}\n${cut}\n${held.slice(-SHOWN_CHARS)}`.toWellFormed();
  }
}
