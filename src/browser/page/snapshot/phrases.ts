import type { Scan } from "./types.ts";

const APART_PX = 32;
const SEARCH_MARK = "mark, span[class*=highlight i]";

/** Texts that are read as one, such as the two of `<b>INV-10</b>-CREDIT`. */
export interface Phrase {
  text: string;
  /** The range of the scan's texts that it is made of. */
  from: number;
  to: number;
}

/** Sibling elements usually hold separate phrases, but text that surrounds an element forms one sentence with it. */
function continuesPhrase({ texts, textParents, joins }: Scan, at: number): boolean {
  const join = joins[at];
  if (join === undefined) return false;
  const [before, text] = [texts[at - 1] as string, texts[at] as string];
  if (join === "") return !/^[:,;.](\s|$)/.test(text) && !before.endsWith(":");
  const [a, b] = [textParents[at - 1] as Element, textParents[at] as Element];
  // A search marks each of its words by itself.
  if (a.matches(SEARCH_MARK) && b.matches(SEARCH_MARK)) return true;
  // A search may have marked only the start of "Depot (2)" or "Bolt - Closed".
  if (a === b || /^[([–—-]/.test(text) || /[–—-]$/.test(before)) return true;
  return /[\p{L}\p{N}]$/u.test(before.slice(-2)) && /^[\p{L}\p{N}]/u.test(text) && (a.contains(b) || b.contains(a));
}

export function phrasesIn(scan: Scan, from = 0, to = scan.texts.length): Phrase[] {
  const phrases: Phrase[] = [];
  for (let at = from; at < to; at++) {
    const last = phrases.at(-1);
    const text = scan.texts[at] as string;
    if (last && continuesPhrase(scan, at)) Object.assign(last, { text: last.text + scan.joins[at] + text, to: at + 1 });
    else phrases.push({ text, from: at, to: at + 1 });
  }
  return phrases;
}

function textRect(parent: Element): DOMRect {
  const text = [...parent.childNodes].find((node) => node instanceof Text && node.data.trim());
  const range = new Range();
  range.selectNode(text ?? parent);
  return range.getBoundingClientRect();
}

/** Whether a text is below the one before it, or far beside it. Otherwise they read as one name. */
export function standsApart({ textParents }: Scan, at: number): "below" | "beside" | undefined {
  const [a, b] = [textParents[at - 1], textParents[at]].map((parent) => textRect(parent as Element)) as [
    DOMRect,
    DOMRect,
  ];
  if (b.top >= a.bottom - 2) return "below";
  return Math.max(b.left - a.right, a.left - b.right) > APART_PX ? "beside" : undefined;
}
