import { selfAndAncestors } from "../dom.ts";
import { scrolls } from "../snapshot/visibility.ts";
import { boxOf } from "./source.ts";

/** A box that hides less than this only trims its content. */
const CLIPPED_PX = 60;

/** The pane in which a row scrolls. One that hides its overflow may have a scroll bar drawn by a script. */
export function scrollerOf(row: Element, axis: "x" | "y"): Element | undefined {
  const bodyScrolls = getComputedStyle(document.documentElement).overflow !== "visible";
  const panes = selfAndAncestors(row)
    .slice(1)
    .filter((pane) => pane !== document.documentElement && (pane !== document.body || bodyScrolls));
  const clips = (pane: Element): boolean =>
    axis === "y"
      ? pane.scrollHeight > pane.clientHeight + CLIPPED_PX && getComputedStyle(pane).overflowY === "hidden"
      : pane.scrollWidth > pane.clientWidth + CLIPPED_PX && getComputedStyle(pane).overflowX === "hidden";
  return panes.find((pane) => scrolls(pane)[axis]) ?? panes.find(clips);
}

export const pageScroller = (): Element => document.scrollingElement ?? document.documentElement;

/** How far below the start of the pane's content the element begins. */
export function offsetIn(pane: Element, element: Element): number {
  return boxOf(element).top + pane.scrollTop - (pane === pageScroller() ? 0 : pane.getBoundingClientRect().top);
}

/** Says whether it moved. */
export function scrollTo(pane: Element, to: ScrollToOptions): boolean {
  const { scrollTop, scrollLeft } = pane;
  pane.scrollTo({ ...to, behavior: "instant" });
  return pane.scrollTop !== scrollTop || pane.scrollLeft !== scrollLeft;
}

/** The empty room below the last row that is drawn, in a list that is long enough to scroll. */
export function roomBelow(root: Element, last: Element): number {
  const pane = scrollerOf(last, "y") ?? pageScroller();
  const fillsPane =
    root.contains(pane) || (pane !== pageScroller() && pane.textContent.length < root.textContent.length + 40);
  const height = fillsPane ? pane.scrollHeight : root.getBoundingClientRect().height;
  const end = height + (fillsPane ? 0 : offsetIn(pane, root));
  return height > pane.clientHeight * 1.5 ? end - offsetIn(pane, last) - boxOf(last).height : 0;
}
