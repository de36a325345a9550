// Switches and drop-down lists that are built from plain elements, with no ARIA to say what they are.
import type { Control } from "./types.ts";

const TOGGLE_CLASS = /toggle|switch/i;
const CHECKBOX_CLASS = /(?:^|[\s_-])check-?box(?:\s|$)/i;
const ON_CLASS = /(?:^|[\s_-])(?<!(?:not|un)-)(on|active|checked|enabled|selected)(?:\s|$)/i;
const LIST_CLASS =
  /(?:^|[\s_-])(dropdown|select|combo(box)?)([-_]+(trigger|toggle|button|btn|control|selected|value))?(?:\s|$)/i;
export const LIST_ARROW = /\s*[▾▼⌄▿▽⏷˅]\ufe0f?$/u;

function classOf(element: Element): string {
  return element.getAttribute("class") ?? "";
}

/** The role of a control with no words that is drawn as a switch or a checkbox. */
export function toggleRole(element: Element, role: string): string | undefined {
  if (role !== "clickable" && role !== "button") return undefined;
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
  // A knob that is still sliding has not reached the side that counts.
  return TOGGLE_CLASS.test(classes) && element.getAnimations({ subtree: true }).length === 0 && hasKnobAtEnd(element);
}

/** Whether it shows the chosen value of a list that a click opens. */
export function looksLikeDropdown({ element, role, name, words }: Control): boolean {
  if ((role !== "clickable" && role !== "button") || !words || name !== words) return false;
  if (role === "button")
    return (
      element.getAttribute("aria-haspopup") === "listbox" ||
      (/dropdown-trigger|select/.test(classOf(element)) && LIST_CLASS.test(classOf(element)))
    );
  return LIST_ARROW.test(words) || LIST_CLASS.test(classOf(element));
}
