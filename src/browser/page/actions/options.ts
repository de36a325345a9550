import { ActionError, byIds, clean, focused, isWithin, normalizeName, selfAndAncestors } from "../dom.ts";
import { changeCount } from "../mutations.ts";
import { currentScan, rescan } from "../snapshot/refs.ts";
import { OPTION_ROLES } from "../snapshot/roles.ts";
import { isChecked } from "../snapshot/states.ts";
import type { Scan } from "../snapshot/types.ts";
import { isShown, scrolls } from "../snapshot/visibility.ts";
import { nextFrame, nextTask } from "../wait.ts";
import { dispatchChange, inspectField } from "./fields.ts";
import { describe, getTarget, lastTarget, type ResolvedTarget, setTarget } from "./targets.ts";

const LISTED = 20;

function listed(names: string[]): string {
  const more = names.length > LISTED ? `, and ${names.length - LISTED} more` : "";
  return (
    names
      .slice(0, LISTED)
      .map((name) => JSON.stringify(name))
      .join(", ") + more
  );
}

function nativeOption(select: HTMLSelectElement, wanted: string): HTMLOptionElement {
  const options = [...select.options];
  const tests: ((option: HTMLOptionElement) => boolean)[] = [
    ({ label }) => clean(label) === wanted,
    ({ value }) => value === wanted,
    ({ label }) => normalizeName(label) === normalizeName(wanted),
  ];
  const found = tests.map((test) => options.filter(test)).find((fits) => fits.length > 0) ?? [];
  const near = options.filter(({ label }) => wanted && normalizeName(label).includes(normalizeName(wanted)));
  const starts = near.filter(
    ({ label }) =>
      /^[^\p{L}\p{N}]*\s[(–—-]/u.test(clean(label).slice(wanted.length)) &&
      normalizeName(label).startsWith(normalizeName(wanted)),
  );
  const option =
    found.find((fit) => !fit.matches(":disabled")) ?? found[0] ?? (starts.length === 1 ? starts[0] : undefined);
  if (!option) {
    const names = (near.length > 0 ? near : options).map(({ label }) => clean(label));
    throw new ActionError(
      `${describe(select)} has no option ${JSON.stringify(wanted)}. It has ${listed(names) || "none"}.`,
    );
  }
  if (option.matches(":disabled"))
    throw new ActionError(`The option ${JSON.stringify(clean(option.label))} is disabled.`);
  return option;
}

/** A native list's popup is drawn outside the page, so its choice is set, and announced as the browser would. */
export function selectNative(values: string[]): string {
  const select = getTarget("target") as HTMLSelectElement;
  if (values.length !== 1 && !select.multiple) throw new ActionError(`${describe(select)} takes one option.`);
  const chosen = values.map((value) => nativeOption(select, value));
  select.focus({ preventScroll: true });
  for (const option of select.options) option.selected = chosen.includes(option);
  dispatchChange(select);
  return [...select.selectedOptions].map(({ label }) => clean(label)).join(", ");
}

/** Whether the target is a `<select>`, or the label or wrapper of one, which then becomes the target. */
export function isNativeList(): boolean {
  return inspectField().kind === "select";
}

let shownBefore = new Set<Element>();
/** The list has been scrolled through since it opened. */
let searched = false;
let focusedBefore: Element | undefined;

/** Selects the text of the field that filters the open list: the target itself, or one that opening it focused. */
export function focusFilter(): boolean {
  const target = lastTarget("target");
  if (target instanceof HTMLInputElement && !target.readOnly && focused() === focusedBefore) target.focus();
  const field = focused();
  if (!(field instanceof HTMLInputElement) || field.readOnly || !/^(text|search)$/.test(field.type)) return false;
  if (field === focusedBefore && !isWithin(field, target ?? field)) return false;
  field.select();
  return true;
}

/** Remembers what is visible, so that what opening a list adds can be told apart. Says whether it is open already. */
export function beforeOpening(): boolean {
  const element = getTarget("target");
  const scan = currentScan();
  shownBefore = new Set(scan.textParents);
  focusedBefore = focused();
  searched = false;
  return (
    element.getAttribute("aria-expanded") === "true" ||
    optionsIn(scan, [element]).length > 0 ||
    (element.getAttribute("aria-expanded") === null && optionsIn(scan, ownLists(element)).length > 0)
  );
}

interface Option {
  element: Element;
  names: string[];
}

function ownLists(element: Element): Element[] {
  return [...byIds(element, "aria-controls"), ...byIds(element, "aria-owns")].filter(isShown);
}

function optionsIn(scan: Scan, lists?: Element[]): Option[] {
  return scan.controls
    .filter(
      ({ role, element }) =>
        (OPTION_ROLES.has(role) || (lists && role === "radio")) &&
        (!lists || lists.some((list) => list.contains(element) || isWithin(element, list))),
    )
    .map(({ element, name, box }) => ({ element, names: [name, ...scan.texts.slice(box.from, box.to)] }));
}

/** The options of the target's list: those that it names or holds, else those that appeared when it was opened. */
function visibleOptions(): Option[] {
  const scan = currentScan();
  const target = lastTarget("target");
  const lists = target ? [target, ...ownLists(target)] : [];
  const own = optionsIn(scan, lists);
  if (own.length > 0) return own;
  const texts = scan.textParents.map((element, at) => ({ element, names: [scan.texts[at] as string] }));
  const isPane = target && scrolls(target).y;
  const fresh = texts.filter(({ element }) => !shownBefore.has(element) || (isPane && target.contains(element)));
  const declared = optionsIn(scan);
  const freshDeclared = declared.filter((option) => fresh.some(({ element }) => option.element.contains(element)));
  return [freshDeclared, fresh, declared].find((options) => options.length > 0) ?? [];
}

function pick(options: Option[], wanted: string): Option | undefined {
  const loose = normalizeName(wanted);
  return (
    options.find(({ names }) => names[0] === wanted) ??
    options.find(({ names }) => normalizeName(names[0] ?? "") === loose) ??
    options.find(
      ({ names }) =>
        names.length <= 3 &&
        normalizeName(names[1] ?? "") === loose &&
        names[0]?.startsWith(names[1] ?? "") &&
        !options.some((other) => other.names !== names && other.names[1] === names[1]),
    )
  );
}

/** Lets a virtual list draw the rows at its new position, without waiting for a frame if it can be helped. */
async function redraw(pane: Element): Promise<void> {
  const before = changeCount();
  pane.dispatchEvent(new Event("scroll"));
  await nextTask();
  await nextTask();
  if (changeCount() === before) await nextFrame();
}

function isAtEnd(pane: Element): boolean {
  return pane.scrollTop + pane.clientHeight >= pane.scrollHeight - 1;
}

let stateBeforeChoice = "";

function pageState(): string {
  const { texts, controls } = currentScan();
  return [...texts, ...controls.map(({ state }) => state)].join();
}

/** Whether the page shows no sign at all that an option was clicked. */
export function choiceIgnored(): boolean {
  return pageState() === stateBeforeChoice;
}

export type OptionSearch = { option: ResolvedTarget; chosen: boolean } | { seen: string; atEnd: boolean };

/** Looks for an option and makes it the other target. With a time limit, it also scrolls through the list, from the top unless `resume`. */
export async function findOption(wanted: string, limitMs: number, resume = false): Promise<OptionSearch> {
  const deadline = performance.now() + limitMs;
  const seen = new Set<string>();
  let pane: Element | undefined;
  rescan();
  for (let step = 0; ; step++) {
    const options = visibleOptions();
    const found = pick(options, wanted)?.element;
    if (found) {
      stateBeforeChoice = pageState();
      const inMultiple = found.closest('[aria-multiselectable="true"]') !== null;
      return {
        option: setTarget("other", found),
        chosen: isChecked(found) || (inMultiple && found.getAttribute("aria-selected") === "true"),
      };
    }
    for (const { names } of options) seen.add(names[0] ?? "");
    pane ??= selfAndAncestors(options.at(-1)?.element).find((at) => !at.matches("html, body") && scrolls(at).y);
    const from = pane?.scrollTop ?? 0;
    if (!pane || performance.now() >= deadline)
      return { seen: listed([...seen]), atEnd: !pane || (searched && isAtEnd(pane)) };
    const rewind = step === 0 && !resume && from > 0;
    pane.scrollTo({ top: rewind ? 0 : from + pane.clientHeight, behavior: "instant" });
    if (pane.scrollTop === from) return { seen: listed([...seen]), atEnd: true };
    searched = true;
    await redraw(pane);
  }
}
