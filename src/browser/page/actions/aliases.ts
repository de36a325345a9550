// A name matches whole. These are the forms that say the same thing.
import { foldText, normalizeName } from "../dom.ts";
import { codeNames, placeholderOf } from "../snapshot/names.ts";
import { phrasesIn } from "../snapshot/phrases.ts";
import { FIELD_ROLES, INFERRED_ROLES } from "../snapshot/roles.ts";
import { listRowOf } from "../snapshot/rows.ts";
import type { Control, Scan } from "../snapshot/types.ts";

const ICON = String.raw`[\p{So}\p{Extended_Pictographic}\u2190-\u21ff\u25a0-\u25ff«»‹›\u200d\ufe0f]`;
const ICONS = new RegExp(`^(?:${ICON}|[+×<>] | ){1,12}|(?:${ICON}| [+×<>]| ){1,12}$`, "gu");
const SEPARATE_ICONS = new RegExp(`^(?:${ICON}|<){1,12} | (?:${ICON}|>){1,12}$`, "gu");
const COUNT = String.raw`\d[\d,.]{0,6}[k+]?(?: new| unread)?`;
const BRACKETED_COUNT = new RegExp(String.raw` ?[([]${COUNT}[)\]]$`, "i");
const SHORTCUT = "(?:ctrl|cmd|alt|shift|⌘|⌥|⇧)[^()]{1,16}";
const SUFFIX = new RegExp(String.raw` ?[([](?:required|optional|${SHORTCUT})[)\]]$| \[[a-z]\]$`, "u");
const BADGE = new RegExp(String.raw`^\(?${COUNT}\)?$`, "i");
const ICON_ELEMENT = '[class*="material-icons"], [class*="material-symbols"], [aria-hidden="true"]';
const NAVIGATION =
  'nav, [role="navigation"], [role="tab"], [role="menubar"], .nav, .navbar, .sidebar, .tabs, #nav, #sidebar';
const NAME_CHARS = 300;

/** A control's normalized name, then the same without its icon, and without its shortcut or required mark. */
export function formsOf(text: string): string[] {
  const name = normalizeName(text);
  if (name.length > NAME_CHARS) return [name];
  const plain = normalizeName(name.replace(ICONS, ""));
  return [name, plain, normalizeName(plain.replace(SUFFIX, ""))].filter((form, at) => form || at === 0);
}

/** A record's name may lose only an icon that stands apart: "Depot (2)" and "Plan +" are not "Depot" and "Plan". */
export function recordFormsOf(text: string): string[] {
  const name = foldText(text);
  return [name, name.replace(SEPARATE_ICONS, "")];
}

export function withoutCount(name: string): string {
  return name.replace(BRACKETED_COUNT, "");
}

/** An option, or what leads to the record of a table's row or a card. */
export function isRecord(control: Control): boolean {
  if (!/^(link|clickable|draggable)$/.test(control.role)) return control.role === "option";
  const row = listRowOf(control);
  return row !== undefined && !isNavigation(control) && (row.isCard || row.element.matches('tr, [role="row"]'));
}

function isNavigation({ element, name }: Control): boolean {
  const address = element.getAttribute("href")?.toLowerCase() ?? "";
  // A link to /inbox is named after a place, and its number is no part of that.
  if (/[/#=]([a-z]+)\/?$/.exec(address)?.[1] === foldText(withoutCount(name))) return true;
  return element.closest(NAVIGATION) !== null && !element.closest('tr, [role="row"], [role="option"]');
}

/** Its words without those that are drawn as an icon, and without a number in a badge of its own. */
function withoutBadges({ texts, textParents, joins }: Scan, control: Control): string[] {
  const { element } = control;
  const { from, to } = control.box;
  if (to - from < 2 || to - from > 6) return [];
  const isBadge = (at: number): boolean =>
    BADGE.test(texts[at] as string) &&
    textParents[at] !== element &&
    textParents[at] !== textParents[at - 1] &&
    (/count|badge/i.test(textParents[at]?.getAttribute("class") ?? "") || isNavigation(control)) &&
    !(joins[at] === "" && /[-#/.\d]$/.test(texts[at - 1] ?? ""));
  const isIcon = (at: number): boolean => {
    const icon = textParents[at]?.closest(ICON_ELEMENT);
    const isLigature =
      icon && icon !== element && element.contains(icon) && /^[a-z][a-z\d_]*$/.test(texts[at] as string);
    return Boolean(isLigature || textParents[at]?.matches("img, svg"));
  };
  let words = "";
  for (let at = from; at < to; at++)
    if (!isIcon(at) && !((at === from || at === to - 1) && isBadge(at))) words += (joins[at] ?? " ") + texts[at];
  return [words];
}

/** What else a control may be called, normalized. */
export function aliasesOf(scan: Scan, control: Control): string[] {
  const { element, role, baseRole, name, words, caption, icon, unlabelled, box } = control;
  const isField = FIELD_ROLES.has(role);
  const names = [name, words, caption, ...withoutBadges(scan, control)];
  // With the icon that only repeats its word.
  if (box.to - box.from === 2) names.push(scan.texts.slice(box.from, box.to).join(" "));
  if (BRACKETED_COUNT.test(words || name) && isNavigation(control)) names.push(withoutCount(words || name));
  if (isField) names.push(placeholderOf(element), element.getAttribute("name") ?? "");
  // A date's segment may be labelled "month, Start date".
  if (role === "spinbutton" && !element.matches("input")) names.push(name.split(", ")[0]);
  if (isField || icon) names.push(element.getAttribute("title") ?? "");
  // A tooltip ends with the key that does the same.
  if (icon) names.push(name.replace(/ \(\D{1,3}\)$/, ""));
  if (unlabelled || (icon && !words)) names.push(...codeNames(element), element.classList[0]);
  if (INFERRED_ROLES.has(baseRole ?? role))
    names.push(phrasesIn(scan, box.from, Math.min(box.to, box.from + 8))[0]?.text);
  const forms = isRecord(control) ? recordFormsOf : formsOf;
  return names.flatMap((text) => (text ? forms(text) : []));
}

/** The forms of a row's text, which may be several values with a separator between them, or a label with its colon. */
export function rowFormsOf(text: string): string[] {
  return [text.replace(/:$/, ""), text, ...text.split(/ [·•|] /)].flatMap(recordFormsOf);
}
