import { zipSync } from "fflate";
import { type Cell, type CellValue, EncryptedFileError, read, writeXlsx } from "hucre";
import { FILE_LIMITS } from "../limits.ts";
import { orDamaged, Unreadable } from "../unreadable.ts";
import { unzip } from "../zip.ts";
import { DIGITS, dateText, formatterOf, numberText } from "./cell-text.ts";
import { parseOds } from "./ods.ts";
import { checkSize, Sheet } from "./sheet.ts";
import { parseXlsx } from "./xlsx.ts";

const PLAIN_NUMBER = /^-?(0|[1-9]\d*)(\.\d+)?$/;

function binaryCellText(value: CellValue = null): string {
  if (value instanceof Date) return dateText(value, { day: value.getUTCFullYear() >= 1900, time: true });
  if (typeof value === "number") return numberText(value, "");
  return typeof value === "boolean" ? String(value).toUpperCase() : (value ?? "");
}

/** Without its format, the postcode 01067 would be read as 1067. */
function refusePaddedNumbers(bytes: Uint8Array): void {
  const file = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // A FORMAT record: its type and size, the format's id, and its text's length, width and characters.
  const next = (from: number): number => file.indexOf("1e04", from, "hex");
  for (let at = next(0); at >= 0 && at + 9 < file.length; at = next(at + 1)) {
    const [size, isWide] = [file.readUInt16LE(at + 2), file[at + 8] === 1];
    if (size !== 5 + file.readUInt16LE(at + 6) * (isWide ? 2 : 1)) continue;
    const format = file.toString(isWide ? "utf16le" : "latin1", at + 9, at + 4 + size);
    if (format.includes("00") && /^\D*0[-\d ]*7\D*$/.test(formatterOf(format, false)(7)))
      throw new Unreadable(`the leading zeros of its format ${format} would be lost. Save it as XLSX`);
  }
}

/** XLS and XLSB, of which the parser gives the values without their formats. */
async function parseBinary(bytes: Uint8Array): Promise<Sheet[]> {
  const { sheets } = await read(bytes).catch((error) => {
    if (/over the \d+ limit/.test(error.message)) checkSize({ cells: Number.POSITIVE_INFINITY });
    if (/Unsupported XLS version/.test(error.message)) throw new Unreadable("it is from Excel 95 or earlier");
    if (!(error instanceof EncryptedFileError)) throw error;
    throw new Unreadable("it needs a password, or is an old Word or PowerPoint file");
  });
  refusePaddedNumbers(bytes);
  const total = { cells: 0, characters: 0 };
  return sheets.map(({ name, rows, merges = [], hidden, veryHidden }) => {
    const sheet = new Sheet(name, Boolean(hidden || veryHidden), total);
    for (const [row, values = []] of rows.entries()) {
      for (const [column, value] of values.entries()) sheet.set(row + 1, column, binaryCellText(value));
    }
    for (const { startRow, endRow, startCol } of merges) sheet.merge(startRow + 1, endRow + 1, startCol);
    return sheet.finish();
  });
}

/** XLSX, and the ODS and XLS that people send in its place. */
export function parseWorkbook(bytes: Uint8Array): Promise<Sheet[]> {
  return orDamaged(() => {
    if (bytes[0] !== 0x50) return parseBinary(bytes);
    const entries = unzip(bytes, FILE_LIMITS.unpackedSpreadsheetBytes);
    const parts = new Map(
      Object.keys(entries).map((name) => [name.replaceAll("\\", "/").toLowerCase(), entries[name]]),
    );
    if (parts.has("xl/workbook.xml")) return parseXlsx((path) => parts.get(path.toLowerCase()));
    if (new TextDecoder().decode(parts.get("meta-inf/manifest.xml")).includes("encryption-data")) {
      throw new Unreadable("it needs a password");
    }
    return parts.has("content.xml") ? parseOds(parts.get("content.xml")) : parseBinary(zipSync(entries, { level: 0 }));
  });
}

const isNumber = (text: string): boolean =>
  PLAIN_NUMBER.test(text) && text.replace(/\D/g, "").length <= DIGITS && !Object.is(Number(text), -0);

/** Text such as `_x0041_` would be read as an escaped character, unless its underscore is escaped. */
const plain = (value: CellValue): CellValue =>
  typeof value === "string" ? value.replace(/_(?=x[\da-f]{4})/gi, "_x005F_") || null : value;

/** Text that is plainly a number becomes one, except in a column of codes: 75001 stays text beside 01067. */
export function writeWorkbook([header = [], ...body]: CellValue[][]): Promise<Uint8Array> {
  const isCode = (cell: unknown): boolean => typeof cell === "string" && /^\d+$/.test(cell) && !isNumber(cell);
  const holdsCodes = header.map((_, column) => body.some((row) => isCode(row[column])));
  const cells = new Map<string, Partial<Cell>>();
  const typed = body.map((values, row) =>
    values.map((value, column) => {
      if (typeof value !== "string" || holdsCodes[column] || !isNumber(value)) return plain(value);
      // 7.50 keeps its last zero.
      const numFmt = /\.\d*0$/.test(value) && value.replace(/^.*\./, "0.").replace(/\d/g, "0");
      if (numFmt) cells.set(`${row + 1},${column}`, { value: Number(value), style: { numFmt } });
      return Number(value);
    }),
  );
  const widthOf = (column: number): number =>
    Math.min(60, Math.max(8, ...[header, ...body.slice(0, 200)].map((row) => String(row[column] ?? "").length + 2)));
  const columns = header.map((_, column) => ({ width: widthOf(column) }));
  return writeXlsx({
    sheets: [{ name: "Sheet1", rows: [header.map(plain), ...typed], cells, columns, freezePane: { rows: 1 } }],
  });
}
