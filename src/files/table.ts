import { ErrandError } from "../core/error.ts";
import { isObject } from "../core/json.ts";

export interface Table<Cell = string> {
  /** No two are the same. */
  columns: string[];
  rows: Cell[][];
}

export type Row = Record<string, unknown>;

/** Names that can be keys: a second `Price` is `Price 2`, and a third column with no name is `Column 3`. */
export function uniqueColumns(names: readonly string[]): string[] {
  const given = new Set(names);
  const copies = new Map<string, number>();
  return names.map((name, index) => {
    const base = name || `Column ${index + 1}`;
    let copy = (copies.get(base) ?? Number(!name && given.has(base))) + 1;
    while (copy > 1 && given.has(`${base} ${copy}`)) copy++;
    copies.set(base, copy);
    return copy > 1 ? `${base} ${copy}` : base;
  });
}

export function rowsOf({ columns, rows }: Table<unknown>): Row[] {
  return rows.map((cells) => Object.fromEntries(columns.map((column, index) => [column, cells[index] ?? null])));
}

/** From objects, whose keys are the columns; or from arrays, of which the first is the header. */
export function tableOf(rows: readonly unknown[]): Table<unknown> {
  if (rows.every(isObject)) {
    const columns = [...new Set(rows.values().flatMap(Object.keys))];
    const cellsOf = (row: Row): unknown[] => columns.map((column) => (Object.hasOwn(row, column) ? row[column] : null));
    return { columns, rows: rows.map(cellsOf) };
  }
  if (!rows.every(Array.isArray)) {
    throw new ErrandError("invalid", "The rows must all be objects, or all be arrays with the header first.");
  }
  const [header = [], ...body] = rows;
  const length = rows.reduce((most, row) => Math.max(most, row.length), 0);
  return { columns: uniqueColumns(Array.from({ length }, (_, index) => String(header[index] ?? ""))), rows: body };
}
