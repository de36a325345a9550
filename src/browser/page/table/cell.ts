import { clean, collapseText, eachChild, isClobbered } from "../dom.ts";
import { isNativeField } from "../snapshot/roles.ts";
import { hidesValue, isChecked, valueIn } from "../snapshot/states.ts";
import { hiddenReason, showsText } from "../snapshot/visibility.ts";
import type { TableCell } from "./source.ts";

export const TOGGLE = "input[type=checkbox], input[type=radio], [aria-checked]";
const CONTROL = "a, button, [role=button], [role=link]";
const SKIPPED = /^(script|style|template|noscript)$/;
const OWN_LINE = /^(br|p|li|tr|h\d)$/;

export function linkOf(element: Element): string | undefined {
  if (!(element instanceof HTMLAnchorElement) || !/^(https?|mailto|tel):/.test(element.href)) return undefined;
  // A route of a single-page app leads somewhere, and `#` does not.
  return /^#?$/.test(element.getAttribute("href") ?? "") ? undefined : element.href;
}

function iconName(element: Element): string {
  const title = element.localName === "svg" ? element.querySelector("title")?.textContent : undefined;
  return clean(
    element.getAttribute("aria-label") ?? element.getAttribute("alt") ?? element.getAttribute("title") ?? title,
  );
}

/** What a person sees in it: its text, the values of its fields, or else what its icon is called. */
export function readCell(cell: Element, { fields = true } = {}): TableCell {
  let [text, icon] = ["", ""];
  let link: string | undefined;
  let [hasData, hasControl] = [false, false];
  let checked: boolean | "mixed" | undefined;
  const visit = (element: Element, isInControl: boolean): void => {
    if (SKIPPED.test(element.localName) || isClobbered(element)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const hidden = hiddenReason(element, style, display);
    // A styled checkbox is a picture over a see-through input.
    if (hidden !== "not-rendered" && element.matches(TOGGLE)) {
      checked ??= element.matches("[type=checkbox]:indeterminate, [aria-checked=mixed]") ? "mixed" : isChecked(element);
      if (element !== cell || isNativeField(element)) return;
    }
    if (hidden) return;
    if (isNativeField(element)) {
      if (fields && !hidesValue(element)) text += ` ${valueIn(element)} `;
      hasData = true;
      return;
    }
    link ??= linkOf(element);
    const isControl = isInControl || element.matches(CONTROL);
    if (style.visibility === "visible") icon ||= iconName(element);
    hasControl ||= isControl;
    const gap = OWN_LINE.test(element.localName) ? "\n" : display === "inline" || display === "contents" ? "" : " ";
    text += gap;
    eachChild(element, (node) => {
      if (node instanceof Element) visit(node, isControl);
      else if (node instanceof Text && showsText(element, style)) {
        hasData ||= !isControl && /[\p{L}\p{N}]/u.test(node.data);
        text += style.whiteSpaceCollapse === "collapse" ? node.data.replaceAll("\n", " ") : node.data;
      }
    });
    text += gap;
  };
  visit(cell, false);
  const lines = text.split("\n").map((line) => collapseText(line).trim());
  text = lines.filter(Boolean).join("\n");
  if (checked === undefined) return { text: text || icon, link, isAction: (hasControl && !hasData) || undefined };
  if (checked === "mixed" || !fields) return { text, link };
  return { text: text ? `[${checked ? "x" : " "}] ${text}` : String(checked), link };
}
