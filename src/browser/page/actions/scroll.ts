import { elementAt, frameIds, listensTo, queryDeep, selfAndAncestors } from "../dom.ts";
import { mayBeMoving } from "../mutations.ts";
import { FRAMEWORK_ROOT } from "../snapshot/inferred-roles.ts";
import { currentScan } from "../snapshot/refs.ts";
import { scrolls } from "../snapshot/visibility.ts";
import { nextFrame } from "../wait.ts";
import { type Point, pointsOn } from "./geometry.ts";
import { describe, getTarget } from "./targets.ts";

export type Direction = "up" | "down" | "left" | "right" | "top" | "bottom";

/** A little of the old screen stays, for bearings and for what sticky bars hide. */
const SCREEN_SHARE = 0.85;

export interface Scrolled {
  /** Absent for the page itself. */
  pane?: string;
  moved: boolean;
  /** From 0 at the start to 1 at the end. */
  position: number;
}

function visibleArea(element: Element): number {
  const { left, top, right, bottom } = element.getBoundingClientRect();
  return (
    Math.max(0, Math.min(right, innerWidth) - Math.max(left, 0)) *
    Math.max(0, Math.min(bottom, innerHeight) - Math.max(top, 0))
  );
}

function pageScroller(axis: "x" | "y"): Element | undefined {
  const root = document.scrollingElement;
  const room = root && (axis === "y" ? root.scrollHeight - root.clientHeight : root.scrollWidth - root.clientWidth);
  return root && (room ?? 0) > 1 ? root : undefined;
}

/** The pane that a person would scroll: a dialog's, else one that fills the screen, else the page, else the largest. */
function mainPane(axis: "x" | "y"): Element | undefined {
  const atCentre = selfAndAncestors(elementAt({ x: innerWidth / 2, y: innerHeight / 2 }));
  const marked = currentScan().controls.map(({ element }) => element);
  const panes = [...new Set([...atCentre, ...marked])].filter(
    (at) => at !== document.documentElement && scrolls(at)[axis] && visibleArea(at) > 0,
  );
  panes.sort((a, b) => visibleArea(b) - visibleArea(a));
  const dialog = atCentre.find((at) => at.matches('dialog, [role="dialog"], [aria-modal="true"]'));
  const ofDialog = dialog && panes.find((pane) => dialog.contains(pane) || pane.contains(dialog));
  const page = pageScroller(axis);
  const barelyScrolls = page && axis === "y" && page.scrollHeight - page.clientHeight < 100;
  const [largest] = panes;
  const dominant =
    largest && largest !== document.body && (barelyScrolls || visibleArea(largest) > (innerWidth * innerHeight) / 2);
  return ofDialog ?? (dominant ? largest : (page ?? largest));
}

let scrolled: { pane: Element; size: number } | undefined;

/** Whether the pane that was last scrolled has grown since, as a feed does. */
export function paneGrew(): boolean {
  return scrolled !== undefined && scrolled.pane.scrollHeight > scrolled.size;
}

/** Scrolls by one screen, or to an end. Gives nothing if nothing in this frame scrolls that way. */
export async function scroll(direction: Direction, fromTarget: boolean): Promise<Scrolled | undefined> {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  const around = fromTarget
    ? selfAndAncestors(getTarget("target")).find((at) => !at.matches("html, body") && scrolls(at)[axis])
    : undefined;
  const pane = around ?? mainPane(axis);
  if (!pane) return undefined;
  const read = (): number => Math.abs(axis === "y" ? pane.scrollTop : pane.scrollLeft);
  const [screen, whole] = axis === "y" ? [pane.clientHeight, pane.scrollHeight] : [pane.clientWidth, pane.scrollWidth];
  const distance = direction === "top" || direction === "bottom" ? whole : screen * SCREEN_SHARE;
  scrolled = { pane, size: pane.scrollHeight };
  const from = read();
  pane.scrollBy({
    [axis === "y" ? "top" : "left"]: /up|left|top/.test(direction) ? -distance : distance,
    behavior: "instant",
  });
  const to = read();
  await nextFrame();
  return {
    pane: pane === document.scrollingElement ? undefined : describe(pane),
    moved: to !== from,
    position: to / (whole - screen),
  };
}

/** Says whether the target then is in the viewport. */
export async function scrollToTarget(): Promise<boolean> {
  const element = getTarget("target");
  element.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const { top, bottom } = element.getBoundingClientRect();
  await nextFrame();
  return top < innerHeight && bottom >= 0;
}

/** A point of the largest pane that scrolls by its own script, as grids and code editors do. */
export function wheelPoint(): Point | undefined {
  const panes = queryDeep("body *").filter(
    (at) => listensTo(at, /^wheel$/) && !listensTo(at, FRAMEWORK_ROOT) && visibleArea(at) > 0,
  );
  const [largest] = panes.sort((a, b) => visibleArea(b) - visibleArea(a));
  return largest && pointsOn(largest).next().value;
}

export function isPane(): boolean {
  return scrolls(getTarget("target")).y;
}

export function largestFrame(): string | undefined {
  const frames = currentScan().items.flatMap((item) => (item.kind === "frame" ? [item.element] : []));
  const [largest] = frames.sort((a, b) => visibleArea(b) - visibleArea(a));
  return largest && frameIds.get(largest);
}

/** Waits for a scroll that a key began, which Chromium animates. */
export async function scrollEnd(): Promise<void> {
  const deadline = performance.now() + 1000;
  await nextFrame();
  do await nextFrame();
  while (mayBeMoving([]) && performance.now() < deadline);
}
