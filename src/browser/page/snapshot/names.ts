import { byIds, clean, eachChild } from "../dom.ts";
import { ariaValue } from "./aria.ts";
import { isNativeField } from "./roles.ts";

const ICON_CLASS =
  /(?:^|\s)(?:(?:fa|bi|mdi|icon|ico|glyphicon|lucide|feather|ti|pi|ph|bx|ri|ion|octicon|codicon|anticon|el-icon)[-_]+([a-z][\w-]*)|([a-z][a-z-]*?)-icon(?!\S))/g;
/** Parts of class names that say how a control looks, and not what it does. */
const STYLING =
  /^(solid|regular|light|brands|fw|lg|sm|md|xs|\dx|only|btn|button|icon|svg|el|ui|js|action|small|large|primary|secondary|ghost)$/;
const HINT_CHARS = 80;

/** Whether a text says something, unlike a symbol, a number or an avatar's initials. */
export function isWordy(text: string): boolean {
  return /\p{L}/u.test(text) && !/^[A-Z]{1,2}$/.test(text);
}

export function isSymbol(text: string): boolean {
  return !/[\p{L}\p{N}]/u.test(text);
}

/** The words of a label, without those of a field inside it. Text that is only for screen readers counts. */
export function labelText(root: Element): string {
  let words = "";
  const visit = (node: Node): void => {
    if (node instanceof Text) words += node.data;
    if (!(node instanceof Element) || isNativeField(node) || /^(script|style)$/.test(node.localName)) return;
    const { display, visibility } = getComputedStyle(node);
    if (node !== root && (display === "none" || visibility !== "visible") && node.localName !== "title") return;
    const gap = display === "inline" && node.localName !== "br" ? "" : " ";
    const own = node === root ? undefined : (node.getAttribute("aria-label") ?? node.getAttribute("alt"));
    words += gap;
    if (own) words += ` ${own} `;
    else eachChild(node, visit);
    words += gap;
  };
  visit(root);
  return clean(words);
}

/** The name that ARIA attributes give. */
export function ariaName(element: Element): string {
  const labels = byIds(element, "aria-labelledby").map((label) => label.getAttribute("aria-label") ?? labelText(label));
  return clean(labels.join(" ")) || clean(ariaValue(element, "aria-label"));
}

/** The name that ARIA attributes or `<label>` elements give. */
export function labelledName(element: Element, labels: readonly Element[]): string {
  return ariaName(element) || clean(labels.map(labelText).join(" "));
}

function firstAttribute(element: Element, ...names: string[]): string {
  for (const name of names) {
    const value = clean(element.getAttribute(name));
    if (value) return value;
  }
  return "";
}

export function placeholderOf(element: Element): string {
  return firstAttribute(element, "placeholder", "aria-placeholder", "data-placeholder");
}

/** Whether a placeholder shows the form of a value, such as `YYYY-MM-DD` or `name@example.com`. */
export function isFormat(placeholder: string): boolean {
  return /\b(yy(yy)?|mm|dd|hh)\b|\be\.g\b|\d|\S@\S|:\/\/|[X#_]{2}/i.test(placeholder);
}

/** The name of a field that has no label, until a caption is found for it. */
export function fallbackName(element: Element): string {
  // An editor that fills a frame is named by that frame.
  const frame = element === document.body ? window.frameElement : undefined;
  return placeholderOf(element) || firstAttribute(frame ?? element, "title", "name", "id");
}

export function buttonInputName(input: HTMLInputElement): string {
  const shown = input.type === "image" ? input.alt : input.value;
  const unnamed = { submit: "Submit", image: "Submit", reset: "Reset" }[input.type] ?? "";
  return ariaName(input) || clean(shown) || clean(input.title) || unnamed;
}

function withoutStyling(name: string): string {
  return name
    .split(/[-_]+/)
    .filter((part) => !STYLING.test(part))
    .join("-");
}

function iconHint(element: Element): string {
  const classes = [...(element.getAttribute("class") ?? "").matchAll(ICON_CLASS)].map(([, a, b]) => a ?? b ?? "");
  const source = element.matches("use, img") ? firstAttribute(element, "href", "xlink:href", "src") : "";
  const file = source.startsWith("data:") ? undefined : /([\w-]+)(?:\.\w+)?(?:\?.*)?$/.exec(source.slice(-200))?.[1];
  const glyph = /^"(.+)"$/.exec(getComputedStyle(element, "::before").content)?.[1];
  return (
    clean(glyph) ||
    classes.find(withoutStyling) ||
    firstAttribute(element, "data-icon", "data-lucide", "data-feather", "icon") ||
    file ||
    ""
  );
}

function firstOf(element: Element, read: (part: Element) => string): string {
  const walker = document.createTreeWalker(element, NodeFilter.SHOW_ELEMENT);
  for (let part: Node | null = element, left = 12; part && left > 0; part = walker.nextNode(), left--) {
    const found = read(part as Element);
    if (found) return found;
  }
  return "";
}

export function tooltipOf(element: Element): string {
  return firstOf(element, (part) => firstAttribute(part, "title", "data-tooltip", "data-tooltip-content", "data-tip"));
}

/** What the page's code calls a control. */
export function codeNames(element: Element): string[] {
  return [
    firstOf(element, (part) => firstAttribute(part, "data-testid", "name")),
    firstAttribute(element, "id"),
    firstAttribute(element, "data-action"),
    firstAttribute(element, "href"),
  ].filter((hint) => hint && hint.length <= HINT_CHARS);
}

/** The best name for a control that shows no words. */
export function iconName(element: Element): string {
  return (
    tooltipOf(element) ||
    // A canvas may hold a whole table for screen readers.
    (element.localName === "canvas" ? "" : labelText(element)) ||
    firstOf(element, iconHint) ||
    // A swatch of a colour picker.
    (element as HTMLElement).style?.backgroundColor ||
    codeNames(element)[0] ||
    /^\s*(?:return )?([\w.]+)\(/.exec(element.getAttribute("onclick") ?? "")?.[1] ||
    firstOf(element, (part) => [...part.classList].find(withoutStyling) ?? "") ||
    clean(element.classList[0])
  );
}
