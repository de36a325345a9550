// Names the controls that the markup does not label, by the text that a person would read as their label.
import { clean } from "../dom.ts";
import { looksLikeDropdown } from "./custom-widgets.ts";
import { isFormat, isWordy, labelText, placeholderOf } from "./names.ts";
import { TOGGLE_ROLES } from "./roles.ts";
import { boxWithText } from "./rows.ts";
import type { Box, Control, Item, Scan, TextItem } from "./types.ts";

const CAPTION_CHARS = 80;
/** How far from a control its caption is looked for. */
const REACH_ITEMS = 80;
const REACH_BOXES = 5;

interface TextLine {
  text: string;
  element: Element;
  items: TextItem[];
}

/** The lines of text on one side of a control, the nearest first. */
interface Side {
  lines: TextLine[];
  /** The control that ends the lines, unless they run to the container's edge. */
  control?: Control;
  /** No line break stands between the control and the nearest. */
  adjacent: boolean;
}

function sideOf({ items, textParents }: Scan, start: number, step: 1 | -1, container: Box): Side {
  const side: Side = { lines: [], adjacent: true };
  let line: TextLine | undefined;
  for (let at = start + step; Math.abs(at - start) < REACH_ITEMS && items[at]; at += step) {
    const item = items[at] as Item;
    if (item.kind === "control") {
      // Look past decorations, such as a colour swatch or a calendar icon.
      if (item.icon && item.role === "clickable" && item.box !== container) continue;
      if (container.element.contains(item.element)) side.control = item;
      break;
    }
    if (item.kind === "text") {
      const { index, text } = item;
      if (index !== undefined && (index < container.from || index >= container.to || item.labels)) break;
      if (index !== undefined && !line) {
        line = { text: "", element: textParents[index] as Element, items: [] };
        side.lines.push(line);
      }
      line?.items.push(item);
      if (line) line.text = step > 0 ? line.text + text : text + line.text;
    } else if (item.kind === "gap") {
      if (line) line.text = step > 0 ? `${line.text} ` : ` ${line.text}`;
    } else if (/^(row|frame|dialog)/.test(item.kind)) break;
    else {
      side.adjacent &&= side.lines.length > 0;
      line = undefined;
    }
  }
  for (const line of side.lines) line.text = clean(line.text);
  side.lines = side.lines.filter(({ text }) => /[\p{L}\p{N}]/u.test(text));
  return side;
}

function isLabel({ element }: TextLine): boolean {
  return element.closest("label") !== null || /label/i.test(element.getAttribute("class") ?? "");
}

/** The caption before a control. If there is both a title and a description, it picks the title. */
function lineBefore({ lines: [nearest, second] }: Side, control: Element): TextLine | undefined {
  if (!nearest || !second || second.element.closest("h1, h2")) return nearest;
  if (isLabel(nearest) !== isLabel(second)) return isLabel(nearest) ? nearest : second;
  if (nearest.text.endsWith(".") && !second.text.endsWith(".")) return second;
  const wrapper = [second.element, second.element.parentElement].find((at) => at?.contains(nearest.element));
  return wrapper && !wrapper.contains(control) && nearest.text.length > second.text.length ? second : nearest;
}

/** In a run such as "Wi-Fi ☐ Bluetooth ☐", which ends with a field, each text belongs to the field after it. */
function captionsComeFirst(scan: Scan, at: number, container: Box): boolean {
  for (let left = 20; left > 0; left--) {
    const { lines, control } = sideOf(scan, at, 1, container);
    if (lines.length === 0) return true;
    if (!control || (/^(button|link|clickable)$/.test(control.role) && !looksLikeDropdown(control))) return false;
    at = scan.items.indexOf(control, at);
  }
  return false;
}

/** Whether the run of switches that ends here began with a text. */
function beginsWithText(scan: Scan, at: number, container: Box): boolean {
  for (let left = 20; left > 0; left--) {
    const { lines, control } = sideOf(scan, at, -1, container);
    if (lines.length === 0 || !control || !TOGGLE_ROLES.has(control.role)) return lines.length > 0;
    at = scan.items.lastIndexOf(control, at);
  }
  return true;
}

