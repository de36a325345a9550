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

/** A turn of the wheel. It has no point if nowhere in the pane would pass it on. */
export interface WheelTurn {
  point?: Point;
  deltaX: number;
  deltaY: number;
}

let scrolling: { pane: Element; size: number; axis: "x" | "y"; from: number; distance: number } | undefined;

/** Whether the pane that was last scrolled has grown since, as a feed does. */
export function paneGrew(): boolean {
  return scrolling !== undefined && scrolling.pane.scrollHeight > scrolling.size;
}

const offsetOf = (pane: Element, axis: "x" | "y"): number => (axis === "y" ? pane.scrollTop : pane.scrollLeft);

/** A map would zoom under the wheel, and a number field would count. */
function wheelPointIn(pane: Element): Point | undefined {
  const isPage = pane === document.scrollingElement;
  const takesWheel = (at: Element): boolean =>
    at.matches("input, iframe") || (listensTo(at, /^wheel$/) && !listensTo(at, FRAMEWORK_ROOT) && at !== document.body);
  return pointsOn(isPage ? document.documentElement : pane).find((point) => {
    const around = selfAndAncestors(elementAt(point));
    return around.includes(pane) && !around.slice(0, around.indexOf(pane)).some(takesWheel);
  });
}

function keepFromScrolling(event: Event): void {
  event.preventDefault();
}

/**
 * Picks the pane, and gives the turn of the wheel for one screen, or to an end. Gives nothing if nothing in this frame scrolls
 * that way. The page hears the wheel, but `finishScroll` moves the pane, so that no other moves and the distance is exact.
 */
export async function beginScroll(direction: Direction, fromTarget: boolean): Promise<WheelTurn | undefined> {
  const axis = direction === "left" || direction === "right" ? "x" : "y";
  const around = fromTarget
    ? selfAndAncestors(getTarget("target")).find((at) => !at.matches("html, body") && scrolls(at)[axis])
    : undefined;
  const pane = around ?? mainPane(axis);
  if (!pane) return undefined;
  if (visibleArea(pane) === 0) pane.scrollIntoView({ block: "nearest", behavior: "instant" });
  const length = /top|bottom/.test(direction)
    ? pane.scrollHeight
    : (axis === "y" ? pane.clientHeight : pane.clientWidth) * SCREEN_SHARE;
  const distance = /up|left|top/.test(direction) ? -length : length;
  scrolling = { pane, size: pane.scrollHeight, axis, from: offsetOf(pane, axis), distance };
  window.addEventListener("wheel", keepFromScrolling, { passive: false });
  // Chromium learns of the listener with the next frame.
  await nextFrame();
  return { point: wheelPointIn(pane), deltaX: axis === "x" ? distance : 0, deltaY: axis === "y" ? distance : 0 };
}

export async function finishScroll(): Promise<Scrolled> {
  const { pane, axis, from, distance } = scrolling as NonNullable<typeof scrolling>;
  await nextFrame();
  pane.scrollTo({ [axis === "y" ? "top" : "left"]: from + distance, behavior: "instant" });
  const to = offsetOf(pane, axis);
  const room = axis === "y" ? pane.scrollHeight - pane.clientHeight : pane.scrollWidth - pane.clientWidth;
  await nextFrame();
  return {
    pane: pane === document.scrollingElement ? undefined : describe(pane),
    moved: to !== from,
    position: Math.abs(to) / room,
  };
}

export async function releaseWheel(): Promise<void> {
  await nextFrame();
  window.removeEventListener("wheel", keepFromScrolling);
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
