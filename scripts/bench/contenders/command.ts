import { scratchDir } from "../scene.ts";

/** Runs a process to its end, and gives its output. */
export type Command = (args: string[], stdin?: Blob) => Promise<string>;

/** A command-line client. Its daemon's socket is in a new folder, so it has a daemon and a Chromium of its own. */
export function browserCommand(stack: AsyncDisposableStack, command: string[], variables: object): Command {
  const cwd = scratchDir(stack);
  const env = { ...variables, PATH: process.env.PATH, HOME: cwd, XDG_RUNTIME_DIR: cwd };
  const run: Command = async (args, stdin) => {
    const child = Bun.spawn([...command, ...args], { env, cwd, stdin, stderr: "pipe" });
    const [output, errors, code] = await Promise.all([child.stdout.text(), child.stderr.text(), child.exited]);
    if (code !== 0) throw new Error(errors || output);
    return output;
  };
  stack.defer(async () => void (await run(["close"])));
  return run;
}
