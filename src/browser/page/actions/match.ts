import {
  ActionError,
  elementAt,
  foldText,
  isRendered,
  isWithin,
  normalizeName,
  queryDeep,
  selfAndAncestors,
} from "../dom.ts";
import { ariaName } from "../snapshot/names.ts";
import { type Phrase, phrasesIn, standsApart } from "../snapshot/phrases.ts";
import { controlOf, currentScan, freshScan, refEntryByNumber } from "../snapshot/refs.ts";
import { REGIONS } from "../snapshot/region.ts";
import { FIELD_ROLES, INFERRED_ROLES, ROLES, TOGGLE_ROLES } from "../snapshot/roles.ts";
import { listRowOf, ROW_LIKE, sameNameGroup } from "../snapshot/rows.ts";
import { groupOf } from "../snapshot/segments.ts";
import type { Box, Control, Scan } from "../snapshot/types.ts";
import { isShown, scrolls } from "../snapshot/visibility.ts";
import { aliasesOf, formsOf, isRecord, rowFormsOf, withoutCount } from "./aliases.ts";
import { pointsOn } from "./geometry.ts";

/** What an action would like its target to be. */
export type Purpose = "click" | "fill" | "select" | "check" | "upload" | "scroll" | "region";

export interface Query {
  css?: string;
  role?: string;
  name: string;
  /** The name stood in quotes, so it is never a role. */
  quoted?: boolean;
  /** A text of the control's row. */
  within?: string;
  /** The ref of the control's row, or of another control in it. */
  withinRef?: number;
  purpose: Purpose;
}

export interface Matches {
  /** Lower is a closer fit, comparable between frames. */
  rank: number;
  elements: Element[];
}

const ROLE_FITS: Record<Purpose, (control: Control) => boolean> = {
  click: ({ role }) => role !== "scrollable" && role !== "listbox",
  fill: ({ role }) => FIELD_ROLES.has(role),
  select: ({ role }) => role === "combobox" || role === "listbox",
  region: ({ role }) => role === "scrollable" || role === "listbox",
  check: ({ role }) => TOGGLE_ROLES.has(role),
  upload: ({ role }) => role === "file",
  scroll: ({ role }) => role === "scrollable" || role === "listbox",
};

function hasWords(text: string, words: string): boolean {
  const at = text.indexOf(words);
  return at >= 0 && !/[\p{L}\p{N}]/u.test(`${text[at - 1] ?? ""}${text[at + words.length] ?? ""}`);
}

function narrow<T>(items: T[], prefer: (item: T) => boolean): T[] {
  const preferred = items.filter(prefer);
  return preferred.length > 0 ? preferred : items;
}

/** It is pinned to the window under another layer, so no scrolling would uncover it. */
function isCoveredForGood(element: Element): boolean {
  const holder = selfAndAncestors(element).find((at) => scrolls(at).y || getComputedStyle(at).position === "fixed");
  const points = holder && !scrolls(holder).y ? [...pointsOn(element)] : [];
  // A disabled button may let the pointer through to what is behind it.
  const isCover = (hit: Element | undefined): boolean =>
    hit !== undefined && !isWithin(hit, element) && !isWithin(element, hit);
  return points.length > 0 && points.every((point) => isCover(elementAt(point)));
}

