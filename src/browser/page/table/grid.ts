import { clean } from "../dom.ts";
import { readCell, TOGGLE } from "./cell.ts";
import { scrollerOf } from "./scroller.ts";
import { boxOf, type Cells, type DrawnRow, SELECTION, type TableSource, tagAndClass } from "./source.ts";

export const ROW = "tr, [role=row]";
const CELL = "td, th, [role=cell], [role=gridcell], [role=columnheader], [role=rowheader]";
const COLUMN_HEADER = "[role=columnheader], th:not([scope=row], [role=rowheader])";
const MAX_COLSPAN = 1000;
/** Keys of columns in tables that stand side by side are this far apart. */
const KEYS_PER_TABLE = 10_000;
const SAME_PLACE_PX = 3;
const HIDDEN_NAME_CHARS = 60;

/** By the column's key. A cell that spans columns is in each of them. */
type Placed = Map<number, Element>;

const numberIn = (element: Element, name: string): number => Number.parseInt(element.getAttribute(name) ?? "", 10);
const isDrawn = (element: Element): boolean =>
  element.checkVisibility() || (getComputedStyle(element).display === "contents" && boxOf(element).height > 0);

function cellsOf(row: Element): Element[] {
  if (row instanceof HTMLTableRowElement) return [...row.cells].filter(isDrawn);
  const own = [...row.querySelectorAll(CELL)].filter((cell) => cell.parentElement?.closest(ROW) === row);
  // A header may hold the headers of its group.
  const cells = own.filter((cell) => cell.role !== "columnheader" || !cell.querySelector("[role=columnheader]"));
  return (own.length > 0 ? cells : [...row.children]).filter(isDrawn);
}

function spanOf(cell: Element, name: "colspan" | "rowspan"): number {
  const span = numberIn(cell, cell.hasAttribute(name) ? name : `aria-${name}`);
  if (name === "colspan") return Math.min(span > 0 ? span : 1, MAX_COLSPAN);
  return span === 0 ? Number.POSITIVE_INFINITY : span > 0 ? span : 1;
}

/** A virtual table keeps its height with an empty row. */
function isSpacer(row: Element): boolean {
  const isEmpty = row.childElementCount < 2 && !clean(row.textContent) && !row.querySelector("img, input");
  return (
    isEmpty && !row.hasAttribute("aria-rowindex") && (row instanceof HTMLTableRowElement || boxOf(row).height > 200)
  );
}

function isHeader(row: Element): boolean {
  if (row.parentElement?.localName === "thead") return true;
  const cells = cellsOf(row);
  const isBold = (cell: Element): boolean =>
    clean(cell.querySelector("b, strong")?.textContent) === clean(cell.textContent);
  const names = (cell: Element, at: number): boolean =>
    cell.matches(COLUMN_HEADER) || (at === 0 && cells.length > 1 && !clean(cell.textContent));
  if (cells.length > 0 && cells.every(names)) return true;
  return !row.previousElementSibling && cells.length > 1 && cells.every(isBold) && clean(row.textContent) !== "";
}

function headerName(cell: Element): string {
  const text = readCell(cell, { fields: false }).text;
  if (!text && cell.querySelector(TOGGLE)) return SELECTION;
  // A header may be there only for screen readers, or for its width.
  const name = text || (cell.querySelector("select") ? "" : clean(cell.textContent).slice(0, HIDDEN_NAME_CHARS));
  const group = cell.role === "columnheader" && cell.parentElement?.closest("[role=columnheader]");
  const prefix = group ? readCell(group.firstElementChild ?? group).text : "";
  return clean(`${prefix} ${name}`.replace(/[▲▼△▽▴▾↑↓↕⇅]/g, ""));
}

/** An HTML table or an ARIA grid. Its header and its pinned columns may be tables or containers of their own. */
export class Grid implements TableSource {
  /** Without `aria-colindex`, columns that come and go are told apart by where they stand. */
  #byPosition = false;
  readonly #positions: number[] = [];
  readonly #widths = new Map<number, number>();

  constructor(readonly root: Element) {}

  get signature(): string {
    return [...this.names().values()].slice(0, 3).join("|") || `${tagAndClass(this.root)}#${this.root.id}`;
  }

