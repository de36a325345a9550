import { listeners, listensTo } from "../dom.ts";
import type { Look } from "./look.ts";
import type { Around, Box, Control } from "./model.ts";
import { isShown } from "./visibility.ts";

const PRESS = /^(mousedown|mouseup|pointerdown|pointerup|contextmenu)$/;
const DRAG_CURSOR = /^(grab|move|\w+-resize)$/;
/** A listener on more than this is delegation for a region. */
const REGION = { controls: 8, texts: 20 };

/** The role of an element whose markup gives none, from its listeners and its styles. */
export function guessRole(
  element: Element,
  tag: string,
  look: Look,
  around: Around,
  marks: ReadonlySet<string>,
): string | undefined {
  if (tag === "body" || tag === "html" || (tag === "label" && (element as HTMLLabelElement).control)) return undefined;
  const { owned } = around;
  if (!owned) {
    if (tag === "canvas") return "canvas";
    if (marks.has("draggable") && element.getAttribute("draggable") === "true") return "draggable";
    if (look.cursor !== around.cursor && DRAG_CURSOR.test(look.cursor)) return "draggable";
    if (look.scrolls) return "scrollable";
    if (look.cursor !== around.cursor && look.cursor === "pointer") return "clickable";
  }
  if (!listeners.has(element)) return undefined;
  if (listensTo(element, /^(click|dblclick)$/)) return "clickable";
  if (owned) return undefined;
  if (listensTo(element, PRESS)) return "clickable";
  if (listensTo(element, /^drop$/)) return "dropzone";
  return listensTo(element, /^(mouse|pointer)(enter|over)$/) ? "hoverable" : undefined;
}

/** A listener or cursor on a mere wrapper of controls, or on a whole region, makes no control. */
export function isOnlyContainer({ element, from, to }: Box, inner: Control[], { cursor }: Look): boolean {
  const theirTexts = inner.reduce((sum, { box }) => sum + box.to - box.from, 0);
  if (inner.length > 0 && theirTexts >= to - from && element.localName !== "tr") return true;
  const { width, height } = element.getBoundingClientRect();
  if ((width === 0 || height === 0) && to === from) return true;
  // A framework's root listens to every kind of event.
  return (
    cursor !== "pointer" &&
    (inner.length > REGION.controls || to - from > REGION.texts || listensTo(element, /^gotpointercapture$/))
  );
}

/** Whether a field that cannot be seen is worked through what is drawn for it: a label, or its own wrapper. */
export function hasStandIn(field: Element, labels: readonly Element[], rendered: boolean): boolean {
  const isToggle = field.matches("[type=checkbox], [type=radio], [type=file]");
  if (!isToggle && !(rendered && isOverlaid(field))) return false;
  if (labels.some(isShown)) return true;
  return (
    rendered && field.getAttribute("aria-hidden") !== "true" && !!field.parentElement && isShown(field.parentElement)
  );
}

/** A see-through field laid over its own picture. */
function isOverlaid(field: Element): boolean {
  const { width, height, right } = field.getBoundingClientRect();
  const { position, pointerEvents } = getComputedStyle(field);
  if (field.getAttribute("role") === "combobox") return true;
  return position === "absolute" && width > 1 && height > 4 && right > 0 && pointerEvents !== "none";
}