/** Of several controls with one name, those that a person would mean. */
function bestMatches(controls: Control[], purpose: Purpose): Element[] {
  let meant = narrow(controls, ({ role }) => !INFERRED_ROLES.has(role)).map(({ element }) => element);
  // One label may stand for a list and a text field.
  if (controls.length === 2 && controls.every(({ caption }) => caption !== undefined) && /fill|select/.test(purpose))
    meant = narrow(meant, (element) => element.matches("input, textarea") === (purpose === "fill"));
  if (meant.length === 2 && !controls.some(listRowOf)) meant = narrow(meant, (element) => !isCoveredForGood(element));
  const elements =
    meant.length > 50
      ? meant
      : narrow(meant, (element) => selfAndAncestors(element).some((at) => at.matches('[aria-modal="true"]')));
  const href = elements[0]?.getAttribute("href") ?? "#";
  const oneLink =
    !/^(#?$|#!$|javascript:)/.test(href) && elements.every((element) => element.getAttribute("href") === href);
  return oneLink ? elements.slice(0, 1) : elements;
}

/** In a button, a text is a name only if it stands apart from the rest, as a title does above its description. */
function namesItsControl(scan: Scan, { from, to }: Phrase): boolean {
  const control = selfAndAncestors(scan.textParents[from])
    .map(controlOf)
    .find((around) => around && around.role !== "scrollable");
  if (!control || INFERRED_ROLES.has(control.role) || control.role === "listbox") return true;
  // If it is all of a record's name, it has been compared more strictly already.
  if (isRecord(control) && from === control.box.from && to === control.box.to) return false;
  if (to < control.box.to && !standsApart(scan, to)) return false;
  if (from === control.box.from) return true;
  // A button's second line does not name it.
  const place = standsApart(scan, from);
  return place === "beside" || (place === "below" && control.role === "link");
}

/** The elements whose own text fits. */
function elementsWithText(scan: Scan, fits: (text: string) => boolean): Element[] {
  const phrases = phrasesIn(scan).filter((phrase) => fits(phrase.text) && namesItsControl(scan, phrase));
  return [...new Set(phrases.map(({ from }) => scan.textParents[from] as Element))];
}

function hasRole(control: Control, role: string | undefined): boolean {
  return !role || control.role === role || control.baseRole === role;
}

/** From the closest fit to the loosest. None takes a part of a name for the whole. */
function nameTests(scan: Scan, name: string): ((control: Control) => boolean)[] {
  const [wanted, folded] = [normalizeName(name), foldText(name)];
  return [
    (control) => control.name === name,
    (control) => normalizeName(control.name) === wanted && (!isRecord(control) || foldText(control.name) === folded),
    (control) => !wanted || aliasesOf(scan, control).includes(isRecord(control) ? folded : wanted),
  ];
}

function headingOver(box: Box | undefined): string {
  while (box && box.heading === undefined) box = box.parent;
  return box?.heading ?? "";
}

function inRow(scan: Scan, controls: Control[], { name, within, withinRef }: Query): Control[] {
  if (withinRef !== undefined) {
    const anchor = controlOf(refEntryByNumber(withinRef)?.element);
    const inside = (row?: Element): Control[] => controls.filter(({ element }) => row && isWithin(element, row));
    const own = inside(anchor?.element);
    return own.length > 0 || !anchor ? own : inside(listRowOf(anchor)?.element);
  }
  if (within === undefined) return controls;
  const wanted = foldText(within);
  const textsOf = (control: Control): string[] => [
    ...sameNameGroup(scan, control).rowOf(control),
    // It may have taken its name from the cell that names its row, or be a segment of a date.
    !name || listRowOf(control) ? control.name : "",
    controlOf(groupOf(control.element))?.name ?? "",
    FIELD_ROLES.has(control.role) && !listRowOf(control) ? headingOver(control.box) : "",
  ];
  const having = (fits: (text: string) => boolean): Control[] =>
    controls.filter((control) => textsOf(control).some((text) => text && fits(text)));
  const exact = having((text) => text === within);
  return exact.length > 0 ? exact : having((text) => rowFormsOf(text).includes(wanted));
}

/** A cell that is no control may still answer a click, as in a table that is edited in place. */
function textsInRow(scan: Scan, wanted: string, rowText: string): Element[] {
  const labels = elementsWithText(scan, (text) => rowFormsOf(text).includes(rowText));
  const rows = new Set(labels.flatMap((label) => label.closest(ROW_LIKE) ?? []));
  const texts = elementsWithText(scan, (text) => formsOf(text).includes(wanted));
  return texts.filter((element) => rows.has(element.closest(ROW_LIKE) as Element));
}

function firstFound(tiers: (() => Element[])[]): Matches {
  for (const [rank, tier] of tiers.entries()) {
    const elements = tier();
    if (elements.length > 0) return { rank, elements };
  }
  return { rank: tiers.length, elements: [] };
}

function byName(scan: Scan, query: Query): Matches {
  const { role, name, within, withinRef, purpose } = query;
  const tests = nameTests(scan, name);
  const pool = scan.controls.filter((control) => hasRole(control, role));
  const wanted = normalizeName(name);
  if (role || within !== undefined || withinRef !== undefined) {
    return firstFound([
      ...tests.map((test) => () => inRow(scan, pool.filter(test), query).map(({ element }) => element)),
      () => (role || !within || purpose === "fill" ? [] : textsInRow(scan, wanted, foldText(within))),
    ]);
  }
  const suited = pool.filter(ROLE_FITS[purpose]);
  const texts = (): Element[] => {
    const found = purpose === "fill" ? [] : elementsWithText(scan, (text) => formsOf(text).includes(wanted));
    // A heading that happens to say it is not what was meant, if a control says it among other words.
    const isRival = purpose !== "scroll" && pool.some((control) => hasWords(normalizeName(control.name), wanted));
    const isHeading = (element: Element): boolean =>
      element.closest("h1, h2, h3, h4, legend, th") !== null &&
      !selfAndAncestors(element).some((at) => /^(link|button|clickable)$/.test(controlOf(at)?.role ?? ""));
    const others = found.filter((element) => !isHeading(element));
    return others.length > 0 || isRival ? others : found;
  };
  return firstFound([
    ...[suited, pool].flatMap((controls) => tests.map((test) => () => bestMatches(controls.filter(test), purpose))),
    texts,
    // Scrolling changes nothing, so a few words of a paragraph will do.
    () =>
      purpose === "scroll" ? elementsWithText(scan, (text) => hasWords(normalizeName(text), wanted)).slice(0, 1) : [],
    () =>
      queryDeep("img[alt]").filter(
        (image) => normalizeName(image.getAttribute("alt") ?? "") === wanted && isRendered(image),
      ),
  ]);
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}

/** From 0 to 1: how much of the longer text the two have in common, by words and their beginnings. */
function likeness(text: string, wanted: string): number {
  const normal = normalizeName(text);
  if (!normal || !wanted) return 0;
  if (normal.includes(wanted)) return 0.5 + wanted.length / normal.length / 2;
  const [words, asked] = [wordsIn(normal), wordsIn(wanted)];
  const shared = asked.filter((word) => words.some((other) => other.slice(0, 5) === word.slice(0, 5)));
  return shared.length * 2 < asked.length ? 0 : shared.length / Math.max(words.length, asked.length, 1) / 2;
}

/** The controls that a query which matched nothing may have meant, the likeliest first. */
export function findNearMatches({ css, role, name, within }: Query): Element[] {
  if (css !== undefined) return [];
  const scan = currentScan();
  const [wanted, row] = [normalizeName(name), normalizeName(within ?? "")];
  const scored = scan.controls.map((control) => {
    const { from, to } = control.box;
    const own = control.role === "scrollable" ? [] : scan.texts.slice(from, Math.min(to, from + 12));
    const names = [control.name, control.caption ?? "", ...own];
    const byName = wanted ? Math.max(...names.map((text) => likeness(text, wanted))) : Number(control.role === role);
    const texts = row && byName > 0 ? sameNameGroup(scan, control).rowOf(control) : [];
    const byRow = Math.max(0, ...texts.map((text) => likeness(text, row)));
    return { element: control.element, score: byName && byName + byRow + Number(hasRole(control, role)) / 10 };
  });
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ element }) => element);
}

