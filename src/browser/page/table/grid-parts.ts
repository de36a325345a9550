import { clean } from "../dom.ts";
import { readCell, TOGGLE } from "./cell.ts";
import { boxOf, SELECTION } from "./source.ts";

export const ROW = "tr, [role=row]";
const CELL = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
export const COLUMN_HEADER = "[role=columnheader], th:not([scope=row], [role=rowheader])";
const MAX_COLSPAN = 1000;
/** Keys of columns in tables that stand side by side are this far apart. */
const KEYS_PER_TABLE = 10_000;
export const SAME_PLACE_PX = 3;

export const tableOf = (row: Element): HTMLTableElement | undefined =>
  (row instanceof HTMLTableRowElement && row.closest("table")) || undefined;
export const numberIn = (element: Element, name: string): number =>
  Number.parseInt(element.getAttribute(name) ?? "", 10);
export const isDrawn = (element: Element): boolean =>
  element.checkVisibility() || (getComputedStyle(element).display === "contents" && boxOf(element).height > 0);

export function cellsOf(row: Element): Element[] {
  if (row instanceof HTMLTableRowElement) return [...row.cells].filter(isDrawn);
  const own = [...row.querySelectorAll(CELL)].filter((cell) => cell.parentElement?.closest(ROW) === row);
  // A header may hold the headers of its group. One that is numbered is a column's own, whatever it holds.
  const isGroup = (cell: Element): boolean =>
    cell.matches("[role=columnheader]:not([aria-colindex]):has([role=columnheader])");
  const cells = own.filter(
    (cell) => !isGroup(cell) && !row.contains(cell.parentElement?.closest("[aria-colindex]") ?? null),
  );
  return (own.length > 0 ? cells : [...row.children]).filter(isDrawn);
}

export function spanOf(cell: Element, name: "colspan" | "rowspan"): number {
  const span = numberIn(cell, cell.hasAttribute(name) ? name : `aria-${name}`);
  if (name === "colspan") return Math.min(span > 0 ? span : 1, MAX_COLSPAN);
  return span === 0 ? Number.POSITIVE_INFINITY : span > 0 ? span : 1;
}

/** A virtual table keeps its height with an empty row. */
export function isSpacer(row: Element): boolean {
  const isEmpty = row.childElementCount < 2 && !clean(row.textContent) && !row.querySelector("img, input");
  return (
    isEmpty && !row.hasAttribute("aria-rowindex") && (row instanceof HTMLTableRowElement || boxOf(row).height > 200)
  );
}

/** For a row with no data above it. */
function isHeader(row: Element, isFirst: boolean): boolean {
  if (row.parentElement?.localName === "thead") return true;
  if (tableOf(row)?.tHead?.rows.length) return false;
  const cells = cellsOf(row);
  const isBold = (cell: Element): boolean =>
    clean(cell.querySelector("b, strong")?.textContent) === clean(cell.textContent);
  const names = (cell: Element, at: number): boolean =>
    cell.matches(COLUMN_HEADER) || (at === 0 && cells.length > 1 && !clean(cell.textContent));
  if (cells.length > 0 && cells.every(names)) return true;
  const isMarked = (it: Element | null): boolean => Boolean(it?.matches(".title, .header, .head, .heading"));
  const standsOut = cells.every(isBold) || (isMarked(row) && !isMarked(row.nextElementSibling));
  return isFirst && cells.length > 1 && standsOut && clean(row.textContent) !== "";
}

export function headerName(cell: Element): string {
  const text = readCell(cell, { fields: false }).text;
  if (!text && cell.querySelector(TOGGLE)) return SELECTION;
  return clean(text.replace(/[▲▼△▽▴▾↑↓↕⇅]/g, ""));
}

/** Every row of its own but those to skip, and none of a table inside a cell. */
export function sectionsOf(root: Element, skip?: WeakSet<Element>): { head: Element[]; body: Element[] } {
  const all = [...root.querySelectorAll(ROW)];
  const [head, body]: [Element[], Element[]] = [[], []];
  const begun = new Set<Element | undefined>();
  // A grid's row of filters stands among its headers, and has ordinary cells.
  const isFilters = ({ parentElement }: Element): boolean =>
    parentElement === head.at(-1)?.parentElement && parentElement !== all.at(-1)?.parentElement;
  for (const row of all) {
    const table = tableOf(row);
    if (!skip?.has(row)) {
      if (root.contains(row.parentElement?.closest(ROW) ?? null) || row.parentElement?.localName === "tfoot") continue;
      const leads = !begun.has(table) && (isHeader(row, head.length === 0) || (!table && isFilters(row)));
      // In a grid, the header of a pinned part may come after the rows of another.
      if (leads || (!table && row.querySelector("[role=columnheader]"))) {
        head.push(row);
        continue;
      }
      body.push(row);
    }
    begun.add(table);
  }
  return { head, body };
}

/** Tables side by side get keys of their own, and a header table those of the table below it. */
export function firstKeysOf(root: Element): Map<Element | undefined, number> {
  const tables = [...root.querySelectorAll("table")].filter(
    (table) => !root.contains(table.closest(ROW)) && table.querySelector("td, th"),
  );
  const leftOf = (table: Element): number => Math.round(table.getBoundingClientRect().left / SAME_PLACE_PX);
  const widthOf = (table: HTMLTableElement): number => Math.round(table.offsetWidth / 40);
  const bodies = tables.filter((table) => table.querySelector("tbody td")).sort((a, b) => leftOf(a) - leftOf(b));
  const distance = (a: HTMLTableElement, b: HTMLTableElement): number =>
    Math.abs(leftOf(a) - leftOf(b)) + Math.abs(widthOf(a) - widthOf(b));
  const bodyOf = (table: HTMLTableElement): HTMLTableElement =>
    table.querySelector("tbody td")
      ? table
      : (bodies.toSorted((a, b) => distance(a, table) - distance(b, table))[0] ?? table);
  const lefts = [...new Set(bodies.map(leftOf))];
  return new Map(tables.map((table) => [table, Math.max(0, lefts.indexOf(leftOf(bodyOf(table)))) * KEYS_PER_TABLE]));
}

/** The parts of one row have one index; or they stand level, in different containers. */
export function joinParts(body: Element[]): Element[][] {
  if (body.every((row) => row.hasAttribute("aria-rowindex"))) {
    const byIndex = Map.groupBy(body, (row) => numberIn(row, "aria-rowindex"));
    return [...byIndex].sort(([a], [b]) => a - b).map(([, parts]) => parts);
  }
  const [first] = body;
  const inFlow =
    first &&
    /^(static|relative)$/.test(getComputedStyle(first).position) &&
    getComputedStyle(first).transform === "none";
  if (inFlow && body.every((row) => row.parentElement === first.parentElement)) return body.map((row) => [row]);
  const joined: { top: number; parts: Element[] }[] = [];
  const tops = body.map((row) => ({ row, top: boxOf(row).top })).sort((a, b) => a.top - b.top);
  for (const { row, top } of tops) {
    const last = joined.at(-1);
    const isPart = last && top - last.top < SAME_PLACE_PX && last.parts[0]?.parentElement !== row.parentElement;
    if (isPart) last.parts.push(row);
    else joined.push({ top, parts: [row] });
  }
  return joined.map(({ parts }) => parts);
}