  /** Every row of its own, and none of a table inside a cell. */
  #sections(skip?: WeakSet<Element>): { head: Element[]; body: Element[] } {
    const isOwn = (row: Element): boolean => {
      const outer = row.parentElement?.closest(ROW);
      return !outer || !this.root.contains(outer);
    };
    const all = [...this.root.querySelectorAll(ROW)].filter(
      (row) => skip?.has(row) || (isOwn(row) && row.parentElement?.localName !== "tfoot"),
    );
    const [head, body]: [Element[], Element[]] = [[], []];
    const begun = new Set<Element | null>();
    for (const row of all) {
      const table = row.closest("table");
      // A row of filters stands among the headers, and has ordinary cells.
      const isFilters = (): boolean =>
        !table && row.parentElement === head.at(-1)?.parentElement && row.parentElement !== all.at(-1)?.parentElement;
      const mayLead = !begun.has(table);
      if (skip?.has(row)) {
        begun.add(table);
        continue;
      }
      if (mayLead && (isHeader(row) || isFilters())) head.push(row);
      // In a grid, the header of a pinned part may come after the rows of another.
      else if (!table && row.querySelector("[role=columnheader]")) head.push(row);
      else {
        body.push(row);
        begun.add(table);
      }
    }
    return { head, body };
  }

  /** Tables side by side get keys of their own, and a header table those of the table below it. */
  #firstKeys(): Map<Element | null, number> {
    const tables = [...this.root.querySelectorAll("table")].filter(
      (table) => !this.root.contains(table.closest(ROW)) && table.querySelector("td, th"),
    );
    const leftOf = (table: Element): number => Math.round(table.getBoundingClientRect().left / SAME_PLACE_PX);
    const widthOf = (table: HTMLTableElement): number => Math.round(table.offsetWidth / 40);
    const bodies = tables.filter((table) => table.querySelector("tbody td")).sort((a, b) => leftOf(a) - leftOf(b));
    const distance = (a: HTMLTableElement, b: HTMLTableElement): number =>
      Math.abs(leftOf(a) - leftOf(b)) + Math.abs(widthOf(a) - widthOf(b));
    const bodyOf = (table: HTMLTableElement): HTMLTableElement =>
      bodies.includes(table) ? table : (bodies.toSorted((a, b) => distance(a, table) - distance(b, table))[0] ?? table);
    return new Map(tables.map((table) => [table, Math.max(0, bodies.indexOf(bodyOf(table))) * KEYS_PER_TABLE]));
  }

  #positionOf(cell: Element, scroller: Element | undefined): number {
    const { position, right, left } = getComputedStyle(cell);
    const room = scroller ? scroller.scrollWidth - scroller.clientWidth : 0;
    const scrolled =
      position === "sticky" ? (left === "auto" && right !== "auto" ? room : 0) : (scroller?.scrollLeft ?? 0);
    const x = Math.round(cell.getBoundingClientRect().left + scrolled);
    const known = this.#positions.find((other) => Math.abs(other - x) <= 4 * SAME_PLACE_PX);
    if (known === undefined) this.#positions.push(x);
    this.#widths.set(known ?? x, cell.getBoundingClientRect().width);
    return known ?? x;
  }

  /** Gives each cell its column, as a browser lays a table out. */
  #place(rows: Element[], scroller?: Element): Placed[] {
    const firstKeys = this.#firstKeys();
    const above = new Map<number, { cell: Element; lastRow: number }>();
    return rows.map((row, at) => {
      if (row.parentElement !== rows[at - 1]?.parentElement) above.clear();
      const placed: Placed = new Map();
      for (const [key, { cell, lastRow }] of above) if (lastRow >= at) placed.set(key, cell);
      let key = (firstKeys.get(row.closest("table")) ?? 0) + 1;
      for (const cell of cellsOf(row)) {
        while (placed.has(key)) key++;
        key = numberIn(cell, "aria-colindex") || (this.#byPosition ? this.#positionOf(cell, scroller) : key);
        const lastRow = at + spanOf(cell, "rowspan") - 1;
        for (let left = this.#byPosition ? 1 : spanOf(cell, "colspan"); left > 0; left--, key++) {
          placed.set(key, cell);
          if (lastRow > at) above.set(key, { cell, lastRow });
        }
      }
      return placed;
    });
  }

  /** The parts of one row have one index; or they stand level, in different containers. */
  #join(body: Element[]): Element[][] {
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

  rows(skip?: WeakSet<Element>): DrawnRow[] {
    // A span may reach down from a row that was read before, and only a row's main part is known as read.
    const needsAll =
      this.#byPosition ||
      this.root.querySelector('[rowspan]:not([rowspan="1"])') ||
      this.root.querySelectorAll("table").length > 1;
    const { head, body: all } = this.#sections(needsAll ? undefined : skip);
    const headTexts = new Set(head.map((row) => clean(row.textContent)).filter(Boolean));
    const isRepeatedHeader = (row: Element): boolean =>
      row.firstElementChild?.localName === "th" && headTexts.has(clean(row.textContent));
    const shown = all.filter((row) => isDrawn(row) && !isSpacer(row) && !isRepeatedHeader(row));
    const joined = this.#join(shown);
    const [sample] = joined;
    if (sample?.[0] && !(sample[0] instanceof HTMLTableRowElement) && !sample[0].querySelector("[aria-colindex]")) {
      this.#byPosition ||= sample.length > 1 || this.#isWiderThanDrawn(sample[0]);
    }
    let places: Map<Element, Placed> | undefined;
    const cells = (parts: Element[]): Cells => {
      places ??= new Map(this.#place(all, this.#scroller(shown)).map((placed, at) => [all[at] as Element, placed]));
      const read: Cells = new Map();
      for (const placed of parts.map((part) => places?.get(part) ?? new Map())) {
        for (const [key, cell] of placed) {
          if (!read.get(key)?.text) read.set(key, placed.get(key - 1) === cell ? { text: "" } : readCell(cell));
        }
      }
      return read;
    };
    return joined.flatMap((parts) => {
      const element = parts.reduce((a, b) => (b.childElementCount > a.childElementCount ? b : a));
      const index = numberIn(element, "aria-rowindex") || undefined;
      return skip?.has(element) ? [] : { element, index, cells: () => cells(parts) };
    });
  }

  #scroller(body: Element[]): Element | undefined {
    return this.#byPosition
      ? body
          .values()
          .map((row) => scrollerOf(row, "x"))
          .find(Boolean)
      : undefined;
  }

  #isWiderThanDrawn(row: Element): boolean {
    const scroller = scrollerOf(row, "x");
    const drawn = cellsOf(row).reduce((sum, cell) => sum + cell.getBoundingClientRect().width, 0);
    return scroller !== undefined && drawn < scroller.scrollWidth * 0.9 - 30;
  }

  names(): Map<number, string> {
    const { head, body } = this.#sections();
    const parts = new Map<number, Set<string>>();
    const named = head.filter((row) => row.querySelector(COLUMN_HEADER) || row instanceof HTMLTableRowElement);
    for (const placed of this.#place(named, this.#scroller(body))) {
      const isTitle = named.length > 1 && placed.size > 1 && new Set(placed.values()).size === 1;
      for (const [key, cell] of isTitle ? [] : placed)
        parts.set(key, (parts.get(key) ?? new Set()).add(headerName(cell)));
    }
    const nameOf = (words: Set<string>): string =>
      clean([...words].join(" ")) || (words.has(SELECTION) ? SELECTION : "");
    return new Map([...parts].map(([key, words]) => [key, nameOf(words)]));
  }

  #declared(name: string): number {
    return numberIn(
      this.root.matches(`[${name}]`) ? this.root : (this.root.querySelector(`[${name}]`) ?? this.root),
      name,
    );
  }

  declaredRows(): number | undefined {
    const count = this.#declared("aria-rowcount");
    if (!(count > 0)) return undefined;
    const { head } = this.#sections();
    const headRows = new Set(head.map((row) => row.getAttribute("aria-rowindex") ?? boxOf(row).top)).size;
    return count - headRows - this.root.querySelectorAll("tfoot > tr").length;
  }

  lacksColumns(keys: Set<number>): boolean {
    if (!this.#byPosition) return keys.size < this.#declared("aria-colcount");
    const drawn = [...keys].reduce((sum, key) => sum + (this.#widths.get(key) ?? 0), 0);
    const narrowest = Math.min(...this.#widths.values());
    return drawn < (this.#scroller(this.#sections().body)?.scrollWidth ?? 0) - Math.max(30, narrowest * 0.9);
  }
}
