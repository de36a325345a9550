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
  let namesBefore = new Map<number, string>();
  for (const page of pages) {
    // A later page may leave the header out.
    const names = page.names.size > 0 ? page.names : namesBefore;
    namesBefore = names;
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

/** One table of all pages. Each column with links gets another at the end, with their addresses. */
export function assemble(pages: TablePage[], limit: number): Table {
  const length = Math.min(
    limit,
    pages.reduce((sum, { rows }) => sum + rows.length, 0),
  );
  const isEmpty = ({ name, cells }: Column): boolean =>
    (name === "" || name === SELECTION) &&
    cells.every((cell) => !cell?.link && (!cell?.text || (name === SELECTION && cell.text === "false")));
  // A pinned column may be a copy, drawn over the column itself.
  const isCopy = (column: Column, at: number, all: Column[]): boolean =>
    all
      .slice(0, at)
      .some(
        (other) =>
          column.name &&
          other.name === column.name &&
          length > 1 &&
          column.cells.every((cell, row) => !cell?.text || cell.text === other.cells[row]?.text),
      );
  const columns = columnsOf(pages).filter((column, at, all) => !isEmpty(column) && !isCopy(column, at, all));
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
