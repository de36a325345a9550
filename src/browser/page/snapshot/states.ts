import { clean, normalizeName, renderedText, selfAndAncestors } from "../dom.ts";
import { ariaValue, isCustomElement } from "./aria.ts";
import { closedOptions, LIST_ARROW, looksChecked, looksLikeDropdown } from "./custom-widgets.ts";
import { editorOf } from "./editors.ts";
import { isFormat, placeholderOf } from "./names.ts";
import { FIELD_ROLES, isEditor, TOGGLE_ROLES } from "./roles.ts";
import { segmentedValue, segmentsOf, unitsOf } from "./segments.ts";
import type { Control } from "./types.ts";
import { scrolls } from "./visibility.ts";

const PATTERN_CHARS = 40;
const LISTED_OPTIONS = 15;
const STATEFUL =
  'summary, :disabled, [aria-expanded], [aria-pressed], [aria-selected], [aria-current], [aria-disabled], [aria-disabled="true"] *';
/** Without ARIA attributes, a class name often gives the state. */
const STATE_CLASS =
  /(?:^|\s|(?<!\b(?:not|non|un|in|has|text|bg|border))[-_])(selected|active|checked|current)(?:\s|$)/i;
const CLASS_ROLES = /^(link|button|clickable|tab)$/;
const SHOWN_TYPES = /^(password|date|time|month|week|datetime-local|color)$/;

/** Fields that hold a secret or were once password fields, so that "show password" does not reveal them. */
export const hiddenValues = new WeakSet<Element>();

/** The boxes of a secret code, keyed by attributes that survive when a framework renders them again. */
const hiddenBoxes = new Set<string>();

function boxKey({ id, name, ariaLabel, maxLength, value }: HTMLInputElement): string {
  return [location.pathname, id, name, ariaLabel, maxLength, value.length <= Math.max(1, maxLength)].join();
}

export function hideBox(box: HTMLInputElement): void {
  hiddenValues.add(box);
  hiddenBoxes.add(boxKey(box));
}

export function isDisabled(element: Element): boolean {
  return (
    element.matches(":disabled") ||
    element.closest('[aria-disabled="true"]') !== null ||
    ariaValue(element, "aria-disabled") === "true"
  );
}

export function isInert(element: Element): boolean {
  return selfAndAncestors(element).some((at) => at.hasAttribute("inert"));
}

export function hidesValue(element: Element): boolean {
  if (element instanceof HTMLInputElement) {
    const dotted = getComputedStyle(element).getPropertyValue("-webkit-text-security") !== "none";
    if (element.type === "password" || dotted || /-password\b/.test(element.autocomplete)) hiddenValues.add(element);
    if (hiddenBoxes.size > 0 && hiddenBoxes.has(boxKey(element))) return true;
  }
  return hiddenValues.has(element);
}

export function valueIn(element: Element): string {
  if (element instanceof HTMLSelectElement)
    return [...element.selectedOptions].map(({ label }) => clean(label)).join(", ");
  if (element instanceof HTMLInputElement && element.files)
    return [...element.files].map(({ name }) => name).join(", ");
  if (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) return element.value;
  if (isEditor(element))
    return renderedText(element)
      .replaceAll("\n\n", element.querySelector("p") ? "\n" : "\n\n")
      .replace(/[\u200b\ufeff]/g, "")
      .replaceAll("\u00a0", " ")
      .trim();
  const segments = segmentsOf(element);
  if (segments.length > 0) return segmentedValue(segments);
  return ariaValue(element, "aria-valuetext") ?? ariaValue(element, "aria-valuenow") ?? "";
}

export function isChecked(element: Element): boolean {
  if (element instanceof HTMLInputElement) return element.checked;
  const checked = ariaValue(element, "aria-checked");
  return checked === null ? looksChecked(element) : checked === "true";
}

export function isMixed(element: Element): boolean {
  return element.matches('[type="checkbox"]:indeterminate') || ariaValue(element, "aria-checked") === "mixed";
}

function optionLabels(list: HTMLSelectElement): string[] {
  return [...list.options]
    .filter(({ hidden }) => !hidden)
    .map(({ label, disabled }) => `${clean(label)}${disabled ? " (disabled)" : ""}`);
}

/** The first options that hold a text, of those that a snapshot has no room for. */
export function unlistedOptions(list: HTMLSelectElement, text: string): string[] {
  const wanted = clean(text).toLowerCase();
  return optionLabels(list)
    .slice(LISTED_OPTIONS)
    .filter((label) => label.toLowerCase().includes(wanted))
    .slice(0, LISTED_OPTIONS);
}

