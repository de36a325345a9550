import { changeCount, forgetMutations, hasMutated, recordChange } from "../mutations.ts";
import { boxWithText, listRowOf, type SameNameGroup, sameNameGroup } from "./rows.ts";
import { scanPage } from "./scan.ts";
import { stateOf } from "./states.ts";
import type { Box, Control, Scan } from "./types.ts";

/** How many vanished controls are remembered, in case an equivalent takes their place. */
const MISSING_LIMIT = 20_000;
const SLOW_SCAN_MS = 10;
const PANE_ROLES = new Set(["scrollable", "listbox"]);
/** For these roles, a new name means a different control. A button, by contrast, may be renamed as its state changes. */
const STABLE_NAME_ROLES = new Set(["link", "option", "treeitem", "checkbox", "radio", "draggable"]);

/** What a ref points to. It follows a control that is rendered again, and drops an element that the page reuses. */
export interface RefEntry {
  ref?: number;
  element: Element | undefined;
  role: string;
  name: string;
  /** Used to recognise the control if it disappears and comes back. */
  fingerprint?: { place: string; label: string | undefined; row: string[]; alone: boolean; stem: string };
}

const entries = new WeakMap<Element, RefEntry>();
const byRef = new Map<number, RefEntry>();
const missing = new Set<RefEntry>();
let latest:
  | {
      scan: Scan;
      changes: number;
      /** How long it took. */
      ms: number;
      address: string;
      controls: Map<Element, Control>;
      hrefs: Map<Element, string | null>;
    }
  | undefined;

let restyles: number | undefined;
let stylesChecked = false;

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

/** Its role and name, without a count in a badge: "Inbox 19" that becomes "Inbox 18" is the same thing. */
function stemOf({ texts, textParents }: Scan, { role, name, box: { from, to } }: Control): string {
  const last = to - from > 1 ? (texts[to - 1] as string) : "";
  const isCount =
    /^\(?\d+\)?$/.test(last) &&
    name.endsWith(last) &&
    /count|badge/i.test(textParents[to - 1]?.getAttribute("class") ?? "");
  return `${role} ${isCount ? name.slice(0, -last.length).trim() : name}`;
}

function nearbyTexts(scan: Scan, control: Control): string[] {
  const { from, to } = listRowOf(control) ?? boxWithText(control);
  return scan.texts.slice(from, Math.min(to, from + 12));
}

function areSame(texts: string[], others: string[]): boolean {
  return texts.length === others.length && texts.every((text, at) => text === others[at]);
}

/** An edit changes a cell or two. A row that shares little but its label, such as a sender, is another item. */
function isSameItem(row: string[], other: string[]): boolean {
  const kept = new Set(other.map(withoutNumbers));
  return row.filter((text) => !kept.has(withoutNumbers(text))).length <= Math.max(1, row.length / 3);
}

/** Finds the elements that the page has kept and now uses for something else, as virtual lists do. */
function findReused(before: NonNullable<typeof latest>, scan: Scan): Set<Element> {
  const reused = new Set<Element>();
  const moved: { group: SameNameGroup; control: Control }[] = [];
  const sameTexts = areSame(before.scan.texts, scan.texts);
  for (const control of scan.controls) {
    const old = before.controls.get(control.element);
    if (!old || (sameTexts && old.name === control.name && old.box.from === control.box.from)) continue;
    if (old.name === control.name && areSame(nearbyTexts(before.scan, old), nearbyTexts(scan, control))) continue;
    const group = sameNameGroup(before.scan, old);
    if (old.name !== control.name) {
      const href = control.element.getAttribute("href");
      const sameLink = href !== null && href === before.hrefs.get(control.element);
      const tookName = group.controls.length === 1 && sameNameGroup(before.scan, control).controls.length === 1;
      if (!sameLink && (STABLE_NAME_ROLES.has(old.role) || tookName)) reused.add(control.element);
    } else {
      const label = group.labelOf(old);
      const row = sameNameGroup(scan, control).rowOf(control);
      if (label === undefined || row.includes(label)) continue;
      if (group.controls.length > 1) moved.push({ group, control });
      else if (
        listRowOf(old) &&
        // The text around a combobox is its value, so it is expected to change.
        old.role !== "combobox" &&
        !row.some((text) => group.rowOf(old).map(withoutNumbers).includes(withoutNumbers(text)))
      ) {
        reused.add(control.element);
      }
    }
  }
  for (const [group, members] of Map.groupBy(moved, ({ group }) => group)) {
    const controls = members.map(({ control }) => control);
    // One row that changed, in a list that is otherwise as it was, has been edited.
    const edited =
      controls.length === 1 && sameNameGroup(scan, controls[0] as Control).controls.length === group.controls.length;
    if (!edited) for (const { element } of controls) reused.add(element);
  }
  return reused;
}

