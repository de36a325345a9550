import type { PageEvent } from "../../../core/page.ts";
import { elementAt, focused, renderedText, selfAndAncestors } from "../dom.ts";
import { controlOf, currentScan, type RefEntry, refEntryOf } from "../snapshot/refs.ts";
import { nameLine } from "../snapshot/render.ts";
import { FIELD_ROLES, isEditor, OPTION_ROLES, TOGGLE_ROLES } from "../snapshot/roles.ts";
import { hiddenValues, hidesValue, valueIn } from "../snapshot/states.ts";
import { hideSpilledSecret } from "./code-boxes.ts";
import { isSameValue } from "./same-value.ts";
import { lastTarget } from "./targets.ts";

// A page may change a value long after it was filled: on blur, from a late response, or when another field changes.
// So each is watched until the form is put to use, and a click or an Enter that would send a changed one is stopped.

interface Filled {
  field: Pick<RefEntry, "element">;
  role: string;
  name: string;
  text: string;
}

export interface FieldReading {
  shown: string;
  same: boolean;
  /** The field's `maxlength`, if the text is longer. */
  limit?: number;
}

const filled = new Set<Filled>();
let events: PageEvent[] = [];
/** The press or key under way would put the form to use. */
let submitting = false;

function usesDecimalComma(element: Element): boolean {
  const lang =
    selfAndAncestors(element)
      .find((at) => at.hasAttribute("lang"))
      ?.getAttribute("lang") ?? "";
  return /^[a-z]{2,3}(-[a-z]{2})?$/i.test(lang) && (1.5).toLocaleString(lang).includes(",");
}

