import { ActionError, focused, isWithin, listensTo, queryDeep, selfAndAncestors } from "../dom.ts";
import { editorAround, editorOf } from "../snapshot/editors.ts";
import { controlOf, lastScan } from "../snapshot/refs.ts";
import { FIELD_ROLES, isEditor, TOGGLE_ROLES } from "../snapshot/roles.ts";
import { groupOf, segmentsOf } from "../snapshot/segments.ts";
import { hiddenValues, hidesValue, valueIn } from "../snapshot/states.ts";
import { forgetValue } from "./filled-values.ts";
import { describe, getTarget, lastTarget, setTarget } from "./targets.ts";

/** Inputs that take no typing, and an example of what each does take. */
const PICKER_EXAMPLES: Record<string, string> = {
  date: "2030-12-31",
  time: "23:59",
  "datetime-local": "2030-12-31T23:59",
  month: "2030-12",
  week: "2030-W52",
  color: "#ff8800",
  range: "a number",
};
const UNTYPED = /^(button|submit|reset|image|checkbox|radio|file|hidden)$/;

export type FieldKind =
  | "line"
  | "lines"
  | "editor"
  | "code"
  | "terminal"
  | "picker"
  | "select"
  | "list"
  | "segments"
  | "slider"
  | "toggle"
  | "file"
  | "other";

export interface Field {
  kind: FieldKind;
  origin: string;
  readOnly: boolean;
  empty: boolean;
  /** Its own listeners follow single keys, as input masks do. */
  followsKeys: boolean;
  /** It is heard only on `change`, which comes when the focus leaves. */
  waitsForChange: boolean;
  hidden: boolean;
  /** A click may turn it into a text field, and is unlikely to do anything else. */
  opensOnClick: boolean;
}

let focusedBefore: Element | undefined;
let typed = 0;

window.addEventListener(
  "input",
  (event) => (typed += Number(event.isTrusted && Boolean((event as InputEvent).data))),
  true,
);

function kindOf(element: Element): FieldKind {
  const editor = editorOf(element);
  if (editor) return editor.kind;
  // CodeMirror 6 draws only the lines that are in view.
  if (element.matches(".cm-content") && isEditor(element)) return "code";
  if (element instanceof HTMLSelectElement) return "select";
  if (element instanceof HTMLTextAreaElement) return "lines";
  const role = controlOf(element)?.role ?? "";
  if (TOGGLE_ROLES.has(role)) return "toggle";
  if (segmentsOf(groupOf(element) ?? element).length > 0) return "segments";
  if (
    role === "combobox" &&
    element.matches(':not(input), [readonly]:not([aria-haspopup="dialog"])') &&
    !isEditor(element)
  )
    return "list";
  if (element instanceof HTMLInputElement) {
    if (element.type === "file") return "file";
    return element.type in PICKER_EXAMPLES ? "picker" : UNTYPED.test(element.type) ? "other" : "line";
  }
  if (isEditor(element)) return "editor";
  return role === "slider" || element.hasAttribute("aria-valuenow") ? "slider" : "other";
}

/** The field that is meant by its label, its wrapper, the field that it hides, or a paragraph of an editor. */
function fieldFor(given: Element): Element {
  const element = lastScan().controls.find(({ hiddenField }) => hiddenField === given)?.element ?? given;
  const kind = kindOf(element);
  // An older form of combobox wraps its text field.
  if (kind !== "other" && !(kind === "list" && element.querySelector("input:not([readonly])")?.checkVisibility()))
    return element;
  const editor = selfAndAncestors(element).find(isEditor) ?? editorAround(element)?.input;
  const inner = queryDeep("input, textarea, select, [contenteditable], [role=textbox]", element).filter(
    (at) => controlOf(at) && kindOf(at) !== "other",
  );
  const isOne = inner.length === 1 || inner.every((at) => at.matches('[maxlength="1"]'));
  return editor ?? element.closest("label")?.control ?? (isOne ? inner[0] : undefined) ?? element;
}

