// Lists that a page draws itself: opening them, and finding an option in them.
import { ActionError, byIds, focused, foldText, isWithin, selfAndAncestors } from "../dom.ts";
import { changeCount } from "../mutations.ts";
import { phrasesIn, standsApart } from "../snapshot/phrases.ts";
import { controlOf, currentScan, rescan } from "../snapshot/refs.ts";
import { OPTION_ROLES } from "../snapshot/roles.ts";
import { isChecked } from "../snapshot/states.ts";
import type { Box, Scan } from "../snapshot/types.ts";
import { isShown, scrolls } from "../snapshot/visibility.ts";
import { nextFrame, nextTask } from "../wait.ts";
import { recordFormsOf } from "./aliases.ts";
import { beforeChoosing, noteOptions, pageState, refusedChoice } from "./chosen-value.ts";
import { listed } from "./option-names.ts";
import { getTarget, lastTarget, type ResolvedTarget, setTarget } from "./targets.ts";
import { toggleFor } from "./toggles.ts";

const CONFIRMS = /^(apply|save|ok|done|confirm|add|update|submit)\b/i;

/** Unset in a document where no list has been opened. */
let modalBefore: boolean | undefined;
/** The popup or list of the option that was found last. */
let lastList: Element | undefined;
let shownBefore = new Set<Element>();
/** The list has been scrolled through since it opened. */
let searched = false;
let focusedBefore: Element | undefined;

/** Selects the text of the field that filters the open list: the target itself, or one that opening it focused. */
export function focusFilter(): boolean {
  const target = lastTarget("target");
  if (target instanceof HTMLInputElement && !target.readOnly && focused() === focusedBefore) target.focus();
  const field = focused();
  const isField = field instanceof HTMLInputElement || field instanceof HTMLTextAreaElement;
  if (!isField || field.readOnly || !/^(text|search|textarea)$/.test(field.type)) return false;
  if (field === focusedBefore && !isWithin(field, target ?? field)) return false;
  field.select();
  return true;
}

export function blur(): void {
  (focused() as HTMLElement | undefined)?.blur();
}

function floats(element: Element): boolean {
  return /^(absolute|fixed)$/.test(getComputedStyle(element).position);
}

/** What hangs above or below the target, from within its wrapper. */
function popupsOf(target: Element | undefined): Element[] {
  if (!target?.isConnected) return [];
  const { top, bottom, left, right } = target.getBoundingClientRect();
  const candidates = selfAndAncestors(target)
    .slice(0, 3)
    .flatMap((at) => (at.childElementCount <= 8 ? [...at.children] : []));
  return candidates.filter((popup) => {
    if (popup.contains(target) || !floats(popup) || !popup.textContent.trim()) return false;
    const rect = popup.getBoundingClientRect();
    const hangs =
      rect.bottom > bottom + 10
        ? Math.abs(rect.top - bottom) < 30
        : rect.top < top - 10 && Math.abs(rect.bottom - top) < 30;
    return (
      hangs &&
      rect.left < right &&
      rect.right > left &&
      !popup.matches('label, [role="tooltip"], [role="alert"]') &&
      isShown(popup)
    );
  });
}

/** Whether the list that the last option was in is still to be seen. */
function staysOpen(): boolean {
  const shown =
    lastList?.isConnected &&
    isShown(lastList) &&
    currentScan().textParents.some((parent) => lastList?.contains(parent));
  return Boolean(shown) || popupsOf(lastTarget("target")).length > 0;
}

/** Remembers what is visible, so that what opening a list adds can be told apart. Says whether it is open already. */
export function beforeOpening(first: boolean): boolean {
  const scan = currentScan();
  searched = false;
  const expanded = lastTarget("target")?.getAttribute("aria-expanded") ?? null;
  if (!first && expanded !== "false" && staysOpen()) return true;
  const element = getTarget("target");
  shownBefore = new Set(scan.textParents);
  focusedBefore = focused();
  if (first) modalBefore = scan.modal;
  if (first) beforeChoosing();
  lastList = undefined;
  return (
    expanded === "true" ||
    optionsIn(scan, [element]).length > 0 ||
    (expanded === null &&
      (optionsIn(scan, ownLists(element)).length > 0 ||
        popupsOf(element).some(
          (popup) => textsIn(scan, popup).length > 1 || controlOf(popup.firstElementChild ?? popup),
        )))
  );
}

interface Option {
  element: Element;
  name: string;
  /** Its first words, if a description stands apart from them. */
  title?: string;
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
    .map(({ element, name, box }) => ({ element, name, title: titleOf(scan, box) }));
}

/** What follows closely in the same line is part of the name, however it is marked up. */
function titleOf(scan: Scan, { from, to }: Box): string | undefined {
  const [first, second] = phrasesIn(scan, from, Math.min(to, from + 8));
  return second && standsApart(scan, second.from) ? first?.text : undefined;
}

/** Each phrase as an option. If it is part of a control's name, the option has all of that name. */
function textsIn(scan: Scan, container?: Element): Option[] {
  return phrasesIn(scan).flatMap(({ text, from, to }) => {
    let element = scan.textParents[from] as Element;
    if (container && !container.contains(element)) return [];
    while (element.parentElement && !element.contains(scan.textParents[to - 1] as Element))
      element = element.parentElement;
    const control =
      controlOf(element.closest("label")?.control ?? undefined) ??
      selfAndAncestors(element)
        .slice(0, 4)
        .map(controlOf)
        .find((at) => at && at.role !== "scrollable");
    if (!control?.name.includes(text)) return { element, name: text };
    return { element, name: control.name, title: titleOf(scan, control.box) };
  });
}

