import { clean, eachChild, isClobbered, queryDeep, shadowOf } from "../dom.ts";
import { isNativeField } from "../snapshot/roles.ts";
import { hiddenReason } from "../snapshot/visibility.ts";
import { type AlignedColumns, boxesByColumn, findAlignedColumns } from "./aligned.ts";
import { linkOf, readCell } from "./cell.ts";
import { headerName } from "./grid-parts.ts";
import { boxOf, type Cells, type DrawnRow, type TableCell, type TableSource, tagAndClass } from "./source.ts";

const NOT_CARDS = "script, style, template, svg, select, table, [role=grid], [role=table], [role=treegrid]";
const SIGNATURE = "\0cards";
const NAMES_BY_TAG: Record<string, string> = { h: "Title", time: "Date", img: "Image", address: "Address" };
/** Classes that say how a thing looks, or that a tool made up. */
const STYLING =
  /\d|:|^(text|font|flex|grid|block|inline|bg|is|has|d|[mp][xytblr]?|col|row|css|sc|st|tw|ng|truncate|small|muted|bold)(-|$)|^Mui/;

/** Cards of one list have the same tag and first class, and so have their parents. */
function kindOf(element: Element): string {
  // Such classes as `odd` and `post-17` differ from card to card.
  const name = [...element.classList].find((word) => !/^(odd|even|first|last|active|selected|featured)$/.test(word));
  return `${element.localName}.${name?.replace(/\d+$/, "") ?? ""}`;
}

function fieldName(field: Element, card: Element): string {
  const term =
    field.localName === "dd" && field.previousElementSibling?.localName === "dt" && field.previousElementSibling;
  if (term) return clean(term.textContent).replace(/:$/, "");
  for (let at: Element | null = field; at && at !== card; at = at.parentElement) {
    const declared = ["data-label", "itemprop", "data-field"].map((name) => at?.getAttribute(name)).find(Boolean);
    const byClass = [...at.classList].find((word) => !STYLING.test(word))?.replace(/^.*__|^(card|item)-/, "");
    const name = declared ?? byClass ?? NAMES_BY_TAG[at.localName.replace(/^h\d$/, "h")];
    if (name) return name;
    if ((at.parentElement?.childElementCount ?? 0) > 1) break;
  }
  return "";
}

/** The elements of a card that hold text of their own, or are a field or a picture. */
function fieldsOf(card: Element): Element[] {
  const fields: Element[] = [];
  const visit = (element: Element): void => {
    if (
      isClobbered(element) ||
      element.matches("script, style, template, svg, dt") ||
      (element !== card && element.localName === "button")
    )
      return;
    const style = getComputedStyle(element);
    if (hiddenReason(element, style, style.display) && !element.matches("[type=checkbox]")) return;
    const children: Element[] = [];
    let hasText = false;
    eachChild(element, (node) => {
      if (node instanceof Element) children.push(node);
      else hasText ||= node instanceof Text && /[\p{L}\p{N}\p{Sc}\p{So}]/u.test(node.data);
    });
    if (hasText || element.matches("img, dd, h1, h2, h3, h4, h5, h6") || isNativeField(element)) fields.push(element);
    if (!hasText && !element.matches("dd, h1, h2, h3, h4, h5, h6") && !isNativeField(element)) children.forEach(visit);
  };
  visit(card);
  return fields;
}

function alignedCells(row: Element, columns: AlignedColumns): Cells {
  const cells: Cells = new Map(columns.lefts.map((_, key) => [key, { text: "" }]));
  // A row may be one link.
  let link = linkOf(row);
  for (const [key, box] of boxesByColumn(row, columns)) {
    const cell = readCell(box);
    const text = `${cells.get(key)?.text} ${cell.text}`.trim();
    cells.set(key, { ...cell, text, link: cell.link ?? (text ? link : undefined) });
    if (text) link = undefined;
  }
  return cells;
}

/** A list of like items. Each kind of text in them is a column. */
export class Cards implements TableSource {
  readonly signature: string;
  readonly #columns = new Map<string, { key: number; name: string }>();
  /** Null once it is known that the cards are no table's rows. */
  #aligned?: AlignedColumns | null;

  /** `path` has the kinds from below the root down to a card. */
  constructor(
    readonly root: Element,
    readonly path: string[],
  ) {
    this.signature = SIGNATURE + JSON.stringify([kindOf(root), ...path]);
  }