function listOptions(labels: string[]): string {
  const more = labels.length > LISTED_OPTIONS ? `, and ${labels.length - LISTED_OPTIONS} more` : "";
  return `(options: ${labels.slice(0, LISTED_OPTIONS).join(", ")}${more})`;
}

/** The type of the native input that takes the same values, such as `date`. */
function segmentedType(group: Element): string | undefined {
  const units = unitsOf(segmentsOf(group));
  if (units.includes("minute")) return units.includes("day") ? "datetime-local" : "time";
  return units.includes("day") ? "date" : units.includes("month") ? "month" : undefined;
}

function fieldStates({ element, role, name, words, hiddenField }: Control): string[] {
  // Its input holds only scraps of the text, which follows it in the snapshot.
  const editor = editorOf(element);
  if (editor) return [editor.kind === "code" ? "(code editor)" : "(terminal)"];
  const states: string[] = [];
  const input = element instanceof HTMLInputElement ? element : undefined;
  const type = input?.type ?? segmentedType(element) ?? "";
  if (SHOWN_TYPES.test(type)) states.push(type);
  const hidden = hidesValue(element);
  const own = valueIn((role === "slider" && hiddenField) || element);
  const value = own || words.replace(LIST_ARROW, "");
  if (value) states.push(hidden && own ? "(filled, hidden)" : `value=${JSON.stringify(value)}`);
  const placeholder = placeholderOf(element);
  const isInformative = isFormat(placeholder) || (!value && !normalizeName(placeholder).includes(normalizeName(name)));
  if (placeholder && isInformative && !name.includes(placeholder))
    states.push(`placeholder=${JSON.stringify(placeholder)}`);
  const pattern = !placeholder && !value && input?.pattern;
  if (pattern && pattern.length <= PATTERN_CHARS) states.push(`pattern=${JSON.stringify(pattern)}`);
  if (element.matches('[role="slider"], [type="range"]') || (input?.type === "number" && input.min && input.max)) {
    const bound = (name: string): string | null =>
      element.getAttribute(name) ?? ariaValue(element, `aria-value${name}`);
    states.push(`(${bound("min") ?? 0} to ${bound("max") ?? 100})`);
  }
  // Do not list a secret's options, since the masked one could be guessed from those around it.
  if (element instanceof HTMLSelectElement && !hidden) states.push(listOptions(optionLabels(element)));
  // On a combobox, `readonly` only turns off typing. An option can still be chosen.
  if (element.hasAttribute("readonly") && role !== "combobox") states.push("readonly");
  if (element.hasAttribute("required") && !value) states.push("required");
  if (element.matches('[aria-invalid="true"], :user-invalid')) states.push("invalid");
  return states;
}

function scrollStates(element: Element): string[] {
  if (!scrolls(element).y) return [];
  const above = element.scrollTop > 1;
  const below = element.scrollTop + element.clientHeight < element.scrollHeight - 1;
  return [`(scrolls ${above && below ? "up and down" : above ? "up" : "down"})`];
}

/** What follows a control's name in a snapshot. */
export function stateOf(control: Control): string {
  const { element, role } = control;
  const byClass = CLASS_ROLES.test(role)
    ? (STATE_CLASS.exec(element.getAttribute("class") ?? "")?.[1]?.toLowerCase() ?? "")
    : "";
  // Most links and buttons have no other state, and one selector match is enough to find that out.
  if ((role === "link" || role === "button") && !element.matches(STATEFUL) && !isCustomElement(element)) return byClass;
  const isField = FIELD_ROLES.has(role) || role === "file" || element instanceof HTMLSelectElement;
  const states = isField ? fieldStates(control) : [];
  const options = role === "combobox" || looksLikeDropdown(control) ? closedOptions(control) : [];
  if (options.length > 1 && !hidesValue(element)) states.push(listOptions(options));
  if (role === "scrollable" || role === "listbox") states.push(...scrollStates(element));
  if (TOGGLE_ROLES.has(role) || element.hasAttribute("aria-checked")) {
    if (isMixed(element)) states.push("mixed");
    else if (isChecked(element)) states.push("checked");
  }
  const expanded =
    element.localName === "summary" ? String(element.matches("[open] > *")) : ariaValue(element, "aria-expanded");
  if (expanded) states.push(expanded === "true" ? "expanded" : "collapsed");
  if (ariaValue(element, "aria-pressed") === "true") states.push("pressed");
  if (ariaValue(element, "aria-selected") === "true") states.push("selected");
  if ((ariaValue(element, "aria-current") ?? "false") !== "false") states.push("current");
  if (isDisabled(element)) states.push("disabled");
  return states.join(" ") || byClass;
}
