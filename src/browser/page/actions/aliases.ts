// A name matches whole. These are the forms that say the same thing.
import { normalizeName } from "../dom.ts";
import { codeNames, placeholderOf } from "../snapshot/names.ts";
import { phrasesIn } from "../snapshot/phrases.ts";
import { FIELD_ROLES, INFERRED_ROLES } from "../snapshot/roles.ts";
import type { Control, Scan } from "../snapshot/types.ts";

const ICON = String.raw`[\p{So}\p{Extended_Pictographic}\u2190-\u21ff\u25a0-\u25ff«»‹›\u200d\ufe0f]`;
const ICONS = new RegExp(`^(?:${ICON}|[+×<>] | ){1,12}|(?:${ICON}| [+×<>]| ){1,12}$`, "gu");
const COUNT = String.raw`\d[\d,.]{0,6}[k+]?(?: new| unread)?`;
const SHORTCUT = "(?:ctrl|cmd|alt|shift|⌘|⌥|⇧)[^()]{1,16}";
const SUFFIX = new RegExp(String.raw` ?[([](?:${COUNT}|required|optional|${SHORTCUT})[)\]]$| \[[a-z]\]$`, "u");
const BADGE = new RegExp(`^${COUNT}$`, "i");
const ICON_FONT = '[class*="material-icons"], [class*="material-symbols"], [aria-hidden="true"]';
const NAME_CHARS = 300;

/** A normalized name, then the same without its icon, and without its count, shortcut or required mark. */
export function formsOf(text: string): string[] {
  const name = normalizeName(text);
  if (name.length > NAME_CHARS) return [name];
  const plain = normalizeName(name.replace(ICONS, ""));
  return [name, plain, normalizeName(plain.replace(SUFFIX, ""))].filter((form, at) => form || at === 0);
}

/** Its words without those that are drawn as an icon, and without a number in a badge of its own. */
function withoutBadges({ texts, textParents, joins }: Scan, { box: { from, to }, element }: Control): string[] {
  if (to - from < 2 || to - from > 6) return [];
  const isBadge = (at: number): boolean =>
    BADGE.test(texts[at] as string) &&
    textParents[at] !== element &&
    !textParents[at]?.matches(":is(b, strong, em, mark, code):not([class])") &&
    textParents[at] !== textParents[at - 1] &&
    !(joins[at] === "" && /[-#/.\d]$/.test(texts[at - 1] ?? ""));
  const isIcon = (at: number): boolean => {
    const icon = textParents[at]?.closest(ICON_FONT);
    return Boolean(icon && icon !== element && element.contains(icon) && /^[a-z_]+$/.test(texts[at] as string));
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
  if (isField) names.push(placeholderOf(element), element.getAttribute("name") ?? "");
  if (isField || icon) names.push(element.getAttribute("title") ?? "");
  // A tooltip ends with the key that does the same.
  if (icon) names.push(name.replace(/ \(\S{1,3}\)$/, ""));
  if (unlabelled || (icon && !words)) names.push(...codeNames(element), element.classList[0]);
  if (INFERRED_ROLES.has(baseRole ?? role))
    names.push(phrasesIn(scan, box.from, Math.min(box.to, box.from + 8))[0]?.text);
  return names.flatMap((text) => (text ? formsOf(text) : []));
}

/** The same for a text of a row, which may be several values with a separator between them. */
export function rowFormsOf(text: string): string[] {
  const parts = text.split(/ [·•|] /);
  return (parts.length > 1 ? [text, ...parts] : parts).flatMap(formsOf);
}
