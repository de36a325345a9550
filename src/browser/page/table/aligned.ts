// A table made of plain boxes has no markup for its columns, only their places.
import { clean, selfAndAncestors } from "../dom.ts";
import { isDrawn, SAME_PLACE_PX } from "./grid-parts.ts";
import { boxOf } from "./source.ts";

const MIN_COLUMNS = 3;
const SAMPLE_ROWS = 20;
/** How far up the tree a header may be from its rows. */
const HEADER_LEVELS = 10;

export interface AlignedColumns {
  /** Where each column starts, from the left edge of a row. */
  lefts: number[];
  header?: Element;
}

/** The boxes that stand side by side in a row, below any wrappers. */
function boxesIn(row: Element): Element[] {
  const children = [...row.children].filter((child) => isDrawn(child) && boxOf(child).width > 0);
  if (children.length === 1) return boxesIn(children[0] as Element);
  const isBeside = (child: Element, at: number): boolean =>
    at === 0 || boxOf(child).left > boxOf(children[at - 1] as Element).right - SAME_PLACE_PX;
  return children.every(isBeside) ? children : [];
}

const leftsIn = (row: Element): number[] => boxesIn(row).map((box) => boxOf(box).left - boxOf(row).left);

function linesUp(row: Element, lefts: number[]): boolean {
  const shared = leftsIn(row).filter((left) => lefts.some((other) => Math.abs(other - left) < 4 * SAME_PLACE_PX));
  return shared.length >= Math.max(MIN_COLUMNS, lefts.length * 0.75);
}

/** A row of words that stands right above the first row, in the same columns. */
function findHeader(first: Element, lefts: number[]): Element | undefined {
  const before = selfAndAncestors(first)
    .slice(0, HEADER_LEVELS)
    .flatMap(({ previousElementSibling: sibling }) => (sibling ? [sibling, ...sibling.children] : []));
  return before.find((element) => linesUp(element, lefts) && /\p{L}/u.test(clean(element.textContent)));
}

export function findAlignedColumns(rows: Element[]): AlignedColumns | undefined {
  const sample = rows.slice(0, SAMPLE_ROWS);
  const lefts = sample.map(leftsIn).reduce((a, b) => (b.length > a.length ? b : a), []);
  const isStacked = sample.every((row) => boxOf(row).left === boxOf(sample[0] as Element).left);
  if (!isStacked || sample.filter((row) => linesUp(row, lefts)).length <= sample.length / 2) return undefined;
  // Its class may make it look like the rows.
  const isHeader = sample[0]?.matches("[class*=head i]") && !sample[1]?.matches("[class*=head i]");
  return { lefts, header: isHeader ? sample[0] : findHeader(sample[0] as Element, lefts) };
}

/** A row's boxes by their column. If it has fewer or more than the others, their places decide. */
export function boxesByColumn(row: Element, { lefts }: AlignedColumns): [number, Element][] {
  const boxes = boxesIn(row);
  if (boxes.length === lefts.length) return [...boxes.entries()];
  const columnAt = (left: number): number =>
    Math.max(
      0,
      lefts.findLastIndex((other) => other < left + 4 * SAME_PLACE_PX),
    );
  return (boxes.length > 0 ? boxes : [row]).map((box) => [columnAt(boxOf(box).left - boxOf(row).left), box]);
}
