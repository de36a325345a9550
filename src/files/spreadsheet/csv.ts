import { CsvError, type Options, parse } from "csv-parse/sync";
import { stringify } from "csv-stringify/sync";
import { Unreadable } from "../unreadable.ts";
import { checkSize, type SheetRow } from "./sheet.ts";

const DELIMITERS = [",", ";", "\t", "|"];
const SAMPLE_CHARS = 64_000;
/** Excel's way to name the separator. */
const SEP_LINE = /^"?sep=(.)"?(?=[\r\n])/i;
const LENIENT: Options = { record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, trim: true };

/** A spreadsheet program runs a cell that starts like this, unless an apostrophe stands before it. */
const FORMULA = /^'*\s*[=+\-@]|^'*[\t\r]/;
const SIGNED_NUMBER = /^[+-]\s?\p{Sc}?(\d[\d.,\s]*|\.\d+)?(e[+-]?\d+)?[%\p{Sc}]?$/iu;
const looksLikeFormula = (cell: string): boolean => FORMULA.test(cell) && !SIGNED_NUMBER.test(cell);

/** The separator that gives the most rows the same number of fields. */
function delimiterOf(text: string): string {
  const score = (delimiter: string): number => {
    const options = { ...LENIENT, delimiter, relax_quotes: true, skip_records_with_error: true, to: 200 };
    const rows = parse(text.slice(0, SAMPLE_CHARS), { ...options, skip_empty_lines: true });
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

function cleanCell(cell: string): string {
  const text = cell.trim().normalize();
  return text[0] === "'" && looksLikeFormula(text.slice(1)) ? text.slice(1) : text;
}

export function parseCsv(whole: string): SheetRow[] {
  if (/^\s*<[!?a-z]/i.test(whole)) throw new Unreadable("it is HTML or XML, and no CSV. files.read gives its text");
  if (whole.trimStart().startsWith("```")) throw new Unreadable("it starts with a Markdown code fence. Remove that");
  const text = whole.replace(SEP_LINE, "");
  const rows: SheetRow[] = [];
  let [number, cellCount] = [0, 0];
  const keep = (record: string[]): undefined => {
    number++;
    cellCount += record.length;
    checkSize(rows.length, cellCount);
    const cells = record.map(cleanCell);
    if (cells.some(Boolean)) rows.push({ number, cells });
  };
  try {
    const delimiter = SEP_LINE.exec(whole)?.[1] ?? delimiterOf(text);
    parse(text, { ...LENIENT, delimiter, relax_quotes: true, on_record: keep });
  } catch (error) {
    if (!(error instanceof CsvError)) throw error;
    const fault = error.code === "CSV_QUOTE_NOT_CLOSED" ? "a quote that is never closed" : "text after a closing quote";
    throw new Unreadable(`row ${number + 1} has ${fault}`);
  }
  return rows;
}

/** For reading only. A quote gets a backslash, since a secret with a doubled one would not be masked. */
export function csvText(rows: string[][]): string {
  return stringify(rows, { escape: "\\" });
}

export function writeCsv(rows: string[][]): Uint8Array {
  const guarded = rows.map((cells) => cells.map((cell) => (looksLikeFormula(cell) ? `'${cell}` : cell)));
  // Unquoted, these would start a new cell, and so a formula, where Excel separates by them.
  const text = stringify(guarded, { quoted_match: /[\r;\t]|^\s|\s$/ });
  // Without a byte order mark, Excel takes UTF-8 for the local code page.
  return new TextEncoder().encode(/\P{ASCII}/u.test(text) ? `\ufeff${text}` : text);
}