function read(element: Element, text: string): FieldReading {
  const shown = valueIn(element);
  const input = element instanceof HTMLInputElement ? element : undefined;
  if (shown === text || input?.type === "password") return { shown, same: shown === text };
  // Rich text turns marks into lists and emphasis.
  const words = (value: string): string => value.replace(/(^|\n)\s*\d+[.)]\s|[\s*_~`#>-]/g, "");
  if (isEditor(element) && /\p{L}/u.test(text) && words(shown) === words(text)) return { shown, same: true };
  // An inline suggestion is selected, and goes with the next key.
  const isSuggestion = input?.selectionStart === text.length && input.selectionEnd === shown.length && text !== "";
  // A number input's value is in the machine's form, whatever it shows.
  const numeric = input?.type === "number" || element.getAttribute("role") === "spinbutton";
  const context = {
    numeric,
    decimalComma: input?.type !== "number" && usesDecimalComma(element),
    completes: element.matches('[role="combobox"], [aria-autocomplete], [list]'),
  };
  const { maxLength = -1 } = element as Partial<HTMLInputElement>;
  const limit = maxLength >= 0 && text.length > maxLength ? maxLength : undefined;
  return { shown, same: isSameValue(text, isSuggestion ? shown.slice(0, text.length) : shown, context), limit };
}

/** The element that now stands for a field, which a framework may have drawn anew. */
function current(field: Filled["field"]): Element | undefined {
  const before = field.element;
  if (!before?.isConnected) currentScan();
  const { element } = field;
  if (before && element && hiddenValues.has(before)) hiddenValues.add(element);
  return element?.isConnected ? element : undefined;
}

/** Compares the target's value with the text. Undefined if it is gone. With `watch`, a later change is reported. */
export function checkValue(text: string, watch = false): FieldReading | undefined {
  const target = lastTarget("target");
  const element = target && current(refEntryOf(target) ?? { element: target });
  if (element && hiddenValues.has(element)) hideSpilledSecret();
  const reading = element && read(element, text);
  if (element && watch && reading?.same) {
    listen();
    forgetValue(element);
    const { role, name } = controlOf(element) ?? { role: "textbox", name: "" };
    filled.add({ field: refEntryOf(element) ?? { element }, role, name, text });
  }
  return reading;
}

export function forgetValue(element: Element | undefined): void {
  for (const entry of filled) if (entry.field.element === element) filled.delete(entry);
}

/** An emptied field whose text now stands beside it has made a tag or a choice of it. */
function becameTag(element: Element, text: string): boolean {
  const wrapper = selfAndAncestors(element)
    .slice(1, 4)
    .findLast((at) => !at.matches("form, body, html"));
  return (
    wrapper instanceof HTMLElement &&
    renderedText(wrapper)
      .split("\n")
      .some((line) => line.replace(/[\s×✕]+$/, "").trim() === text)
  );
}

/** Reports the values that the page has changed, and stops watching them. Says whether there were any. */
function reportChanges(): boolean {
  const before = events.length;
  for (const entry of filled) {
    const element = current(entry.field);
    const reading = element?.checkVisibility() ? read(element, entry.text) : undefined;
    if (reading?.same) continue;
    filled.delete(entry);
    if (!element || !reading || (reading.shown === "" && becameTag(element, entry.text))) continue;
    // A wizard may ask its next question in the same element.
    currentScan();
    if (!(controlOf(element)?.name ?? entry.name).includes(entry.name)) continue;
    events.push({
      type: "value-changed",
      field: nameLine(entry),
      shown: hidesValue(element) ? undefined : reading.shown,
    });
  }
  return events.length > before;
}

/** Forgets what the press or key itself has changed, as a suggestion or a stepper does. */
function forgetChanged(): void {
  for (const entry of filled) {
    const { element } = entry.field;
    if (element && !read(element, entry.text).same) filled.delete(entry);
  }
}

let pressed: { changedBefore: boolean; blurred: boolean } | undefined;

function stop(event: Event, what: string): void {
  event.preventDefault();
  event.stopImmediatePropagation();
  events.push({ type: "notice", text: `${what} was stopped, so that the changed value is not sent.` });
}

function onPointerDown(event: PointerEvent): void {
  const around = selfAndAncestors(elementAt(event));
  const role =
    around.map((at) => controlOf(at instanceof HTMLLabelElement ? (at.control ?? at) : at)).find(Boolean)?.role ?? "";
  const changedBefore = reportChanges();
  if (OPTION_ROLES.has(role)) forgetValue(focused());
  submitting = !(FIELD_ROLES.has(role) || TOGGLE_ROLES.has(role) || role === "option");
  pressed = { changedBefore, blurred: false };
}

function onLeave(event: Event): void {
  // What happens next in another frame may rightly clear this one.
  if (event.target === window) filled.clear();
  if (!pressed || pressed.blurred) return;
  pressed.blurred = true;
  forgetChanged();
}

function onClick(event: Event): void {
  if (!pressed) return;
  if (!pressed.blurred) forgetChanged();
  const changed = reportChanges() || pressed.changedBefore;
  pressed = undefined;
  if (submitting && changed) {
    submitting = false;
    stop(event, "The click");
  } else if (submitting) filled.clear();
}

function onKeyDown(event: KeyboardEvent): void {
  const element = focused();
  const isField = element?.matches("input:not([type=button], [type=submit]), textarea, select, [contenteditable]");
  if (!/^(Tab|Shift|Enter)$/.test(event.key)) forgetValue(element);
  const activates = event.key === "Enter" || (event.key === " " && !isField);
  const isShortcut = (event.ctrlKey || event.metaKey) && !/^(a|Control|Meta)$/.test(event.key);
  pressed = { changedBefore: false, blurred: false };
  if (reportChanges() && activates) {
    stop(event, "The key");
    return;
  }
  submitting ||= activates || isShortcut;
}

/** Enter fires `change` before it submits, which is where a page may round or reset the value. */
function onSubmit(event: Event): void {
  if (submitting && pressed?.blurred && reportChanges()) stop(event, "The form");
  else filled.clear();
}

const LISTENERS = {
  pointerdown: onPointerDown,
  change: onLeave,
  blur: onLeave,
  click: onClick,
  keydown: onKeyDown,
  submit: onSubmit,
};

function dispatch(event: Event): void {
  if (event.isTrusted && filled.size > 0) LISTENERS[event.type as keyof typeof LISTENERS](event as never);
}

function listen(): void {
  for (const type of Object.keys(LISTENERS)) window.addEventListener(type, dispatch, true);
}

// Before the page's own listeners. It is done again for each value, since `document.open()` removes them.
listen();

/** The changes that this action has met. */
export function changedValues(): PageEvent[] {
  if (submitting) filled.clear();
  reportChanges();
  return events;
}

export function endValueWatch(): void {
  events = [];
  submitting = false;
  pressed = undefined;
}
