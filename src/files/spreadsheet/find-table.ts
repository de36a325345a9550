import { type Table, uniqueColumns } from "../table.ts";
import { Unreadable } from "../unreadable.ts";
import { checkSize, describeRow, type SheetRow } from "./sheet.ts";

/** The header is looked for among this many rows. */
const SAMPLE_ROWS = 60;
const MAX_TITLE_ROWS = 4;
const NUMBER = /^-?\d+(\.\d+)?$/;
const DATE = /\d{1,4}[-/.]\d\d?[-/.]\d{1,4}/;
/** A number, a date, a telephone number, or an e-mail or web address. A year may well name a column. */
const VALUE = /^(?!(19|20)\d\d$)[-+(\p{Sc} ]*\d[-\d.,:/()%\p{Sc} ]*$|\S@\S|^https?:/u;
const TOTAL = /^(grand )?totals?:?$|^sum:?$/i;
const UNIT = /^([([].*[)\]]|[-%\p{Sc}]|EUR|USD|GBP|CHF|[kmc]?[gml]|m?s|min|h|pcs|°[CF]|[kMG]?(B|Hz|V|Wh?))$/iu;

const filled = ({ cells }: SheetRow): number => cells.filter(Boolean).length;
const isComment = ({ cells }: SheetRow): boolean => /^# ?\p{L}/u.test(cells[0] ?? "");
const holdsValue = ({ cells }: SheetRow): boolean => cells.some((cell) => VALUE.test(cell));
const followsGap = (rows: SheetRow[], index: number): boolean =>
  index > 0 && (rows[index]?.number ?? 0) > (rows[index - 1]?.number ?? 0) + 1;

function sharesName(a: SheetRow, b: SheetRow): boolean {
  const names = new Set(a.cells.map((cell) => cell.toLowerCase()));
  return b.cells.some((cell) => cell && names.has(cell.toLowerCase()));
}

/** Whether a row has only words, and one of them stands over a column of values. */
function namesValues(row: SheetRow, below: SheetRow[]): boolean {
  const isValues = (column: number): boolean => below.every(({ cells }) => VALUE.test(cells[column] ?? ""));
  return below.length > 0 && !holdsValue(row) && row.cells.some((cell, column) => cell && isValues(column));
}

/** Whether the rows above the header are a title or the details of an export, and not a table of their own. */
function isPreamble(rows: SheetRow[], header: SheetRow): boolean {
  const lines = rows.filter((row) => !isComment(row) && !row.cells[0]?.endsWith(":"));
  const titles = lines.filter((row) => filled(row) === 1);
  const [pair, ...pairs] = lines.filter((row) => filled(row) > 1);
  const isList =
    titles.filter(holdsValue).length > 1 || (titles.length > 1 && sharesName(titles[0] as SheetRow, header));
  if (isList || titles.length > MAX_TITLE_ROWS) return false;
  if (!pair || pairs.length === 0) return true;
  const isDated = [pair, ...pairs].some(({ cells }) => DATE.test(cells.join(" ")));
  return isDated && filled(pair) === 2 && !sharesName(pair, header) && !namesValues(pair, pairs);
}

function headerInDoubt(first: SheetRow, second: SheetRow): Unreadable {
  return new Unreadable(
    `its header could be ${describeRow(first)} or ${describeRow(second)}. Keep one table, with a name for every column in its first row`,
  );
}

/** Passes over a title, export details and group names. Throws if what it would pass over may be data. */
function headerIndex(sample: SheetRow[]): number {
  const lengths = sample.slice(sample.length >> 1).map(({ cells }) => cells.length);
  const usualLength = lengths.sort((a, b) => a - b)[(lengths.length - 1) >> 1] ?? 0;
  const width = Math.min(usualLength, Math.max(...sample.map(filled)));
  // A column of row labels often has no name.
  const full = sample.findIndex((row) => filled(row) + Number(!row.cells[0] && !!row.cells[1]) >= width);
  const blockStart = Math.max(
    0,
    sample.findLastIndex((_, index) => index <= full && followsGap(sample, index)),
  );
  const rowAt = (index: number): SheetRow => sample[index] as SheetRow;
  let index = sample.findIndex(
    (row, at) => at === full || (at >= blockStart && !isComment(row) && filled(row) > Math.max(1, width / 2)),
  );
  // Where the header leaves a column unnamed, the first full row is a record.
  while (index > blockStart && holdsValue(rowAt(index))) index--;
  const [header, below] = [rowAt(index), sample.slice(index + 1)];
  if (index === full - 1 && namesValues(rowAt(full), below.slice(1)) && below.length > 2) {
    throw headerInDoubt(header, rowAt(full));
  }
  const touching = sample.slice(blockStart, index).filter((row) => !isComment(row));
  const isWider = (row: SheetRow): boolean => touching.every((title) => filled(row) > filled(title));
  const standsOut =
    namesValues(header, below) || (filled(header) > 2 && below.filter(isWider).length > below.length / 2);
  const isClear =
    !holdsValue(header) && isPreamble(sample.slice(0, index), header) && (touching.length === 0 || standsOut);
  if (index === 0 || isClear) return index;
  throw headerInDoubt(rowAt(0), header);
}

/** A last row named Total, with the sum of a column in it, is no record. */
function endsWithTotal(rows: SheetRow[]): boolean {
  const last = rows.at(-1)?.cells ?? [];
  if (rows.length < 3 || !last.some((cell) => TOTAL.test(cell))) return false;
  const sumAbove = (column: number): number =>
    rows.slice(0, -1).reduce((sum, { cells }) => sum + Number(cells[column]), 0);
  return last.some((cell, column) => NUMBER.test(cell) && Math.abs(sumAbove(column) - Number(cell)) < 0.005);
}

/** A first row with nothing but units above columns of numbers, such as kg or $, is no record. */
function startsWithUnits([first, ...rest]: SheetRow[]): boolean {
  const isUnit = (cell: string, column: number): boolean =>
    UNIT.test(cell) && rest.every(({ cells }) => NUMBER.test(cells[column] ?? ""));
  const cells = first?.cells ?? [];
  return rest.length > 1 && cells.includes("") && cells.every((cell, column) => !cell || isUnit(cell, column));
}

/** The table in a sheet. `leftOut` has what people put around it. */
export function tableIn(sheet: SheetRow[]): Table & { leftOut: SheetRow[] } {
  if (sheet.length === 0) throw new Unreadable("it is empty");
  const index = headerIndex(sheet.slice(0, SAMPLE_ROWS));
  const [leftOut, header, body] = [sheet.slice(0, index), sheet[index] as SheetRow, sheet.slice(index + 1)];
  const names = header.cells;
  const secondHeader = body.find((row, at) => {
    if (!followsGap(body, at) || filled(row) < 2 || holdsValue(row)) return false;
    return sharesName(row, header) || namesValues(row, body.slice(0, Math.min(at, SAMPLE_ROWS)));
  });
  if (secondHeader) throw headerInDoubt(header, secondHeader);
  const spilled = body.find(({ cells }) => cells.findLastIndex(Boolean) >= names.length);
  if (spilled) {
    const counts = `${spilled.cells.length} values, and the header in row ${header.number} has ${names.length}`;
    throw new Unreadable(`row ${spilled.number} has ${counts}. Put quotes around a value that holds the separator`);
  }
  // Each row becomes an object that repeats the columns' names.
  checkSize({ cells: body.length * names.length, characters: body.length * names.join("").length });
  if (startsWithUnits(body)) leftOut.push(...body.splice(0, 1));
  if (endsWithTotal(body)) leftOut.push(...body.splice(-1));
  const used = [...names.keys()].filter((column) => names[column] || body.some(({ cells }) => cells[column]));
  const isAsRead = (cells: string[]): boolean => cells.length === used.length && used.length === names.length;
  return {
    columns: uniqueColumns(used.map((column) => names[column]?.replace(/\s+/g, " ") ?? "")),
    rows: body.map(({ cells }) => (isAsRead(cells) ? cells : used.map((column) => cells[column] ?? ""))),
    leftOut,
  };
}
