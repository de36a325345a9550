import { ActionError, isWithin, normalizeName, queryDeep, selfAndAncestors } from "../dom.ts";
import { controlOf, freshScan } from "../snapshot/refs.ts";
import { FIELD_ROLES, INFERRED_ROLES, ROLES } from "../snapshot/roles.ts";
import { sameNameGroup } from "../snapshot/rows.ts";
import type { Control, Scan } from "../snapshot/types.ts";
import { isShown } from "../snapshot/visibility.ts";

/** What an action would like its target to be. */
export type Purpose = "click" | "fill" | "select" | "upload" | "scroll";

export interface Query {
  css?: string;
  role?: string;
  name: string;
  /** A text of the control's row. */
  within?: string;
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
  upload: ({ role }) => role === "file",
  scroll: ({ role }) => role === "scrollable" || role === "listbox",
};

function hasWords(text: string, words: string): boolean {
  const at = text.indexOf(words);
  return at >= 0 && !/[\p{L}\p{N}]/u.test(`${text[at - 1] ?? ""}${text[at + words.length] ?? ""}`);
}

/** What else it may be called, such as its name without a count or a shortcut at its end. */
function otherNames({ element, name, words }: Control): string[] {
  return [
    words,
    name.replace(/\s*[[(][^[(]*[\])]$/, ""),
    ...["placeholder", "title", "name"].map((name) => element.getAttribute(name)),
  ].flatMap((name) => name || []);
}

function narrow<T>(items: T[], prefer: (item: T) => boolean): T[] {
  const preferred = items.filter(prefer);
  return preferred.length > 0 ? preferred : items;
}

/** Of several controls with one name, those that a person would mean. */
function bestMatches(controls: Control[]): Element[] {
  const meant = narrow(controls, ({ role }) => !INFERRED_ROLES.has(role)).map(({ element }) => element);
  const elements =
    meant.length > 50
      ? meant
      : narrow(meant, (element) => selfAndAncestors(element).some((at) => at.matches('[aria-modal="true"]')));
  const href = elements[0]?.getAttribute("href") ?? "#";
  const oneLink =
    !/^(#?$|#!$|javascript:)/.test(href) && elements.every((element) => element.getAttribute("href") === href);
  return oneLink ? elements.slice(0, 1) : elements;
}

/** The elements whose own text fits. */
function elementsWithText(scan: Scan, fits: (text: string) => boolean): Element[] {
  const textParents = scan.textParents.filter((_, at) => fits(scan.texts[at] as string));
  return [...new Set(textParents)];
}

function byName(scan: Scan, { role, name, within, purpose }: Query): Matches {
  const wanted = normalizeName(name);
  const inRow = (control: Control, fits: (text: string) => boolean): boolean =>
    sameNameGroup(scan, control).rowOf(control).some(fits);
  let pool = scan.controls.filter((control) => !role || control.role === role);
  if (within !== undefined) {
    const named = pool.filter((control) => normalizeName(control.name) === wanted);
    pool = named.filter((control) => inRow(control, (text) => text === within));
    if (pool.length === 0)
      pool = named.filter((control) => inRow(control, (text) => hasWords(normalizeName(text), normalizeName(within))));
  }
  const exact = (control: Control): boolean => control.name === name;
  const loose = (control: Control): boolean => normalizeName(control.name) === wanted;
  if (role || within !== undefined) {
    const fits = pool.filter(exact);
    return {
      rank: fits.length > 0 ? 0 : 1,
      elements: (fits.length > 0 ? fits : pool.filter(loose)).map(({ element }) => element),
    };
  }
  const suited = pool.filter(ROLE_FITS[purpose]);
  const other = (control: Control): boolean => otherNames(control).some((text) => normalizeName(text) === wanted);
  const partly = (control: Control): boolean => hasWords(normalizeName(control.name), wanted);
  const texts = (fits: (text: string) => boolean): Element[] =>
    purpose === "fill" ? [] : elementsWithText(scan, (text) => fits(normalizeName(text)));
  const tiers = [
    () => bestMatches(suited.filter(exact)),
    () => bestMatches(suited.filter(loose)),
    () => bestMatches(suited.filter(other)),
    () => (purpose === "click" ? [] : bestMatches(suited.filter(partly))),
    () => bestMatches(pool.filter(loose)),
    // A heading that happens to say it comes after a control that says it among other words.
    () => texts((text) => text === wanted).filter((textParent) => !textParent.closest("h1, h2, h3, h4, legend")),
    () => bestMatches(pool.filter(partly)),
    () => texts((text) => text === wanted),
    () => (purpose === "scroll" ? texts((text) => hasWords(text, wanted)).slice(0, 1) : []),
  ];
  for (const [rank, tier] of tiers.entries()) {
    const elements = tier();
    if (elements.length > 0) return { rank, elements };
  }
  return { rank: tiers.length, elements: [] };
}

function bySelector(css: string): Matches {
  let all: Element[];
  try {
    all = queryDeep(css);
  } catch {
    throw new ActionError(`${JSON.stringify(css)} is not a CSS selector.`);
  }
  const shown = all.filter((element) => controlOf(element) || isShown(element));
  return shown.length > 0 ? { rank: 0, elements: shown } : { rank: 1, elements: all };
}

export function findMatches(query: Query): Matches {
  const scan = freshScan();
  if (query.css !== undefined) return bySelector(query.css);
  const { role, name } = query;
  if (role && !ROLES.has(role)) return byName(scan, { ...query, role: undefined });
  const matches = byName(scan, query);
  if (matches.elements.length === 0 && !role && ROLES.has(name))
    return byName(scan, { ...query, role: name, name: "" });
  if (role || matches.elements.length > 50) return matches;
  // Of a wrapper and what it wraps, the inner one is meant.
  const { elements } = matches;
  return {
    ...matches,
    elements: elements.filter((outer) => !elements.some((inner) => inner !== outer && isWithin(inner, outer))),
  };
}
