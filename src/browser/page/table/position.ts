// Reads what a page says about the extent of a list.
import { clean, selfAndAncestors } from "../dom.ts";
import { ROW } from "./grid-parts.ts";
import { PAGER } from "./pager.ts";

const NUMBER = String.raw`(\d+(?:[,.\u00a0]\d{3})*)`;
const OF = String.raw`\s*(?:\w+ )?(?:of|/|von|sur|de|di|van)\s*`;
const RANGE = new RegExp(String.raw`${NUMBER}\s*(?:[-–—]|to|bis|à)\s*${NUMBER}${OF}${NUMBER}(?![\d/])`, "i");
const SHOWING = new RegExp(`(?:showing|displaying) ${NUMBER}${OF}${NUMBER}`, "i");
const PAGE = new RegExp(String.raw`(?:page|seite|p[áa]gina)\s*${NUMBER}${OF}${NUMBER}(?![\d/])`, "i");
const COUNT = new RegExp(String.raw`^\(?(total:? )?${NUMBER}((?: \p{L}+){0,3})[.)]?$`, "iu");
const RECORDS = /^(matching )?(items?|results?|records?|rows?|entry|entries)( found| in total| total)?$|^matching /i;

/** What a page says, such as "26–50 of 600", "Page 2 of 24" or "75 customers". */
export interface Position {
  text: string;
  isFirst?: boolean;
  isLast?: boolean;
  /** The rows of all pages. */
  total?: number;
}

function parsePosition(words: string, holder: Element): Position | undefined {
  const numbersOf = (pattern: RegExp): [string, ...number[]] | undefined => {
    const [text, ...groups] = pattern.exec(words) ?? [];
    return text ? [text, ...groups.map((digits) => Number(digits.replace(/\D/g, "")))] : undefined;
  };
  const [range, from = 0, to = 0, total = 0] = numbersOf(RANGE) ?? [];
  if (range) return { text: range, isFirst: from <= 1, isLast: to >= total, total };
  const [pages, page = 0, lastPage = 0] = numbersOf(PAGE) ?? [];
  if (pages) return { text: pages, isFirst: page <= 1, isLast: page >= lastPage };
  const [showing, , all] = numbersOf(SHOWING) ?? [];
  if (showing) return { text: showing, total: all };
  const [text, label, digits = "", counted = ""] = COUNT.exec(words) ?? [];
  const noun = counted.trim().toLowerCase();
  if (!text || /page|selected/.test(noun) || holder.closest("a, button, label, select")) return undefined;
  // "30 days" counts no rows. "30 orders" does, on a page about orders.
  const subject = `${document.title} ${document.querySelector("h1")?.textContent}`.toLowerCase();
  const countsRows = noun
    ? RECORDS.test(noun) || holder.closest(PAGER) || subject.includes(noun)
    : label && holder.closest(PAGER);
  return countsRows ? { text, total: Number(digits.replace(/\D/g, "")) } : undefined;
}

/** With spaces between elements, so that a page size of 50 before "1–50" does not make it "501–50". */
function wordsOf(node: Node): string {
  if (node instanceof Text) return clean(node.data);
  const parts = node instanceof HTMLSelectElement ? node.selectedOptions : node.childNodes;
  return clean([...parts].map(wordsOf).join(" "));
}

/** All such words that `belongs` accepts. */
export function findPositions(belongs: (element: Element) => boolean): [Element, Position][] {
  const walker = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT);
  const found: [Element, Position][] = [];
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const holder = node.parentElement as Element;
    if (!/\d/.test(node.nodeValue ?? "") || !belongs(holder)) continue;
    // Each number may have an element of its own.
    const around = selfAndAncestors(holder.closest("select") ?? holder).slice(0, 3);
    const texts = [node, ...around.filter((at) => at.textContent.length < 200 && !at.querySelector(ROW))].map(wordsOf);
    const position = texts.map((text) => parsePosition(text, holder)).find(Boolean);
    if (position) found.push([holder, position]);
  }
  return found;
}
