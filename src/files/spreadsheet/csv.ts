import { CsvError, type Options, parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { FILE_LIMITS } from "../limits.ts";
import { Unreadable } from "../unreadable.ts";
import { checkSize, type SheetRow } from "./sheet.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_CHARS = 64_000;
const SAMPLE_LINES = 200;
/** A quoted field, or the start of one that the sample cuts short. */
const QUOTED = /"(?<=(?:^|[,;\t|\r\n]) *")[^"]*(?:""[^"]*)*(?:"|$)/g;
/** Excel's way to name the separator. */
const SEP_LINE = /^"?sep=(.)"?(?=[\r\n])/i;
const LENIENT: Options = { record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, trim: true };

/** A spreadsheet program runs a cell that starts like this, unless an apostrophe stands before it. */
const FORMULA = /^'*\s*[=+\-@]|^'*[\t\r]/;
const SIGNED_NUMBER = /^[+-]\s?\p{Sc}?(\d[\d.,\s]*|\.\d+)?(e[+-]?\d+)?[%\p{Sc}]?$/iu;
const looksLikeFormula = (cell: string): boolean => FORMULA.test(cell) && !SIGNED_NUMBER.test(cell);

/** The separator that gives the most rows the same number of fields. What stands in quotes separates nothing. */
function delimiterOf(text: string): string {
  const lines = text
    .slice(0, SAMPLE_CHARS)
    .replace(QUOTED, "_")
    .split(/[\r\n]+/, SAMPLE_LINES);
  const score = (delimiter: string): number => {
    const rows = lines.filter(Boolean).map((line) => line.split(delimiter));
    const byLength = Map.groupBy(rows, (row) => row.length);
    byLength.delete(1);
    // A separator that only values hold, such as the | of a list, is in fewer rows than the true one.
    const scores = [...byLength].map(([length, { length: count }]) => count - 1 / length);
    const best = Math.max(0, ...scores);
    return best > rows.length / 2 - 1 && (best > 1 || rows.length === 1 || rows[0]?.length !== 1) ? best : 0;
  };
  const scores = DELIMITERS.map(score);
  return DELIMITERS[scores.indexOf(Math.max(...scores))] as string;
}

/** Counting takes a small part of the time and none of the memory that parsing does. */
function checkCellCount(text: string, delimiter: string): void {
  let [cells, isQuoted, isFieldStart] = [0, false, true];
  for (let at = 0; at < text.length && cells <= FILE_LIMITS.cells; at++) {
    const char = text[at];
    if (char === '"' && (isQuoted || isFieldStart)) [isQuoted, isFieldStart] = [!isQuoted, true];
    else if (!isQuoted && char !== " ") {
      isFieldStart = char === delimiter || char === "\n" || char === "\r";
      if (isFieldStart && char !== "\r") cells++;
    }
  }
  checkSize({ cells });
}

function cleanCell(cell: string): string {
  const text = cell.trim().normalize();
  return text[0] === "'" && looksLikeFormula(text.slice(1)) ? text.slice(1) : text;
}

export function parseCsv(whole: string): { rows: SheetRow[]; delimiter: string } {
  if (/^\s*<[!?a-z]/i.test(whole)) throw new Unreadable("it is HTML or XML, and no CSV. files.read gives its text");
  if (whole.trimStart().startsWith("```")) throw new Unreadable("it starts with a Markdown code fence. Remove that");
  const text = whole.replace(SEP_LINE, "");
  const delimiter = SEP_LINE.exec(whole)?.[1] ?? delimiterOf(text);
  checkCellCount(text, delimiter);
  const rows: SheetRow[] = [];
  let [number, cellCount] = [0, 0];
  const keep = (record: string[]): undefined => {
    // As for XML, the collector would come too late by itself.
    if (++number % 10_000 === 0) Bun.gc(false);
    cellCount += record.length;
    checkSize({ rows: rows.length, cells: cellCount });
    const cells = record.map(cleanCell);
    if (cells.some(Boolean)) rows.push({ number, cells });
  };
  try {
    parse(text, { ...LENIENT, delimiter, relax_quotes: true, on_record: keep });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const fault = error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote that is never closed" : "text after a closing quote";
    throw new Unreadable(`row ${number + 1} has ${fault}`);
  }
  return { rows, delimiter };
}

/** For reading only. A quote gets a backslash, since a secret with a doubled one would not be masked. */
export function csvText(rows: string[][]): string {
  return stringify(rows, { escape: "\\" });
}

export function writeCsv(rows: string[][]): Uint8Array {
  const guarded = rows.map((cells) => cells.map((cell) => (looksLikeFormula(cell) ? `'${cell}` : cell)));
  // Unquoted, these would start a new cell, and so a formula, where Excel separates by them.
  const text = stringify(guarded, { quoted_match: /[\r;\t|]|^\s|\s$/ });
  // Without a byte order mark, Excel takes UTF-8 for the local code page.
  return new TextEncoder().encode(/\P{ASCII}/u.test(text) ? `\ufeff${text}` : text);
}
