import { realpath, stat } from "node:fs/promises";
import { basename, join, resolve, sep } from "node:path";
import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { safeFileName } from "../../core/file-names.ts";
import type { RegisteredTool, ToolContext } from "../../core/tool.ts";
import { readTextSlice } from "../../files/read-text.ts";
import { readRows, saveResult, saveTable } from "../../files/rows.ts";
import { type FileSource, workspaceFile } from "../../files/source.ts";
import { tableOf } from "../../files/table.ts";

const PAGE_BYTES = 16_000;
const MOST_LISTED = 200;
const READS = { source: "builtin", needs: "read-files", readOnly: true } as const;

const list: RegisteredTool = {
  name: "files.list",
  description: "List the files.",
  ...READS,
  async handler(_args, { workspace }) {
    const dir = workspace.ensure();
    const paths = await Array.fromAsync(new Bun.Glob("**").scan({ cwd: dir, dot: true, followSymlinks: false }));
    paths.sort();
    const lines = paths.slice(0, MOST_LISTED).map((path) => `${path} (${Bun.file(join(dir, path)).size} bytes)`);
    const shown = paths.length > MOST_LISTED ? `; the first ${MOST_LISTED}` : "";
    return [`${paths.length} in the workspace${shown}`, ...lines].join("\n");
  },
};

const FILE = { path: Type.String(), encoding: Type.Optional(Type.String()) };
type FileArgs = { path: string; encoding?: string };

const read: RegisteredTool<FileArgs & { offset?: number }> = {
  name: "files.read",
  description: "Read any document as text.",
  input: Type.Object({ ...FILE, offset: Type.Optional(Type.Integer({ minimum: 0 })) }),
  ...READS,
  async handler({ offset = 0, ...file }, ctx) {
    const { text, size, nextOffset } = await readTextSlice(await existingFile(file, ctx), offset, PAGE_BYTES, ctx);
    return nextOffset ? `${text}\n[${size} bytes in all; read on with offset ${nextOffset}]` : text;
  },
};

const rows: RegisteredTool<FileArgs & { sheet?: string }> = {
  name: "files.rows",
  description: "A CSV, XLSX or JSON file as objects.",
  input: Type.Object({ ...FILE, sheet: Type.Optional(Type.String()) }, { additionalProperties: false }),
  ...READS,
  handler: async ({ sheet, ...file }, ctx) =>
    readRows({ ...(await existingFile(file, ctx)), sheet, warn: ctx.warn }, ctx.signal),
};

const save: RegisteredTool<{ name: string; text?: string; rows?: unknown[] }> = {
  name: "files.save",
  description: "Save text, or rows as .csv, .json or .xlsx.",
  input: Type.Object(
    { name: Type.String(), text: Type.Optional(Type.String()), rows: Type.Optional(Type.Array(Type.Unknown())) },
    { additionalProperties: false },
  ),
  source: "builtin",
  needs: "read-files",
  // The file is only the answer in another form.
  readOnly: true,
  async handler({ name, text, rows }, ctx) {
    if ((text === undefined) === !rows) throw new ErrandError("invalid", "files.save takes either text or rows.");
    if (!rows && /\.(xlsx|docx|pdf)$/i.test(name)) {
      throw new ErrandError("invalid", `Text would make ${name} a damaged file. Save it as .txt or .md, or give rows.`);
    }
    const table = rows && tableOf(rows);
    const { filename, size } = await (table ? saveTable(ctx, name, table) : saveResult(ctx, name, text ?? ""));
    return `Saved ${JSON.stringify(filename)} (${table ? `${table.rows.length} rows, ` : ""}${size} bytes).`;
  },
};

const write: RegisteredTool<{ path: string; text: string }> = {
  name: "files.write",
  description: "Write a text file.",
  input: Type.Object({ path: Type.String(), text: Type.String() }),
  source: "builtin",
  needs: "write-files",
  async handler({ path, text }, { workspace }) {
    const dir = workspace.ensure();
    const name = basename(path);
    if (!name || path.includes("\0") || resolve(dir, path) !== `${resolve(dir)}${sep}${name}`) {
      throw new ErrandError("forbidden", `${JSON.stringify(path)} is not a plain file name in the workspace.`);
    }
    const { filename, size } = await workspace.replace(safeFileName(name), text);
    return `Wrote ${filename} (${size} bytes)`;
  },
};

export const fileTools: RegisteredTool[] = [list, read, rows, save, write];

/** Links are followed before the check, since the shell can make one that leads anywhere. */
async function existingFile({ path, encoding }: FileArgs, ctx: ToolContext): Promise<FileSource> {
  const root = await realpath(ctx.workspace.ensure());
  const real = await realpath(resolve(root, path)).catch(() => "");
  if (real.startsWith(root + sep) && (await stat(real)).isFile()) {
    return { ...workspaceFile(ctx, path, real), ...(encoding && { encoding }) };
  }
  throw new ErrandError(
    "not-found",
    `The workspace has no file ${JSON.stringify(path)}. files.list shows what it has.`,
  );
}