function toggleCaption(scan: Scan, at: number, container: Box, before: Side, control: Element): TextLine | undefined {
  const after = sideOf(scan, at, 1, container);
  const next = after.lines.find(({ text }) => isWordy(text)) ?? after.lines[0];
  const previous = lineBefore(before, control);
  if (!previous || !next) return previous ?? next;
  if (before.adjacent !== after.adjacent) return before.adjacent ? previous : next;
  // A switch usually comes after its caption, and a checkbox before it.
  const isSwitch = (scan.items[at] as Control).role === "switch" && !previous.text.endsWith(":");
  return (isSwitch && beginsWithText(scan, at, container)) || captionsComeFirst(scan, at, container) ? previous : next;
}

/** The heading of the column, for a control that is alone in a table's cell. */
function columnHeading({ element }: Control, container: Box): string {
  const cell = element.closest("td");
  if (!cell || cell.contains(container.element)) return "";
  const head = cell.closest("table")?.rows[0];
  const heading = head !== cell.parentElement && head?.cells[cell.cellIndex];
  const aligned = head?.cells.length === cell.parentElement?.childElementCount;
  return heading && aligned && heading.localName === "th" ? labelText(heading) : "";
}

/** The nearest box that has text before the field. Text after it, such as a list of suggestions, does not count. */
function boxWithTextBefore(box: Box): Box {
  let at = box;
  for (let left = REACH_BOXES; left > 0 && at.parent && at.from === box.from; left--) at = at.parent;
  return at;
}

function depthBelow(box: Box, container: Box): number {
  let depth = 0;
  for (let at: Box | undefined = box; at && at !== container; at = at.parent) depth++;
  return depth;
}

/** A caption may itself be a link, which its colon gives away. */
function linkCaption({ lines, control }: Side): string {
  return lines.length === 0 && control?.role === "link" && control.name.endsWith(":") ? control.name : "";
}

function addCaption(scan: Scan, at: number, control: Control, owners: Set<Box>): void {
  const { element, box, role } = control;
  const isToggle = TOGGLE_ROLES.has(role);
  // A table's "select all" checkbox must not be named after the next column's heading.
  if (isToggle && element.closest("th")?.textContent.trim() === "") return;
  const container = isToggle ? boxWithText(control, REACH_BOXES) : boxWithTextBefore(box);
  const before = sideOf(scan, at, -1, container);
  const line = isToggle ? toggleCaption(scan, at, container, before, element) : lineBefore(before, element);
  const usable = line && line.text.length <= CAPTION_CHARS && !line.element.closest("h1, h2");
  const heading = columnHeading(control, container);
  const caption = heading || (usable ? line.text : linkCaption(before));
  const certain = heading || (line && isLabel(line));
  // A dropdown that shows text may be a menu with its own title, so only a clear label may rename it.
  if (!control.unlabelled || (control.words && !isToggle)) {
    const alone = before.lines.length <= 2 && !before.control && depthBelow(box, container) <= 3;
    if (!caption || !(certain || (alone && sideOf(scan, at, 1, container).lines.length === 0))) return;
    Object.assign(
      control,
      control.unlabelled ? { name: caption } : { baseRole: role, role: "combobox", name: caption },
    );
  } else if (isToggle && owners.has(container) && !heading) {
    // The toggle is in a clickable row, which has already taken the first text as its own name.
    const texts = scan.texts.slice(container.from, container.to);
    control.caption = texts.find(isWordy);
    if (texts.length === 1) control.name = texts[0] as string;
  } else if (caption) {
    const hint = placeholderOf(element) || clean(element.getAttribute("title"));
    if (!hint || certain || isFormat(hint)) control.name = caption;
    control.caption = usable ? line.text : undefined;
  }
  if (line?.text === control.name && !line.element.closest("h3, h4, h5, h6, th, td"))
    for (const item of line.items) item.labels = element;
}

export function addCaptions(scan: Scan): void {
  let owners: Set<Box> | undefined;
  scan.items.forEach((item, at) => {
    if (item.kind !== "control" || !(item.unlabelled || looksLikeDropdown(item))) return;
    owners ??= new Set(scan.controls.filter(({ role }) => role !== "scrollable").map(({ box }) => box));
    addCaption(scan, at, item, owners);
  });
}
