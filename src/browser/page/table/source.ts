export interface TableCell {
  text: string;
  /** Where its first link leads. */
  link?: string;
  /** It holds nothing but links and buttons. */
  isAction?: true;
}

/** By the column's key. Keys sort as the columns stand. */
export type Cells = Map<number, TableCell>;

/** A row that is in the document now. */
export interface DrawnRow {
  element: Element;
  /** Its `aria-rowindex`. */
  index?: number;
  cells(): Cells;
}

/** A table, a grid or a list of cards, as far as it is drawn. */
export interface TableSource {
  root: Element;
  /** The same for this table on another of its pages. */
  signature: string;
  /** In the order in which they are shown, without the header and footer. */
  rows(skip?: WeakSet<Element>): DrawnRow[];
  /** The columns' names. A column of checkboxes that only select rows has `SELECTION`. */
  names(): Map<number, string>;
  /** How many rows it says it has, on all its pages. */
  declaredRows?(): number | undefined;
  /** Whether it has columns beyond these, which are drawn only when it is scrolled across. */
  lacksColumns?(keys: Set<number>): boolean;
}

export const SELECTION = "\0";

/** A row with `display: contents` has no box of its own. */
export function boxOf(element: Element): DOMRect {
  const box = element.getBoundingClientRect();
  return box.width === 0 && box.height === 0 && element.firstElementChild ? boxOf(element.firstElementChild) : box;
}

export function tagAndClass(element: Element): string {
  return `${element.localName}.${element.classList[0] ?? ""}`;
}
