import { changeCount } from "../changes.ts";
import type { Box, Control, Scan } from "./model.ts";
import { boxWithText, listRowOf, type Twins, twinsOf } from "./rows.ts";
import { isLarge, scanPage } from "./scan.ts";
import { stateOf } from "./states.ts";

/** How many vanished controls are remembered, in case an equivalent takes their place. */
const MISSING_LIMIT = 20_000;
const REUSE_MS = 10_000;
/** With these, another name means another thing. A button's name changes with its state. */
const NAMED_FOR_GOOD = new Set(["link", "option", "treeitem", "checkbox", "radio", "draggable"]);

/** What a ref stands for. It outlives an element that is rendered anew, and leaves one that is put to another use. */
export interface Identity {
  ref?: number;
  element: Element | undefined;
  role: string;
  name: string;
  /** How to know it again, once it is out of sight. */
  trace?: { place: string; label: string | undefined; alone: boolean };
}

const identities = new WeakMap<Element, Identity>();
const byRef = new Map<number, Identity>();
const missing = new Set<Identity>();
let latest:
  | {
      scan: Scan;
      changes: number;
      at: number;
      address: string;
      controls: Map<Element, Control>;
      hrefs: Map<Element, string | null>;
    }
  | undefined;

const withoutNumbers = (text: string): string => text.replace(/\d+/g, "");

function placeOf(scan: Scan, { box, element }: Control, href = element.getAttribute("href")): string {
  let tags = "";
  let heading: string | undefined;
  for (let at: Box | undefined = box.parent; at && at.element !== document.body; at = at.parent) {
    tags += `<${at.element.localName}`;
    heading ??= at.heading;
  }
  return href && href !== "#" ? `${tags} ${href}` : `${tags} ${scan.path} ${withoutNumbers(heading ?? "")}`;
}

function nearbyTexts(scan: Scan, control: Control): string[] {
  const { from, to } = listRowOf(control) ?? boxWithText(control);
  return scan.texts.slice(from, Math.min(to, from + 12));
}

function areSame(texts: string[], others: string[]): boolean {
  return texts.length === others.length && texts.every((text, at) => text === others[at]);
}

/** Finds the elements that the page has kept and now uses for something else, as virtual lists do. */
function findReused(before: NonNullable<typeof latest>, scan: Scan): Set<Element> {
  const reused = new Set<Element>();
  const moved = new Map<Twins, Control[]>();
  const sameTexts = areSame(before.scan.texts, scan.texts);
  for (const control of scan.controls) {
    const old = before.controls.get(control.element);
    if (!old || (sameTexts && old.name === control.name && old.box.from === control.box.from)) continue;
    if (old.name === control.name && areSame(nearbyTexts(before.scan, old), nearbyTexts(scan, control))) continue;
    const twins = twinsOf(before.scan, old);
    if (old.name !== control.name) {
      const href = control.element.getAttribute("href");
      const sameLink = href !== null && href === before.hrefs.get(control.element);
      const tookName = twins.controls.length === 1 && twinsOf(before.scan, control).controls.length === 1;
      if (!sameLink && (NAMED_FOR_GOOD.has(old.role) || tookName)) reused.add(control.element);
    } else {
      const label = twins.labelOf(old);
      const row = twinsOf(scan, control).rowOf(control);
      if (label === undefined || row.includes(label)) continue;
      if (twins.controls.length > 1)
        moved
          .set(twins, moved.get(twins) ?? [])
          .get(twins)
          ?.push(control);
      else if (
        listRowOf(old) &&
        !row.some((text) => twins.rowOf(old).map(withoutNumbers).includes(withoutNumbers(text)))
      ) {
        reused.add(control.element);
      }
    }
  }
  for (const [twins, controls] of moved) {
    // One row that changed, in a list that is otherwise as it was, has been edited.
    const edited =
      controls.length === 1 && twinsOf(scan, controls[0] as Control).controls.length === twins.controls.length;
    if (!edited) for (const { element } of controls) reused.add(element);
  }
  return reused;
}

