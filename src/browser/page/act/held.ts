import { clean, Refusal, renderedText } from "../dom.ts";
import { controlOf, currentScan, type Identity, identityByRef, identityOf } from "../see/identity.ts";
import { controlLine, nameLine } from "../see/lines.ts";
import { listRowOf, twinsOf } from "../see/rows.ts";
import { findMatches, type Query } from "./match.ts";

const LISTED_CANDIDATES = 8;
const DESCRIBED_CHARS = 200;

/** The elements that the action under way works on. */
export type Slot = "target" | "other";

/** The target is gone, and nothing equivalent stands in its place. */
export class Gone extends Refusal {}

export interface Held {
  /** Such as `button "Save"`. */
  label: string;
  /** Finds it again with no ref: the query, and its place among this frame's matches. Only a control has one. */
  again?: { role: string; name: string; within?: string; index: number; count: number };
}

const slots = new Map<Slot, Pick<Identity, "element">>();
let matches: Element[] = [];

/** An element as a view would show it, or else by its tag and words. */
export function describe(element: Element): string {
  const control = controlOf(element);
  if (control)
    return identityOf(element)?.ref === undefined ? nameLine(control) : controlLine({ ...control, state: "" });
  const id = element.getAttribute("id") ? `#${element.getAttribute("id")}` : "";
  const tag = `<${element.localName}${id || (element.classList[0] ? `.${element.classList[0]}` : "")}>`;
  const lines =
    element instanceof HTMLElement && !element.matches("html, body") ? renderedText(element).split("\n") : [];
  const words = clean(element.getAttribute("aria-label") ?? element.getAttribute("title") ?? lines.find(clean));
  return words && words.length <= DESCRIBED_CHARS ? `${tag} ${JSON.stringify(words)}` : tag;
}

export function holdElement(slot: Slot, element: Element): Held {
  const control = controlOf(element);
  slots.set(slot, (control && identityOf(element)) ?? { element });
  if (!control) return { label: describe(element) };
  const { role, name } = control;
  const twins = twinsOf(currentScan(), control);
  const within = twins.controls.length > 1 ? twins.labelOf(control) : undefined;
  const rivals = within === undefined ? twins.controls.map((twin) => twin.element) : [element];
  return {
    label: nameLine(control),
    again: { role, name, within, index: rivals.indexOf(element), count: rivals.length },
  };
}

export function holdRef(slot: Slot, ref: number): Held {
  currentScan();
  const identity = identityByRef(ref);
  if (!identity?.element?.isConnected) {
    const label = identity?.trace?.label;
    throw new Gone(identity ? `${nameLine(identity)}${label ? ` in ${JSON.stringify(label)}` : ""}` : "");
  }
  const held = holdElement(slot, identity.element);
  slots.set(slot, identity);
  return { ...held, label: nameLine(identity) };
}

export function match(query: Query): { rank: number; count: number } {
  const found = findMatches(query);
  matches = found.elements;
  return { rank: found.rank, count: matches.length };
}

export function holdMatch(slot: Slot, index: number): Held {
  return holdElement(slot, matches[index] as Element);
}

/** The last query's matches, each with what tells it from the others. */
export function listMatches(): string[] {
  const scan = currentScan();
  return matches.slice(0, LISTED_CANDIDATES).map((element) => {
    const control = controlOf(element);
    const twins = control && twinsOf(scan, control);
    const label = twins && (twins.controls.length > 1 || listRowOf(control)) ? twins.labelOf(control) : undefined;
    return `${describe(element)}${label ? ` in ${JSON.stringify(label)}` : ""}`;
  });
}

/** The element as it was last known, without looking for a new one in its place. */
export function lastHeld(slot: Slot): Element | undefined {
  return slots.get(slot)?.element;
}

export function held(slot: Slot): Element {
  currentScan();
  const element = lastHeld(slot);
  if (!element?.isConnected) throw new Gone("");
  return element;
}
