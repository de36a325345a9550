// Gives a label to the widget that a person would use, where the markup does not connect the two.
import { isWithin, selfAndAncestors } from "../dom.ts";
import { looksLikeDropdown } from "./custom-widgets.ts";
import { labelText } from "./names.ts";
import { FIELD_ROLES } from "./roles.ts";
import type { Control, Label, Scan } from "./types.ts";

const FIELDS = 'input:not([type="hidden"], [aria-hidden="true"]), textarea, select';

/** The box that is drawn around a list's search field, which shows the chosen values beside that field. */
export function frameOf(element: Element): Element {
  if (!element.matches('input[role="combobox"]')) return element;
  for (const at of selfAndAncestors(element).slice(0, 5)) {
    if (at.querySelector("label") || at.querySelectorAll(FIELDS).length > 1 || at.clientHeight > 150) break;
    if (getComputedStyle(at).borderBottomWidth !== "0px") return at;
  }
  return element;
}

/** The text in a search field's frame is its value, and so is no caption. */
export function addDrawnValues({ items }: Scan): void {
  items.forEach((item, at) => {
    const frame = item.kind === "control" && item.role === "combobox" && frameOf(item.element);
    if (!frame || frame === item.element) return;
    const values: string[] = [];
    for (const near of items.slice(Math.max(0, at - 40), at + 10)) {
      if (near.kind !== "text" || near.index === undefined || !frame.contains(near.node)) continue;
      if (near.node.parentElement?.closest('[role="listbox"], [class*="menu"]')) continue;
      values.push(near.text.trim());
      Object.assign(near, { text: " ", index: undefined });
    }
    item.words = values.join(", ");
  });
}

/** A library hides the field, and puts its widget just before or after it, or around it. */
function widgetFor(field: Element, widgets: Control[]): Control | undefined {
  const { nextElementSibling: next, previousElementSibling: previous } = field;
  for (const place of [next, previous, field.parentElement]) {
    const inside = place ? widgets.filter(({ element }) => isWithin(element, place)) : [];
    const [first] = inside;
    if (first && (place !== field.parentElement || inside.every(({ element }) => first.element.contains(element))))
      return first;
  }
  return undefined;
}

/** The only field beside a label that names none. */
function widgetBeside({ element: label }: Label, widgets: Control[]): Control | undefined {
  for (const around of selfAndAncestors(label).slice(1, 3)) {
    if (around.querySelectorAll("label").length > 1) break;
    const [only, another] = widgets.filter(({ element }) => around.contains(element));
    if (only) return another || around.matches("form, body") ? undefined : only;
  }
  return undefined;
}

export function linkLabels({ labels, controls }: Scan): void {
  const listed = new Set(controls.map(({ element }) => element));
  const orphans = labels.filter(({ element: { control } }) => !control || !listed.has(control));
  if (orphans.length === 0) return;
  const labelled = new Set<Element | null>(labels.map(({ element }) => element.control));
  // A control is listed after those that it holds, and the outer one is wanted.
  const widgets = controls
    .filter(
      (control) => (FIELD_ROLES.has(control.role) || looksLikeDropdown(control)) && !labelled.has(control.element),
    )
    .sort((a, b) => (a.element.compareDocumentPosition(b.element) & Node.DOCUMENT_POSITION_FOLLOWING ? -1 : 1));
  for (const label of orphans) {
    const field = label.element.control;
    const name = labelText(label.element);
    const widget = field ? widgetFor(field, widgets) : widgetBeside(label, widgets);
    if (!widget || !name || widget.hiddenField) continue;
    if (!field && !widget.unlabelled && FIELD_ROLES.has(widget.role)) {
      widget.caption = name;
      continue;
    }
    if (!FIELD_ROLES.has(widget.role)) Object.assign(widget, { baseRole: widget.role, role: "combobox" });
    Object.assign(widget, { name, caption: widget.name, unlabelled: false, hiddenField: field ?? undefined });
    for (const item of label.items) item.labels = widget.element;
  }
}
