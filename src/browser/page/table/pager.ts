// Finds the controls that turn a list's pages.
import { clean, queryDeep, selfAndAncestors } from "../dom.ts";
import { isDisabled } from "../snapshot/states.ts";

const CONTROL =
  "a[href], a[onclick], a[class], li > a, button, input[type=submit], input[type=button], [role=button], [role=link]";
/** Classes and labels that sites give a pager and its parts. */
export const PAGER =
  "[class*=pagin i], [class*=pager i], [class*=paging i], [class*=pagenav i], [class*=-pages i], [id*=pagin i], [id*=pager i], [aria-label*=pagin i]";
const LINK = "a[href]:not([href='#'], [href^=javascript])";
const SUBMIT = "form[method=post i] :is(button, input):not([type=button])";
const ARROWS = /[<>‹›«»←→.…|]+/g;
const MORE = /^((load|show|see|view)( \d+)? more( [\w ()]+)?|more( results| ?\(\d+\))|mehr (laden|anzeigen))$/i;
const NEXT =
  /^((go to|show) )?(next( page| set| \d+)?|older( \w+)?|weiter|nächste( seite)?|(page )?suivante?|siguiente|successiv[ao]|próxim[ao]|volgende|次へ|下一页|다음)$/i;
const PREVIOUS =
  /^((go to|show) )?(prev(ious)?( page| set| \d+)?|newer( \w+)?|zurück|vorherige( seite)?|(page )?précédente?|anterior|precedente|vorige|前へ|上一页|이전)$/i;
const FIRST = /^((go to|show) )?first( page| set)?$/i;
const COUNTER = /^(page )?[\d –-]+(of|\/) ?\d+$/i;
const PAGE_NUMBER = /^\[?(\d+)\]?$/;
const MARKED =
  "[aria-current]:not([aria-current=false]), [class*=active i]:not([class*=inactive i]), [class*=current i], [class*=selected i]";

/** Controls are absent where they are turned off. */
export interface Pager {
  next?: Element;
  /** To the first page, or else to the one before. */
  back?: Element;
  /** The number of this page, if the pager has numbers and marks one. */
  page?: number;
  /** There is more to it than a button named Next, which might as well submit an order. */
  isCertain: boolean;
}

/** Pagers also mark a control by a class. */
export function isOff(control: Element): boolean {
  const marked = selfAndAncestors(control)
    .slice(0, 3)
    .some((at) => /(^|[\s_-])(disabled|inactive)(\s|$)/i.test(at.getAttribute("class") ?? ""));
  return marked || isDisabled(control) || getComputedStyle(control).pointerEvents === "none";
}

function namesOf(control: Element): string[] {
  const text = control instanceof HTMLInputElement ? control.value : control.textContent;
  return [text, control.ariaLabel, control.getAttribute("title"), control.getAttribute("rel")].map(clean);
}

const isNamed = (control: Element, name: RegExp): boolean =>
  namesOf(control).some((text) => name.test(clean(text.replace(ARROWS, " "))));

/** By its name; or by its arrow or class, in a pager whose language is not known. */
function findStep(controls: Element[], name: RegExp, arrow: RegExp, className: string): Element | undefined {
  const hasClass = (control: Element): boolean =>
    Boolean(control.closest(PAGER)) && control.matches(`[class*=${className} i], li[class*=${className} i] > *`);
  return (
    controls.find((control) => isNamed(control, name)) ??
    controls.find((control) => arrow.test(clean(control.textContent))) ??
    controls.find(hasClass)
  );
}

/** A pager whose buttons are only icons has Previous and Next on either side of "Page 2 of 9". */
function findIcon(controls: Element[], side: "nextElementSibling" | "previousElementSibling"): Element | undefined {
  const isIcon = (control: Element): boolean => !namesOf(control).some(Boolean);
  return controls.find((control) => isIcon(control) && COUNTER.test(clean(control[side]?.textContent)));
}

/** Each whole number in a row of page numbers, with the element that holds it. */
function numbersIn(container: Element): Map<number, Element> {
  const numbers = new Map<number, Element>();
  const walker = document.createTreeWalker(container, NodeFilter.SHOW_TEXT);
  for (let node = walker.nextNode(); node; node = walker.nextNode()) {
    const number = Number(PAGE_NUMBER.exec(clean(node.nodeValue))?.[1]);
    const holder = node.parentElement as Element;
    // What follows the highest page may be a total, or a choice of page sizes.
    if (number > Math.max(0, ...numbers.keys()) && !holder.closest("select")) numbers.set(number, holder);
  }
  return numbers;
}

