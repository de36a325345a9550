import { byIds, clean, isWithin, normalizeName, queryDeep, selfAndAncestors } from "../dom.ts";
import { modalRoots } from "../snapshot/modal.ts";
import { cardsBySignature, findCards } from "./cards.ts";
import { Grid } from "./grid.ts";
import { ROW } from "./grid-parts.ts";
import type { TableSource } from "./source.ts";

export const TABLE = "table:not([role=presentation], [role=none]), [role=table], [role=grid], [role=treegrid]";
/** How far up the tree the parts of one table may be apart. */
const WRAPPER_LEVELS = 5;
const AROUND_CONTENT = "nav, aside, footer, header, [role=navigation], [role=menu], [role=tablist], [role=contentinfo]";
const PASSWORD = "input[type=password]";
const FORM_FIELD = "label:not(:has([type=checkbox])), input:not([type=checkbox], [type=hidden]), select, textarea";
const ENTRY = "input:not([type=checkbox], [type=radio], [type=hidden]), select, textarea";
const TOUCHING_PX = 6;

export interface Candidate {
  source: TableSource;
  /** How much data it seems to hold. */
  score: number;
  /** It may only be a menu, a form or some paragraphs, so it is read only if a target names it. */
  isDoubtful: boolean;
}

/** Whether these are one table's header, body and pinned columns. */
function areOneTable(tables: HTMLTableElement[]): boolean {
  const bodyRows = (table: HTMLTableElement): Element[] => [
    ...table.querySelectorAll(":scope > tbody > tr:has(td), :scope > tr:has(td)"),
  ];
  const bodies = tables.filter((table) => bodyRows(table).length > 0);
  const boxes = bodies
    .map((table) => bodyRows(table)[0]?.getBoundingClientRect() as DOMRect)
    .sort((a, b) => a.left - b.left);
  const [first] = bodies;
  const heads = tables.filter((table) => !bodies.includes(table) && table.querySelector("th"));
  const hasOwnHeader =
    (first?.querySelector("th")?.getBoundingClientRect().height ?? 0) > TOUCHING_PX &&
    !first?.querySelector("td + th, th + td");
  const touches = (box: DOMRect, at: number): boolean =>
    Math.abs(box.top - (boxes[0]?.top ?? 0)) < TOUCHING_PX &&
    (at === 0 || box.left < (boxes[at - 1]?.right ?? 0) + TOUCHING_PX);
  return (
    first !== undefined &&
    !(heads.length > 0 && hasOwnHeader) &&
    boxes.every(touches) &&
    bodies.every((table) => bodyRows(table).length === bodyRows(first).length)
  );
}

/** The element that holds all parts of the table. */
function wholeOf(table: Element): Element {
  const outer = table.parentElement?.closest(`${TABLE}, ${ROW}`);
  if (outer?.matches(TABLE)) return wholeOf(outer);
  let [whole, count] = [table, 1];
  for (const wrapper of table instanceof HTMLTableElement ? selfAndAncestors(table).slice(1, WRAPPER_LEVELS + 1) : []) {
    if (wrapper.matches("td, th") || wrapper.querySelectorAll("table").length > 9) break;
    const tables = [...wrapper.querySelectorAll("table")].filter(
      (one) => one.checkVisibility() && !wrapper.contains(one.closest(ROW)),
    );
    if (tables.length <= count) continue;
    if (!areOneTable(tables)) break;
    [whole, count] = [wrapper, tables.length];
  }
  return whole;
}

/** The element that holds a table of headers and, under it, a table for each row. */
function stackBelow(head: Element): Element | undefined {
  if (!(head instanceof HTMLTableElement) || head.rows.length !== 1 || !head.tHead) return undefined;
  const isRow = ({ rows }: HTMLTableElement): boolean => rows[0]?.cells.length === head.rows[0]?.cells.length;
  const wrapper = selfAndAncestors(head)
    .slice(1, WRAPPER_LEVELS + 1)
    .find((at) => at.getElementsByTagName("table").length > 1);
  const [first, ...rest] = wrapper?.querySelectorAll("table") ?? [];
  return first === head && rest.every((table) => table.rows.length === 1 && isRow(table)) ? wrapper : undefined;
}

export function findGrids(scope: ParentNode): Grid[] {
  const tables = [...(scope instanceof Element && scope.matches(TABLE) ? [scope] : []), ...queryDeep(TABLE, scope)];
  const shown = tables.filter((table) => table.checkVisibility({ visibilityProperty: true }));
  const stacks = shown.flatMap((table) => stackBelow(table) ?? []);
  const roots = shown.map((table) => stacks.find((stack) => stack.contains(table)) ?? wholeOf(table));
  return [...new Set(roots)].map((root) => new Grid(root));
}

const scoreOf = (rows: number, columns: number): number => rows * Math.min(columns, 5) ** 2;

