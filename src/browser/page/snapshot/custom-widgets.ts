// Switches and drop-down lists that are built from plain elements, with no ARIA to say what they are.
import { byIds, clean } from "../dom.ts";
import type { Control } from "./types.ts";
import { isShown, showsText } from "./visibility.ts";

const TOGGLE_CLASS = /toggle|switch/i;
const CHECKBOX_CLASS = /(?:^|[\s_-])check-?box(?:\s|$)/i;
const ON_CLASS = /(?:^|[\s_-])(?<!(?:not|un)-)(on|active|checked|enabled|selected)(?:\s|$)/i;
const LIST_CLASS =
  /(?:^|[\s_-])(dropdown|select|combo(box)?)([-_]+(trigger|toggle|button|btn|control|selected|value))?(?:\s|$)/i;
export const LIST_ARROW = /\s*[▾▼⌄▿▽⏷˅]\ufe0f?$/u;

const OPTION_CHARS = 60;

function classOf(element: Element): string {
  return element.getAttribute("class") ?? "";
}

/** A small square with a border, which holds at most a tick, and is not one of a row of swatches. */
function isTickBox(box: Element | null): box is Element {
  if (!box?.matches("div, span, i") || box.childElementCount > 1 || box.querySelector("img")) return false;
  const { width, height } = box.getBoundingClientRect();
  if (width < 10 || width > 28 || Math.abs(width - height) > 2 || /colou?r|swatch|icon/i.test(classOf(box)))
    return false;
  const { borderTopWidth, borderLeftWidth, borderTopLeftRadius } = getComputedStyle(box);
  const text = clean(box.textContent);
  const isSwatch = [box.previousElementSibling, box.nextElementSibling].some(
    (other) => other?.clientWidth === box.clientWidth && other.clientHeight === box.clientHeight,
  );
  const isSquare =
    borderTopWidth !== "0px" && borderLeftWidth !== "0px" && Number.parseFloat(borderTopLeftRadius) < width / 3;
  return isSquare && !isSwatch && (text === "" || /^[✓✔]/.test(text));
}

/** The square of a custom checkbox: either the element itself, or its first child, before the label. */
function tickBoxOf(element: Element): Element | undefined {
  const leads = !element.firstChild?.nodeValue?.trim() && element.childElementCount <= 2;
  return [element, leads ? element.firstElementChild : null].find(isTickBox);
}

function isTicked(box: Element): boolean {
  const { backgroundColor, backgroundImage, borderTopColor } = getComputedStyle(box);
  const [red = 0, green = 0, blue = 0, alpha = 1] = backgroundColor.match(/[\d.]+/g)?.map(Number) ?? [];
  const isColoured = Math.max(red, green, blue) - Math.min(red, green, blue) > 60 || backgroundColor === borderTopColor;
  const marks = [...box.children].map((mark) => getComputedStyle(mark));
  for (const pseudo of ["::before", "::after"]) marks.push(getComputedStyle(box, pseudo));
  const hasMark = marks.some(
    (mark) =>
      mark.content !== "none" &&
      mark.display !== "none" &&
      mark.opacity !== "0" &&
      mark.visibility === "visible" &&
      !/^matrix\(0, 0/.test(mark.transform),
  );
  const hasTick = clean(box.textContent) !== "" && box.childElementCount === 0 && showsText(box, getComputedStyle(box));
  return (isColoured && alpha > 0.5) || backgroundImage !== "none" || hasMark || hasTick;
}

/** The role of a control that is drawn as a switch or a checkbox. */
export function toggleRole(element: Element, role: string, words: string): string | undefined {
  if (role === "clickable" && tickBoxOf(element)) return "checkbox";
  if (words || (role !== "clickable" && role !== "button")) return undefined;
  const classes = classOf(element);
  if (CHECKBOX_CLASS.test(classes)) return "checkbox";
  if (!TOGGLE_CLASS.test(classes) || element.querySelector("svg, img")) return undefined;
  const { width, height } = element.getBoundingClientRect();
  return height <= 40 && width >= height * 1.4 && width <= height * 3 ? "switch" : undefined;
}

function hasKnobAtEnd(element: Element): boolean {
  const { left, width } = element.getBoundingClientRect();
  const knob = element.firstElementChild?.getBoundingClientRect();
  if (knob && knob.width < width * 0.7) return knob.left - left > width / 4;
  return ["::before", "::after"].some((pseudo) => {
    const style = getComputedStyle(element, pseudo);
    return style.content !== "none" && Number.parseFloat(style.left) + new DOMMatrix(style.transform).e > width / 4;
  });
}

export function looksChecked(element: Element): boolean {
  const classes = classOf(element);
  if (ON_CLASS.test(classes) || element.matches('[aria-pressed="true"], [data-state="checked"], [data-state="on"]'))
    return true;
  const box = tickBoxOf(element);
  if (box) return ON_CLASS.test(classOf(box)) || isTicked(box);
  // While the knob is still sliding, its position does not show the state.
  return TOGGLE_CLASS.test(classes) && element.getAnimations({ subtree: true }).length === 0 && hasKnobAtEnd(element);
}

/** Whether it shows the chosen value of a list that a click opens. */
export function looksLikeDropdown({ element, role, name, words }: Control): boolean {
  if (role !== "clickable" && role !== "button") return false;
  // With nothing chosen yet, it is as wide as a field and shows only its arrow.
  if (!words)
    return LIST_CLASS.test(classOf(element).replaceAll("__", " ")) && element.clientWidth > element.clientHeight * 3;
  if (name !== words) return false;
  if (role === "button")
    return (
      element.getAttribute("aria-haspopup") === "listbox" ||
      (/dropdown-trigger|select/.test(classOf(element)) && LIST_CLASS.test(classOf(element)))
    );
  return LIST_ARROW.test(words) || LIST_CLASS.test(classOf(element));
}

/** The options of a closed dropdown, if they are in the DOM. A searchable one may hold only a few, so it gives none. */
export function closedOptions({ element, hiddenField }: Control): string[] {
  if (element.matches('input, select, [aria-expanded="true"]')) return [];
  const places = [
    hiddenField,
    ...byIds(element, "aria-controls"),
    element.nextElementSibling,
    element.lastElementChild,
  ];
  let list = places.find((place) => place?.firstElementChild && !isShown(place));
  const declared = list?.querySelectorAll('option, [role="option"]');
  while (list?.childElementCount === 1) list = list.firstElementChild;
  const names = [...(declared?.length ? declared : (list?.children ?? []))].map(({ textContent }) =>
    clean(textContent),
  );
  return names.every(({ length }) => length <= OPTION_CHARS) ? names.filter(Boolean) : [];
}
