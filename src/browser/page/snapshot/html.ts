import { frameIds, isClobbered, isRendered, type Visitor, walkTree } from "../dom.ts";
import { Grid } from "../table/grid.ts";
import { ROW } from "../table/grid-parts.ts";
import { SELECTION, type TableCell } from "../table/source.ts";
import { undrawnNote } from "../table/undrawn.ts";
import { isNativeField } from "./roles.ts";
import { hidesValue, isChecked, valueIn } from "./states.ts";
import { hiddenReason, shownWithin, showsText } from "./visibility.ts";

const INLINE = /^(a|abbr|b|cite|code|del|em|i|ins|kbd|mark|s|small|strong|time|u)$/;
const DROPPED = /^(script|style|noscript|template|head|svg|canvas|audio|video|map)$/;
/** Converters recurse, so what is nested deeper keeps only its line breaks and its innermost elements. */
const MAX_DEPTH = 200;
const KEPT_ATTRIBUTES = ["alt", "colspan", "rowspan", "start"];
const TABLE_ROLES: Record<string, string> = {
  table: "table",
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

const DATA_GRID = ":not(table):is([role=grid], [role=treegrid], [aria-rowcount])";

/** A data grid wraps, splits and reorders its rows and cells, so they are put together as for `browser.table`. */
function gridHtml(root: Element): string {
  const grid = new Grid(root);
  const rows = grid.rows().map((row) => row.cells());
  const names = grid.names();
  const keys = [
    ...new Set([...(rows.length > 0 ? [] : names.keys()), ...rows.flatMap((cells) => [...cells.keys()])]),
  ].sort((a, b) => a - b);
  const content = ({ text, link }: TableCell = { text: "" }): string =>
    link ? `<a href="${escaped(link)}">${escaped(text)}</a>` : escaped(text);
  const head = keys.map((key) => `<th>${escaped(names.get(key)?.replace(SELECTION, "") ?? "")}</th>`);
  const body = rows.map((cells) => `<tr>${keys.map((key) => `<td>${content(cells.get(key))}</td>`).join("")}</tr>`);
  return keys.length > 0 ? `<table><tr>${head.join("")}</tr>${body.join("")}</table>` : "";
}

/** The frame's visible content as plain HTML. A child frame leaves `<!--frame ID-->` in its place. */
export function visibleHtml(): string {
  const out: string[] = [];
  const panes: Element[] = [];
  /** The grid whose rows were written last. Its other content, such as its pager, is written after them. */
  let grid: Element | undefined;
  const visit = (element: Element, depth: number): Visitor | undefined => {
    const child = (inner: Element): Visitor | undefined => visit(inner, depth + 1);
    if (isClobbered(element))
      return isRendered(element) ? { child, text: ({ data }) => out.push(escaped(data)) } : undefined;
    if (DROPPED.test(element.localName)) return;
    const style = getComputedStyle(element);
    const { display } = style;
    const hidden = hiddenReason(element, style, display);
    if (hidden === "out-of-sight") for (const inner of shownWithin(element)) walkTree(inner, child);
    if (hidden) return;
    if (!/^(inline|table-)/.test(display) && /auto|scroll/.test(style.overflowY)) panes.push(element);
    if (grid?.contains(element)) {
      if (element.matches(`${ROW}, table`)) return;
    } else if (element.hasAttribute("role") && element.matches(DATA_GRID)) {
      grid = element;
      out.push(gridHtml(element));
    }
    const frameId = frameIds.get(element);
    if (frameId || isNativeField(element)) {
      if (style.visibility === "visible") out.push(frameId ? `<div><!--frame ${frameId}--></div>` : fieldText(element));
      return;
    }
    const generic = /-|^(html|body|slot|span|div|form|button|label|iframe|frameset)$/.test(element.localName);
    const plain = display.startsWith("inline") || display === "contents" ? "span" : "div";
    const tag = generic
      ? ((element === grid ? undefined : TABLE_ROLES[element.getAttribute("role") ?? ""]) ?? plain)
      : element.localName;
    const flat = depth > MAX_DEPTH && (element.childElementCount > 0 || tag === "div");
    const boundary = plain === "div" ? "<br>" : "";
    // Styles may set inline elements apart, as the links of a menu are.
    const gap = plain === "div" && INLINE.test(tag) ? " " : "";
    out.push(flat ? boundary : `${gap}<${tag}${attributesOf(element)}>`);
    let readable: boolean | undefined;
    return {
      child,
      text({ data }): void {
        readable ??= showsText(element, style);
        if (readable) out.push(escaped(data));
      },
      exit(): void {
        if (!flat && !/^(br|hr|img|col|wbr)$/.test(tag)) out.push(`</${tag}>${gap}`);
        else if (flat && out.at(-1) !== boundary) out.push(boundary);
      },
    };
  };
  if (document.documentElement) walkTree(document.documentElement, (root) => visit(root, 0));
  const note = undrawnNote(panes);
  return (note ? `<div>${note}</div>` : "") + out.join("");
}
