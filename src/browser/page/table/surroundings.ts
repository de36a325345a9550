import { isRendered, parentOf } from "../dom.ts";
import type { TableSource } from "./source.ts";

/** How far above or below a list its pager may stand. */
const NEAR_PX = 250;
const HEADED_TABLE = "table:has(> * > tr > th + th), [role=grid], [role=table]";

/** How far an element is from another's edge. */
export function distanceFrom(root: Element, element: Element): number {
  const [list, box] = [root.getBoundingClientRect(), element.getBoundingClientRect()];
  return Math.max(0, box.top - list.bottom, list.top - box.bottom, box.left - list.right, list.left - box.right);
}

/** Accepts what stands near the list, in none of its rows, and not below another table. */
export function surroundingsOf(source: TableSource): (element: Element) => boolean {
  const { root } = source;
  const rows = new Set(source.rows().map(({ element }) => element));
  const isInRow = (element: Element | undefined): boolean =>
    !!element && (rows.has(element) || isInRow(parentOf(element)));
  // A short list may leave most of its pane empty, with the pager below the pane.
  const pane = parentOf(root) ?? root;
  const others = [...document.querySelectorAll(HEADED_TABLE)].filter(
    (table) => !table.contains(root) && !root.contains(table) && isRendered(table),
  );
  const topOf = (element: Element): number => element.getBoundingClientRect().top;
  // A pager may be laid out in a table of its own, with no data.
  const follows = (element: Element, table: Element): boolean =>
    !(table.matches("table:not(:has(td))") && table.contains(element)) &&
    distanceFrom(table, element) < NEAR_PX &&
    topOf(table) <= topOf(element) &&
    (topOf(table) > topOf(root) || topOf(element) < topOf(root));
  return (element) =>
    !isInRow(element) &&
    isRendered(element) &&
    (distanceFrom(root, element) < NEAR_PX || (!pane.contains(element) && distanceFrom(pane, element) < NEAR_PX / 5)) &&
    !others.some((table) => follows(element, table));
}