  rows(skip?: WeakSet<Element>): DrawnRow[] {
    const below = (parents: Element[], kind: string): Element[] =>
      parents.flatMap((parent) => childrenOf(parent).filter((child) => !skip?.has(child) && kindOf(child) === kind));
    const cards = this.path
      .reduce(below, [this.root])
      .filter((card) => card.checkVisibility({ visibilityProperty: true }));
    const placed = cards.map((element) => ({ element, box: boxOf(element) }));
    // A list that reuses its elements leaves them in any order.
    if (placed.every(({ box }) => box.left === placed[0]?.box.left)) placed.sort((a, b) => a.box.top - b.box.top);
    const rows = placed.map(({ element }) => element);
    if (this.#aligned === undefined && rows.length > 0) this.#aligned = this.#findColumns(rows);
    const aligned = this.#aligned;
    return rows
      .filter((row) => row !== aligned?.header)
      .map((element) => ({
        element,
        cells: () => (aligned ? alignedCells(element, aligned) : this.#cellsOf(element)),
      }));
  }

  /** With no header, a box that holds several texts is better read as a card's fields. */
  #findColumns(rows: Element[]): AlignedColumns | null {
    const aligned = findAlignedColumns(rows);
    if (!aligned) return null;
    const boxes = boxesByColumn(aligned.header ?? (rows[0] as Element), aligned);
    if (!aligned.header && boxes.some(([, box]) => box.localName === "img" || fieldsOf(box).length > 1)) return null;
    for (const [key, box] of boxes) {
      const name = aligned.header ? headerName(box) : fieldName(fieldsOf(box)[0] ?? box, rows[0] as Element);
      this.#columns.set(String(key), { key, name });
    }
    return aligned;
  }

  #cellsOf(card: Element): Cells {
    const cells: Cells = new Map();
    const counts = new Map<string, number>();
    const links = new Set<string | undefined>();
    for (const field of fieldsOf(card)) {
      const cell: TableCell =
        field instanceof HTMLImageElement ? { text: field.src.startsWith("http") ? field.src : "" } : readCell(field);
      if (!cell.text) continue;
      const anchor = field.localName === "img" ? null : field.closest("a");
      const link = cell.link ?? (anchor ? linkOf(anchor) : undefined);
      const name = fieldName(field, card);
      const kind = name || tagAndClass(field);
      counts.set(kind, (counts.get(kind) ?? 0) + 1);
      const id = `${kind} ${counts.get(kind)}`;
      const column = this.#columns.get(id) ?? { key: this.#columns.size, name };
      this.#columns.set(id, column);
      cells.set(column.key, { text: cell.text, link: links.has(link) ? undefined : link });
      links.add(link);
    }
    return cells;
  }

  names(): Map<number, string> {
    return new Map([...this.#columns.values()].map(({ key, name }) => [key, name]));
  }
}

/** Undefined if the signature is not that of a list of cards. */
export function cardsBySignature(signature: string): Cards[] | undefined {
  if (!signature.startsWith(SIGNATURE)) return undefined;
  const [kind = "", ...path]: string[] = JSON.parse(signature.slice(SIGNATURE.length));
  const roots = queryDeep(CSS.escape(kind.split(".")[0] ?? "")).filter(
    (root) => !isClobbered(root) && kindOf(root) === kind,
  );
  const lists = roots.map((root) => new Cards(root, path));
  const filled = lists.filter((list) => list.rows().length > 0);
  // A list with a class of its own is that list even when it is empty.
  return filled.length > 0 || kind.endsWith(".") ? filled : lists;
}

function childrenOf(element: Element): Element[] {
  const all = isClobbered(element) ? [] : [...(shadowOf(element) ?? element).children];
  return all.filter((child) => !isClobbered(child));
}

/** Every list of two or more like elements in a part of the page, with how many kinds of text its items have. */
export function findCards(scope: Element): { source: Cards; rows: number; columns: number; first: Element }[] {
  const found: ReturnType<typeof findCards> = [];
  // Like elements are searched together, since a list's items may be dealt into like rows or columns.
  const queue = [{ root: scope, path: [] as string[], members: [scope] }];
  for (const { root, path, members } of queue) {
    const children = members.flatMap(childrenOf).filter((child) => !child.matches(NOT_CARDS));
    for (const [kind, all] of Map.groupBy(children, kindOf)) {
      const like = all.filter((child) => child.checkVisibility() || getComputedStyle(child).display === "contents");
      const [first] = like;
      if (!first) continue;
      if (like.length === 1) {
        queue.push({ root: first, path: [], members: like });
        continue;
      }
      queue.push({ root, path: [...path, kind], members: like });
      // Plain wrappers are alike by chance, so each may hold a list of its own.
      if (like.length <= 6 && members.length === 1)
        queue.push(...like.map((one) => ({ root: one, path: [], members: [one] })));
      const sample = like.length > 6 ? like.slice(0, 6) : like;
      const fields = sample.map((card) => fieldsOf(card).map(tagAndClass));
      const kinds = fields.map((names) => new Set(names));
      const shared = [...kinds.reduce((a, b) => a.union(b))].filter(
        (name) => kinds.filter((set) => set.has(name)).length > sample.length / 2,
      );
      const usual = fields.map(({ length }) => length).sort((a, b) => a - b)[fields.length >> 1] ?? 0;
      const columns = Math.max(shared.length, shared.length === 1 && usual <= 12 ? Math.min(usual, 3) : 0);
      if (columns > 0)
        found.push({
          source: new Cards(root, [...path, kind]),
          rows: like.length,
          columns,
          first,
        });
    }
  }
  return found;
}
