// `errand browser`. It runs for every command, so it loads next to nothing: the session's server does the work.
import { lstatSync, mkdirSync, openSync, readFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import skill from "./skill.md" with { type: "text" };
import { printable, printError } from "./terminal.ts";

export { skill };
export const SOCKET_FILE = "socket";
const START_TIMEOUT_MS = 60_000;
const RETRY_MS = 10;

export interface ShellCommand {
  args: string[];
  cwd: string;
  env: Record<string, string | undefined>;
}

export interface ShellReply {
  text: string;
  failed?: boolean;
}

/** Whoever reaches the socket drives the browser, so it is in a folder that only this user can enter. */
function sessionDir(name: string): string {
  if (!/^\w[\w.-]{0,31}$/.test(name)) throw new Error("--session takes a name of up to 32 letters, digits, - and _.");
  const parent = join(process.env.XDG_RUNTIME_DIR || tmpdir(), `errand-shell-${process.getuid?.()}`);
  mkdirSync(parent, { recursive: true, mode: 0o700 });
  const found = lstatSync(parent);
  if (!found.isDirectory() || found.uid !== process.getuid?.() || found.mode & 0o077)
    throw new Error(`${parent} is not a folder that only you can enter. Remove it, or set XDG_RUNTIME_DIR.`);
  return join(parent, name);
}

/** Undefined if no server listens. A command that was delivered is never sent again. */
async function send(dir: string, args: string[]): Promise<ShellReply | undefined> {
  const env = Object.fromEntries(Object.entries(process.env).filter(([name]) => name.startsWith("ERRAND_")));
  const body = JSON.stringify({ args, cwd: process.cwd(), env } satisfies ShellCommand);
  try {
    const init = { unix: join(dir, SOCKET_FILE), method: "POST", body, timeout: false };
    return (await (await fetch("http://errand/", init)).json()) as ShellReply;
  } catch (error) {
    if (/^(FailedToOpenSocket|ConnectionRefused|ENOENT|ECONNREFUSED)$/.test((error as { code: string }).code))
      return undefined;
    throw new Error("The session's server stopped during this command, which may have had its effect.");
  }
}

async function startAndSend(dir: string, args: string[]): Promise<ShellReply> {
  mkdirSync(dir, { recursive: true });
  const log = join(dir, "log");
  const self = Bun.main.startsWith("/$bunfs/") ? [process.execPath] : [process.execPath, Bun.main];
  let server: Bun.Subprocess | undefined;
  for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline; await Bun.sleep(RETRY_MS)) {
    // A server ends at once, and without an error, while another is starting or stopping in the same folder.
    if (!server || server.exitCode === 0)
      server = Bun.spawn([...self, "browser-server", dir], {
        stdio: ["ignore", "ignore", openSync(log, "w")],
        detached: true,
      });
    if (server.exitCode)
      throw new Error(
        readFileSync(log, "utf8")
          .replace(/^errand: /gm, "")
          .trim(),
      );
    const reply = await send(dir, args);
    if (!reply) continue;
    process.stderr.write(readFileSync(log));
    return reply;
  }
  throw new Error(`The session's server did not start. See ${log}.`);
}

/** Gives the exit code. */
export async function browser(given: string[]): Promise<number> {
  const args = [...given];
  const at = args.findIndex((arg) => arg === "--" || /^--session(=|$)/.test(arg));
  const [flag = "", value] = at < 0 || args[at] === "--" ? [] : args.splice(at, args[at] === "--session" ? 2 : 1);
  const dir = sessionDir(flag ? (value ?? flag.slice("--session=".length)) : "default");
  if (args.length === 0 || /^(-h|--help|help)$/.test(args[0] ?? "")) {
    console.log(skill.slice(skill.indexOf("# ")).trim());
    return 0;
  }
  const reply =
    (await send(dir, args)) ?? (args[0] === "close" ? { text: "No browser is open." } : await startAndSend(dir, args));
  if (reply.failed) printError(reply.text);
  // Setting up `process.stdout` would take longer than all the rest.
  else console.log(printable(reply.text));
  return reply.failed ? 1 : 0;
}
