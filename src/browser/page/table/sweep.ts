import { selfAndAncestors } from "../dom.ts";
import { nextChange } from "../mutations.ts";
import { nextFrame } from "../wait.ts";
import { Bookmark } from "./bookmark.ts";
import { rowStateOf, showsLoading } from "./loading.ts";
import { offsetIn, pageScroller, roomBelow, scrollerOf } from "./scroller.ts";
import type { Cells, DrawnRow, TableSource } from "./source.ts";
import { type Steps, Viewport } from "./viewport.ts";

/** For rows that the list has made room for, or says it is loading, when no request is under way. */
const MISSING_ROWS_MS = 8000;
/** For a list that may be endless, and start its next request on a timer. */
const GROWTH_MS = 1500;
/** This many empty rows in a virtual list are taken for rows that have not loaded. */
const BLANK_RUN = 3;
const PADDING_PX = 150;

interface ReadRow {
  row: DrawnRow;
  cells: Cells;
}

interface Band {
  read: ReadRow[];
  /** The row after them is still to come. */
  waiting: boolean;
}

/** Reads one page of a list from top to bottom, and from side to side, by scrolling it. */
export class Sweep {
  /** Read, and not yet taken. */
  rows: Cells[] = [];
  count = 0;
  blanks = 0;
  /** It became longer as it was scrolled, so it may have no end. */
  grew = false;
  readonly names = new Map<number, string>();
  readonly bookmark: Bookmark;
  #pane?: Element;
  #lacksColumns = false;
  #slowly = false;
  readonly #view: Viewport;
  /** How far above its viewport the list draws rows. Each step may be that much longer. */
  #overscan?: number;

