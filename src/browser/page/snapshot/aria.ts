import { CHANNEL } from "../tracker/channel.ts";

/** Only the page's own world can read what a custom element has set through ElementInternals. */
function askInternals(element: Element, name: string): string | null {
  let value: string | null = null;
  const onAnswer = (event: Event): void => {
    value = String((event as CustomEvent).detail);
  };
  performance.addEventListener(CHANNEL.internals, onAnswer);
  const property = name
    .replace(/-(\w)/, (_, first) => first.toUpperCase())
    .replace(/(?<=Value)\w/, (first) => first.toUpperCase());
  element.dispatchEvent(new CustomEvent(CHANNEL.internals, { detail: property }));
  performance.removeEventListener(CHANNEL.internals, onAnswer);
  return value;
}

export function isCustomElement(element: Element): boolean {
  return element.localName.includes("-");
}

/** `role` or an `aria-` attribute, else the element's own default for it. */
export function ariaValue(element: Element, name: string): string | null {
  return element.getAttribute(name) ?? (isCustomElement(element) ? askInternals(element, name) : null);
}
