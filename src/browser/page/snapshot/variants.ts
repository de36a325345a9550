// Tells similar icons or rows apart when no attribute does: by a class, bold text, a symbol or a colour.
import { isRepeated } from "./cards.ts";
import { isWordy } from "./names.ts";
import type { Control, Row, Scan } from "./types.ts";

const CLASS_WORD = /^(?:is-|has-|Mui-|[\w-]*--)?([a-z]{2,14})$/;
/** Class names that always count as a state, even if every row has them. */
const STATES = /^(un)?(read|selected|checked|starred|saved|liked|pinned|flagged|archived|completed?|done|locked)$/;
const NOT_STATES =
  /^(odd|even|first|last|alt|hover(ed)?|focus(ed|able)?|flex|grid|block|border|relative|group|row|item|show|btn|icon)$/;
const BOLD = 600;

function classWords(element: Element | null): string[] {
  const classes = element?.getAttribute("class")?.split(" ") ?? [];
  return classes.flatMap((name) => CLASS_WORD.exec(name)?.[1] ?? []).filter((word) => !NOT_STATES.test(word));
}

function iconClasses({ element }: Control): string[] {
  return [...classWords(element), ...classWords(element.firstElementChild)];
}

function iconAppearance({ element, words }: Control): string[] {
  const inner = element.firstElementChild;
  const { color, backgroundColor } = (element as HTMLElement).style ?? {};
  const fill = inner instanceof SVGElement && inner.getAttribute("fill");
  const drawn = [words, fill && fill !== "none" && "filled", (backgroundColor || color)?.replaceAll(" ", "")];
  return drawn.filter((feature) => typeof feature === "string");
}

function rowClasses({ box: { element } }: Row | Control): string[] {
  const features = classWords(element);
  return element.getAttribute("aria-selected") === "true" ? [...features, "selected"] : features;
}

/** Which rows are bold while others are not. It compares each row's first text, and then its second. */
function boldRows({ texts, textParents }: Scan, rows: (Row | Control)[]): boolean[] {
  const leads = rows.map(({ box }) => {
    const found: Element[] = [];
    for (let at = box.from; at < box.to && found.length < 2; at++)
      if (isWordy(texts[at] as string)) found.push(textParents[at] as Element);
    return found;
  });
  for (const place of [0, 1]) {
    const elements = leads.map((found) => found[place]);
    if (place > 0 && new Set(elements.map((element) => element?.getAttribute("class")?.split(" ")[0])).size > 1) break;
    const bold = elements.map((element) => element && Number(getComputedStyle(element).fontWeight) >= BOLD);
    if (bold.includes(true) && bold.includes(false)) return bold.map(Boolean);
  }
  return [];
}

/** For each of several similar things, the features that are states or that some of the others lack. */
function differences<T>(things: T[], featuresOf: (thing: T) => string[]): string[][] {
  const features = things.map((thing) => [...new Set(featuresOf(thing))].filter(Boolean));
  const counts = new Map<string, number>();
  for (const feature of features.flat()) counts.set(feature, (counts.get(feature) ?? 0) + 1);
  return features.map((own) => own.filter((feature) => STATES.test(feature) || counts.get(feature) !== things.length));
}

function joined(features: string[], said: string): string | undefined {
  const words = said.toLowerCase().split(/[\s_-]+/);
  return [...new Set(features)].filter((feature) => !words.includes(feature)).join(", ") || undefined;
}

export function markIcons({ controls }: Scan): void {
  const icons = controls.filter(({ icon }) => icon);
  for (const similar of Map.groupBy(icons, ({ role, name }) => `${role} ${name}`).values()) {
    const byClass = differences(similar, iconClasses);
    (byClass.flat().length > 0 ? byClass : differences(similar, iconAppearance)).forEach((features, at) => {
      const icon = similar[at] as Control;
      icon.variant = joined(features, `${icon.name} ${icon.state}`);
    });
  }
}

/** Rows, cards, and the plain items of a list that can be clicked. */
function listsOf({ items }: Scan): (Row | Control)[][] {
  const rows = items.filter((item): item is Row | Control => {
    if (item.kind === "row") return !item.box.element.lastElementChild?.matches('th, [role="columnheader"]');
    if (item.kind === "card") return item.repeated;
    return (
      item.kind === "control" &&
      item.role === "clickable" &&
      !item.icon &&
      !item.box.isCard &&
      item.element.localName !== "tr" &&
      isRepeated(item.element)
    );
  });
  return [...Map.groupBy(rows, ({ box }) => box.parent).values()];
}

export function markRows(scan: Scan): void {
  const controls = new Map(scan.controls.map((control) => [control.box, control]));
  for (const similar of listsOf(scan)) {
    const found = differences(similar, rowClasses);
    // If the rows already differ by a state, bold text adds nothing.
    const hasStates = similar.some(
      ({ box }, at) => controls.get(box)?.state || found[at]?.some((feature) => STATES.test(feature)),
    );
    const bold = hasStates || similar.length < 2 ? [] : boldRows(scan, similar);
    found.forEach((features, at) => {
      const row = similar[at] as Row | Control;
      const control = controls.get(row.box);
      (control ?? row).variant = joined(bold[at] ? [...features, "bold"] : features, control?.state ?? "");
    });
  }
}
