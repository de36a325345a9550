import { ActionError, clean, renderedText } from "../dom.ts";
import { controlOf, currentScan, type RefEntry, refEntryByNumber, refEntryOf } from "../snapshot/refs.ts";
import { controlLine, nameLine } from "../snapshot/render.ts";
import { listRowOf, sameNameGroup } from "../snapshot/rows.ts";
import { findMatches, type Query } from "./match.ts";

const LISTED_CANDIDATES = 8;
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
}

const slots = new Map<TargetSlot, Pick<RefEntry, "element">>();
let matches: Element[] = [];

/** An element as a snapshot would show it, or else by its tag and words. */
export function describe(element: Element): string {
  const control = controlOf(element);
  if (control)
    return refEntryOf(element)?.ref === undefined ? nameLine(control) : controlLine({ ...control, state: "" });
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
  const group = sameNameGroup(currentScan(), control);
  const within = group.controls.length > 1 ? group.labelOf(control) : undefined;
  const candidates = within === undefined ? group.controls.map((member) => member.element) : [element];
  return {
    label: nameLine(control),
    again: { role, name, within, index: candidates.indexOf(element), count: candidates.length },
  };
}

export function setTargetByRef(slot: TargetSlot, ref: number): ResolvedTarget {
  currentScan();
  const entry = refEntryByNumber(ref);
  if (!entry?.element?.isConnected) {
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

/** The last query's matches, each with what tells it from the others. */
export function listMatches(): string[] {
  const scan = currentScan();
  return matches.slice(0, LISTED_CANDIDATES).map((element) => {
    const control = controlOf(element);
    const group = control && sameNameGroup(scan, control);
    const label = group && (group.controls.length > 1 || listRowOf(control)) ? group.labelOf(control) : undefined;
    return `${describe(element)}${label ? ` in ${JSON.stringify(label)}` : ""}`;
  });
}

/** The element as it was last known, without looking for a new one in its place. */
export function lastTarget(slot: TargetSlot): Element | undefined {
  return slots.get(slot)?.element;
}

export function getTarget(slot: TargetSlot): Element {
  currentScan();
  const element = lastTarget(slot);
  if (!element?.isConnected) throw new TargetDetached("");
  return element;
}
