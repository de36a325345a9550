import { queryDeep } from "../dom.ts";
import { isNativeField } from "./roles.ts";
import { hidesValue, valueIn } from "./states.ts";

// Animations, since they change nothing in the DOM.
const covers: Animation[] = [];

function cover(element: Element, style: Keyframe): void {
  covers.push(element.animate([style, style], { duration: 1e9 }));
}

function isCovered(element: Element): boolean {
  return covers.some(({ effect }) => (effect as KeyframeEffect).target === element);
}

/**
 * Hides these elements' own text, and every field that a secret was typed into, even if it kept only a part.
 * True if such a field was still on show.
 */
export function redact(...nodes: unknown[]): boolean {
  const typedInto = queryDeep("input:not([type=password]), textarea, select").filter(
    (field) => hidesValue(field) && valueIn(field) && !isCovered(field),
  );
  const secret = new Set([...nodes.filter((node) => node instanceof Element), ...typedInto]);
  const others = [...secret]
    .flatMap((element) => [...element.children])
    .filter((child) => !secret.has(child) && getComputedStyle(child).visibility === "visible");
  for (const child of others) cover(child, { visibility: "visible" });
  for (const element of secret) {
    // Hiding would take the focus from it.
    const blackOut = isNativeField(element) || element.matches(":focus");
    cover(element, blackOut ? { filter: "brightness(0)", backgroundColor: "#000" } : { visibility: "hidden" });
  }
  return typedInto.length > 0;
}

export function unredact(): void {
  for (const animation of covers.splice(0)) animation.cancel();
}
