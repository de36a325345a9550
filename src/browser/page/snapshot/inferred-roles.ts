import { listeners, listensTo, selfAndAncestors } from "../dom.ts";
import { FIELD_ROLES, TOGGLE_ROLES } from "./roles.ts";
import type { ElementStyle } from "./style.ts";
import type { Box, Control, ParentState } from "./types.ts";
import { isShown } from "./visibility.ts";

const PRESS = /^(mousedown|mouseup|pointerdown|pointerup|contextmenu)$/;
/** A framework's root listens to every kind of event, even this one. */
export const FRAMEWORK_ROOT = /^gotpointercapture$/;
const DRAG_CURSOR = /^(grab|move)$/;
/** An element that is larger than this and has a listener is delegating events, and is not a control itself. */
const REGION = { controls: 8, texts: 20, height: 150 };

/** The role of an element whose markup gives none, from its listeners and its styles. */
export function inferRole(
  element: Element,
  tag: string,
  style: ElementStyle,
  parent: ParentState,
  attributes: ReadonlySet<string>,
): string | undefined {
  if (tag === "body" || tag === "html" || (tag === "label" && (element as HTMLLabelElement).control)) return undefined;
  const { owned } = parent;
  // Such as the toggle of a tree's item.
  if (tag === "img" && style.cursor === "pointer" && parent.cursor !== "pointer") return "clickable";
  if (!owned) {
    if (tag === "canvas") return "canvas";
    if (attributes.has("draggable") && element.getAttribute("draggable") === "true") return "draggable";
    if (style.cursor !== parent.cursor && DRAG_CURSOR.test(style.cursor)) return "draggable";
    if (style.scrolls) return undefined;
    if (parent.delegated && (element.textContent.trim() || element.querySelector("img, svg"))) return "clickable";
    if (style.cursor !== parent.cursor && style.cursor === "pointer") return "clickable";
  }
  if (!listeners.has(element))
    return !owned && attributes.has("tabindex") && isTabStop(element) ? "clickable" : undefined;
  if (listensTo(element, /^(click|dblclick)$/)) return "clickable";
  if (owned) return undefined;
  if (listensTo(element, PRESS)) return "clickable";
  if (listensTo(element, /^drop$/)) return "dropzone";
  return listensTo(element, /^(mouse|pointer)(enter|over)$/) ? "hoverable" : undefined;
}

/** Whether it is a slider's handle: small, with no text, and positioned by a percentage along a long, flat track. */
export function isSliderHandle(element: Element): boolean {
  if (!(element instanceof HTMLElement && element.style.left.endsWith("%")) || element.textContent.trim()) return false;
  const { offsetWidth, offsetHeight, offsetParent: track } = element;
  if (!track) return false;
  const isGrip = offsetWidth > 4 && Math.max(offsetWidth, offsetHeight) <= 40;
  return (
    isGrip &&
    track.clientWidth > Math.max(offsetWidth, track.clientHeight) * 3 &&
    (listensTo(element, PRESS) || listensTo(track, PRESS)) &&
    !track.querySelector('[role="slider"], [type="range"]')
  );
}

function isTabStop(element: Element): boolean {
  return (
    (element as HTMLElement).tabIndex >= 0 &&
    !element.matches('pre, code, main, [role*="panel"], [role="region"], :has(*)')
  );
}

/** Whether a list, a table or a run of like elements has one listener for all its items. */
export function listensForItems(element: Element, tag: string, style: ElementStyle, parent: ParentState): boolean {
  if (tag === "tbody" && parent.delegated) return true;
  if (!listeners.has(element) || listensTo(element, FRAMEWORK_ROOT)) return false;
  if (!listensTo(element, /^(click|dblclick|mousedown|pointerdown)$/) || tag === "tr") return false;
  if (/^(ul|ol|table|tbody)$/.test(tag)) return true;
  const [first, ...others] = element.children;
  // A pointer cursor suggests a single control, such as a card, unless the children are short items like page numbers.
  const inStrip = (item: Element): boolean =>
    /^.{1,12}$/.test(item.textContent.trim()) &&
    item.getBoundingClientRect().top === first?.getBoundingClientRect().top;
  if (style.cursor === "pointer")
    return (
      others.length >= 2 &&
      [first as Element, ...others].every((item) => item.localName === first?.localName && inStrip(item))
    );
  const data = first?.getAttributeNames().find((name) => name.startsWith("data-") && !name.startsWith("data-v-"));
  const alike = (other: Element): boolean =>
    other.localName === first?.localName &&
    (data ? other.hasAttribute(data) : other.classList[0] === first.classList[0]);
  return others.length >= (data ? 1 : 2) && tag !== "body" && others.every(alike);
}

/** Whether each cell is clickable by itself, like the days in a calendar's week. */
function hasClickableCells(row: Element, inner: Control[]): boolean {
  return inner.length >= row.childElementCount && inner.every(({ role }) => role === "clickable");
}

/** Whether the element only wraps other controls, or a whole region. If so, its listener or cursor is ignored. */
export function isOnlyContainer(
  { element, from, to }: Box,
  inner: Control[],
  { cursor }: ElementStyle,
  previous?: Control,
): boolean {
  const theirTexts = inner.reduce((sum, { box }) => sum + box.to - box.from, 0);
  if (inner.length > 0 && theirTexts >= to - from && (element.localName !== "tr" || hasClickableCells(element, inner)))
    return true;
  // The frame drawn around a field, and the picture drawn for a hidden checkbox, are parts of those.
  if (
    inner.length <= 2 &&
    (inner[0]?.role === "file" || FIELD_ROLES.has(inner[0]?.role ?? "")) &&
    to - from <= 2 &&
    element.localName !== "tr"
  )
    return true;
  if (
    to === from &&
    previous?.element === element.previousElementSibling &&
    TOGGLE_ROLES.has(previous.role) &&
    !isShown(previous.element)
  )
    return true;
  if (to === from && element.parentElement?.matches('[role="slider"]')) return true;
  const { width, height } = element.getBoundingClientRect();
  if (inner.length > 0 && height > REGION.height && cursor !== "pointer") return true;
  if ((width === 0 || height === 0) && to === from) return true;
  return (
    cursor !== "pointer" &&
    (inner.length > REGION.controls || to - from > REGION.texts || listensTo(element, FRAMEWORK_ROOT))
  );
}

/** Whether a hidden field is operated through something visible: its label, or its wrapper. */
export function hasVisibleProxy(field: Element, labels: readonly Element[], rendered: boolean): boolean {
  const isToggle = field.matches("[type=checkbox], [type=radio], [type=file]");
  if (!isToggle && !(rendered && isOverlaid(field))) return false;
  if (labels.some(isShown)) return true;
  if (field.parentElement?.closest('[role="switch"], [role="checkbox"], [role="radio"]')) return false;
  return rendered && field.getAttribute("aria-hidden") !== "true" && wrapperOf(field) !== undefined;
}

/** The nearest thing around a hidden field that can be seen. */
export function wrapperOf(field: Element): Element | undefined {
  return selfAndAncestors(field)
    .slice(1, 4)
    .find((at) => isShown(at) && at.getBoundingClientRect().width > 4);
}

/** Whether it is a transparent field that lies on top of a styled replacement. */
function isOverlaid(field: Element): boolean {
  const { width, height, right } = field.getBoundingClientRect();
  const { position, pointerEvents } = getComputedStyle(field);
  if (field.matches('[tabindex="-1"]') || right < -innerWidth) return false;
  if (field.getAttribute("role") === "combobox") return true;
  return position === "absolute" && width > 1 && height > 4 && right > 0 && pointerEvents !== "none";
}