function markMissing(before: NonNullable<typeof latest>, present: Map<Element, Control>, reused: Set<Element>): void {
  for (const [element, control] of before.controls) {
    const entry = entries.get(element);
    if (!entry || (present.has(element) && !reused.has(element))) continue;
    const group = sameNameGroup(before.scan, control);
    const alone = group.controls.length === 1;
    const label = !alone || listRowOf(control) ? group.labelOf(control) : undefined;
    entry.fingerprint = {
      place: placeOf(before.scan, control, before.hrefs.get(element)),
      label,
      row: label !== undefined && listRowOf(control) ? group.rowOf(control) : [],
      alone,
      stem: stemOf(before.scan, control),
    };
    missing.add(entry);
    if (!reused.has(element)) continue;
    entry.element = undefined;
    entries.delete(element);
  }
  for (const entry of missing) {
    if (missing.size <= MISSING_LIMIT) break;
    missing.delete(entry);
    if (!entry.element?.isConnected) byRef.delete(entry.ref ?? 0);
  }
}

/** Gives each vanished control's ref to the one new control, if there is just one, that stands in its place. */
function reattachRefs(scan: Scan): void {
  let byStem: Map<string, Control[]> | undefined;
  for (const entry of [...missing].reverse()) {
    const { fingerprint } = entry;
    if (!fingerprint || entry.element?.isConnected) continue;
    if (entry.element) entries.delete(entry.element);
    entry.element = undefined;
    let group = sameNameGroup(scan, entry);
    if (group.controls.length === 0 && fingerprint.alone) {
      byStem ??= Map.groupBy(scan.controls, (control) => stemOf(scan, control));
      const [only, another] = byStem.get(fingerprint.stem) ?? [];
      if (only && !another) group = sameNameGroup(scan, only);
    }
    const candidates = fingerprint.label === undefined ? group.controls : group.withText(fingerprint.label);
    const [replacement] = candidates;
    if (!replacement || candidates.length > 1 || (fingerprint.label === undefined && !fingerprint.alone)) continue;
    if (entries.has(replacement.element) || placeOf(scan, replacement) !== fingerprint.place) continue;
    if (fingerprint.row.length > 0 && !isSameItem(fingerprint.row, group.rowOf(replacement))) continue;
    entry.element = replacement.element;
    entries.set(replacement.element, entry);
  }
}

export function rescan(): Scan {
  const began = performance.now();
  const scan = scanPage();
  const controls = new Map(scan.controls.map((control) => [control.element, control]));
  if (latest) markMissing(latest, controls, findReused(latest, scan));
  reattachRefs(scan);
  const hrefs = new Map<Element, string | null>();
  for (const { element, role, name } of scan.controls) {
    const entry = Object.assign(entries.get(element) ?? { element }, { role, name });
    entries.set(element, entry);
    missing.delete(entry);
    hrefs.set(element, element.getAttribute("href"));
  }
  latest = { scan, changes: changeCount(), ms: performance.now() - began, address: location.href, controls, hrefs };
  forgetMutations();
  return scan;
}

/** The last scan, unless the page has changed since. */
export function currentScan(): Scan {
  return latest?.changes === changeCount() ? latest.scan : rescan();
}

/** Reuses a slow scan if the element's row is unchanged, so that a busy page is not scanned at each step of an action. */
export function scanAround(element: Element | undefined): Scan {
  const control = controlOf(element);
  if (!latest || latest.ms < SLOW_SCAN_MS || !control?.element.isConnected) return currentScan();
  return hasMutated(listRowOf(control)?.element ?? control.element) ? currentScan() : latest.scan;
}

/** Takes Chromium's count of style and layout passes, which alone shows that a script has edited a style rule. */
export function setRestyleCount(count: number): void {
  if (count !== restyles) recordChange();
  restyles = count;
  stylesChecked = true;
}

/** A scan for a snapshot. The last is reused only if styles were just checked. Field states are always read again. */
export function freshScan(): Scan {
  const reusable = stylesChecked && latest?.address === location.href && document.getAnimations().length === 0;
  stylesChecked = false;
  if (!reusable) return rescan();
  const scan = currentScan();
  for (const control of scan.controls)
    if (control.role !== "link" && control.role !== "button") control.state = stateOf(control);
  return scan;
}

export function lastScan(): Scan {
  return latest?.scan ?? rescan();
}

/** The elements of the last scan that may scroll. */
export function scannedPanes(): Element[] {
  return latest?.scan.controls.filter(({ role }) => PANE_ROLES.has(role)).map(({ element }) => element) ?? [];
}

/** As of the last scan. */
export function controlOf(element: Element | undefined): Control | undefined {
  return element && latest?.controls.get(element);
}

export function refEntryOf(element: Element): RefEntry | undefined {
  return entries.get(element);
}

export function refEntryByNumber(ref: number): RefEntry | undefined {
  return byRef.get(ref);
}

/** Numbers the scan's controls that have no ref yet, from `next` on. */
export function assignRefs(scan: Scan, next: number): void {
  for (const item of scan.items) {
    const entry = item.kind === "control" ? entries.get(item.element) : undefined;
    if (!entry || entry.ref !== undefined) continue;
    entry.ref = next++;
    byRef.set(entry.ref, entry);
  }
}

export function countWithoutRefs(scan: Scan): number {
  return scan.controls.reduce((count, { element }) => count + Number(entries.get(element)?.ref === undefined), 0);
}
