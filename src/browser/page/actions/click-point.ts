import { elementAt, focused, isWithin, parentOf, selfAndAncestors } from "../dom.ts";
import { standingMessages } from "../messages.ts";
import { mayBeMoving } from "../mutations.ts";
import { editorOf } from "../snapshot/editors.ts";
import { wrapperOf } from "../snapshot/inferred-roles.ts";
import { topModal } from "../snapshot/modal.ts";
import { controlOf } from "../snapshot/refs.ts";
import { INFERRED_ROLES, isNativeField } from "../snapshot/roles.ts";
import { isDisabled, isInert } from "../snapshot/states.ts";
import { isAnimated, isShown, scrolls } from "../snapshot/visibility.ts";
import { nextFrame } from "../wait.ts";
import { centreOf, imageOf, type Point, pointOutOfFrame, pointsOn, rectsOf } from "./geometry.ts";
import { expectPress, shiftIntoView, undoShift } from "./hit-target.ts";
import { rememberClickTarget } from "./missed-click.ts";
import { describe, getTarget, lastTarget, type TargetSlot } from "./targets.ts";

/** The middle comes first, since sticky bars sit at the edges. */
const ALIGNMENTS = ["center", "end", "start"] as const;

/** Shares of the screen to move a centred target by, to find a gap between large bars. */
const SCROLL_OFFSETS = [0.12, -0.12, 0.24, -0.24, 0.36, -0.36];

/** A point to act at, or what is in the way, as the end of a sentence on the target. */
export type ClickPoint = { point: Point } | { obstacle: string; hidden?: boolean };

export interface ClickPointOptions {
  /** A disabled element may still be hovered, or dropped on. */
  anyState?: boolean;
  /** Counts the tries that an outer frame has turned down, each of which asks for another scroll position. */
  realign?: number;
}

/** What a person presses to work an element: itself, its labels, or for a hidden field the wrapper that draws it. */
function surfacesOf(element: Element): Element[] {
  const editor = editorOf(element);
  const control = controlOf(element);
  // A row's middle may be a tag or an empty cell, which does something else, or nothing.
  if (control?.role === "clickable" && control.title && isWithin(control.title, element))
    return [control.title, element];
  if (editor || !isNativeField(element)) return [editor?.root ?? element];
  const shown = isShown(element);
  const labels = [...(element.labels ?? [])].filter(isShown);
  const isList = element.getAttribute("role") === "combobox";
  const drawn = !shown && (labels.length === 0 || isList) && controlOf(element) ? (wrapperOf(element) ?? []) : [];
  const isToggle = element.matches("[type=checkbox], [type=radio], [type=file]");
  return [element, drawn, isToggle || !shown ? labels : []].flat();
}

/** Whether pressing `hit` works `element`, and not another control that lies inside it. */
function reaches(hit: Element | undefined, element: Element, surfaces: Element[], strict: boolean): boolean {
  for (const at of selfAndAncestors(hit)) {
    if (surfaces.includes(at) || (at instanceof HTMLLabelElement && at.control === element)) return true;
    const role = controlOf(at)?.role;
    if (role && (strict || (!INFERRED_ROLES.has(role) && controlOf(element) && !isWithin(at, element)))) return false;
  }
  return false;
}

/** A field's own placeholder or icon, drawn over it by the small wrapper that they share. */
function isOwnDecoration(hit: Element | undefined, element: Element): boolean {
  if (!hit || !element.matches("input:not([type=button], [type=submit]), textarea")) return false;
  if (!INFERRED_ROLES.has(controlOf(hit)?.role ?? "clickable")) return false;
  const wrapper = selfAndAncestors(element)
    .slice(1, 4)
    .find((at) => isWithin(hit, at));
  if (!wrapper || wrapper.matches("body, form") || wrapper.querySelectorAll("input, textarea, button").length > 1)
    return false;
  return (
    wrapper.getBoundingClientRect().height <= Math.max(element.getBoundingClientRect().height, 24) * 2 &&
    !element.matches("[type=checkbox], [type=radio]")
  );
}

function describeObstacle(hit: Element, element: Element): string {
  if (isWithin(element, hit)) {
    return getComputedStyle(element).pointerEvents === "none"
      ? "does not accept the pointer"
      : `is covered or cut off by ${describe(hit)}`;
  }
  const layers = selfAndAncestors(hit).filter((at) => !isWithin(element, at));
  const floating = layers.findLast((at) => /fixed|sticky|absolute/.test(getComputedStyle(at).position));
  return `is covered by ${describe(floating ?? hit)}`;
}

async function isMoving(element: Element): Promise<boolean> {
  const around = selfAndAncestors(element);
  const animated = around.some(isAnimated);
  if (!animated && !mayBeMoving(around)) return false;
  await nextFrame();
  const from = centreOf(element.getBoundingClientRect());
  for (let frames = 0; frames < 3; frames++) {
    await nextFrame();
    const to = centreOf(element.getBoundingClientRect());
    if (Math.hypot(to.x - from.x, to.y - from.y) >= 1) return true;
  }
  return false;
}

