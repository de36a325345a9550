import { frameIds } from "../dom.ts";
import { controlOf, refEntryOf } from "./refs.ts";
import { FIELD_ROLES, TOGGLE_ROLES } from "./roles.ts";
import type { Control, Item, Scan, TextItem } from "./types.ts";

/** One frame as text. Positions are indexes of its lines. */
export interface FrameText {
  text: string;
  /** The lines that stand for child frames. */
  frames: { line: number; id: string }[];
  inViewport: number[];
  inDialog: number[];
}

export function nameLine({ role, name }: { role: string; name: string }): string {
  return name ? `${role} ${JSON.stringify(name)}` : role;
}

export function controlLine(control: Control): string {
  return `[e${refEntryOf(control.element)?.ref}] ${nameLine(control)}${control.state && ` ${control.state}`}`;
}

type Anchor = TextItem | { element: Element };

const RUN = 32;
/** At each end of a page, where fixed bars are put, every line is measured. */
const MEASURED_LINES = 300;

const range = new Range();

function rectOf(anchor: Anchor): DOMRect {
  if ("element" in anchor) return anchor.element.getBoundingClientRect();
  const { node, offset } = anchor;
  if (node instanceof Element) return node.getBoundingClientRect();
  range.selectNodeContents(node);
  if (offset !== undefined) {
    range.setStart(node, offset);
    range.setEnd(node, Math.min(offset + 1, (node as Text).length));
  }
  return range.getBoundingClientRect();
}

/** On a huge page, a run of lines that starts and ends on one side of the viewport is skipped unmeasured. */
function linesInViewport(anchors: Anchor[], inDialog: Set<number>): number[] {
  const side = (line: number): number => {
    const { top, bottom, left, right } = rectOf(anchors[line] as Anchor);
    if (bottom <= 0 || right <= 0) return -1;
    return top >= innerHeight || left >= innerWidth ? 1 : 0;
  };
  const found: number[] = [];
  for (let start = 0; start < anchors.length; start += RUN) {
    const last = Math.min(start + RUN, anchors.length) - 1;
    const mayBeFixed = start < MEASURED_LINES || last >= anchors.length - MEASURED_LINES;
    const skipped = !mayBeFixed && side(start) * side(last) === 1;
    for (let line = start; line <= last; line++)
      if ((!skipped || inDialog.has(line)) && side(line) === 0) found.push(line);
  }
  return found;
}

/** A caption says no more than the name of the field beside it, so it is left out. */
function repeatedLabels(items: Item[]): Set<Item> {
  const repeated = new Set<Item>();
  const isBlank = (item: Item): boolean =>
    item.kind === "break" || item.kind === "gap" || (item.kind === "text" && !item.text.trim());
  items.forEach((item, at) => {
    if (item.kind !== "control" || !(FIELD_ROLES.has(item.role) || TOGGLE_ROLES.has(item.role) || item.role === "file"))
      return;
    for (const step of [-1, 1]) {
      let near = at + step;
      while (items[near] && isBlank(items[near] as Item)) near += step;
      const label = items[near];
      if (label?.kind !== "text" || label.text.trim() !== item.name || items[near - 1]?.kind === "prefix") continue;
      repeated.add(label);
      break;
    }
  });
  return repeated;
}

export function renderScan({ items }: Scan): FrameText {
  const lines: string[] = [];
  const anchors: Anchor[] = [];
  const frames: FrameText["frames"] = [];
  const inDialog: number[] = [];
  const skipped = repeatedLabels(items);
  let line = "";
  let prefix = "";
  let anchor: Anchor | undefined;
  let rows = 0;
  let cells = 0;
  let dialogs = 0;
  let hasRef = false;
  let afterControl = false;
  let afterGap = false;
  let spaced = true;

  const flush = (): void => {
    if (anchor) {
      if (dialogs > 0) inDialog.push(lines.length);
      lines.push(prefix + line.trimEnd());
      anchors.push(anchor);
      prefix = "";
    }
    line = "";
    anchor = undefined;
    hasRef = afterControl = false;
    spaced = true;
  };
  const space = (): void => {
    if (!spaced) line += " ";
    spaced = true;
  };

  for (const item of items) {
    switch (item.kind) {
      case "text": {
        if (skipped.has(item) || (item.text.trim() && controlOf(item.labels)?.name.includes(item.text.trim()))) break;
        const blank = !item.text.trim();
        const keepsIndent = item.offset !== undefined && !anchor && rows === 0;
        const text: string = spaced && !keepsIndent ? item.text.trimStart() : item.text;
        if (!text) break;
        if ((afterControl || afterGap) && /^[\p{L}\p{N}]/u.test(text)) space();
        // The page's own words must not pass for a ref.
        line += text.includes("[") ? text.replace(/\[(?=e\d|e?$)/g, "[\u2060") : text;
        spaced = text.endsWith(" ");
        if (blank) break;
        anchor ??= item;
        afterControl = afterGap = false;
        break;
      }
      case "control":
        // Only a table's row, or a sentence with links, holds several refs.
        if (
          hasRef &&
          rows === 0 &&
          (item.role !== "link" || !/\p{L}[^"]*$/u.test(line.slice(line.lastIndexOf('"') + 1)) || afterControl)
        )
          flush();
        space();
        line += controlLine(item);
        anchor ??= item;
        hasRef = afterControl = true;
        spaced = false;
        break;
      case "frame": {
        const id = frameIds.get(item.element);
        if (!id) break;
        flush();
        frames.push({ line: lines.length, id });
        line = `${nameLine({ role: "frame", name: item.name })}:`;
        anchor = item;
        flush();
        break;
      }
      case "prefix":
        if (rows > 0) space();
        else {
          flush();
          prefix = item.text;
        }
        break;
      case "gap":
        afterGap = true;
        break;
      case "cell":
        if (rows === 0) flush();
        else if (cells++ > 0) {
          space();
          line += "| ";
          afterControl = false;
        }
        break;
      case "break":
        if (rows > 0) space();
        else flush();
        break;
      default:
        flush();
        prefix = "";
        cells = 0;
        rows += Number(item.kind === "row") - Number(item.kind === "row-end");
        dialogs += Number(item.kind === "dialog") - Number(item.kind === "dialog-end");
    }
  }
  flush();
  return { text: lines.join("\n"), frames, inViewport: linesInViewport(anchors, new Set(inDialog)), inDialog };
}
