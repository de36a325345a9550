import { focused } from "../dom.ts";
import { hidesValue } from "../snapshot/states.ts";
import { CHANNEL } from "../tracker/channel.ts";

/** What the page has copied during this action. */
let copied: string | undefined;

performance.addEventListener(CHANNEL.copy, (event) => {
  // A page can send this event by itself, so the rule is checked here too.
  if (!navigator.userActivation.isActive) return;
  const { detail } = event as CustomEvent;
  copied = typeof detail === "string" ? detail : copySelection();
});

export function copiedText(): string | undefined {
  return copied;
}

export function forgetCopiedText(): void {
  copied = undefined;
}

/** Whether keys go to this very frame. */
export function hasKeys(): boolean {
  return document.hasFocus() && !focused()?.matches("iframe, frame");
}

function sendClipboardEvent(type: "copy" | "paste", clipboardData: DataTransfer): boolean {
  const init = { clipboardData, bubbles: true, cancelable: true, composed: true };
  return (focused() ?? document).dispatchEvent(new ClipboardEvent(type, init));
}

/** What a copy would take: what the page's `copy` listener gives, as code editors do, or else the selection. */
export function copySelection(): string {
  const data = new DataTransfer();
  sendClipboardEvent("copy", data);
  const field = focused();
  if (data.types.includes("text/plain")) return data.getData("text/plain");
  const isArea = field instanceof HTMLTextAreaElement;
  return (isArea && field.value.slice(field.selectionStart, field.selectionEnd)) || String(getSelection());
}

/** The same, if keys go to this frame. Nothing is copied out of a field whose value is hidden. */
export function selectedText(): string | undefined {
  if (!hasKeys()) return undefined;
  const element = focused();
  return element && hidesValue(element) ? "" : copySelection();
}

/** Tells the focused element of a paste. Says whether the text is still to be inserted, if keys go to this frame. */
export function offerPaste(text: string): boolean | undefined {
  if (!hasKeys()) return undefined;
  const data = new DataTransfer();
  data.setData("text/plain", text);
  return sendClipboardEvent("paste", data);
}
