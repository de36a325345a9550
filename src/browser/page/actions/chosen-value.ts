// Whether a list has kept the option that was chosen in it.
import { foldText, isWithin } from "../dom.ts";
import { LIST_ARROW } from "../snapshot/custom-widgets.ts";
import { frameOf } from "../snapshot/labels.ts";
import { phrasesIn } from "../snapshot/phrases.ts";
import { controlOf, currentScan, rescan } from "../snapshot/refs.ts";
import { recordFormsOf } from "./aliases.ts";
import { lastTarget } from "./targets.ts";

let before = { page: "", shown: [] as string[] };
/** The options that the list has shown since it was opened, folded. */
const offered = new Set<string>();

/** All that the page says, to tell whether something has changed it. */
export function pageState(): string {
  const { texts, controls } = currentScan();
  return [location.href, ...texts, ...controls.map(({ state, variant }) => `${state} ${variant}`)].join();
}

/** The texts that the target shows as its value. */
function shownValues(list?: Element): string[] {
  const [scan, target] = [currentScan(), lastTarget("target")];
  if (!target || !controlOf(target) || controlOf(target)?.role === "listbox") return [];
  const frame = frameOf(target);
  const texts = phrasesIn(scan).flatMap(({ text, from }) => {
    const parent = scan.textParents[from] as Element;
    return frame.contains(parent) && !(list && isWithin(parent, list)) ? text.replace(LIST_ARROW, "") : [];
  });
  return [...texts, target instanceof HTMLInputElement ? target.value : ""].filter(Boolean);
}

export function beforeChoosing(): void {
  before = { page: pageState(), shown: shownValues() };
  offered.clear();
}

export function noteOptions(names: string[]): void {
  for (const name of names) offered.add(foldText(name));
}

export function pageIsAsBefore(): boolean {
  return pageState() === before.page;
}

/** Gives nothing if the choice was kept. Otherwise, the other option that the target shows, or that nothing shows a choice. */
export function refusedChoice(names: string[], list?: Element): { shown?: string } | undefined {
  rescan();
  const shown = shownValues(list);
  const isShown = (name: string): boolean => shown.some((text) => recordFormsOf(text).includes(foldText(name)));
  const isOption = (text: string): boolean => offered.has(foldText(text));
  // A list may show its value in short, or as "+2".
  if (names.every(isShown) || shown.some((text) => !before.shown.includes(text) && !isOption(text))) return undefined;
  // A list of commands goes back to its heading, such as "Move to…".
  const other = shown.find((text) => isOption(text) && !/(…|\.{3})$/.test(text));
  if (other) return { shown: other };
  return controlOf(lastTarget("target"))?.role === "combobox" && pageIsAsBefore() ? {} : undefined;
}