/** The rows of a list repeat their labels, and those of a form each start with another. */
function hasOwnLabels(source: TableSource): boolean {
  if (!source.root.querySelector("label")) return false;
  const rows = source.rows().map(({ element }) => element);
  const labels = rows.flatMap((row) => {
    const label = clean(row.querySelector("label:not(:has([type=checkbox], [type=radio]))")?.textContent);
    return label && clean(row.textContent).startsWith(label) && row.querySelector(ENTRY) ? label : [];
  });
  return new Set(labels).size > rows.length / 2;
}

function candidatesIn(scope: Element): Candidate[] {
  const grids = findGrids(scope).map((source) => {
    const rows = source.rows();
    const columns = source.names().size;
    // One with no header, and with a table inside, only lays out the page.
    const weight = columns > 0 ? 8 : source.root.querySelector("td table") ? 0.1 : 2;
    return {
      source,
      isDoubtful: columns === 0 && (weight < 1 || rows.length < 2 || source.root.querySelector(PASSWORD) !== null),
      score:
        weight *
        scoreOf(source.declaredRows() ?? rows.length + 1, columns || (rows.at(-1)?.element.childElementCount ?? 0)),
    };
  });
  const lists = findCards(scope).map(({ source, first, rows, columns }) => {
    const isAside = Boolean(first.parentElement?.closest(AROUND_CONTENT));
    const isPlain = columns < 2 && (rows < 3 || first.matches("p, a, span, button, h1, h2, h3, h4"));
    const isForm =
      first.matches(FORM_FIELD) ||
      hasOwnLabels(source) ||
      (columns < 3 && source.root.querySelector(`${FORM_FIELD}, ${PASSWORD}`) !== null);
    const score = scoreOf(rows, columns) * (isAside ? 0.05 : 1) * (rows < 3 ? 0.3 : 1);
    return {
      source,
      score,
      isDoubtful: isAside || isPlain || isForm || (rows < 3 && !first.matches("[class], li, article")),
    };
  });
  return [...grids, ...lists].filter(({ score }) => score > 0);
}

/** The page's tables and lists, in the document's order within each kind. Behind a modal dialog there are none. */
export function findCandidates(): Candidate[] {
  return (modalRoots() ?? (document.body ? [document.body] : [])).flatMap(candidatesIn);
}

/** Where the same table is on another page. That may have too few cards to pass for a list. */
export function findBySignature(signature: string): TableSource[] {
  const lists = cardsBySignature(signature);
  if (lists) return lists;
  return findGrids(document).filter((grid) => grid.signature === signature);
}

export function best(candidates: Candidate[]): Candidate | undefined {
  return candidates.reduce<Candidate | undefined>((a, b) => (a && a.score >= b.score ? a : b), undefined);
}

export function captionOf({ root }: TableSource): string {
  const labels = [...byIds(root, "aria-labelledby"), ...root.querySelectorAll(":scope > caption")];
  return clean(root.getAttribute("aria-label") ?? labels[0]?.textContent);
}

export function namedBy(name: string): Candidate | undefined {
  return best(findCandidates().filter(({ source }) => normalizeName(captionOf(source)) === normalizeName(name)));
}

/** The table or list that the element is, holds or is in; or that follows it, as one does its heading. */
export function candidateAt(target: Element): Candidate | undefined {
  const all = findCandidates().filter(({ score }) => score >= 1);
  const inRow = ({ source }: Candidate): boolean =>
    isWithin(target, source.root) &&
    (source instanceof Grid || source.rows().some(({ element }) => isWithin(target, element)));
  const asRow = ({ source }: Candidate): boolean =>
    isWithin(target, source.root) && source.rows().some(({ element }) => element === target);
  const inside = candidatesIn(target);
  const own = inside.find(({ source }) => source instanceof Grid && isWithin(target, source.root));
  const grid = own ?? best(inside.filter(({ source }) => source instanceof Grid));
  const innermost = all.findLast((one) => one.source instanceof Grid && inRow(one) && one.source.names().size > 0);
  const list = best([...inside, ...all.filter(asRow)]);
  const found = grid ?? innermost ?? (list && list.score >= 3 ? list : undefined);
  if (found) return found;

  const { top } = target.getBoundingClientRect();
  const distanceOf = ({ source }: Candidate): number => {
    const first = source instanceof Grid ? source.root : source.rows()[0]?.element;
    return first && !isWithin(target, first) ? first.getBoundingClientRect().top - top : -1;
  };
  const below = all
    .filter((one) => one.score >= 3 && distanceOf(one) > 0)
    .sort((a, b) => distanceOf(a) - distanceOf(b));
  const next = best(below.filter((one) => distanceOf(one) < distanceOf(below[0] as Candidate) + 30));
  return next ?? best(all.filter(inRow));
}
