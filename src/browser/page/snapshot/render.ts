import { frameIds } from "../dom.ts";
import { linkAddresses } from "./links.ts";
import { controlOf, refEntryOf } from "./refs.ts";
import { itemsWithin } from "./region.ts";
import { repeatedHoverButtons, repeatedLabels } from "./repeats.ts";
import { TOGGLE_ROLES } from "./roles.ts";
import type { Cell, Control, Item, Row, Scan, TextItem } from "./types.ts";
import { type Anchor, linesInViewport } from "./viewport.ts";

/** One frame as text. Positions are indexes of its lines. */
export interface FrameText {
  text: string;
  /** The lines that stand for child frames. */
  frames: { line: number; id: string }[];
  inViewport: number[];
  inDialog: number[];
}

/** A card's name that is longer than this is not repeated by the link or button that it came from. */
const REPEATED_NAME_CHARS = 24;

export function nameLine({ role, name }: { role: string; name: string }): string {
  return name ? `${role} ${JSON.stringify(name)}` : role;
}

export function refLine(control: Control): string {
  return `[e${refEntryOf(control.element)?.ref}] ${nameLine(control)}`;
}

function controlLine(control: Control, address?: string): string {
  const { state, variant } = control;
  return `${refLine(control)}${address ? ` href=${address}` : ""}${state && ` ${state}`}${variant ? ` (${variant})` : ""}`;
}

/** A checkbox that is named only for screen readers. */
function isBareToggle({ element, role, words, unlabelled }: Control): boolean {
  return TOGGLE_ROLES.has(role) && !words && !unlabelled && element.hasAttribute("aria-label");
}

class Renderer {
  readonly lines: string[] = [];
  readonly anchors: Anchor[] = [];
  readonly frames: FrameText["frames"] = [];
  readonly inDialog: number[] = [];
  #line = "";
  #prefix = "";
  #anchor?: Anchor;
  #dialogs = 0;
  #hasRef = false;
  #afterControl = false;
  #afterGap = false;
  #spaced = true;
  /** Only indentation stands in this line or cell so far. */
  #atStart = true;
  /** The open rows and cards, the outermost first. */
  readonly #open: Row[] = [];
  #tableRows = 0;
  #column = 0;
  #nextColumn = 0;
  /** For each section of a table, and each column, how many more rows a cell above covers. */
  readonly #covered = new Map<unknown, number[]>();
  /** A block has ended within a card, so its next text is a part of its own. */
  #newPart = false;
  /** A card's icons and checkboxes, while its words are still to come. */
  #deferred?: Control[];
  #wordsBegan = false;
  /** The line's last control: its name, and whether words follow it. */
  #lastName = "";
  #wordsSinceRef = false;

  constructor(private readonly addresses: Map<Control, string>) {}

