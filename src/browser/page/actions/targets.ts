import type { TargetRow } from "../../../core/targets.ts";
import { ActionError, clean, normalizeName, renderedText } from "../dom.ts";
import {
  controlOf,
  currentScan,
  lastScan,
  type RefEntry,
  refEntryByNumber,
  refEntryOf,
  scanAround,
} from "../snapshot/refs.ts";
import { nameLine, refLine } from "../snapshot/render.ts";
import { listRowOf, type SameNameGroup, sameNameGroup } from "../snapshot/rows.ts";
import type { Control } from "../snapshot/types.ts";
import { isRecord } from "./aliases.ts";
import { type Point, pointsOn } from "./geometry.ts";
import { findMatches, findNearMatches, type Query } from "./match.ts";

const LISTED_CANDIDATES = 8;
const LISTED_NEAR = 5;
const ROW_CELLS = 16;
const DESCRIBED_CHARS = 200;

/** The elements that the action under way works on. */
export type TargetSlot = "target" | "other";

/** The target is gone, and nothing equivalent stands in its place. */
export class TargetDetached extends ActionError {}

export interface ResolvedTarget {
  /** Such as `button "Save"`. */
  label: string;
  /** Finds it again with no ref: the query, and its place among this frame's matches. Only a control has one. */
  again?: { role: string; name: string; within?: string; index: number; count: number };
  row?: TargetRow;
}

const slots = new Map<TargetSlot, Pick<RefEntry, "element">>();
let matches: Element[] = [];

/** An element as a snapshot would show it, or else by its tag and words. */
export function describe(element: Element): string {
  const control = controlOf(element);
  if (control) return refEntryOf(element)?.ref === undefined ? nameLine(control) : refLine(control);
  const id = element.getAttribute("id") ? `#${element.getAttribute("id")}` : "";
  const tag = `<${element.localName}${id || (element.classList[0] ? `.${element.classList[0]}` : "")}>`;
  const lines =
    element instanceof HTMLElement && !element.matches("html, body") ? renderedText(element).split("\n") : [];
  const words = clean(element.getAttribute("aria-label") ?? element.getAttribute("title") ?? lines.find(clean));
  return words && words.length <= DESCRIBED_CHARS ? `${tag} ${JSON.stringify(words)}` : tag;
}

export function setTarget(slot: TargetSlot, element: Element): ResolvedTarget {
  const control = controlOf(element);
  slots.set(slot, (control && refEntryOf(element)) ?? { element });
  if (!control) return { label: describe(element) };
  const { role, name } = control;
  const group = sameNameGroup(lastScan(), control);
  const within = group.controls.length > 1 ? group.labelOf(control) : undefined;
  const candidates = within === undefined ? group.controls.map((member) => member.element) : [element];
  return {
    label: nameLine(control),
    again: { role, name, within, index: candidates.indexOf(element), count: candidates.length },
    row: rowOf(control, group),
  };
}

/** What a flow needs, to tell which record a control belongs to. */
function rowOf(control: Control, group: SameNameGroup): TargetRow | undefined {
  const row = listRowOf(control);
  if (row?.element.matches('dialog, [role$="dialog"]') || (!row && group.controls.length === 1)) return undefined;
  const own = group
    .rowOf(control)
    .filter((text) => text.length <= DESCRIBED_CHARS && group.withText(text).length === 1);
  const cells = [...own, ...(row && control.role === "link" ? [control.name] : [])].slice(-ROW_CELLS);
  const tr = row?.element instanceof HTMLTableRowElement ? row.element : undefined;
  const headers = tr?.closest("table")?.tHead?.rows[0]?.cells;
  const columns = [...(tr?.cells ?? [])].map((cell, at) => [
    clean(cell.textContent),
    clean(headers?.[at]?.textContent),
  ]);
  const hasTwin = group.controls.some((other) => other !== control && row && listRowOf(other)?.parent === row.parent);
  return {
    cells,
    label: group.labelOf(control),
    columns: Object.fromEntries(columns.filter(([text = "", header]) => header && cells.includes(text))),
    inTable: tr !== undefined,
    isRecord: hasTwin || isRecord(control) || Boolean(headers && !tr?.closest("thead")),
  };
}

export function setTargetByRef(slot: TargetSlot, ref: number): ResolvedTarget {
  scanAround(refEntryByNumber(ref)?.element);
  const entry = refEntryByNumber(ref);
  if (!entry?.element?.isConnected) {
    if (entry && lastScan().modal)
      throw new TargetDetached(`${nameLine(entry)}, unless it is behind the modal dialog,`);
    const label = entry?.fingerprint?.label;
    throw new TargetDetached(entry ? `${nameLine(entry)}${label ? ` in ${JSON.stringify(label)}` : ""}` : "");
  }
  const target = setTarget(slot, entry.element);
  slots.set(slot, entry);
  return { ...target, label: nameLine(entry) };
}

export function match(query: Query): { rank: number; count: number } {
  const found = findMatches(query);
  matches = found.elements;
  return { rank: found.rank, count: matches.length };
}

export function setTargetByMatch(slot: TargetSlot, index: number): ResolvedTarget {
  return setTarget(slot, matches[index] as Element);
}

/** Scrolls to the last query's first match, and gives a point on it. */
export function pointOfMatch(): Point | undefined {
  matches[0]?.scrollIntoView({ block: "center", behavior: "instant" });
  return matches[0] && pointsOn(matches[0]).next().value;
}

/** With what tells it from others of its name: the text of its row that is most like `near`, if one is. */
function describeInRow(element: Element, near?: string): string {
  const control = controlOf(element);
  const group = control && sameNameGroup(currentScan(), control);
  if (!group || !(group.controls.length > 1 || listRowOf(control))) return describe(element);
  const like = near && group.rowOf(control).find((text) => normalizeName(text).includes(normalizeName(near)));
  // A text that another row has too would not work as a target.
  const label = like && group.withText(like).length === 1 ? like : group.labelOf(control);
  return `${describe(element)}${label && label.length <= DESCRIBED_CHARS ? ` in ${JSON.stringify(label)}` : ""}`;
}

/** The last query's matches. */
export function listMatches(): string[] {
  return matches.slice(0, LISTED_CANDIDATES).map((element) => describeInRow(element));
}

/** What may help with a query that matched nothing. */
export function explainMiss(query: Query): { near: string[]; modal: boolean } {
  const near = findNearMatches(query)
    .slice(0, LISTED_NEAR)
    .map((element) => describeInRow(element, query.within));
  return { near, modal: currentScan().modal };
}

/** The element as it was last known, without looking for a new one in its place. */
export function lastTarget(slot: TargetSlot): Element | undefined {
  return slots.get(slot)?.element;
}

export function getTarget(slot: TargetSlot): Element {
  scanAround(lastTarget(slot));
  const element = lastTarget(slot);
  if (!element?.isConnected) throw new TargetDetached("");
  return element;
}