function retire(before: NonNullable<typeof latest>, present: Map<Element, Control>, reused: Set<Element>): void {
  for (const [element, control] of before.controls) {
    const identity = identities.get(element);
    if (!identity || (present.has(element) && !reused.has(element))) continue;
    const twins = twinsOf(before.scan, control);
    const alone = twins.controls.length === 1;
    const label = !alone || listRowOf(control) ? twins.labelOf(control) : undefined;
    identity.trace = { place: placeOf(before.scan, control, before.hrefs.get(element)), label, alone };
    missing.add(identity);
    if (!reused.has(element)) continue;
    identity.element = undefined;
    identities.delete(element);
  }
  for (const identity of missing) {
    if (missing.size <= MISSING_LIMIT) break;
    missing.delete(identity);
    if (!identity.element?.isConnected) byRef.delete(identity.ref ?? 0);
  }
}

/** Gives each vanished control's identity to the one new control, if there is just one, that stands in its place. */
function heal(scan: Scan): void {
  for (const identity of [...missing].reverse()) {
    const { trace } = identity;
    if (!trace || identity.element?.isConnected) continue;
    if (identity.element) identities.delete(identity.element);
    identity.element = undefined;
    const twins = twinsOf(scan, identity);
    const candidates = trace.label === undefined ? twins.controls : twins.withText(trace.label);
    const [heir] = candidates;
    if (!heir || candidates.length > 1 || (trace.label === undefined && !trace.alone)) continue;
    if (identities.has(heir.element) || placeOf(scan, heir) !== trace.place) continue;
    identity.element = heir.element;
    identities.set(heir.element, identity);
  }
}

export function rescan(): Scan {
  const scan = scanPage();
  const controls = new Map(scan.controls.map((control) => [control.element, control]));
  if (latest) retire(latest, controls, findReused(latest, scan));
  heal(scan);
  const hrefs = new Map<Element, string | null>();
  for (const { element, role, name } of scan.controls) {
    const identity = Object.assign(identities.get(element) ?? { element }, { role, name });
    identities.set(element, identity);
    missing.delete(identity);
    hrefs.set(element, element.getAttribute("href"));
  }
  latest = { scan, changes: changeCount(), at: performance.now(), address: location.href, controls, hrefs };
  return scan;
}

/** The last scan, unless the page has changed since. */
export function currentScan(): Scan {
  return latest?.changes === changeCount() ? latest.scan : rescan();
}

/**
 * A scan for a view. A script can change a field's value or a style rule with no sign, so a small page is always
 * walked again. A large one that shows no sign of change only has its fields read again.
 */
export function freshScan(): Scan {
  const recent = latest && performance.now() - latest.at < REUSE_MS && latest.address === location.href;
  if (!recent || !isLarge() || document.getAnimations().length > 0) return rescan();
  const scan = currentScan();
  for (const control of scan.controls) {
    if (control.role !== "link" && control.role !== "button")
      control.state = stateOf(control.element, control.role, control.words ?? "");
  }
  return scan;
}

/** As of the last scan. */
export function controlOf(element: Element | undefined): Control | undefined {
  return element && latest?.controls.get(element);
}

export function identityOf(element: Element): Identity | undefined {
  return identities.get(element);
}

export function identityByRef(ref: number): Identity | undefined {
  return byRef.get(ref);
}

/** Numbers the scan's controls that have no ref yet, from `next` on. */
export function giveRefs(scan: Scan, next: number): void {
  for (const item of scan.items) {
    const identity = item.kind === "control" ? identities.get(item.element) : undefined;
    if (!identity || identity.ref !== undefined) continue;
    identity.ref = next++;
    byRef.set(identity.ref, identity);
  }
}

export function countWithoutRefs(scan: Scan): number {
  return scan.controls.reduce((count, { element }) => count + Number(identities.get(element)?.ref === undefined), 0);
}
