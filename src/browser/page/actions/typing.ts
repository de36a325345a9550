import { ActionError, focused } from "../dom.ts";
import { hiddenValues, hidesValue } from "../snapshot/states.ts";
import { hasKeys } from "./clipboard.ts";
import { describe } from "./targets.ts";

export interface Focus {
  origin: string;
  label: string;
  /** Its value is never shown, so neither is what is typed into it. */
  hidden: boolean;
}

/** What has the focus, if keys go to this frame. */
export function inspectFocus(): Focus | undefined {
  if (!hasKeys()) return undefined;
  const element = focused();
  const label =
    !element || (element === document.body && !document.body.isContentEditable) ? "the page" : describe(element);
  return { origin: window.origin, label, hidden: element !== undefined && hidesValue(element) };
}

/** A secret's key, made in this document. A real key could go to another site's frame that has just taken the focus. */
export function typeHere(key: { key?: string; code?: string; keyCode?: number; shiftKey: boolean }): void {
  const element = focused();
  if (!element || !hasKeys()) throw new ActionError("The focus left the secret's frame, so the rest was not typed.");
  hiddenValues.add(element);
  const send = (type: string, more?: KeyboardEventInit): boolean =>
    (focused() ?? element).dispatchEvent(
      new KeyboardEvent(type, { ...key, ...more, bubbles: true, cancelable: true, composed: true }),
    );
  const charCode = key.key?.codePointAt(0);
  if (send("keydown") && send("keypress", { charCode, keyCode: charCode })) {
    const field = focused() ?? element;
    hiddenValues.add(field);
    const input = { data: key.key, inputType: "insertText", bubbles: true, cancelable: true, composed: true };
    if (field.dispatchEvent(new InputEvent("beforeinput", input))) document.execCommand("insertText", false, key.key);
  }
  send("keyup");
}
