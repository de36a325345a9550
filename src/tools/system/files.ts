import { realpath, rm, stat } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { RegisteredTool, ToolContext } from "../../core/tool.ts";

const PAGE_BYTES = 16_000;
const MOST_LISTED = 200;

const list: RegisteredTool = {
  name: "files.list",
  description: "List the workspace's files.",
  source: "builtin",
  needs: "read-files",
  readOnly: true,
  async handler(_args, { workspace }) {
    const dir = workspace.ensure();
    const paths = await Array.fromAsync(new Bun.Glob("**").scan({ cwd: dir, dot: true, followSymlinks: false }));
    paths.sort();
    const lines = paths.slice(0, MOST_LISTED).map((path) => `${path} (${Bun.file(join(dir, path)).size} bytes)`);
    const shown = paths.length > MOST_LISTED ? `; the first ${MOST_LISTED}` : "";
    return [`${paths.length} in the workspace${shown}`, ...lines].join("\n");
  },
};

const read: RegisteredTool<{ path: string; offset?: number }> = {
  name: "files.read",
  description: "Read a text file of the workspace.",
  input: Type.Object({ path: Type.String(), offset: Type.Optional(Type.Integer({ minimum: 0 })) }),
  source: "builtin",
  needs: "read-files",
  readOnly: true,
  async handler({ path, offset = 0 }, ctx) {
    const file = Bun.file(await existingFile(path, ctx));
    if (offset > file.size) throw new ErrandError("invalid", `${path} has only ${file.size} bytes.`);
    const bytes = await file.slice(offset, offset + PAGE_BYTES).bytes();
    if (bytes.includes(0)) throw new ErrandError("unsupported-media", `${path} is not UTF-8 text.`);
    if (offset + bytes.length >= file.size) return new TextDecoder().decode(bytes);
    // Ending at a line or word splits neither a character nor a secret, which could then not be masked.
    const breaks = [bytes.lastIndexOf(0x0a) + 1, bytes.lastIndexOf(0x20) + 1];
    const end = breaks.find((at) => at > PAGE_BYTES / 2) ?? bytes.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
    const next = `[${file.size} bytes in all; read on with offset ${offset + end}]`;
    return `${new TextDecoder().decode(bytes.subarray(0, end))}\n${next}`;
  },
};

const write: RegisteredTool<{ path: string; text: string }> = {
  name: "files.write",
  description: "Write a text file; the caller gets it.",
  input: Type.Object({ path: Type.String(), text: Type.String() }),
  source: "builtin",
  needs: "write-files",
  async handler({ path, text }, { workspace }) {
    const dir = workspace.ensure();
    const name = basename(path);
    if (!name || path.includes("\0") || resolve(dir, path) !== `${resolve(dir)}${sep}${name}`) {
      throw new ErrandError("forbidden", `${JSON.stringify(path)} is not a plain file name in the workspace.`);
    }
    // Removing it first also means that a link by this name is replaced, and never written through.
    await rm(join(dir, name), { force: true });
    const { filename, size } = await workspace.save(name, text);
    return `Wrote ${filename} (${size} bytes)`;
  },
};

export const fileTools: RegisteredTool[] = [list, read, write];

/** Links are followed before the check, since the shell can make one that leads anywhere. */
async function existingFile(path: string, { workspace }: ToolContext): Promise<string> {
  const root = await realpath(workspace.ensure());
  const real = await realpath(resolve(root, path)).catch(() => "");
  if (real.startsWith(root + sep) && (await stat(real)).isFile()) return real;
  throw new ErrandError(
    "not-found",
    `The workspace has no file ${JSON.stringify(path)}. files.list shows what it has.`,
  );
}
