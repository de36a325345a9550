import { byIds, clean, eachChild, parentOf } from "../dom.ts";
import { isNativeField } from "./roles.ts";

const ICON_CLASS = /(?:^|\s)(?:fa|bi|mdi|icon|glyphicon|lucide|ti|pi|ri|ion|octicon|el-icon)[-_]+([a-z][\w-]*)/g;
const ICON_STYLES = /^(solid|regular|light|brands|fw|lg|sm|xs|\dx|only|btn|button)$/;
const CAPTION_CHARS = 80;

/** The words of a label, without those of a field inside it. Text that is only for screen readers counts. */
function labelText(root: Element): string {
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
  return clean(labels.join(" ")) || clean(element.getAttribute("aria-label"));
}

/** The short text just before a field that has no label, or just after a checkbox, where people look for one. */
function captionOf(element: Element, side: "previousSibling" | "nextSibling"): string {
  let at: Node | undefined = element;
  for (let level = 0; at && level < 3; level++, at = parentOf(at)) {
    for (let node = at[side]; node; node = node[side]) {
      if (node instanceof HTMLFormElement) return "";
      if (node instanceof Element && node.matches("input[type=hidden], script, style")) continue;
      const controls = "input, select, textarea, button, label[for], h1, h2";
      if (
        node instanceof Element &&
        node.localName !== "label" &&
        (node.matches(controls) || node.querySelector(controls))
      )
        return "";
      const shown =
        node instanceof Element && node.checkVisibility({ visibilityProperty: true, opacityProperty: true });
      const words = node instanceof Text ? clean(node.data) : shown ? labelText(node as Element) : "";
      if (words) return words.length <= CAPTION_CHARS ? words : "";
    }
  }
  return "";
}

export function fieldName(element: Element, labels: readonly Element[], isToggle: boolean): string {
  const attribute = (name: string): string => clean(element.getAttribute(name));
  return (
    ariaName(element) ||
    clean(labels.map(labelText).join(" ")) ||
    attribute("placeholder") ||
    attribute("aria-placeholder") ||
    attribute("data-placeholder") ||
    attribute("title") ||
    captionOf(element, isToggle ? "nextSibling" : "previousSibling") ||
    attribute("name") ||
    attribute("id")
  );
}

export function buttonInputName(input: HTMLInputElement): string {
  const shown = input.type === "image" ? input.alt : input.value;
  const unnamed = { submit: "Submit", image: "Submit", reset: "Reset" }[input.type] ?? "";
  return ariaName(input) || clean(shown) || clean(input.title) || unnamed;
}

function iconHint(element: Element): string {
  const classes = [...(element.getAttribute("class") ?? "").matchAll(ICON_CLASS)].map((match) => match[1] ?? "");
  const source = element.matches("use, img")
    ? (element.getAttribute("href") ?? element.getAttribute("xlink:href") ?? element.getAttribute("src"))
    : "";
  const file = source?.startsWith("data:") ? undefined : /([\w-]+)(?:\.\w+)?(?:\?.*)?$/.exec(source ?? "")?.[1];
  const glyph = /^"(.+)"$/.exec(getComputedStyle(element, "::before").content)?.[1];
  return (
    clean(glyph) || classes.find((name) => !ICON_STYLES.test(name)) || element.getAttribute("data-icon") || file || ""
  );
}

/** The best name for a control that shows no words. */
export function iconName(element: Element): string {
  const parts = [element, ...element.querySelectorAll("*")].slice(0, 12);
  const first = (read: (part: Element) => string | null): string => clean(parts.map(read).find((text) => clean(text)));
  return (
    first((part) => part.getAttribute("title") ?? part.getAttribute("data-tooltip")) ||
    labelText(element) ||
    first(iconHint) ||
    first((part) => part.getAttribute("data-testid") ?? part.getAttribute("name")) ||
    clean(
      [element.getAttribute("id"), element.getAttribute("href"), element.classList[0]].find(
        (hint) => hint && hint.length <= CAPTION_CHARS,
      ),
    )
  );
}
