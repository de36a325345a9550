import { spawn } from "node:child_process";
import { once } from "node:events";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import { killGroup } from "../system/shell.ts";

export interface SecretCommand {
  argv: string[];
  cwd: string;
  timeoutSecs: number;
}

const MAX_OUTPUT_CHARS = 65_536;

/** The first line that the command prints. No message quotes its output or arguments, which may hold a value. */
export async function runCommand(name: string, command: SecretCommand, signal?: AbortSignal): Promise<string> {
  const [program = "", ...args] = command.argv;
  const failure = (how: string): ErrandError =>
    new ErrandError("failed", `The command of the secret ${name} ${how}, so nothing was typed.`);
  // A process group of its own, so that everything it starts can be stopped with it.
  const child = spawn(program, args, { cwd: command.cwd, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  let printed = "";
  child.stdout.setEncoding("utf8").on("data", (text) => {
    printed = (printed + text).slice(0, MAX_OUTPUT_CHARS);
  });
  const timeUp = AbortSignal.timeout(command.timeoutSecs * 1000);
  const stop = AbortSignal.any([timeUp, signal ?? timeUp]);
  const [code, killedBy] = await untilAborted(once(child, "close"), stop).catch((error) => {
    if (child.pid) killGroup(child.pid);
    signal?.throwIfAborted();
    throw failure(timeUp.aborted ? `took over ${command.timeoutSecs} s` : `could not be started (${error.code})`);
  });
  if (code !== 0) throw failure(`ended with ${killedBy ?? `exit code ${code}`}`);
  return printed.split(/\r?\n/, 1)[0] as string;
}
