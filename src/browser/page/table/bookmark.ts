import { offsetIn } from "./scroller.ts";
import { boxOf, type DrawnRow, type TableSource } from "./source.ts";

/** Where a row was, and what it said. Its element may since have been given to another row. */
interface Mark {
  element: Element;
  index?: number;
  text: string;
  offset: number;
  left: number;
  height: number;
}

/** How far a list has been read. Rows are told apart by their place and never by their text, so equal ones stay two. */
export class Bookmark {
  readonly #read = new WeakSet<Element>();
  #first?: Mark;
  last?: Mark;

  constructor(
    readonly source: TableSource,
    readonly pane: () => Element,
  ) {}

  #markOf({ element, index }: DrawnRow): Mark {
    const { left, height } = boxOf(element);
    const pane = this.pane();
    return {
      element,
      index,
      text: element.textContent,
      offset: offsetIn(pane, element),
      left: left + pane.scrollLeft,
      height,
    };
  }

  #isAt(mark: Mark, element: Element): boolean {
    const pane = this.pane();
    const isLevel = Math.abs(offsetIn(pane, element) - mark.offset) < Math.max(mark.height / 2, 1);
    const { left, width } = boxOf(element);
    return isLevel && Math.abs(left + pane.scrollLeft - mark.left) <= Math.max(width / 2, pane.scrollLeft);
  }

  #isUnchanged(mark: Mark | undefined): boolean {
    return Boolean(
      mark?.element.isConnected && mark.element.textContent === mark.text && this.#isAt(mark, mark.element),
    );
  }

  /** The list is not virtual: it still holds all that was read. */
  get keepsRows(): boolean {
    return this.#isUnchanged(this.#first) && this.#isUnchanged(this.last);
  }

  advance(rows: DrawnRow[]): void {
    for (const { element } of rows) this.#read.add(element);
    const [first, last] = [rows[0], rows.at(-1)];
    this.#first ??= first && this.#markOf(first);
    this.last = last ? this.#markOf(last) : this.last;
  }

  /** Where the last row that was read stands among these. `inPlace` is the one that stands where it stood. */
  #findLast(rows: DrawnRow[], last: Mark, inPlace: number): number {
    const same = [...rows.keys()].filter(
      (at) => rows[at]?.index === last.index && rows[at]?.element.textContent === last.text,
    );
    if (same.includes(inPlace)) return inPlace;
    // A virtual list that has guessed its rows' heights moves them once it knows better.
    const moved = same.find((at) => rows[at]?.element === last.element);
    if (moved !== undefined) return moved;
    if (inPlace >= 0 && same.length === 1) return same[0] as number;
    // Its text has changed, as a price does.
    return same.length === 0 && rows[inPlace]?.element === last.element ? inPlace : -1;
  }

  /** Whether what was read is still there, as it is after "Load more" and is not after "Next". */
  isStillDrawn(): boolean {
    const { last, source } = this;
    if (!last || !source.root.isConnected) return false;
    if (this.keepsRows) return true;
    const rows = source.rows();
    const first = this.#first as Mark;
    const startChanged = rows[0] && this.#isAt(first, rows[0].element) && rows[0].element.textContent !== first.text;
    return (
      !startChanged &&
      rows.some(
        ({ element, index }) => index === last.index && element.textContent === last.text && this.#isAt(last, element),
      )
    );
  }

  /** The drawn rows that follow those that were read, with none missing in between. Undefined if the place is lost. */
  unread({ sideways = false } = {}): DrawnRow[] | undefined {
    const { last, source } = this;
    if (last && last.index === undefined && this.keepsRows) return source.rows(this.#read);
    const rows = source.rows();
    if (!last) return withoutGaps(rows);
    if (last.index !== undefined) {
      const rest = rows.filter(({ index = 0 }) => index >= (last.index as number));
      if (rest[0]?.index === last.index) return withoutGaps(rest).slice(1);
      return rest[0]?.index === last.index + 1 ? withoutGaps(rest) : undefined;
    }
    const inPlace = rows.findIndex(({ element }) => this.#isAt(last, element));
    // After a move across, other columns of it are drawn.
    const at = sideways ? inPlace : this.#findLast(rows, last, inPlace);
    if (at < 0) return undefined;
    this.last = this.#markOf(rows[at] as DrawnRow);
    return rows.slice(at + 1);
  }
}

/** A grid may also keep its focused row drawn, far from the others. */
function withoutGaps(rows: DrawnRow[]): DrawnRow[] {
  const gap = rows.findIndex(({ element, index }, at) => {
    const before = rows[at - 1];
    if (!before || index === undefined || index === (before.index as number) + 1) return false;
    const { bottom, height } = boxOf(before.element);
    return Math.abs(boxOf(element).top - bottom) > height / 2;
  });
  return gap < 0 ? rows : rows.slice(0, gap);
}
