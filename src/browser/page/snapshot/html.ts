import { frameIds, isClobbered, isRendered, type Visitor, walkTree } from "../dom.ts";
import { isNativeField } from "./roles.ts";
import { hidesValue, isChecked, valueIn } from "./states.ts";
import { hiddenReason, showsText } from "./visibility.ts";

const DROPPED = /^(script|style|noscript|template|head|svg|canvas|audio|video|map)$/;
/** Converters recurse, so what is nested deeper keeps only its line breaks and its innermost elements. */
const MAX_DEPTH = 200;
const KEPT_ATTRIBUTES = ["alt", "colspan", "rowspan", "start"];
const TABLE_ROLES: Record<string, string> = {
  table: "table",
  grid: "table",
  row: "tr",
  cell: "td",
  gridcell: "td",
  rowheader: "td",
  columnheader: "th",
};

function escaped(text: string): string {
  return text.replace(/[&<>"]/g, (char) => ({ "&": "&amp;", "<": "&lt;", ">": "&gt;" })[char] ?? "&quot;");
}

function fieldText(field: Element): string {
  if (field.matches("[type=checkbox], [type=radio]")) return isChecked(field) ? "[x] " : "[ ] ";
  return hidesValue(field) ? "" : ` ${escaped(valueIn(field))} `;
}

function attributesOf(element: Element): string {
  if (!element.hasAttributes()) return "";
  const pairs = KEPT_ATTRIBUTES.map((name) => [name, element.getAttribute(name)]);
  if (element instanceof HTMLAnchorElement && !element.href.startsWith("javascript:"))
    pairs.push(["href", element.href]);
  if (element instanceof HTMLImageElement && element.src.startsWith("http")) pairs.push(["src", element.src]);
  if (element.localName === "code") pairs.push(["class", element.getAttribute("class")]);
  return pairs.map(([name, value]) => (value ? ` ${name}="${escaped(value)}"` : "")).join("");
}

/** The frame's visible content as plain HTML. A child frame leaves `<!--frame ID-->` in its place. */
export function visibleHtml(): string {
  const out: string[] = [];
  const visit = (element: Element, depth: number): Visitor | undefined => {
    const child = (inner: Element): Visitor | undefined => visit(inner, depth + 1);
    if (isClobbered(element))
      return isRendered(element) ? { child, text: ({ data }) => out.push(escaped(data)) } : undefined;
    if (DROPPED.test(element.localName)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    if (hiddenReason(element, style, display)) return;
    const frameId = frameIds.get(element);
    if (frameId || isNativeField(element)) {
      if (style.visibility === "visible") out.push(frameId ? `<div><!--frame ${frameId}--></div>` : fieldText(element));
      return;
    }
    const generic = /-|^(html|body|slot|span|div|form|button|label|iframe|frameset)$/.test(element.localName);
    const plain = display.startsWith("inline") || display === "contents" ? "span" : "div";
    const tag = generic ? (TABLE_ROLES[element.getAttribute("role") ?? ""] ?? plain) : element.localName;
    const flat = depth > MAX_DEPTH && (element.childElementCount > 0 || tag === "div");
    const boundary = plain === "div" ? "<br>" : "";
    out.push(flat ? boundary : `<${tag}${attributesOf(element)}>`);
    let readable: boolean | undefined;
    return {
      child,
      text({ data }): void {
        readable ??= showsText(element, style);
        if (readable) out.push(escaped(data));
      },
      exit(): void {
        if (!flat && !/^(br|hr|img|col|wbr)$/.test(tag)) out.push(`</${tag}>`);
        else if (flat && out.at(-1) !== boundary) out.push(boundary);
      },
    };
  };
  if (document.documentElement) walkTree(document.documentElement, (root) => visit(root, 0));
  return out.join("");
}
