// Gives a label to the widget that a person would use, where the markup does not connect the two.
import { selfAndAncestors } from "../dom.ts";
import { looksLikeDropdown } from "./custom-widgets.ts";
import { isSymbol, labelText } from "./names.ts";
import { standsApart } from "./phrases.ts";
import { FIELD_ROLES } from "./roles.ts";
import type { Control, Label, Scan, TextItem } from "./types.ts";

const FIELDS = 'input:not([type="hidden"], [aria-hidden="true"]), textarea, select';
const NEARBY = 40;
const GROUP_LEVELS = 15;
const GROUP_FIELDS = 3;

/** The bordered box around a combobox's search field. The chosen values are shown in it, beside the field. */
export function frameOf(element: Element): Element {
  if (!element.matches('input[role="combobox"]')) return element;
  for (const at of selfAndAncestors(element).slice(0, 5)) {
    if (at.querySelector("label") || at.querySelectorAll(FIELDS).length > 1 || at.clientHeight > 150) break;
    if (getComputedStyle(at).borderBottomWidth !== "0px") return at;
  }
  return element;
}

/** Takes the text inside a combobox's frame as its value, so that it is not mistaken for a caption. */
export function addDrawnValues({ items, texts, textParents }: Scan): void {
  items.forEach((item, at) => {
    const frame = item.kind === "control" && item.role === "combobox" && frameOf(item.element);
    if (!frame || frame === item.element) return;
    const isValue = (index: number): boolean =>
      frame.contains(textParents[index] ?? null) &&
      !textParents[index]?.closest('[role="listbox"], [class*="menu"], img, svg');
    const first = Math.max(0, item.box.from - NEARBY);
    item.words = texts
      .slice(first, item.box.to + NEARBY)
      .filter((text, at) => isValue(first + at) && !isSymbol(text))
      .join(", ");
    for (const near of items.slice(Math.max(0, at - NEARBY), at + NEARBY))
      if (near.kind === "text" && near.index !== undefined && isValue(near.index) && !isSymbol(near.text))
        Object.assign(near, { text: " ", index: undefined });
  });
}

/** Fields and dropdowns that no label names, in the page's order, and without those that lie inside another. */
function unnamedWidgets({ labels, controls }: Scan): Control[] {
  const named = new Set<Element | undefined>(labels.flatMap(({ field, items }) => (items.length > 0 ? field : [])));
  const widgets = controls.filter((control) => FIELD_ROLES.has(control.role) || looksLikeDropdown(control));
  const outer = new Set<Element | undefined>(widgets.map(({ element }) => element));
  return widgets.filter(
    ({ element }) =>
      !named.has(element) &&
      !selfAndAncestors(element)
        .slice(1, 5)
        .some((at) => outer.has(at)),
  );
}

function applyLabel(widget: Control, { element, items }: Label): void {
  if (!FIELD_ROLES.has(widget.role)) Object.assign(widget, { baseRole: widget.role, role: "combobox" });
  Object.assign(widget, { name: labelText(element), caption: widget.name, unlabelled: false });
  for (const item of items) item.labels = widget.element;
}

/** A label's words without the link or the line of help that it may hold. */
function labelTitle(scan: Scan, { element, items }: Label): string | undefined {
  const texts = items.filter(({ index }) => index !== undefined);
  const help = texts.findIndex(({ index }, at) => at > 0 && standsApart(scan, index as number) === "below");
  if (help < 0 && !element.querySelector("a")) return undefined;
  return items
    .slice(0, help < 0 ? undefined : items.indexOf(texts[help] as TextItem))
    .map(({ text }) => text)
    .join("");
}

/** UI libraries hide the labelled field and put a widget before, after or around it. That widget gets the label. */
export function labelWidgets(scan: Scan): void {
  const listed = new Map(scan.controls.map((control) => [control.element, control]));
  let widgets: Control[] | undefined;
  for (const label of scan.labels) {
    const { field } = label;
    const own = field && listed.get(field);
    if (own) own.caption ??= labelTitle(scan, label);
    if (!field || own) continue;
    widgets ??= unnamedWidgets(scan);
    const [next, previous, around] = [field.nextElementSibling, field.previousElementSibling, field.parentElement].map(
      (place) => widgets?.filter(({ element, hiddenField }) => !hiddenField && place?.contains(element)),
    );
    const widget = next?.[0] ?? previous?.[0] ?? (around?.length === 1 ? around[0] : undefined);
    if (!widget) continue;
    applyLabel(widget, label);
    widget.hiddenField = field;
  }
}

/** Gives a legend, or a label that is tied to no field, to the few unnamed fields beside it. */
export function labelNeighbours(scan: Scan): void {
  const loose = scan.labels.filter(({ field, items }) => !field && items.length > 0);
  const widgets = loose.length > 0 ? unnamedWidgets(scan) : [];
  const groups = new Map<Element, Control[]>();
  for (const widget of widgets)
    for (const around of selfAndAncestors(widget.element).slice(1, GROUP_LEVELS))
      groups.set(around, [...(groups.get(around) ?? []).slice(0, GROUP_FIELDS), widget]);
  for (const label of loose) {
    const group = selfAndAncestors(label.element)
      .slice(1, 3)
      .find((around) => groups.has(around));
    const fields = (group && !group.matches("form, body") && groups.get(group)) || [];
    if (!group || fields.length > GROUP_FIELDS) continue;
    // A checkbox beside the field, such as "Private", is only an option of it.
    const isShared = [...group.querySelectorAll("label")].some(
      (other) => other !== label.element && other.textContent.trim() && !other.control?.matches("[type=checkbox]"),
    );
    for (const widget of isShared ? [] : fields) {
      if (widget.unlabelled && !widget.caption) applyLabel(widget, label);
      else if (fields.length === 1) widget.caption = labelText(label.element);
    }
  }
}
