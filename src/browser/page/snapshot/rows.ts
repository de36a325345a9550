import { isWordy } from "./names.ts";
import { phrasesIn } from "./phrases.ts";
import type { Box, Control, Scan } from "./types.ts";

export const ROW_LIKE =
  'tr, li, article, dialog, [role="row"], [role="listitem"], [role="dialog"], [role="alertdialog"]';
const ROW_TEXTS = 40;

/** Controls with one role and name, and the texts that tell them apart. */
export class SameNameGroup {
  readonly controls: Control[] = [];
  #index?: { rows: Map<Control, string[]>; byText: Map<string, Control[]> };

  constructor(private readonly scan: Scan) {}

  /** The texts of a control's own row, which it shares with no other control of the group. */
  rowOf(control: Control): string[] {
    return this.#indexed().rows.get(control) ?? [];
  }

  withText(text: string): Control[] {
    return this.#indexed().byText.get(text) ?? [];
  }

  /** The first text that only this control has. Words are better than a number, which may be a mere position. */
  labelOf(control: Control): string | undefined {
    const own = this.rowOf(control).filter((text) => this.withText(text).length === 1);
    return own.find(isWordy) ?? own[0];
  }

  #indexed(): { rows: Map<Control, string[]>; byText: Map<string, Control[]> } {
    if (this.#index) return this.#index;
    const counts = new Map<Box, number>();
    for (const { box } of this.controls) {
      for (let at = box.parent; at && counts.get(at) !== 2; at = at.parent) counts.set(at, (counts.get(at) ?? 0) + 1);
    }
    const rows = new Map<Control, string[]>();
    const byText = new Map<string, Control[]>();
    for (const control of this.controls) {
      let row = control.box;
      if (this.controls.length === 1) row = listRowOf(control) ?? boxWithText(control);
      else while (row.parent && counts.get(row.parent) === 1) row = row.parent;
      const texts = this.#textsAround(control, row);
      rows.set(control, texts);
      for (const text of new Set(texts)) {
        const members = byText.get(text);
        if (members) members.push(control);
        else byText.set(text, [control]);
      }
    }
    this.#index = { rows, byText };
    return this.#index;
  }

  #textsAround(control: Control, region: Box): string[] {
    const { box, name } = control;
    const textsIn = (from: number, to: number): string[] =>
      phrasesIn(this.scan, from, Math.min(to, from + ROW_TEXTS))
        .map(({ text }) => text)
        .filter((text) => text !== name);
    const row = listRowOf(control);
    const list = row?.parent;
    // Leave out the list's other rows, but include the text above the list, such as its heading.
    if (list && list.from >= region.from && list.to <= region.to && hasLikeSibling(row.element))
      return [...textsIn(row.from, row.to), ...textsIn(region.from, Math.min(list.from, region.from + 2))];
    const around = textsIn(region.from, region.to);
    // In a flat layout with no rows, use the text just before the control.
    if (around.length > 0 || box.from === 0 || row?.element.matches("tr, li")) return around;
    return textsIn(Math.max(0, box.from - 8), box.from).slice(-1);
  }
}

function hasLikeSibling({ localName, previousElementSibling, nextElementSibling }: Element): boolean {
  return previousElementSibling?.localName === localName || nextElementSibling?.localName === localName;
}

/** The row that a control is in, or that it is itself. */
export function listRowOf({ box }: Control): Box | undefined {
  const isRow = (at: Box): boolean => {
    at.isRow ??= at.element.matches(ROW_LIKE);
    return at.isRow;
  };
  if (box.to - box.from > 1 && isRow(box)) return box;
  const path: Box[] = [];
  let at = box.parent;
  for (; at && at.row === undefined && !isRow(at); at = at.parent) path.push(at);
  if (at?.row !== undefined) at = at.row ?? undefined;
  for (const below of path) below.row = at ?? null;
  return at && at.to - at.from > box.to - box.from ? at : undefined;
}

/** The nearest box around a control that holds other text too. */
export function boxWithText({ box }: Control, levels = Number.POSITIVE_INFINITY): Box {
  let at = box;
  while (levels-- > 0 && at.parent && at.to - at.from === box.to - box.from) at = at.parent;
  return at;
}

const groups = new WeakMap<Scan, Map<string, SameNameGroup>>();

export function sameNameGroup(scan: Scan, { role, name }: { role: string; name: string }): SameNameGroup {
  let byName = groups.get(scan);
  if (!byName) {
    byName = new Map();
    groups.set(scan, byName);
    for (const control of scan.controls) {
      const key = `${control.role} ${control.name}`;
      if (!byName.has(key)) byName.set(key, new SameNameGroup(scan));
      byName.get(key)?.controls.push(control);
    }
  }
  return byName.get(`${role} ${name}`) ?? new SameNameGroup(scan);
}
