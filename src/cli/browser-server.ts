// The background process behind `errand browser`: one for each session, with one context.
import { constants, copyFileSync, existsSync, rmSync, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import type { App } from "../app.ts";
import { tryLock } from "../browser/host/temp-dirs.ts";
import { webAddress } from "../core/addresses.ts";
import { ErrandError, invalid, shownError } from "../core/error.ts";
import { freeName } from "../core/file-names.ts";
import { type FilePart, type Message, readableText, type WirePart } from "../core/message.ts";
import { COMMAND_LINE_CALLER as CALLER } from "../core/task.ts";
import type { RegisteredTool } from "../core/tool.ts";
import { endpointOf } from "../net/rules.ts";
import type { SettingsInput } from "../settings.ts";
import { type ShellCommand, type ShellReply, SOCKET_FILE } from "./browser.ts";
import { startCommandApp } from "./command-app.ts";
import { stopRequested } from "./signals.ts";
import { parseToolArguments, usageOf } from "./tool-arguments.ts";

const CONTEXT_ID = `shell-${crypto.randomUUID()}`;

function saveFile({ store }: App, { workspaceId, filename }: FilePart, dir: string): string {
  const path = join(
    dir,
    freeName(filename, (name) => existsSync(join(dir, name))),
  );
  copyFileSync(store.files.workspace(CALLER, workspaceId).pathOf(filename), path, constants.COPYFILE_EXCL);
  return `File: ${path}`;
}

/** Puts a file into the context's workspace, in place of an earlier one of that name. No command can name this tool. */
const takeFile: RegisteredTool<{ path: string }> = {
  name: "shell.take_file",
  description: "Copy a file of this machine for an upload.",
  source: "builtin",
  async handler({ path }, { workspace }) {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) throw invalid(`There is no file ${path}.`);
    return (await workspace.replace(basename(path), Bun.file(path))).filename;
  },
};

async function call({ service }: App, name: string, args: object, signal: AbortSignal): Promise<Message> {
  const parts: WirePart[] = [{ kind: "data", data: { tool: name, args } }];
  const message: Message<WirePart> = { id: crypto.randomUUID(), role: "user", contextId: CONTEXT_ID, parts };
  const reply = await service.callTool(CALLER, { name, args, message }, signal);
  if (reply.error !== undefined) throw new ErrandError("failed", reply.error);
  return reply.message;
}

async function runCommand(
  app: App,
  { args: [name, ...words], cwd, env }: ShellCommand,
  signal: AbortSignal,
): Promise<ShellReply> {
  const changed = Object.keys(env).find((variable) => env[variable] !== process.env[variable]);
  if (changed) throw invalid(`This session was started with another ${changed}. Close it, or use another --session.`);
  const tool = app.service.tools().find((tool) => tool.name === `browser.${name}`);
  if (!tool) throw invalid(`There is no tool "${name}", or the settings do not allow it. See errand browser --help.`);
  if (words[0] === "--help") return { text: usageOf(tool) };
  const { args, allow } = parseToolArguments(tool, words);
  // Whoever typed the address at this machine's own command line means it.
  const typed = [args.url, args.open, ...allow].flatMap((address) => webAddress(String(address ?? "")) ?? []);
  const hosts = typed.map(endpointOf).map(({ host, port }) => `${host}:${port}`);
  app.policy.privateHosts = [...new Set([...app.policy.privateHosts, ...hosts])];
  if (args.files) {
    const paths = [args.files].flat().map((path) => resolve(cwd, String(path)));
    const names = paths.map((path) => basename(path));
    if (new Set(names).size < names.length) throw invalid("Two of these files have the same name.");
    for (const path of paths) await call(app, takeFile.name, { path }, signal);
    args.files = names;
  }
  const reply = await call(app, tool.name, args, signal);
  const lines = reply.parts.map((part) => (part.kind === "file" ? saveFile(app, part, cwd) : readableText([part])));
  return { text: lines.join("\n"), failed: reply.metadata?.failed === true };
}

/** Resolves once the session is closed, or has been idle for as long as any context may be. */
export async function serveBrowser(dir: string, given: SettingsInput): Promise<void> {
  using lock = tryLock(dir);
  if (!lock) return;
  const ended = Promise.withResolvers<void>();
  // The user can read these files anyway. A script, though, could read back a secret that was typed into a page.
  await using app = await startCommandApp(
    { policyAllowUpload: true, policyAllowEvaluate: !given.secretsFile, ...given },
    [],
    [takeFile],
  );
  const idle = setTimeout(
    () => (server.pendingRequests > 0 ? idle.refresh() : ended.resolve()),
    app.settings.a2aContextIdleSecs * 1000,
  );
  const unix = join(dir, SOCKET_FILE);
  rmSync(unix, { force: true });
  const server = Bun.serve({
    unix,
    async fetch(request): Promise<Response> {
      server.timeout(request, 0);
      const command = (await request.json()) as ShellCommand;
      if (command.args[0] === "close") {
        rmSync(unix, { force: true });
        ended.resolve();
        return Response.json({ text: "Closed." });
      }
      const failure = (error: unknown): ShellReply => ({ text: shownError(error, app.log).message, failed: true });
      return Response.json(
        await runCommand(app, command, request.signal)
          .catch(failure)
          .finally(() => idle.refresh()),
      );
    },
  });
  await Promise.race([ended.promise, stopRequested()]);
  await Promise.all([server.stop(), app.service.closeContext(CALLER, CONTEXT_ID)]);
}
