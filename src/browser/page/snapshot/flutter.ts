// Flutter draws on a canvas. On request, it adds transparent elements that describe the drawing to screen readers.
import { nextChange } from "../mutations.ts";

export const FLUTTER_NODE = "flt-semantics";
const ENABLE_MS = 1000;

const pressed = new WeakSet<Element>();
let enablingUntil = 0;

/** Presses the hidden button by which a screen reader asks for those elements. */
export function enableSemantics(placeholder: HTMLElement): void {
  if (pressed.has(placeholder)) return;
  pressed.add(placeholder);
  enablingUntil = performance.now() + ENABLE_MS;
  placeholder.click();
}

export function isEnablingSemantics(): boolean {
  return performance.now() < enablingUntil;
}

export async function semanticsArrival(): Promise<void> {
  while (isEnablingSemantics() && !document.querySelector(FLUTTER_NODE)) await nextChange(100);
  enablingUntil = 0;
}
