import { type Cell, type CellValue, EncryptedFileError, formatValue, read, type Sheet, writeXlsx } from "hucre";
import { FILE_LIMITS } from "../limits.ts";
import { orDamaged, Unreadable } from "../unreadable.ts";
import { unpackedZip } from "../zip.ts";
import { checkSize, type SheetRow } from "./sheet.ts";

export interface NamedSheet {
  name: string;
  hidden: boolean;
  rows: SheetRow[];
  /** The first row with a formula whose result was not saved. */
  uncalculatedRow?: number;
}

/** Excel keeps 15 digits, and what follows them is noise of binary fractions. */
const DIGITS = 15;
const DAY_MS = 86_400_000;
/** Formats that pad with zeros, as for postcodes and telephone numbers. */
const PADDED = /^(?!.*[.,#%?;e])(?=.*0.*0)/i;
const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

/** The parser refuses a workbook with a sheet that is only a chart, so such a sheet is passed off as an empty one. */
const CHARTS_AS_SHEETS = {
  "xl/_rels/workbook.xml.rels": (xml: string): string =>
    xml.replace(/(?<=relationships\/)(chart|dialog)sheet/g, "worksheet"),
};

function numberText(value: number, format = ""): string {
  const exact = (number: number): string =>
    String(Number.isSafeInteger(number) ? number : Number(number.toPrecision(DIGITS)));
  if (/^[0#,.]+ ?%/.test(format)) return `${exact(value * 100)}%`;
  const shown = Number.isInteger(value) && PADDED.test(format) && formatValue(value, format).trim();
  if (shown && /^[\d(+]/.test(shown)) return shown;
  const decimals = /^0\.(0+)$/.exec(format)?.[1]?.length ?? 0;
  const fixed = decimals > 0 && decimals < DIGITS && value.toFixed(decimals);
  return fixed && Number(fixed) === Number(exact(value)) ? fixed : exact(value);
}

/** ISO 8601, since 01/02/2024 is two different days. */
function dateText(date: Date, format = ""): string {
  if (Number.isNaN(date.getTime())) return "#NUM!";
  const ms = Math.round(date.getTime() / 1000) * 1000;
  const [day = "", time = ""] = new Date(ms).toISOString().replace(".000Z", "").split("T");
  const epoch = [Date.UTC(1904, 0, 1), Date.UTC(1900, 2, 1), Date.UTC(1899, 11, 31)];
  if (/\[[hms]+\]/i.test(format)) {
    // Excel counts a 29 February 1900 that never was.
    const [from1904 = 0, leapDay = 0, from1900 = 0] = epoch;
    const elapsed = ms >= from1904 ? ms - from1904 : ms - from1900 + (ms >= leapDay ? DAY_MS : 0);
    return `${Math.floor(elapsed / 3_600_000)}${time.slice(2)}`;
  }
  if (day < "1900" || (day === "1904-01-01" && !/[dy]/i.test(format))) return time;
  return time === "00:00:00" ? day : `${day} ${time}`;
}

function cellText(value: CellValue, cell: Cell | undefined): string {
  if (value === null) return cell?.formula ? `=${cell.formula}` : "";
  if (typeof value === "string") return value.trim().replace(/\r+\n/g, "\n").normalize();
  if (typeof value === "boolean") return value ? "TRUE" : "FALSE";
  return typeof value === "number" ? numberText(value, cell?.style?.numFmt) : dateText(value, cell?.style?.numFmt);
}

function namedSheet({ name, rows, cells, merges = [], hidden, veryHidden }: Sheet): NamedSheet {
  let uncalculatedRow: number | undefined;
  const texts = Array.from(rows, (values, row) =>
    // A row of an XLS file may have holes.
    Array.from(values ?? [], (value = null, column) => {
      const cell = typeof value === "string" ? undefined : cells?.get(`${row},${column}`);
      if (value === null && cell?.formula) uncalculatedRow ??= row + 1;
      return cellText(value, cell);
    }),
  );
  // A cell that is merged downwards holds for each of its rows.
  for (const { startRow, endRow, startCol } of merges) {
    for (const below of texts.slice(startRow + 1, endRow + 1)) {
      if (below.some(Boolean)) below[startCol] = texts[startRow]?.[startCol] ?? "";
    }
  }
  const width = texts.reduce((most, row) => Math.max(most, row.findLastIndex(Boolean) + 1), 0);
  const filled = texts.flatMap((row, index) => (row.some(Boolean) ? { number: index + 1, cells: row } : []));
  checkSize(filled.length, filled.length * width);
  for (const row of filled) row.cells = Array.from({ length: width }, (_, column) => row.cells[column] ?? "");
  return { name, hidden: Boolean(hidden || veryHidden), rows: filled, uncalculatedRow };
}

/** XLSX, and the XLS and ODS that people send in its place. */
export async function parseWorkbook(bytes: Uint8Array): Promise<NamedSheet[]> {
  const { sheets } = await orDamaged(async () => {
    const isZip = bytes[0] === 0x50;
    const input = isZip ? unpackedZip(bytes, FILE_LIMITS.unpackedSpreadsheetBytes, CHARTS_AS_SHEETS) : bytes;
    return await read(input, { readStyles: true }).catch((error) => {
      if (/over the \d+ limit/.test(error.message)) checkSize(0, Number.POSITIVE_INFINITY);
      if (/Unsupported XLS version/.test(error.message)) throw new Unreadable("it is from Excel 95 or earlier");
      if (!(error instanceof EncryptedFileError)) throw error;
      throw new Unreadable("it needs a password, or is an old Word or PowerPoint file");
    });
  });
  return sheets.map(namedSheet);
}

const isNumber = (text: string): boolean =>
  PLAIN_NUMBER.test(text) && text.replace(/\D/g, "").length <= DIGITS && !Object.is(Number(text), -0);

/** Text that is plainly a number becomes one, except in a column of codes: 75001 stays text beside 01067. */
export function writeWorkbook([header = [], ...body]: CellValue[][]): Promise<Uint8Array> {
  const isCode = (cell: unknown): boolean => typeof cell === "string" && /^\d+$/.test(cell) && !isNumber(cell);
  const holdsCodes = header.map((_, column) => body.some((row) => isCode(row[column])));
  const cells = new Map<string, Partial<Cell>>();
  const typed = body.map((values, row) =>
    values.map((value, column) => {
      if (typeof value !== "string" || holdsCodes[column] || !isNumber(value)) return value === "" ? null : value;
      // 7.50 keeps its last zero.
      const numFmt = /\.\d*0$/.test(value) && value.replace(/^.*\./, "0.").replace(/\d/g, "0");
      if (numFmt) cells.set(`${row + 1},${column}`, { value: Number(value), style: { numFmt } });
      return Number(value);
    }),
  );
  const widthOf = (column: number): number =>
    Math.min(60, Math.max(8, ...[header, ...body.slice(0, 200)].map((row) => String(row[column] ?? "").length + 2)));
  const columns = header.map((_, column) => ({ width: widthOf(column) }));
  return writeXlsx({ sheets: [{ name: "Sheet1", rows: [header, ...typed], cells, columns, freezePane: { rows: 1 } }] });
}
