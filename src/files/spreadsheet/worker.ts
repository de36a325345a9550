import { isObject } from "../../core/json.ts";
import { type Row, rowsOf, type Table, tableOf } from "../table.ts";
import { decodeText } from "../text.ts";
import { orDamaged, serveJob, Unreadable } from "../unreadable.ts";
import { csvText, parseCsv, writeCsv } from "./csv.ts";
import { tableIn } from "./find-table.ts";
import type { Sheet, SheetRow } from "./sheet.ts";
import { parseWorkbook, writeWorkbook } from "./workbook.ts";

/** With an encoding the bytes are text, and otherwise a workbook. */
interface Source {
  bytes: Uint8Array;
  encoding?: string;
  sheet?: string;
}

interface FileRows {
  /** Arrays of objects as JSON, which the main thread takes in several times faster than a clone. */
  batches: Uint8Array[];
  /** A title, units or a total. */
  leftOut: SheetRow[];
  /** Of a CSV file. */
  delimiter?: string;
}

const BATCH_ROWS = 5000;
const JSON_START = /^\s*(\/[/*]|\{\s*["}]|\[\s*[[{\]"\d])/;

/** An array, or an object that holds just one, as APIs wrap theirs. */
async function jsonRows(text: string): Promise<Row[]> {
  const isJsonLines = /^\s*\{.*\}\s*\n\{/.test(text);
  const json = await orDamaged(() =>
    JSON.parse(isJsonLines ? `[${text.trim().replace(/\s*\n\s*/g, ",")}]` : text, keepLongIntegers),
  );
  const [rows, ...others] = (Array.isArray(json) ? [json] : Object.values(json)).filter(Array.isArray);
  if (rows && others.length === 0 && (rows.every(isObject) || rows.every(Array.isArray))) {
    return rows.every(isObject) ? rows : rowsOf(tableOf(rows));
  }
  throw new Unreadable("its JSON is not one array of objects. files.read gives its text");
}

/** An id of 19 digits would be rounded to another id. */
function keepLongIntegers(_key: string, value: unknown, context?: { source?: string }): unknown {
  const isLong = typeof value === "number" && !Number.isSafeInteger(value) && /^-?\d+$/.test(context?.source ?? "");
  return isLong ? context?.source : value;
}

function chooseSheet(sheets: Sheet[], wanted: string | undefined): Sheet {
  const names = sheets.map(({ name }) => JSON.stringify(name)).join(", ");
  if (wanted) {
    const named = sheets.find(({ name }) => name.trim().toLowerCase() === wanted.trim().toLowerCase());
    if (named) return named;
    throw new Unreadable(`it has no sheet ${JSON.stringify(wanted)}, only ${names}`);
  }
  const [first, ...others] = sheets.filter(({ hidden, rows }) => !hidden && rows.length > 0);
  if (!first) throw new Unreadable("it is empty");
  const hasColumns = first.rows.filter(({ cells }) => cells.filter(Boolean).length > 1).length > 1;
  if (hasColumns || others.length === 0) return first;
  throw new Unreadable(`its first sheet may be only a cover. Give \`sheet\`, one of ${names}`);
}

/** Rows as UTF-8, some thousands at a time. One string of them all would take twice the memory. */
function encodeInBatches<Item>(rows: Item[], toText: (batch: Item[]) => string): Uint8Array[] {
  Bun.gc(true);
  return Array.from({ length: Math.ceil(rows.length / BATCH_ROWS) }, (_, at) => {
    Bun.gc(false);
    return Buffer.from(toText(rows.slice(at * BATCH_ROWS, (at + 1) * BATCH_ROWS)));
  });
}

function sheetRows(sheet: SheetRow[], delimiter?: string): FileRows {
  const { leftOut, columns, rows } = tableIn(sheet);
  return {
    batches: encodeInBatches(rows, (batch) => JSON.stringify(rowsOf({ columns, rows: batch }))),
    leftOut,
    delimiter,
  };
}

async function readRows({ bytes, encoding, sheet }: Source): Promise<FileRows> {
  if (encoding) {
    const text = decodeText(bytes, encoding);
    if (JSON_START.test(text)) return { batches: encodeInBatches(await jsonRows(text), JSON.stringify), leftOut: [] };
    const { rows, delimiter } = parseCsv(text);
    return sheetRows(rows, delimiter);
  }
  const { rows, uncalculatedRow } = chooseSheet(await parseWorkbook(bytes), sheet);
  if (!uncalculatedRow) return sheetRows(rows);
  throw new Unreadable(
    `row ${uncalculatedRow} has a formula with no saved result. Open it in a spreadsheet program and save it`,
  );
}

/** Each sheet as CSV, under its name. */
async function readText({ bytes }: Source): Promise<Blob> {
  const parts = (await parseWorkbook(bytes)).flatMap(({ name, hidden, rows }, index) => [
    `${index > 0 ? "\n\n" : ""}## Sheet ${JSON.stringify(name)}${hidden ? " (hidden)" : ""}${rows.length > 0 ? "\n" : ""}`,
    ...encodeInBatches(rows, (batch) => `\n${csvText(batch.map(({ cells }) => cells)).slice(0, -1)}`),
  ]);
  return new Blob(parts as BlobPart[]);
}

function write({ table, format }: { table: Table<unknown>; format: "csv" | "xlsx" }): Uint8Array | Promise<Uint8Array> {
  const scalar = (cell: unknown): string | number | boolean =>
    typeof cell === "object" && cell ? JSON.stringify(cell) : ((cell ?? "") as string | number | boolean);
  const rows = [table.columns, ...table.rows].map((cells) => table.columns.map((_, column) => scalar(cells[column])));
  return format === "xlsx" ? writeWorkbook(rows) : writeCsv(rows.map((cells) => cells.map(String)));
}

const JOBS = { rows: readRows, text: readText, write };
export type SpreadsheetJobs = typeof JOBS;

serveJob(({ job, input }: { job: keyof SpreadsheetJobs; input: never }) => JOBS[job](input));
