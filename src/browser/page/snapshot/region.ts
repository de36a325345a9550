import { parentOf, selfAndAncestors } from "../dom.ts";
import { controlOf } from "./refs.ts";
import { listRowOf } from "./rows.ts";
import { headingLevel } from "./structure.ts";
import type { Item, Scan } from "./types.ts";

export const REGIONS: Record<string, string> = {
  main: 'main, [role="main"]',
  navigation: 'nav, [role="navigation"]',
  form: 'form, [role="form"]',
  table: 'table, [role="table"], [role="grid"]',
  dialog: 'dialog, [role="dialog"], [role="alertdialog"]',
};

const SECTIONS = "body, main, section, article, aside, nav, dialog, form, li";

function levelOf(element: Element): number | undefined {
  return headingLevel(element, element.localName, element.getAttribute("role"));
}

/** A heading's section: what follows the heading or its wrapper, up to the next heading of the same or a higher level. */
function sectionOf({ textParents }: Scan, heading: Element): Element[] {
  const ends = Array.from({ length: levelOf(heading) ?? 2 }, (_, at) => `h${at + 1}`).join();
  const before = textParents[textParents.findIndex((parent) => heading.contains(parent)) - 1];
  for (let start = heading; ; start = start.parentElement as Element) {
    const section = [start];
    let next = start.nextElementSibling;
    for (; next && !next.matches(`${ends}, :has(${ends})`); next = next.nextElementSibling) section.push(next);
    const parent = start.parentElement;
    if (next || !parent || parent.matches(SECTIONS) || (before && parent.contains(before) && section.length > 1))
      return section;
  }
}

/** The part of the page that an element stands for: a title's section, a control's form or row, or else itself. */
export function regionOf(scan: Scan, element: Element): Element[] {
  const control = controlOf(element);
  const own = scan.textParents.filter((parent) => element.contains(parent));
  const heading = element.closest('h1, h2, h3, h4, h5, h6, [role="heading"]');
  if (heading) return sectionOf(scan, heading);
  if (own.length > 1 || (!control && own[0] !== element)) return [element];
  if (control)
    return [listRowOf(control)?.element ?? element.closest("fieldset, form") ?? parentOf(element) ?? element];
  // Plain text is taken as a caption: its region is the smallest element that also holds what follows it.
  const next = scan.controls.find(
    (other) => element.compareDocumentPosition(other.element) & Node.DOCUMENT_POSITION_FOLLOWING,
  );
  const following = [scan.textParents[scan.textParents.indexOf(element) + 1], next?.element];
  const around =
    selfAndAncestors(element).find((at) => following.some((other) => other && at.contains(other))) ?? element;
  return [around];
}

/** The scan's items, with no content but the region's. */
export function itemsWithin({ items }: Scan, region: Element[]): Item[] {
  const inside = new Map<Element | undefined, boolean>([
    [undefined, false],
    ...region.map((root) => [root, true] as const),
  ]);
  const isInside = (element: Element | undefined): boolean => {
    const path: (Element | undefined)[] = [];
    let at = element;
    for (; !inside.has(at); at = parentOf(at as Element)) path.push(at);
    for (const below of path) inside.set(below, inside.get(at) as boolean);
    return inside.get(at) as boolean;
  };
  return items.filter((item) => {
    if (item.kind === "text") return isInside(item.node instanceof Element ? item.node : parentOf(item.node));
    return !("element" in item) || isInside(item.element);
  });
}