/** A region is named by its heading or label, or by its kind. */
function byRegionName(scan: Scan, name: string): Element[] {
  const wanted = normalizeName(name);
  const fits = (text: string): boolean => [text, withoutCount(text)].flatMap(formsOf).includes(wanted);
  const titles = elementsWithText(scan, fits).filter((element) =>
    element.closest('h1, h2, h3, h4, h5, h6, [role="heading"], legend, caption'),
  );
  if (titles.length > 0) return titles;
  const labelled = queryDeep("[aria-label], [aria-labelledby]").filter(
    (at) => !controlOf(at) && normalizeName(ariaName(at)) === wanted,
  );
  return (
    labelled.length > 0 || !Object.hasOwn(REGIONS, wanted) ? labelled : queryDeep(REGIONS[wanted] as string)
  ).filter(isShown);
}

function bySelector(css: string): Matches {
  let all: Element[];
  try {
    all = queryDeep(css);
  } catch {
    throw new ActionError(
      `${JSON.stringify(css)} is not a standard CSS selector. To match text, give it as the target.`,
    );
  }
  const shown = all.filter((element) => controlOf(element) || isShown(element));
  return shown.length > 0 ? { rank: 0, elements: shown } : { rank: 1, elements: all };
}

export function findMatches(query: Query): Matches {
  const scan = freshScan();
  if (query.css !== undefined) return bySelector(query.css);
  const { role, name } = query;
  const regions = query.purpose === "region" ? byRegionName(scan, name) : [];
  if (regions.length > 0) return { rank: -1, elements: regions };
  if (role && !ROLES.has(role)) return byName(scan, { ...query, role: undefined, name: name || role });
  const matches = byName(scan, query);
  // Such as `checkbox`, or `checkbox in Alice` with no quotes.
  const [, kind = "", within = query.within] = /^(\w+)(?: in (.+))?$/.exec(name) ?? [];
  if (matches.elements.length === 0 && !role && !query.quoted && ROLES.has(kind))
    return byName(scan, { ...query, role: kind, name: "", within });
  if (role || matches.elements.length > 50) return matches;
  // Of a wrapper and what it wraps, the inner one is meant.
  const { elements } = matches;
  return {
    ...matches,
    elements: elements.filter((outer) => !elements.some((inner) => inner !== outer && isWithin(inner, outer))),
  };
}