  constructor(readonly source: TableSource) {
    this.#view = new Viewport(source.root);
    this.bookmark = new Bookmark(source, () => this.#pane ?? pageScroller());
  }

  /** The unread rows up to the first that is still to come. */
  #readDrawn(): Band | undefined {
    const read = this.bookmark.unread({ sideways: this.#view.sideways })?.map((row) => ({ row, cells: row.cells() }));
    if (!read) return undefined;
    const isVirtual = read[0]?.row.index !== undefined || (this.count > 0 && !this.bookmark.keepsRows);
    const states = read.map(({ row, cells }) => rowStateOf(row, cells));
    const startsRun = (at: number): boolean =>
      states.slice(at, at + BLANK_RUN).filter((state) => state !== "filled").length === BLANK_RUN;
    const end = states.findIndex(
      (state, at) =>
        state === "placeholder" || (state === "blank" && (this.#view.moved || (isVirtual && startsRun(at)))),
    );
    return { read: end < 0 ? read : read.slice(0, end), waiting: end >= 0 };
  }

  /** The same once the page has drawn them, at the present scroll position. */
  async *#readWindow(): Steps<Band | undefined> {
    if (this.#slowly) {
      yield* this.#view.settle();
      await this.#view.untilQuiet();
    }
    let band = this.#readDrawn();
    if (!this.#view.moved) return band;
    const width = band?.read[0]?.cells.size;
    const isWhole = ({ cells }: ReadRow): boolean => cells.size === width && cells.values().every(({ text }) => text);
    // Grids draw in slices, so an empty cell may be about to be filled.
    const isDone = band?.read.length && band.read.every(isWhole);
    if (!isDone && (await this.#view.untilQuiet())) band = this.#readDrawn();
    if (!band?.read.length) yield* this.#view.settle();
    else if (!(yield "check").waited) return band;
    return this.#readDrawn();
  }

  /** The same with all their columns. */
  async *#readBand(): Steps<Band | undefined> {
    let band = yield* this.#readWindow();
    this.#noteNames(band);
    // From where it stands to the far side, so that each band goes back the way the last one came.
    if (band?.read.length && this.#view.stops.length > 0) this.#view.stops.reverse();
    for (const left of this.#view.stops.slice(1)) {
      if (!band?.read.length) break;
      await this.#view.scroll(this.#view.across as Element, { left });
      const more = yield* this.#readWindow();
      this.#noteNames(more);
      const read = band.read.slice(0, more?.read.length ?? 0).map(({ cells }, at) => {
        const other = more?.read[at] as ReadRow;
        for (const [key, cell] of other.cells) if (!cells.get(key)?.text) cells.set(key, cell);
        return { row: other.row, cells };
      });
      band = more && { read, waiting: band.waiting || more.waiting };
      if (read.length === 0) await this.#view.scroll(this.#view.across as Element, { left: this.#view.stops.at(-1) });
    }
    return band && { ...band, read: this.#wholeRows(band.read) };
  }

  /** Up to the first that lacks a column. That is read again, slowly, since it may also be a row with fewer cells. */
  #wholeRows(read: ReadRow[]): ReadRow[] {
    const isShort = ({ cells }: ReadRow): boolean => cells.size < this.#view.columns;
    const short = this.#slowly ? -1 : read.findIndex(isShort);
    this.#lacksColumns ||= this.#slowly && read.length > BLANK_RUN && read.every(isShort);
    this.#slowly = short >= 0;
    return short < 0 ? read : read.slice(0, short);
  }

  /** Columns come with their first cells, in a grid as it is scrolled across and in a list with any card. */
  #noteNames(band?: Band): void {
    if (band?.read.every(({ cells }) => cells.keys().every((key) => this.names.get(key)))) return;
    for (const [key, name] of this.source.names()) if (!this.names.get(key)) this.names.set(key, name);
  }

  /** Goes to the first row and column. Says whether a row has loaded, and with it the columns. */
  async *#goToStart(): Steps<boolean> {
    const sample = this.source.rows().at(-1)?.element;
    this.#pane = sample && scrollerOf(sample, "y");
    const across = sample && scrollerOf(sample, "x");
    await this.#view.scroll(this.#pane ?? pageScroller(), { top: 0 });
    if (across) await this.#view.scroll(across, { left: 0 });
    if (this.#view.moved) yield* this.#view.settle();
    const filled = this.source.rows().find((row) => rowStateOf(row, row.cells()) === "filled");
    this.#lacksColumns = filled !== undefined && !(yield* this.#view.planStops(this.source, filled.element));
    return filled !== undefined;
  }

  /** Scrolls the last row that was read to the top of what is drawn. */
  async #stepDown(): Promise<void> {
    const { last } = this.bookmark;
    if (!last) return;
    // A short list gets its scroll bar as it grows.
    if (!this.#pane && this.bookmark.keepsRows) this.#pane = scrollerOf(last.element, "y");
    const pane = this.#pane ?? pageScroller();
    if (this.#overscan === undefined && !this.bookmark.keepsRows) {
      const first = this.source.rows()[0]?.element;
      this.#overscan = first ? Math.max(0, pane.scrollTop - offsetIn(pane, first) - last.height) : 0;
    }
    const isDrawn = last.element.isConnected && last.element.textContent === last.text;
    const offset = isDrawn ? offsetIn(pane, last.element) : last.offset;
    await this.#view.scroll(pane, { top: offset + (this.#overscan ?? 0) - 1 });
  }

  /** An endless list loads more when its end, or that of the page, comes into view. */
  async *#reachForMore(): Steps<void> {
    const { last } = this.bookmark;
    const pane = this.#pane ?? pageScroller();
    const { scrollTop, scrollHeight } = pane;
    const outer = selfAndAncestors(this.#pane).filter((at) => at.scrollHeight > at.clientHeight && at !== pane);
    const box = pane.getBoundingClientRect();
    if (outer.length > 0 && box.bottom > innerHeight) pane.scrollIntoView({ block: "end", behavior: "instant" });
    // A virtual list that has corrected its height draws its last rows only when it is scrolled again.
    if (last && !this.bookmark.keepsRows) await this.#view.scroll(pane, { top: scrollTop - last.height });
    // An observer fires again only if it saw the end leave, which a step straight after new rows can hide from it.
    else if (last && this.grew) {
      await this.#view.scroll(pane, { top: scrollTop - 2 * pane.clientHeight });
      await nextFrame();
    }
    if (!last || !((await this.#view.scroll(pane, { top: scrollHeight })) || outer.length > 0)) return;
    yield* this.#view.settle();
    if (!this.bookmark.unread()) await this.#view.scroll(pane, { top: scrollTop });
  }

  /** Why more rows are to be expected, if they are. */
  #missing(band: Band | undefined): string | undefined {
    const { source } = this;
    if (!band) return "Rows went missing as the list was scrolled.";
    if (band.waiting) return "Some rows never loaded.";
    if (showsLoading(source.root)) return "The list is still loading.";
    const last = source.rows().at(-1)?.element;
    const room = last ? roomBelow(source.root, last) : 0;
    // A list that is not known to be virtual may only be padded, or be followed by something else.
    const allowed = this.bookmark.keepsRows ? (this.#pane ?? pageScroller()).clientHeight * 0.75 : 0;
    const isReserved = room > Math.max(allowed, PADDING_PX, 3 * (this.bookmark.last?.height ?? 0));
    return isReserved ? "The list has room for rows that it never drew." : undefined;
  }

  #mayGrow(isPaged: boolean): boolean {
    const { scrollHeight, clientHeight } = this.#pane ?? pageScroller();
    const endsPane = (this.bookmark.last?.offset ?? 0) > scrollHeight - 2 * clientHeight && scrollHeight > clientHeight;
    if (this.count >= (this.source.declaredRows?.() ?? Number.POSITIVE_INFINITY) && !this.grew) return false;
    return this.grew || (!isPaged && endsPane && document.scripts.length > 0);
  }

  /** Reads on to the end. Gives the reason if it could not reach it. */
  async *run(isPaged: boolean): Steps<string | undefined> {
    let hasRows = this.count > 0 || (yield* this.#goToStart());
    let [idleSince, tries, height] = [performance.now(), 0, (this.#pane ?? pageScroller()).scrollHeight];
    for (;;) {
      const band = hasRows ? yield* this.#readBand() : { read: [], waiting: this.#readDrawn()?.waiting ?? false };
      const pane = this.#pane ?? pageScroller();
      if (band?.read.length) {
        this.#keep(band.read);
        this.grew ||= pane.scrollHeight > height + pane.clientHeight / 2;
        if (!this.#view.moved) yield "check";
        [idleSince, tries] = [performance.now(), 0];
        await this.#stepDown();
      } else if (band && this.#slowly) continue;
      else if (!band && tries++ < 2) {
        this.#overscan = -pane.clientHeight / 3;
        await this.#stepDown();
      } else if (band && !band.waiting && tries++ === 0) yield* this.#reachForMore();
      else {
        this.#noteNames();
        const missing = this.#missing(band);
        const waitMs = this.#view.failed ? 0 : missing ? MISSING_ROWS_MS : this.#mayGrow(isPaged) ? GROWTH_MS : 0;
        if (performance.now() - idleSince >= waitMs)
          return missing ?? (this.#lacksColumns ? "Some columns are never drawn." : undefined);
        await nextChange(200);
        yield* this.#view.settle();
        hasRows ||= yield* this.#goToStart();
      }
    }
  }

  #keep(read: ReadRow[]): void {
    this.bookmark.advance(read.map(({ row }) => row));
    for (const { row, cells } of read) {
      if (rowStateOf(row, cells) === "blank") this.blanks++;
      else {
        this.rows.push(cells);
        this.count++;
      }
    }
  }
}
