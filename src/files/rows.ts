import { extname } from "node:path";
import { ErrandError } from "../core/error.ts";
import type { FilePart } from "../core/message.ts";
import { maskValue } from "../core/secrets.ts";
import type { RunContext } from "../core/tool.ts";
import type { FileContent } from "../core/workspace.ts";
import { formatOf } from "./format.ts";
import { FILE_LIMITS } from "./limits.ts";
import { normalizeNumbers } from "./numbers.ts";
import { bytesOf, type FileSource, unreadable } from "./source.ts";
import { spreadsheetJob } from "./spreadsheet/index.ts";
import { describeRow } from "./spreadsheet/sheet.ts";
import { type Row, rowsOf, type Table } from "./table.ts";
import { encodingOf } from "./text.ts";

const SAVED_FORMATS = ["csv", "json", "xlsx"] as const;
const XLSX_CELL_CHARS = 32_767;

export interface RowSource extends FileSource {
  sheet?: string;
  /** The cells of such a column are rewritten with a decimal point and no thousands separators. */
  isNumberColumn?: (header: string) => boolean;
  /** Is told of the rows that were left out. */
  warn?: (text: string) => void;
}

/** A CSV, XLSX or JSON file as objects, keyed by its header. The values are text, except those of JSON. */
export async function readRows(source: RowSource, signal: AbortSignal): Promise<Row[]> {
  const { path, name, sheet, isNumberColumn, warn } = source;
  const format = await formatOf(Bun.file(path));
  if (format !== "text" && format !== "spreadsheet") {
    const what = format === "binary" ? "" : `a ${format.toUpperCase()}, and `;
    throw unreadable(source, `it is ${what}not CSV, XLSX or JSON${what && ". files.read gives its text"}`);
  }
  const bytes = await bytesOf(Bun.file(path), name);
  const encoding = format === "text" ? encodingOf(bytes, source.encoding) : undefined;
  const { batches, leftOut, delimiter } = await spreadsheetJob("rows", { bytes, encoding, sheet }, name, signal);
  if (leftOut.length > 0)
    warn?.(`Left out of ${name}, as a title, units or a total: ${leftOut.map(describeRow).join("; ")}.`);
  const rows: Row[] = batches.flatMap((json) => JSON.parse(new TextDecoder().decode(json)));
  for (const header of Object.keys(rows[0] ?? {})) {
    if (isNumberColumn?.(header)) normalizeNumbers(rows, header, delimiter, name);
  }
  return rows;
}

/** The format that a name asks for. Throws if rows cannot be saved under it. */
export function savedFormatOf(name: string): (typeof SAVED_FORMATS)[number] {
  const format = SAVED_FORMATS.find((known) => extname(name).toLowerCase() === `.${known}`);
  if (format) return format;
  throw new ErrandError("invalid", `Rows are saved as .csv, .json or .xlsx, and ${JSON.stringify(name)} is none.`);
}

/** The table in the format that the name ends in. No cell becomes a formula. */
export async function encodeTable(name: string, table: Table<unknown>, signal: AbortSignal): Promise<Uint8Array> {
  const format = savedFormatOf(name);
  if (format === "json") return new TextEncoder().encode(`${JSON.stringify(rowsOf(table), null, 2)}\n`);
  const isTooLong = (cell: unknown): boolean => typeof cell === "string" && cell.length > XLSX_CELL_CHARS;
  if (format === "xlsx" && (table.rows.length >= FILE_LIMITS.rows || table.rows.some((row) => row.some(isTooLong)))) {
    const limits = `${FILE_LIMITS.rows} rows, and ${XLSX_CELL_CHARS} characters in a cell`;
    throw new ErrandError("too-large", `An XLSX file holds at most ${limits}. Save it as CSV.`);
  }
  return await spreadsheetJob("write", { table, format }, name, signal);
}

type Saving = Pick<RunContext, "workspace" | "secrets" | "signal"> & Partial<Pick<RunContext, "memory">>;

/** A second save under one name replaces the first. A file that was sent or downloaded is never replaced. */
export async function saveResult({ workspace, memory }: Saving, name: string, content: FileContent): Promise<FilePart> {
  const key = `saved ${workspace.id} ${name}`;
  const earlier = memory?.get(key) as string | undefined;
  const file = await (earlier ? workspace.replace(earlier, content) : workspace.save(name, content));
  memory?.set(key, file.filename);
  return file;
}

/** Saves it in the workspace, with secrets masked. */
export async function saveTable(ctx: Saving, name: string, table: Table<unknown>): Promise<FilePart> {
  return await saveResult(ctx, name, await encodeTable(name, maskValue(ctx.secrets, table), ctx.signal));
}