/** Makes the target the field that it stands for, and tells how that takes a value. */
export function inspectField(): Field {
  const element = fieldFor(getTarget("target"));
  focusedBefore = focused();
  if (element !== lastTarget("target")) setTarget("target", element);
  return {
    kind: kindOf(element),
    origin: window.origin,
    readOnly: element.hasAttribute("readonly"),
    followsKeys: listensTo(element, /^key(down|press|up)$/),
    empty: valueIn(element) === "",
    waitsForChange: listensTo(element, /^change$/) && !listensTo(element, /^(input|key)/),
    hidden: hidesValue(element),
    opensOnClick: FIELD_ROLES.has(controlOf(element)?.role ?? ""),
  };
}

/** Makes the target the text field that has newly got the focus, as when one field opens another. */
export function setTargetToFocused(): boolean {
  const element = focused();
  const typeable =
    element &&
    (element !== focusedBefore || element === lastTarget("target")) &&
    /^(line|lines|editor|code|terminal)$/.test(kindOf(element)) &&
    !element.hasAttribute("readonly");
  if (typeable) setTarget("target", element);
  return Boolean(typeable);
}

/** Gives the target the focus, with a plain field's text selected. Says whether keys now reach it. */
export function focusField(secret: boolean): boolean {
  const element = getTarget("target") as HTMLElement;
  if (secret) hiddenValues.add(element);
  forgetValue(element);
  typed = 0;
  if (element === document.body) window.focus();
  element.focus({ preventScroll: true });
  if (/^lines?$/.test(kindOf(element))) (element as HTMLInputElement).select();
  return document.hasFocus() && isWithin(focused(), element);
}

/** Whether the field has accepted this many characters from the keyboard since it was given the focus. */
export function acceptedKeys(count: number): boolean {
  return typed >= count;
}

/** Takes the focus back between two keys. */
export function keepFocus(): void {
  const element = lastTarget("target") as HTMLElement;
  if (element.isConnected && focused() !== element) element.focus({ preventScroll: true });
}

/** Enters text at this document's caret. Unlike a key, it cannot go to another frame that has just taken the focus. */
export function insertHere(text: string): void {
  document.execCommand("insertText", false, text);
}

export function preload(text: string): void {
  const area = getTarget("target") as HTMLTextAreaElement;
  area.value = area.maxLength >= 0 ? text.slice(0, area.maxLength) : text;
}

export function commitField(): void {
  const element = lastTarget("target") as HTMLElement;
  if (focused() !== element) return;
  element.blur();
  element.focus({ preventScroll: true });
}

export function dispatchChange(element: Element): void {
  element.dispatchEvent(new Event("input", { bubbles: true, composed: true }));
  element.dispatchEvent(new Event("change", { bubbles: true }));
}

/** Sets an input that has a picker, which is drawn outside the page and cannot be reached by input events. */
export function setPickerValue(value: string, secret: boolean): string {
  const input = getTarget("target") as HTMLInputElement;
  if (secret) hiddenValues.add(input);
  forgetValue(input);
  const trial = input.cloneNode() as HTMLInputElement;
  trial.value = value.trim();
  const isRange = input.type === "range";
  const understood = isRange
    ? trial.valueAsNumber === Number(value || Number.NaN)
    : input.type === "color"
      ? trial.value === value.toLowerCase()
      : trial.value !== "" || value === "";
  if (!understood) {
    const form = isRange
      ? `a number from ${input.min || 0} to ${input.max || 100}, in steps of ${input.step || 1}`
      : `a value such as ${PICKER_EXAMPLES[input.type]}`;
    throw new ActionError(`${describe(input)} takes ${form}.`);
  }
  input.focus({ preventScroll: true });
  input.value = trial.value;
  dispatchChange(input);
  return trial.value;
}

export function focusTarget(): boolean {
  const element = getTarget("target") as HTMLElement;
  if (!isWithin(focused(), element)) element.focus({ preventScroll: true });
  return isWithin(focused(), element);
}
