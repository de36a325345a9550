import { type Table, uniqueColumns } from "../../files/table.ts";
import { SELECTION, type TableCell } from "../page/table/source.ts";
import type { TablePage } from "./pages.ts";

interface Column {
  name: string;
  /** By the row's number. */
  cells: (TableCell | undefined)[];
}

/** Pages may differ in their columns, as cards do in their parts, so columns are matched by name. */
function columnsOf(pages: TablePage[]): Column[] {
  const columns = new Map<string, Column>();
  let number = 0;
  for (const page of pages) {
    const { names } = page;
    const keys = new Set(names.keys());
    for (const row of page.rows) for (const [key] of row) keys.add(key);
    const copies = new Map<string, number>();
    const byKey = new Map<number, Column>();
    for (const key of [...keys].sort((a, b) => a - b)) {
      const name = names.get(key) ?? "";
      copies.set(name, (copies.get(name) ?? 0) + 1);
      byKey.set(key, columns.getOrInsert(`${copies.get(name)} ${name}`, { name, cells: [] }));
    }
    for (const row of page.rows) {
      for (const [key, cell] of row) (byKey.get(key) as Column).cells[number] = cell;
      number++;
    }
  }
  return [...columns.values()];
}

function isUnnamedAndEmpty({ name, cells }: Column): boolean {
  return name === "" && cells.every((cell) => !cell?.link && !cell?.text);
}

function isUnusedSelection({ name, cells }: Column): boolean {
  return name === SELECTION && cells.every((cell) => !cell?.link && (!cell?.text || cell.text === "false"));
}

/** Links and buttons, such as Edit and Delete, that are named as actions or are the same in most rows. */
function isRowActions({ name, cells }: Column): boolean {
  const shown = cells.filter((cell) => cell?.text || cell?.link);
  const repeats = new Set(shown.map((cell) => cell?.text)).size <= shown.length / 2;
  return shown.every((cell) => cell?.isAction) && (/^(actions?|operations?)$/i.test(name) || (name === "" && repeats));
}

/** A pinned column may be a copy, drawn over the column itself. */
function isPinnedCopy({ name, cells }: Column, before: Column[]): boolean {
  const isCopyOf = (other: Column): boolean =>
    cells.every((cell, row) => !cell?.text || cell.text === other.cells[row]?.text);
  return name !== "" && cells.length > 1 && before.some((other) => other.name === name && isCopyOf(other));
}

const NOT_DATA = [isUnnamedAndEmpty, isUnusedSelection, isRowActions, isPinnedCopy];

/** One table of all pages. Each column with links gets another at the end, with their addresses. */
export function assemble(pages: TablePage[], limit: number): Table {
  const length = Math.min(
    limit,
    pages.reduce((sum, { rows }) => sum + rows.length, 0),
  );
  const columns = columnsOf(pages).filter(
    (column, at, all) => !NOT_DATA.some((test) => test(column, all.slice(0, at))),
  );
  const names = uniqueColumns(columns.map(({ name }) => (name === SELECTION ? "Selected" : name)));
  const linked = [...columns.keys()].filter((at) => columns[at]?.cells.some((cell) => cell?.link));
  const rowAt = (_: unknown, row: number): string[] => [
    ...columns.map(({ cells }) => cells[row]?.text ?? ""),
    ...linked.map((at) => columns[at]?.cells[row]?.link ?? ""),
  ];
  return {
    columns: uniqueColumns([...names, ...linked.map((at) => `${names[at]} link`)]),
    rows: Array.from({ length }, rowAt),
  };
}