  write(item: Item): void {
    if (item.kind === "text") this.#text(item);
    else if (item.kind === "control") this.#control(item);
    else if (item.kind === "gap") this.#afterGap = true;
    else if (item.kind === "break") this.#break();
    else if (item.kind === "cell") this.#cell(item);
    else if (item.kind === "prefix") {
      this.#break();
      if (this.#tableRows === 0 && !this.#anchor) this.#prefix = item.text;
    } else if (item.kind === "frame") this.#frame(item);
    else if (item.kind === "row" || item.kind === "card") this.#startRow(item);
    else if (item.kind === "row-end" || item.kind === "card-end") this.#endRow();
    else {
      this.flush();
      this.#prefix = "";
      this.#dialogs += item.kind === "dialog" ? 1 : -1;
    }
  }

  flush(): void {
    if (this.#anchor) {
      if (this.#dialogs > 0) this.inDialog.push(this.lines.length);
      this.lines.push(this.#prefix + this.#line.trimEnd());
      this.anchors.push(this.#anchor);
      this.#prefix = "";
    }
    this.#line = "";
    this.#anchor = undefined;
    this.#hasRef = this.#afterControl = this.#newPart = false;
    this.#spaced = this.#atStart = true;
  }

  #space(): void {
    if (!this.#spaced) this.#line += " ";
    this.#spaced = true;
  }

  #separator(): void {
    this.#space();
    this.#line += "| ";
    this.#afterControl = this.#newPart = false;
  }

  #break(): void {
    if (this.#open.length === 0) this.flush();
    else if (this.#tableRows > 0) this.#space();
    else this.#newPart = this.#anchor !== undefined;
  }

  #text(item: TextItem): void {
    const blank = !item.text.trim();
    if (!blank && controlOf(item.labels)?.name.includes(item.text.trim())) return;
    if (this.#newPart && !blank) this.#separator();
    const keepsIndent = item.offset !== undefined && this.#atStart;
    const text = this.#spaced && !keepsIndent ? item.text.trimStart() : item.text;
    if (!text) return;
    if ((this.#afterControl || this.#afterGap) && /^[\p{L}\p{N}]/u.test(text)) this.#space();
    // The page's own words must not pass for a ref.
    this.#line += text.includes("[") ? text.replace(/\[(?=e\d|e?$)/g, "[\u2060") : text;
    this.#spaced = text.endsWith(" ");
    if (blank) return;
    this.#anchor ??= item;
    this.#afterControl = this.#afterGap = this.#atStart = false;
    this.#wordsBegan = true;
    this.#wordsSinceRef ||= /\p{L}/u.test(text);
  }

  #control(control: Control): void {
    const isIcon = control.icon || !control.name || isBareToggle(control);
    if (this.#deferred && !this.#wordsBegan && isIcon && control.box !== this.#open[0]?.box) {
      this.#deferred.push(control);
      return;
    }
    // Only a row, or a sentence with links, holds several refs.
    if (this.#hasRef && this.#open.length === 0 && !(control.role === "link" && this.#wordsSinceRef)) this.flush();
    if (
      this.#afterControl &&
      control.name === this.#lastName &&
      control.name.length > REPEATED_NAME_CHARS &&
      this.#deferred
    )
      this.#line = this.#line.replace(` ${JSON.stringify(control.name)}`, "");
    this.#space();
    this.#line += controlLine(control, this.addresses.get(control));
    this.#wordsSinceRef = false;
    this.#lastName = control.name;
    this.#anchor ??= control;
    this.#hasRef = this.#afterControl = true;
    this.#spaced = this.#atStart = this.#newPart = false;
    this.#wordsBegan ||= control.box !== this.#open[0]?.box;
  }

  #frame(item: Extract<Item, { kind: "frame" }>): void {
    const id = frameIds.get(item.element);
    if (!id) return;
    this.flush();
    this.frames.push({ line: this.lines.length, id });
    this.#line = `${nameLine({ role: "frame", name: item.name })}:`;
    this.#anchor = item;
    this.flush();
  }

  #startRow(row: Row): void {
    if (row.kind === "row") {
      this.flush();
      this.#prefix = "";
      this.#column = this.#nextColumn = 0;
      this.#tableRows++;
    } else this.#break();
    if (row.kind === "card" && (row.repeated || controlOf(row.box.element)) && this.#open.length === 0) {
      this.#deferred = [];
      this.#wordsBegan = false;
    }
    this.#open.push(row);
  }

  #endRow(): void {
    const row = this.#open.at(-1) as Row;
    if (row.variant) {
      this.#space();
      this.#line += `(${row.variant})`;
      this.#spaced = false;
    }
    if (this.#open.length === 1) {
      const deferred = this.#deferred ?? [];
      this.#deferred = undefined;
      for (const control of deferred) this.#control(control);
    }
    this.#open.pop();
    if (row.kind === "card") return void this.#break();
    this.flush();
    this.#tableRows--;
    this.#covered.get(row.box.parent)?.forEach((rows, column, covered) => {
      covered[column] = rows - 1;
    });
  }

  /** Columns that another cell spans are left empty, so that each cell stays under its heading. */
  #cell({ rowSpan, colSpan }: Cell): void {
    if (this.#tableRows === 0) return void this.#break();
    const section = this.#open.at(-1)?.box.parent;
    const covered = this.#covered.get(section) ?? [];
    while ((covered[this.#nextColumn] ?? 0) > 0) this.#nextColumn++;
    for (; this.#column < this.#nextColumn; this.#column++) this.#separator();
    this.#nextColumn += colSpan;
    this.#atStart = true;
    if (rowSpan <= 1) return;
    for (let column = this.#column; column < this.#nextColumn; column++) covered[column] = rowSpan;
    this.#covered.set(section, covered);
  }
}

export function renderScan(scan: Scan, allLinks = false, region?: Element[]): FrameText {
  const items = region ? itemsWithin(scan, region) : scan.items;
  const renderer = new Renderer(linkAddresses(scan, allLinks));
  const skipped = repeatedLabels(items);
  const { omitted, notes } = repeatedHoverButtons(scan, region ? [] : scan.controls);
  for (const item of items) {
    if (!skipped.has(item) && !omitted.has(item)) renderer.write(item);
    const note = notes.get(item);
    if (note) renderer.write(note);
  }
  renderer.flush();
  const { lines, anchors, frames, inDialog } = renderer;
  return { text: lines.join("\n"), frames, inViewport: linesInViewport(anchors, new Set(inDialog)), inDialog };
}
