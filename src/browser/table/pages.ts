import type { TableSlice } from "../page/table/index.ts";

/** The rows of one page of a table. */
export interface TablePage {
  /** By the column's key. */
  names: Map<number, string>;
  rows: TableSlice["rows"];
}

/** A `copy` has the rows of the page before it. An `earlier` page has come round again. */
export type PageKind = "more" | "empty" | "copy" | "earlier";

/** After this many copies in a row, the site is taken to be giving its last page again. */
const MAX_COPIES = 2;

const rowText = (row: TablePage["rows"][number]): string => row.map(([, { text }]) => text).join("\0");
const hashOf = ({ rows }: TablePage): number | bigint => Bun.hash(rows.map(rowText).join("\n"));

/** The pages that have been read, each once. */
export class Pages {
  readonly all: TablePage[] = [{ names: new Map(), rows: [] }];
  /** The rows of all pages but the last. */
  #before = 0;
  /** Copies of the last whole page, which count only if the pager turns out to have moved on. */
  #copies = 0;
  #isOpen = false;
  readonly #seen = new Set<number | bigint>();

  get #last(): TablePage {
    return this.all.at(-1) as TablePage;
  }

  /** How many rows there are at least. A page that starts as the one before it may be that page. */
  get count(): number {
    const [first, previous] = [this.#last.rows[0], this.all.at(-2)?.rows ?? []];
    const mayRepeat = this.#isOpen && first && previous[0] && rowText(first) === rowText(previous[0]);
    return this.#before + this.#last.rows.length - (mayRepeat ? Math.min(previous.length, this.#last.rows.length) : 0);
  }

  /** Without the rows of one cell, which head a group or hold the details of the row above. */
  get recordCount(): number {
    return this.all.flatMap(({ rows }) => rows).filter((row) => row.filter(([, { text }]) => text).length > 1).length;
  }

  add({ rows, names }: TableSlice): void {
    for (const row of rows) this.#last.rows.push(row);
    this.#last.names = new Map(names);
  }

  begin(): void {
    this.#seen.add(hashOf(this.#last));
    this.#push({ names: new Map(), rows: [] });
    this.#isOpen = true;
  }

  /** Keeps the page that was begun, if it is a new one. */
  end(): PageKind {
    this.#isOpen = false;
    const page = this.#pop();
    const { rows } = this.#last;
    if (page.rows.length === 0) return "empty";
    const goesOn = rows.every((row, at) => rowText(row) === rowText(page.rows[at] ?? []));
    if (goesOn && page.rows.length === rows.length) return "copy";
    if (this.#seen.has(hashOf(page))) return "earlier";
    this.keepCopies();
    // "Load more" may draw the whole list again.
    if (goesOn) Object.assign(this.#last, page);
    else this.#push(page);
    return "more";
  }

  /** A page that failed to load may still show the rows of the one before it. */
  cutShort(): void {
    const previous = this.all.at(-2)?.rows ?? [];
    if (!this.#isOpen) return;
    if (this.#last.rows.every((row, at) => rowText(row) === rowText(previous[at] ?? []))) this.#pop();
    else this.end();
  }

  /** Notes a copy of the last page. False if there have been too many to go on. */
  holdCopy(isCertain: boolean): boolean {
    this.#copies++;
    if (isCertain) this.keepCopies();
    return this.#copies < MAX_COPIES;
  }

  keepCopies(): void {
    for (; this.#copies > 0; this.#copies--) this.#push({ ...this.#last, rows: [...this.#last.rows] });
  }

  #push(page: TablePage): void {
    this.#before += this.#last.rows.length;
    this.all.push(page);
  }

  #pop(): TablePage {
    const page = this.all.pop() as TablePage;
    this.#before -= this.#last.rows.length;
    return page;
  }
}
