// Finds the list items, cards and side-by-side texts that a person reads as one line.
import { FIELD_ROLES } from "./roles.ts";
import { GAP } from "./structure.ts";
import type { ElementStyle } from "./style.ts";
import type { Box, Item, Scan } from "./types.ts";

const MAX = { items: 250, controls: 12, chars: 500, textChars: 220 };
/** Heights in pixels: of a label's chip, of a row of fields, of a dense row, and of a card with no picture. */
const HEIGHT = { badge: 30, fields: 70, row: 130, card: 260 };
const NEVER_CARDS = /^(html|body|main|nav|form|fieldset|p|pre|ul|ol|dl|dd|table|tbody|thead|tr|label|br|details)$/;

interface Content {
  /** Texts outside any control. */
  texts: number;
  longest: number;
  chars: number;
  /** How many lines it would take if it were not a card. */
  lines: number;
  fields: number;
  roles: Set<string>;
  /** Items of a list within it. */
  repeated: number;
}

/** Returns undefined if the content has a structure, such as a table, that one line would lose. */
function measure(items: Item[], start: number): Content | undefined {
  const content: Content = { texts: 0, longest: 0, chars: 0, lines: 0, fields: 0, roles: new Set(), repeated: 0 };
  let newLine = true;
  for (let at = start; at < items.length; at++) {
    const item = items[at] as Item;
    if (item.kind === "text") {
      if (item.offset || (item.offset === 0 && /^\s\s|^\t/.test(item.text))) return undefined;
      if (item.index === undefined) continue;
      content.texts += Number(!item.labels);
      content.chars += item.text.length;
      content.longest = Math.max(content.longest, item.text.length);
    } else if (item.kind === "control") {
      if (item.role === "scrollable" || item.role === "listbox") return undefined;
      content.chars += item.name.length;
      content.fields += Number(FIELD_ROLES.has(item.role));
      newLine ||= content.roles.size > 0 && item.role !== "link";
      content.roles.add(item.role);
    } else {
      if (item.kind === "card") content.repeated += Number(item.repeated);
      else if (/^(row|cell|frame|dialog)/.test(item.kind)) return undefined;
      else if (item.kind === "prefix" && /^(# |alert)/.test(item.text)) return undefined;
      newLine ||= item.kind !== "gap";
      continue;
    }
    content.lines += Number(newLine);
    newLine = false;
  }
  return content;
}

export function isRepeated(element: Element): boolean {
  if (element.matches('li, article, [role="listitem"], [role="article"]')) return true;
  const [name] = element.classList;
  return [element.previousElementSibling, element.nextElementSibling].some(
    (other) =>
      other?.localName === element.localName &&
      other.classList[0] === name &&
      (name !== undefined || (element.childElementCount > 1 && other.childElementCount === element.childElementCount)),
  );
}

/** A chip such as "priority high", whose halves touch. */
function isTwoTone({ firstElementChild: first, lastElementChild: last }: Element): boolean {
  return Math.abs((last?.getBoundingClientRect().left ?? 9) - (first?.getBoundingClientRect().right ?? 0)) < 1;
}

/** Makes one line of the items from `start` on, if the element that they came from is a card. */
export function markCard(scan: Scan, box: Box, start: number, controls: number, style: ElementStyle): void {
  const { items } = scan;
  const { element } = box;
  const count = items.length - start;
  if (count < 2 || count > MAX.items || controls > MAX.controls || box.to === box.from) return;
  if (NEVER_CARDS.test(element.localName)) return;
  const content = measure(items, start);
  if (!content || content.lines < 2 || content.chars > MAX.chars) return;
  const isControl = scan.controls.at(-1)?.box === box;
  const repeated = isRepeated(element);
  if (!isControl && !repeated && !style.horizontal) return;
  const { width, height } = element.getBoundingClientRect();
  if (content.fields > 1 && height > HEIGHT.fields) return;
  if (controls === 0 && height <= HEIGHT.badge && width <= 160 && content.texts === 2 && isTwoTone(element)) {
    for (let at = start; at < items.length; at++) if (items[at]?.kind === "break") items[at] = GAP;
    return;
  }
  if (content.repeated > 1 && (height > HEIGHT.row || (!isControl && controls > 1))) return;
  if (!isControl) {
    if (content.longest > MAX.textChars) return;
    // A toolbar or a menu is not a card, so each of its controls keeps its own line.
    if (content.texts === 0 && !(repeated && controls <= 4 && content.roles.size > 1)) return;
    const limit = !repeated || controls > 4 ? HEIGHT.row : element.querySelector("img") ? 3 * HEIGHT.card : HEIGHT.card;
    if (height > limit || (!repeated && controls > 5)) return;
  }
  if (repeated) box.isRow = box.isCard = true;
  items.splice(start, 0, { kind: "card", box, repeated });
  items.push({ kind: "card-end" });
}