/** The options of the target's list: those that it names or holds, else those that appeared when it was opened. */
function visibleOptions(): Option[] {
  const scan = currentScan();
  const target = lastTarget("target");
  const lists = target ? [target, ...ownLists(target)] : [];
  const own = optionsIn(scan, lists);
  if (own.length > 0) return own;
  const hanging = popupsOf(target).flatMap((popup) => textsIn(scan, popup));
  if (hanging.length > 0) return hanging;
  const texts = textsIn(scan);
  const wasShown = (element: Element): boolean =>
    shownBefore.has(element) || shownBefore.has(element.firstElementChild as Element);
  const isPane = target && scrolls(target).y;
  const fresh = texts.filter(({ element }) => !wasShown(element) || (isPane && target.contains(element)));
  const declared = optionsIn(scan);
  const aroundFresh = new Set(
    declared.length > 0 ? fresh.flatMap(({ element }) => selfAndAncestors(element).slice(0, 6)) : [],
  );
  const freshDeclared = declared.filter(({ element }) => aroundFresh.has(element));
  return [freshDeclared, fresh, declared].find((options) => options.length > 0) ?? [];
}

function pick(options: Option[], wanted: string): Option | undefined {
  const fits = (text = ""): boolean => recordFormsOf(text).includes(foldText(wanted));
  const titled = options.filter(({ title }) => fits(title));
  return (
    options.find(({ name }) => name === wanted) ??
    options.find(({ name }) => fits(name)) ??
    (new Set(titled.map(({ name }) => name)).size === 1 ? titled[0] : undefined)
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

let stateBeforeClick = "";

function listAndPageState(): string {
  return pageState() + lastList?.innerHTML;
}

/** What the click on an option did: nothing that can be seen, a tick in a list of several choices, or something else. */
export function clickEffect(): "none" | "ticked" | "other" {
  const option = lastTarget("other");
  if (listAndPageState() === stateBeforeClick) return "none";
  return option?.isConnected && isChosen(option) ? "ticked" : "other";
}

export function checkChoice(names: string[]): { shown?: string } | undefined {
  // A menu runs commands, and has no value to show.
  return lastTarget("other")?.closest('[role="menuitem"]') ? undefined : refusedChoice(names, lastList);
}

/** Whether a click would take the option out of a list of several choices. */
function isChosen(option: Element): boolean {
  const toggle = toggleFor(option);
  if (toggle) return isChecked(toggle);
  const item = selfAndAncestors(option).slice(0, 3);
  const inMultiple = option.closest('[aria-multiselectable="true"]') !== null;
  return item.some(
    (at) => at.matches('.checked, [aria-checked="true"]') || (inMultiple && at.matches('[aria-selected="true"]')),
  );
}

type Closer = "click" | "escape" | "blur";

export type ListState = { open: false } | { open: true; confirm?: string; closers: Closer[] };

/** What is left to do once the options are chosen, or one was not found. */
export function listState(chosen: boolean): ListState {
  const { controls, modal } = rescan();
  const target = lastTarget("target");
  const expanded = target?.getAttribute("aria-expanded");
  if (expanded === "false" || !(staysOpen() || (!chosen && expanded === "true"))) return { open: false };
  const lists = [...(lastList ? [lastList] : []), ...popupsOf(target)];
  const inDialog = modal && !modalBefore;
  const button = controls.find(
    ({ role, name, element }) =>
      role === "button" && CONFIRMS.test(name) && (inDialog || lists.some((list) => list.contains(element))),
  );
  if (inDialog && !chosen) return { open: true, closers: ["escape"] };
  if (chosen && (button || inDialog)) return { open: true, confirm: button?.name, closers: [] };
  const closers: Closer[] = [];
  // In a dialog, Escape might close that too.
  if (!modalBefore && target?.matches('[role="combobox"][aria-expanded="true"]')) closers.push("escape");
  if (target?.isConnected && !target.matches("input, textarea")) closers.push("click");
  if (!chosen) closers.push("blur");
  return { open: true, closers };
}

function listAround(option: Element | undefined): Element | undefined {
  return selfAndAncestors(option).findLast(
    (at) => at !== option && floats(at) && !at.contains(lastTarget("target") ?? null),
  );
}

export type OptionSearch = { option: ResolvedTarget; chosen: boolean } | { seen: string; atEnd: boolean };

/** Looks for an option and makes it the other target. With a time limit, it also scrolls through the list, from the top unless `resume`. */
export async function findOption(wanted: string, limitMs: number, resume = false): Promise<OptionSearch> {
  if (modalBefore === undefined) throw new ActionError("Another page was loaded while the list was opened. Try again.");
  const deadline = performance.now() + limitMs;
  const seen = new Set<string>();
  const missed = (atEnd: boolean): OptionSearch => ({ seen: listed([...seen], wanted), atEnd });
  let pane: Element | undefined;
  rescan();
  for (let step = 0; ; step++) {
    const options = visibleOptions();
    const found = pick(options, wanted)?.element;
    noteOptions(options.flatMap(({ name, title }) => [name, title ?? name]));
    lastList = listAround(found ?? options[0]?.element) ?? lastList;
    if (found) {
      stateBeforeClick = listAndPageState();
      return {
        option: setTarget("other", found),
        chosen: isChosen(found),
      };
    }
    for (const { name } of options) seen.add(name);
    pane ??= selfAndAncestors(options.at(-1)?.element).find((at) => !at.matches("html, body") && scrolls(at).y);
    const from = pane?.scrollTop ?? 0;
    if (!pane || performance.now() >= deadline) return missed(!pane || (searched && isAtEnd(pane)));
    const rewind = step === 0 && !resume && from > 0;
    pane.scrollTo({ top: rewind ? 0 : from + pane.clientHeight, behavior: "instant" });
    if (pane.scrollTop === from) return missed(true);
    searched = true;
    await redraw(pane);
  }
}
