import { focused } from "../dom.ts";
import { hidesValue } from "../snapshot/states.ts";

/** Whether keys go to this very frame. */
function hasKeys(): boolean {
  return document.hasFocus() && !focused()?.matches("iframe, frame");
}

/** What a copy would take, if keys go to this frame. Nothing is copied out of a field whose value is hidden. */
export function selectedText(): string | undefined {
  if (!hasKeys()) return undefined;
  const element = focused();
  return element && hidesValue(element) ? "" : String(getSelection());
}

/** Tells the focused element of a paste. Says whether the text is still to be inserted, if keys go to this frame. */
export function offerPaste(text: string): boolean | undefined {
  if (!hasKeys()) return undefined;
  const clipboardData = new DataTransfer();
  clipboardData.setData("text/plain", text);
  return focused()?.dispatchEvent(
    new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true, composed: true }),
  );
}
