import { FILE_LIMITS } from "../limits.ts";
import { type Table, uniqueColumns } from "../table.ts";
import { Unreadable } from "../unreadable.ts";

/** A row of a sheet or a CSV file that is not empty. */
export interface SheetRow {
  /** From 1, as a spreadsheet program counts. */
  number: number;
  cells: string[];
}

/** The header is looked for among this many rows. */
const SAMPLE_ROWS = 60;
const NUMBER = /^-?\d+(\.\d+)?$/;
const TOTAL = /^(grand )?totals?:?$|^sum:?$/i;

const filled = ({ cells }: SheetRow): number => cells.filter(Boolean).length;

export function checkSize(rows: number, cells: number): void {
  const excess = rows > FILE_LIMITS.rows ? "rows" : cells > FILE_LIMITS.cells && "cells";
  if (excess) throw new Unreadable(`it has over ${FILE_LIMITS[excess].toLocaleString("en")} ${excess}`);
}

/** Passes over a title, export details and group names: rows that name fewer columns than the table has. */
function headerIndex(rows: SheetRow[]): number {
  const sample = rows.slice(0, SAMPLE_ROWS);
  const lengths = sample.slice(sample.length >> 1).map(({ cells }) => cells.length);
  const usualLength = lengths.sort((a, b) => a - b)[(lengths.length - 1) >> 1] ?? 0;
  const width = Math.min(usualLength, Math.max(...sample.map(filled)));
  const isSetApart = (index: number): boolean => (sample[index + 1]?.number ?? 0) > (sample[index]?.number ?? 0) + 1;
  // A column of row labels often has no name.
  const namesAll = (row: SheetRow): boolean => filled(row) + Number(!row.cells[0] && !!row.cells[1]) >= width;
  const full = sample.findIndex(namesAll);
  const blockStart = sample.findLastIndex((_, index) => index < full && isSetApart(index)) + 1;
  const header = sample.findIndex(
    (row, index) => index === full || (index >= blockStart && filled(row) > Math.max(1, width / 2)),
  );
  // Numbers right below a short row are its data, and not a header below a title.
  const isData = header > blockStart && sample[header]?.cells.some((cell) => NUMBER.test(cell));
  return isData ? header - 1 : header;
}

/** A last row named Total, with the sum of a column in it, is no record. */
function endsWithTotal(rows: string[][]): boolean {
  const last = rows.at(-1) ?? [];
  if (rows.length < 3 || !last.some((cell) => TOTAL.test(cell))) return false;
  const sumAbove = (column: number): number => rows.slice(0, -1).reduce((sum, row) => sum + Number(row[column]), 0);
  return last.some((cell, column) => NUMBER.test(cell) && Math.abs(sumAbove(column) - Number(cell)) < 0.005);
}

/** A first row with nothing but a word or sign above columns of numbers, such as kg or $, is no record. */
function startsWithUnits([first = [], ...rest]: string[][]): boolean {
  const isUnit = (cell: string, column: number): boolean =>
    /^\D{1,8}$/.test(cell) && rest.every((row) => NUMBER.test(row[column] ?? ""));
  return rest.length > 1 && first.includes("") && first.every((cell, column) => !cell || isUnit(cell, column));
}

/** The table in a sheet, without what people put around it. */
export function tableIn(sheet: SheetRow[]): Table {
  const [header, ...body] = sheet.slice(Math.max(0, headerIndex(sheet)));
  if (!header) throw new Unreadable("it is empty");
  const names = header.cells;
  const spilled = body.find(({ cells }) => cells.findLastIndex(Boolean) >= names.length);
  if (spilled) {
    const counts = `${spilled.cells.length} values, and the header in row ${header.number} has ${names.length}`;
    throw new Unreadable(`row ${spilled.number} has ${counts}. Put quotes around a value that holds the separator`);
  }
  checkSize(body.length, body.length * names.length);
  const used = [...names.keys()].filter((column) => names[column] || body.some(({ cells }) => cells[column]));
  const rows = body.map(({ cells }) => used.map((column) => cells[column] ?? ""));
  if (startsWithUnits(rows)) rows.shift();
  if (endsWithTotal(rows)) rows.pop();
  return { columns: uniqueColumns(used.map((column) => names[column]?.replace(/\s+/g, " ") ?? "")), rows };
}