function scrollTo(surface: Element, block: ScrollLogicalPosition): void {
  const boxed = surface.getClientRects().length > 0 ? surface : (surface.firstElementChild ?? parentOf(surface));
  const image = surface instanceof HTMLAreaElement ? imageOf(surface) : undefined;
  (image ?? boxed)?.scrollIntoView({ block, inline: block === "center" ? "nearest" : "center", behavior: "instant" });
}

function scrollOffCentre(surface: Element, share: number): void {
  scrollTo(surface, "center");
  const pane =
    selfAndAncestors(surface).find((at) => at !== surface && !at.matches("html, body") && scrolls(at).y) ??
    document.scrollingElement;
  pane?.scrollBy({ top: share * pane.clientHeight, behavior: "instant" });
}

/** Finds a point where the pointer really reaches the element, scrolling if it must, and watches the next press. */
export async function findClickPoint(
  slot: TargetSlot,
  { anyState = false, realign = 0 }: ClickPointOptions,
): Promise<ClickPoint> {
  if (await isMoving(getTarget(slot))) return { obstacle: "keeps moving" };
  const element = getTarget(slot);
  if (!anyState && isDisabled(element)) return { obstacle: whyDisabled() };
  const surfaces = surfacesOf(element).filter((surface) => rectsOf(surface).length > 0);
  const main =
    surfaces.find((surface) => surface instanceof HTMLAreaElement || isShown(surface)) ??
    (isNativeField(element) && controlOf(element) && surfaces[0]);
  const modal = topModal();
  if (modal && !isWithin(element, modal)) return { obstacle: `is covered by the modal ${describe(modal)}` };
  if (!main) return { obstacle: "is not visible", hidden: true };

  let cover: Element | undefined;
  const accepts = (hit: Element | undefined, strict: boolean): boolean =>
    reaches(hit, element, surfaces, strict) || (!strict && isOwnDecoration(hit, element));
  const findPoint = (strict: boolean): Point | undefined => {
    for (const surface of surfaces) {
      for (const point of pointsOn(surface)) {
        const hit = elementAt(point);
        if (accepts(hit, strict)) return point;
        if (surface === main && (!cover || isWithin(element, cover))) cover = hit;
      }
    }
    return undefined;
  };

  if (realign > 0) scrollTo(main, ALIGNMENTS[(realign - 1) % ALIGNMENTS.length] ?? "center");
  for (const place of [undefined, ...ALIGNMENTS, ...SCROLL_OFFSETS, "shift" as const]) {
    if (place === "shift") shiftIntoView(main);
    else if (typeof place === "number") scrollOffCentre(main, place);
    else if (place) scrollTo(main, place);
    const point = findPoint(true) ?? findPoint(false);
    if (!point) continue;
    expectPress((hit) => accepts(hit, false));
    rememberClickTarget(element, main);
    return { point };
  }
  // Suggestions for the last field may lie over the next. They close when that field is left.
  const typedIn = focused();
  if (cover?.closest("[role=listbox]") && typedIn?.matches("input[aria-expanded=true]") && typedIn !== element)
    (typedIn as HTMLElement).blur();
  undoShift();
  cover = undefined;
  scrollTo(main, "center");
  findPoint(true);
  if (cover) return { obstacle: describeObstacle(cover, element) };
  return isInert(element)
    ? { obstacle: "is inert" }
    : { obstacle: "lies outside the page's visible area", hidden: true };
}

/** Carries a point of a child frame into this one, checking that nothing here covers it. */
export async function pointInParentFrame(frame: Element | undefined, inner: Point): Promise<ClickPoint> {
  if (!(frame instanceof HTMLElement) || !isShown(frame)) return { obstacle: "is in a hidden frame" };
  if (await isMoving(frame)) return { obstacle: "keeps moving" };
  const point = pointOutOfFrame(frame, inner);
  const hit = elementAt(point);
  if (hit !== frame) return { obstacle: hit ? describeObstacle(hit, frame) : "lies outside the page's visible area" };
  expectPress(() => false);
  return { point };
}

/** Whether the pointer is still over the target, once the page has answered its arrival. */
export async function isHovered(): Promise<boolean> {
  await nextFrame();
  const element = lastTarget("target");
  return !element?.isConnected || !isShown(element) || surfacesOf(element).some((surface) => surface.matches(":hover"));
}

/** Points at the nearest visible thing around a hidden element, since hovering over it may be what shows the element. */
export function hoverPointNear(slot: TargetSlot): Point | undefined {
  const element = getTarget(slot);
  const around = selfAndAncestors(element).find(
    (at) => at !== element && isShown(at) && rectsOf(at).some(({ right }) => right > -innerWidth),
  );
  if (!around || around.matches("html, body")) return undefined;
  around.scrollIntoView({ block: "nearest", behavior: "instant" });
  return pointsOn(around).find((point) => isWithin(elementAt(point), around));
}

/** A form often disables its button while it shows an error. */
function whyDisabled(): string {
  const errors = standingMessages().filter(({ field, text }) => field && text.includes(" "));
  return `is disabled${errors.length > 0 ? `, and the page says "${errors.map(({ text }) => text).join(" ")}"` : ""}`;
}
