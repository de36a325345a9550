// results.csv, as it is written and as it comes back.

import { type TypedPasswords, withoutCredentials } from "../../core/credentials.ts";
import { invalid } from "../../core/error.ts";
import type { EarlierRow } from "../../core/tool-task.ts";
import { HIDDEN_PASSWORD } from "../../core/url-passwords.ts";
import { type Row, type Table, tableOf, uniqueColumns } from "../../files/table.ts";
import type { RowLog } from "./row-log.ts";

/** A spreadsheet takes 32,767. */
const CELL_CHARS = 32_000;
const OWN_COLUMNS = ["status", "output", "error", "files", "row_id"];
const STATUSES = ["succeeded", "failed", "unknown", "not_run"];
/** A token or a password of an address, as results show it. */
const MASKED = /[?&#;][^\s=]+=\*{3}(?!\*)|:\*{3}@/;
const ROW_ID = /^[\da-f-]{36}\/\d+$/;

export function cell(text: string): string {
  return text.length <= CELL_CHARS
    ? text
    : `${text.slice(0, CELL_CHARS).toWellFormed()}… (cut from ${text.length} characters)`;
}

/** A column that was typed into a password field is masked in every row, also in those that did not get that far. */
export function maskedRows(rows: Row[], typed: TypedPasswords): Row[] {
  const entries = rows.flatMap((row) => Object.entries(row));
  const hidden = new Set(entries.flatMap(([name, value]) => (typed.all.has(String(value)) ? name : [])));
  const masked = ([name, value]: [string, unknown]): [string, unknown] => [
    name,
    value && hidden.has(name) ? HIDDEN_PASSWORD : withoutCredentials(value, typed),
  ];
  return rows.map((row) => Object.fromEntries(Object.entries(row).map(masked)));
}

export function resultsTable(log: RowLog, typed: TypedPasswords): Table<unknown> {
  const { rows, results } = log;
  const given = tableOf(maskedRows(rows, typed));
  const hasFiles = results.values().some(({ files }) => files);
  const isDone = rows.every((_, index) => results.get(index + 1)?.status === "succeeded");
  const own = OWN_COLUMNS.filter((name) => (name !== "files" || hasFiles) && (name !== "row_id" || !isDone));
  return {
    columns: [...uniqueColumns([...OWN_COLUMNS, ...given.columns]).slice(OWN_COLUMNS.length), ...own],
    rows: given.rows.map((cells, index) => {
      const { status = "not_run", output = "", error = "", files = [] } = results.get(index + 1) ?? {};
      const result: Row = { status, output, error, files: files.join("\n"), row_id: log.idOf(index + 1) };
      return [...cells, ...own.map((name) => withoutCredentials(result[name], typed))];
    }),
  };
}

/** Takes Errand's own columns off rows that are the results of an earlier batch. Other rows stay as they are. */
export function readSentBack(rows: Row[], isResultsFile: boolean): { rows: Row[]; earlier?: EarlierRow[] } {
  const headers = [...new Set(rows.values().flatMap(Object.keys))];
  const [status, output, error, files, id] = OWN_COLUMNS.map((name) =>
    headers.findLast((header) => header.trim().toLowerCase() === name),
  );
  const text = (row: Row, header?: string): string => String((header && row[header]) ?? "");
  const statusOf = (row: Row): string => text(row, status).trim().toLowerCase().replace(" ", "_");
  const isOurs = (row: Row): boolean =>
    ROW_ID.test(text(row, id).trim()) ||
    (STATUSES.includes(statusOf(row)) && (isResultsFile || Boolean(output && error)));
  if (!status || !rows.some(isOurs)) return { rows };
  const odd = rows.find((row) => statusOf(row) && !STATUSES.includes(statusOf(row)));
  if (odd) {
    const found = `Row ${rows.indexOf(odd) + 1} has the status ${JSON.stringify(text(odd, status).slice(0, 40))}.`;
    throw invalid(
      `${found} In results that are sent back, write failed to run a row, or succeeded to skip it.`,
      "each",
    );
  }
  // A column of the user's own with one of our names was given a number.
  const original = (header: string): string => {
    const name = header.replace(/ 2$/, "");
    return OWN_COLUMNS.includes(name) ? name : header;
  };
  const isOwn = (header: string): boolean => [status, output, error, files, id].includes(header);
  const isKept = (row: Row): boolean => ["succeeded", "unknown"].includes(statusOf(row));
  for (const [index, row] of rows.entries()) {
    const masked = !isKept(row) && headers.find((header) => !isOwn(header) && MASKED.test(text(row, header)));
    if (masked)
      throw invalid(`${masked} is masked in row ${index + 1}. Write it as it was, or retry the batch.`, "each");
  }
  return {
    rows: rows.map((row) =>
      Object.fromEntries(
        Object.entries(row).flatMap(([header, value]) => (isOwn(header) ? [] : [[original(header), value]])),
      ),
    ),
    earlier: rows.map((row) => {
      const given = statusOf(row) as "succeeded" | "unknown";
      const result = { output: text(row, output) || undefined, error: text(row, error) || undefined };
      return { id: text(row, id).trim() || undefined, ...(isKept(row) && { result: { status: given, ...result } }) };
    }),
  };
}