/** `assumedPage` stands in where no number is marked. */
function findNumbers(controls: Element[], assumedPage: number): Pager | undefined {
  for (const sample of controls.filter((control) => PAGE_NUMBER.test(clean(control.textContent)))) {
    const container = selfAndAncestors(sample)
      .slice(1, 4)
      .find((at) => at.textContent.length < 1000 && numbersIn(at).size > 1);
    const numbers = [...(container ? numbersIn(container) : [])].map(([number, holder]) => {
      const control = controls.find((one) => one.contains(holder) && !isOff(one));
      const isMarked = [holder, control, control?.closest("li")].some(
        (at) => at?.matches(MARKED) && container?.contains(at) && at !== container,
      );
      return { number, control, isMarked };
    });
    const controlOf = (page: number): Element | undefined => numbers.find(({ number }) => number === page)?.control;
    const hasNeighbor = ({ number }: { number: number }): unknown => controlOf(number - 1) ?? controlOf(number + 1);
    const areYears = (numbers[0]?.number ?? 0) > 1900 && !sample.closest(PAGER);
    if (!numbers.some(hasNeighbor) || areYears) continue;
    const page = (numbers.find((one) => one.isMarked) ?? numbers.find((one) => !one.control && hasNeighbor(one)))
      ?.number;
    const current = page ?? assumedPage;
    // A pager that shows ten numbers at a time leads to the next ten with three dots.
    const dots = controls.filter(
      (control) => container?.contains(control) && /^(…|\.{3})$/.test(clean(control.textContent)),
    );
    const isAfter = (dot: Element): boolean =>
      Boolean(sample.compareDocumentPosition(dot) & Node.DOCUMENT_POSITION_FOLLOWING);
    const next = controlOf(current + 1) ?? dots.find(isAfter);
    const back = page === 1 ? undefined : (controlOf(1) ?? dots.find((dot) => !isAfter(dot)) ?? numbers[0]?.control);
    return { next, back, page, isCertain: true };
  }
  return undefined;
}

/** A list of the numbers 1 to N, just after the word "Page". */
function findPageList(belongs: (element: Element) => boolean): Pager | undefined {
  const list = (queryDeep("select") as HTMLSelectElement[]).find((select) => {
    const before = select.labels[0] ?? select.previousSibling ?? select.parentElement?.previousElementSibling;
    const countsUp = select.length > 1 && [...select.options].every(({ text }, at) => text === String(at + 1));
    return (
      countsUp && /^(page|seite|p[áa]gina)\b/i.test(select.ariaLabel ?? clean(before?.textContent)) && belongs(select)
    );
  });
  if (!list) return undefined;
  const { options, selectedIndex: at } = list;
  return { next: options[at + 1], back: at > 0 ? options[0] : undefined, page: at + 1, isCertain: true };
}

/** To another month, or to another part of the site, such as the next chapter. */
function leadsAway(control: Element): boolean {
  if (isNamed(control, /\b(day|week|month|year|slide|step)$/i)) return true;
  if (!(control instanceof HTMLAnchorElement) || !control.pathname.startsWith("/") || control.closest(PAGER))
    return false;
  return (
    control.pathname !== location.pathname &&
    !/\d/.test(control.pathname + control.search) &&
    !/page/i.test(location.pathname)
  );
}

/** The pager among the controls that `belongs` accepts. `hasMore` is whether the page says that it has other rows. */
export function findPager(belongs: (element: Element) => boolean, assumedPage: number, hasMore = false): Pager {
  const controls = queryDeep(CONTROL).filter((one) => one.textContent.length < 60 && belongs(one) && !leadsAway(one));
  // Other things near a list may be named Next too.
  controls.sort((a, b) => Number(!a.closest(PAGER)) - Number(!b.closest(PAGER)));
  const numbered = findNumbers(controls, assumedPage);
  const more = controls.find((control) => isNamed(control, MORE));
  const first = controls.find((control) => isNamed(control, FIRST));
  const next = findStep(controls, NEXT, /^[>›→»]$/, "next") ?? findIcon(controls, "previousElementSibling") ?? more;
  const previous = findStep(controls, PREVIOUS, /^[<‹←«]$/, "prev") ?? findIcon(controls, "nextElementSibling");
  const usable = (...choices: (Element | undefined)[]): Element | undefined =>
    choices.find((one) => one && !isOff(one));
  const onlyPages = (step: Element): boolean => {
    const isArrow = !/\p{L}/u.test(namesOf(step)[0] ?? "");
    if (step === more || isArrow || step.closest(PAGER) || step.matches(LINK)) return true;
    return !step.matches(SUBMIT) && (hasMore || Boolean(next && previous) || isNamed(step, /page/i));
  };
  const step = next ?? previous;
  const listed = !step && !numbered && findPageList(belongs);
  if (listed) return listed;
  return {
    page: numbered?.page,
    next: usable(numbered?.page ? numbered.next : undefined, next ?? numbered?.next),
    back: usable(first, numbered?.back, previous),
    isCertain: !step || numbered !== undefined || onlyPages(step),
  };
}

/** Whether a row of a table holds only its pager, or a button that loads more. */
export function isPagerRow(row: Element): boolean {
  const spansColumns = row.childElementCount < 2 || row.querySelector(":scope > [colspan]:not([colspan='1'])");
  if (!spansColumns || row.childElementCount > 3 || row.textContent.length > 1000) return false;
  const controls = [...row.querySelectorAll(CONTROL)];
  const turnsPage = (control: Element): boolean => [NEXT, PREVIOUS, MORE].some((name) => isNamed(control, name));
  return controls.some(turnsPage) || findNumbers(controls, 1) !== undefined || row.querySelector(PAGER) !== null;
}
