// How a piece of text looks, and where it stands. What that means is for the ledger to say.
import { boxTone, type Tone, toneOf } from "./colors.ts";
import { clean, parentOf, renderedText, selfAndAncestors } from "./dom.ts";

export const FIELDS = "input:not([type=hidden], [type=submit], [type=button], [type=image]), textarea, select";
export const CONTROLS = `button, a[href], summary, option, [role=button], [role=menuitem], [role=option], [role=tab]`;
const LIVE = "output, [role=alert], [role=alertdialog], [role=status], [aria-live=polite], [aria-live=assertive]";
const DIALOGS = "dialog, [role=dialog], [role=alertdialog], [aria-modal=true]";
const CELLS = "td, th, [role=cell], [role=gridcell]";
/** A class is only one more sign beside colour, since pages also carry these words in names that mean nothing. */
const ERROR_CLASS = /(^|\s)(?!no-|[^\s]*(:|boundary))([\w-]*[-_])?(error|danger|invalid)/i;
const TOAST_CLASS = /toast|snackbar/i;
const TOP_PX = 400;
const BOX_LEVELS = 6;
/** A box with more text is a part of the page, and no message. */
const BOX_CHARS = 700;
const MESSAGE_CHARS = 500;

export interface PageMessage {
  text: string;
  tone?: Tone;
  /** The tone is its box's or its icon's, or its class's, and not only that of its letters. */
  boxed?: boolean;
  /** It is announced to screen readers, or floats over the page. */
  prominent?: boolean;
  /** It stands at the top of the page, where sites put their answer to a form. */
  atTop?: boolean;
  /** It stands by a field: one that holds something, or one that the page has emptied since it was filled. */
  field?: "kept" | "emptied";
  /** It is a cell or an item among several rows. */
  inRow?: boolean;
  inDialog?: boolean;
  /** The same words stood on the page before. */
  again?: boolean;
  gone?: boolean;
}

export function hasErrorClass(element: Element): boolean {
  return ERROR_CLASS.test(element.getAttribute("class") ?? "");
}

/** The element and those around it that hold little else. */
function boxesAround(element: Element): Element[] {
  const boxes = [element];
  for (let box = parentOf(element); box && boxes.length < BOX_LEVELS; box = parentOf(box)) {
    if (box === document.body || box.childElementCount > 20 || (box.textContent?.length ?? 0) > 4 * BOX_CHARS) break;
    if (box.querySelector(FIELDS) || clean(box.textContent).length > BOX_CHARS) break;
    boxes.push(box);
  }
  return boxes;
}

function iconTone(box: Element): Tone | undefined {
  const icon = [...box.querySelectorAll("svg, i")].find((it) => !it.closest(CONTROLS) && it.checkVisibility());
  const shape = icon?.querySelector("path, circle") ?? icon;
  if (!shape) return toneOf(getComputedStyle(box, "::before").color);
  const { color, fill } = getComputedStyle(shape);
  return (fill.includes("(") ? toneOf(fill) : undefined) ?? toneOf(color);
}

function isRow(element: Element): boolean {
  const row = element.closest(CELLS)?.parentElement;
  return Boolean(
    row && row.childElementCount > 1 && !row.querySelector(FIELDS.replace("input:not(", "input:not([type=checkbox], ")),
  );
}

/** The one or two fields that a text stands beside. */
function fieldBeside(boxes: Element[]): HTMLInputElement | undefined {
  const around = boxes.length < 4 ? parentOf(boxes.at(-1) as Element) : undefined;
  const fields = around && around !== document.body ? around.querySelectorAll<HTMLInputElement>(FIELDS) : [];
  return fields.length <= 2 ? [...fields].find((field) => field.checkVisibility()) : undefined;
}

/** `holder` is the parent of the text, and `block` the line that it is in. A home-made button is no message. */
export function messageOf(
  holder: Element,
  block: Element,
  wasEmptied: (field: Element) => boolean,
): PageMessage | undefined {
  const text = clean(block instanceof HTMLElement ? renderedText(block) : block.textContent).slice(0, MESSAGE_CHARS);
  const boxes = boxesAround(holder);
  const styles = boxes.map((box) => getComputedStyle(box));
  const floats = (box: Element, at: number): boolean =>
    styles[at]?.position === "fixed" || TOAST_CLASS.test(box.getAttribute("class") ?? "");
  const prominent = boxes.some(floats) || boxes.some((box) => box.matches(LIVE));
  if (!/\p{L}/u.test(text) || (styles[0]?.cursor === "pointer" && !prominent && text.split(" ").length <= 3))
    return undefined;
  const ofBox =
    styles.values().map(boxTone).find(Boolean) ??
    (prominent ? boxes.values().map(iconTone).find(Boolean) : undefined) ??
    (boxes.slice(0, 3).some(hasErrorClass) ? "red" : undefined);
  const ofLetters = toneOf(styles[0]?.color ?? "");
  const field = fieldBeside(boxes);
  const isPopup = (box: Element, at: number): boolean =>
    /fixed|absolute/.test(styles[at]?.position ?? "") && box.querySelector("button, [role=button]") !== null;
  return {
    text,
    tone: ofBox ?? ofLetters,
    boxed: ofBox !== undefined,
    prominent,
    atTop: holder.getBoundingClientRect().top + scrollY < TOP_PX,
    field: field && (wasEmptied(field) ? "emptied" : "kept"),
    inRow: isRow(holder),
    inDialog: holder.closest(DIALOGS) !== null || boxes.some(isPopup),
  };
}

/** The line that a text is in, unless it is a control's name or was typed. */
export function lineOf(holder: Element): Element | undefined {
  if (holder.closest(`${CONTROLS}, textarea`) || (holder as HTMLElement).isContentEditable) return undefined;
  const line = selfAndAncestors(holder).find(
    (element) => !/^(inline|contents)$/.test(getComputedStyle(element).display),
  );
  // Loose text in a form or in the body is its own line.
  return line && (line === document.body || line.childElementCount > 8 || line.querySelector(FIELDS)) ? holder : line;
}
