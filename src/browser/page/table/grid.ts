import { clean } from "../dom.ts";
import { readCell } from "./cell.ts";
import {
  COLUMN_HEADER,
  cellsOf,
  firstKeysOf,
  headerName,
  isDrawn,
  isSpacer,
  joinParts,
  numberIn,
  SAME_PLACE_PX,
  sectionsOf,
  spanOf,
  tableOf,
} from "./grid-parts.ts";
import { isPagerRow } from "./pager.ts";
import { scrollerOf } from "./scroller.ts";
import { boxOf, type Cells, type DrawnRow, SELECTION, type TableSource, tagAndClass } from "./source.ts";

/** By the column's key. A cell that spans columns is in each of them. */
type Placed = Map<number, Element>;

/** A long table may repeat its header every hundred rows. */
const isRepeatedHeader = (row: Element, headTexts: Set<string>): boolean =>
  row.firstElementChild?.localName === "th" && headTexts.has(clean(row.textContent));

const NOT_DATA = [isSpacer, isPagerRow, isRepeatedHeader];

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
    const firstKeys = firstKeysOf(this.root);
    const above = new Map<number, { cell: Element; lastRow: number }>();
    return rows.map((row, at) => {
      if (row.parentElement !== rows[at - 1]?.parentElement) above.clear();
      const placed: Placed = new Map();
      for (const [key, { cell, lastRow }] of above) if (lastRow >= at) placed.set(key, cell);
      let key = (firstKeys.get(tableOf(row)) ?? 0) + 1;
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

  rows(skip?: WeakSet<Element>): DrawnRow[] {
    // A span may reach down from a row that was read before, and only a row's main part is known as read.
    const needsAll =
      this.#byPosition ||
      this.root.querySelector('[rowspan]:not([rowspan="1"])') ||
      this.root.querySelectorAll("table").length > 1;
    const { head, body: all } = sectionsOf(this.root, needsAll ? undefined : skip);
    const headTexts = new Set(head.map((row) => clean(row.textContent)).filter(Boolean));
    const shown = all.filter((row) => isDrawn(row) && !NOT_DATA.some((test) => test(row, headTexts)));
    const joined = joinParts(shown);
    const [sample] = joined;
    if (sample?.[0] && !(sample[0] instanceof HTMLTableRowElement) && !sample[0].querySelector("[aria-colindex]")) {
      this.#byPosition ||= this.#isWiderThanDrawn(sample[0]);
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
    const { head, body } = sectionsOf(this.root);
    const sample = body
      .filter((row) => row.ariaRowIndex && row.ariaRowIndex === body[0]?.ariaRowIndex)
      .flatMap(cellsOf);
    // Some grids number their headers from the first that is drawn, and their cells from the first of all.
    const keyBelow = (header: Element, key: number): number => {
      if (!header.ariaColIndex || spanOf(header, "colspan") > 1) return key;
      const { left, width } = boxOf(header);
      const below = sample.filter(
        (cell) => Math.abs(boxOf(cell).left - left) + Math.abs(boxOf(cell).width - width) < SAME_PLACE_PX,
      );
      const keys = below.map((cell) => numberIn(cell, "aria-colindex"));
      return keys.includes(key) ? key : keys[0] || key;
    };
    const parts = new Map<number, Set<string>>();
    const named = head.filter((row) => row.querySelector(COLUMN_HEADER) || row instanceof HTMLTableRowElement);
    for (const placed of this.#place(named, this.#scroller(body))) {
      const isTitle = named.length > 1 && placed.size > 1 && new Set(placed.values()).size === 1;
      for (const [key, cell] of isTitle ? [] : placed) {
        const column = keyBelow(cell, key);
        parts.set(column, (parts.get(column) ?? new Set()).add(headerName(cell)));
      }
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
    const { head } = sectionsOf(this.root);
    const headRows = new Set(head.map((row) => row.getAttribute("aria-rowindex") ?? boxOf(row).top)).size;
    return count - headRows - this.root.querySelectorAll("tfoot > tr").length;
  }

  lacksColumns(keys: Set<number>): boolean {
    if (!this.#byPosition) return keys.size < this.#declared("aria-colcount");
    const drawn = [...keys].reduce((sum, key) => sum + (this.#widths.get(key) ?? 0), 0);
    const narrowest = Math.min(...this.#widths.values());
    return drawn < (this.#scroller(sectionsOf(this.root).body)?.scrollWidth ?? 0) - Math.max(30, narrowest * 0.9);
  }
}
