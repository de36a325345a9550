import { ariaName } from "./names.ts";
import type { ElementStyle } from "./style.ts";
import type { Box, Item } from "./types.ts";

export const BREAK: Item = { kind: "break" };
export const GAP: Item = { kind: "gap" };
const CELL: Item = { kind: "cell", rowSpan: 1, colSpan: 1 };
const MAX_SPAN = 50;
const CELL_ROLES = new Set(["cell", "gridcell", "columnheader", "rowheader"]);
const HEADINGS: Record<string, number | undefined> = { h1: 1, h2: 2, h3: 3, h4: 4, h5: 5, h6: 6 };
/** A table row that holds these is used for layout, and is not a row of data. */
const LAYOUT = "table, h1, h2, h3, form label:not(:has([type=checkbox], [type=radio]))";

export function headingLevel(element: Element, tag: string, aria: string | null): number | undefined {
  return aria === "heading" ? Math.min(Number(element.getAttribute("aria-level")) || 2, 6) : HEADINGS[tag];
}

function cellOf(element: Element): Item {
  const span = (name: string): number =>
    Number(element.getAttribute(name) ?? element.getAttribute(`aria-${name}`) ?? 1);
  // A row span of 0 runs to the end of its section.
  return {
    kind: "cell",
    rowSpan: span("rowspan") || Number.POSITIVE_INFINITY,
    colSpan: Math.min(span("colspan") || 1, MAX_SPAN),
  };
}

/** Marks where an element starts in the flow of lines, and gives the mark for its end. */
export function markStart(
  items: Item[],
  box: Box,
  tag: string,
  aria: string | null,
  { display, spaced }: ElementStyle,
): Item | undefined {
  const { element } = box;
  if (tag === "td" || tag === "th" || (aria && CELL_ROLES.has(aria))) {
    items.push(element.hasAttributes() ? cellOf(element) : CELL);
    return undefined;
  }
  if ((tag === "tr" || aria === "row") && !element.querySelector(LAYOUT)) {
    items.push({ kind: "row", box, repeated: true });
    return { kind: "row-end" };
  }
  if (tag === "dialog" || aria === "dialog" || aria === "alertdialog") {
    const name = ariaName(element);
    items.push(
      { kind: "dialog" },
      { kind: "text", text: name ? `dialog "${name}":` : "dialog:", node: element },
      BREAK,
    );
    return { kind: "dialog-end" };
  }
  if (spaced && tag !== "br") {
    items.push(GAP);
    return GAP;
  }
  if (tag !== "br" && (display === "inline" || display === "contents")) return undefined;
  if (tag !== "br" && display.startsWith("inline")) {
    const gap: Item = { kind: "text", text: " ", node: element };
    items.push(gap);
    return gap;
  }
  const level = headingLevel(element, tag, aria);
  const prefix = level ? `${"#".repeat(Math.max(level, 1))} ` : aria === "alert" && "alert: ";
  items.push(prefix ? { kind: "prefix", text: prefix } : BREAK);
  return prefix ? { kind: "prefix", text: "" } : BREAK;
}
