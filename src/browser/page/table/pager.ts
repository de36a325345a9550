import { clean, isRendered, queryDeep, selfAndAncestors } from "../dom.ts";
import { isDisabled } from "../snapshot/states.ts";
import { boxOf, type TableSource } from "./source.ts";

/** How far above or below a list its pager may stand. */
const NEAR_PX = 250;
const CONTROL = "a, button, input[type=submit], input[type=button], [role=button], [role=link]";
const NEXT_NAME =
  /^[\s>›»→]*(go to )?(next( page| \d+)?|older( \w+)?|(load|show|see|view)( \d+)? more( [\w ()]+)?|more results|weiter|nächste( seite)?|mehr (laden|anzeigen)|(page )?suivante?|siguiente|successiv[ao]|próxim[ao]|volgende|次へ|下一页|다음)[\s>›»→.…]*$|^[>›»→]$/i;
const NUMBER = String.raw`\d[\d,.]*`;
const POSITION = new RegExp(
  String.raw`(?:${NUMBER}\s*(?:[-–—]|to)\s*|page\s*)(${NUMBER})\s*(?:of|/)\s*(${NUMBER})(?![\d/])`,
  "i",
);

/** What a pager says, such as "26–50 of 600" or "Page 2 of 24". */
export interface Position {
  text: string;
  isLast: boolean;
}

/** Pagers also mark a control by a class, or by leaving it no address. */
export function isOff(control: Element): boolean {
  const marked = selfAndAncestors(control)
    .slice(0, 3)
    .some((at) => /(^|[\s_-])(disabled|inactive)(\s|$)/i.test(at.getAttribute("class") ?? ""));
  return marked || isDisabled(control) || getComputedStyle(control).pointerEvents === "none";
}

/** How far an element is from the list's edge. */
export function distanceFrom(source: TableSource, element: Element): number {
  const box = element.getBoundingClientRect();
  const list = source.root.getBoundingClientRect();
  return Math.max(0, box.top - list.bottom, list.top - box.bottom, box.left - list.right, list.left - box.right);
}

function nameOf(control: Element): string[] {
  const value = control instanceof HTMLInputElement ? control.value : control.textContent;
  return [value, control.ariaLabel, control.getAttribute("title")].map(clean).filter(Boolean);
}

/** Everything around the list that is in none of its rows. */
function surroundings(source: TableSource): (element: Element) => boolean {
  const rows = new Set(source.rows().map(({ element }) => element));
  return (element) =>
    isRendered(element) &&
    distanceFrom(source, element) < NEAR_PX &&
    !selfAndAncestors(element).some((at) => rows.has(at));
}

/** A control that seems to lead to more rows. It is only ever named, since a click on a guess could do anything. */
export function guessNext(source: TableSource): string | undefined {
  const isAround = surroundings(source);
  const usable = (control: Element): boolean =>
    isAround(control) && !isOff(control) && (control.localName !== "a" || control.attributes.length > 0);
  const controls = queryDeep(CONTROL).filter((control) => control.textContent.length < 60);
  const next = controls.find(
    (control) =>
      (control.matches("[rel~=next]") || nameOf(control).some((name) => NEXT_NAME.test(name))) && usable(control),
  );
  if (next) return clean(next.ariaLabel) || nameOf(next)[0] || "css=[rel~=next]";
  const numbered = controls.filter(
    (control) =>
      /^\d+$/.test(clean(control.textContent)) &&
      control.closest("nav, [class*=pag i], [id*=pag i]") &&
      usable(control),
  );
  const pager = numbered[0]?.closest("nav, [class*=pag i]:has(* + *), [id*=pag i]");
  const marked = Number(
    clean(
      pager?.querySelector("[aria-current]:not([aria-current=false]), .active, .current, .selected, b, strong")
        ?.textContent,
    ),
  );
  const numbers = numbered.map((control) => Number(clean(control.textContent)));
  // Where none is marked, the current page is the one that is no link.
  let current = marked || Math.min(...numbers) - Number(!numbers.includes(1));
  if (!marked && numbers.includes(1) && pager?.textContent.includes(String(Math.max(...numbers) + 1)))
    current = Math.max(...numbers);
  return numbers.includes(current + 1) ? String(current + 1) : undefined;
}

export function positionOf(source: TableSource): Position | undefined {
  const isAround = surroundings(source);
  const scope = selfAndAncestors(source.root).slice(0, 6).at(-1) ?? source.root;
  const walker = document.createTreeWalker(scope, NodeFilter.SHOW_TEXT);
  const found: { element: Element; match: RegExpExecArray }[] = [];
  while (walker.nextNode()) {
    if (!/\bof\b|\//.test(walker.currentNode.nodeValue ?? "")) continue;
    // Each number may have an element of its own.
    for (const element of selfAndAncestors(walker.currentNode.parentElement ?? undefined).slice(0, 2)) {
      const match = element.childElementCount < 12 && POSITION.exec(clean(element.textContent.slice(0, 200)));
      if (match && boxOf(element).height > 2 && isAround(element)) found.push({ element, match });
      if (match) break;
    }
  }
  const [nearest] = found.sort((a, b) => distanceFrom(source, a.element) - distanceFrom(source, b.element));
  const [text = "", at = "", total = ""] = nearest?.match ?? [];
  const count = (digits: string): number => Number(digits.replace(/\D/g, ""));
  return nearest && { text, isLast: count(at) >= count(total) };
}
