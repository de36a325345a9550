import { selfAndAncestors } from "../dom.ts";
import { changeCount, nextChange } from "../mutations.ts";
import { begin } from "../settle.ts";
import { nextFrame } from "../wait.ts";
import { Bookmark } from "./bookmark.ts";
import { showsLoading, stateOf } from "./loading.ts";
import { offsetIn, pageScroller, reservedRows, scrollerOf, scrollTo } from "./scroller.ts";
import type { Cells, DrawnRow, TableSource } from "./source.ts";

/** For rows that the list has made room for, or says it is loading, when no request is under way. */
const MISSING_ROWS_MS = 8000;
/** For a list that has grown before, and may start its next request on a timer. */
const GROWTH_MS = 1000;
const QUIET_FRAMES = 8;
/** This many empty rows in a list that scrolls are taken for rows that have not loaded. */
const BLANK_RUN = 3;

/** The tab is asked to wait for all of the page's work, or only if a request is under way. */
export type Pause = "settle" | "check";

export interface PauseResult {
  waited: boolean;
  /** A request of the page has failed. */
  failed: boolean;
}

type Steps<Result> = AsyncGenerator<Pause, Result, PauseResult>;

interface ReadRow {
  row: DrawnRow;
  cells: Cells;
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
  #across?: Element;
  /** The horizontal scroll positions that together draw every column. */
  #stops: number[] = [];
  /** How far above its viewport the list draws rows. Each step may be that much longer. */
  #overscan?: number;
  #moved = false;
  /** The last move was across. */
  #sideways = false;
  #failed = false;

  constructor(readonly source: TableSource) {
    this.bookmark = new Bookmark(source, () => this.#pane ?? pageScroller());
  }

  async #scroll(pane: Element, to: ScrollToOptions): Promise<boolean> {
    // Each step is an action of its own, or the requests of an endless list would pass for a poll.
    begin(true);
    if (!scrollTo(pane, to)) return false;
    this.#moved = true;
    this.#sideways = to.left !== undefined;
    await nextFrame();
    return true;
  }

  async *#settle(): Steps<void> {
    this.#failed = (yield "settle").failed;
    this.#moved = false;
  }

  /** Waits for as long as the page is drawing. */
  async #untilQuiet(): Promise<boolean> {
    const first = changeCount();
    for (let frames = 0, seen = -1; frames < QUIET_FRAMES && seen !== changeCount(); frames++) {
      seen = changeCount();
      await nextFrame();
    }
    return changeCount() !== first;
  }

  /** The unread rows up to the first that is still to come. `patient` also stops at a run of empty ones. */
  #readDrawn(patient: boolean): { read: ReadRow[]; waiting: boolean } | undefined {
    const read = this.bookmark.unread({ sideways: this.#sideways })?.map((row) => ({ row, cells: row.cells() }));
    if (!read) return undefined;
    const states = read.map(({ row, cells }) => stateOf(row, cells));
    const startsRun = (at: number): boolean =>
      states.slice(at, at + BLANK_RUN).filter((state) => state !== "filled").length === BLANK_RUN;
    const end = states.findIndex(
      (state, at) => state === "placeholder" || (state === "blank" && (this.#moved || (patient && startsRun(at)))),
    );
    return { read: end < 0 ? read : read.slice(0, end), waiting: end >= 0 };
  }

  /** The same once the page has drawn them, at the present scroll position. */
  async *#readWindow(): Steps<{ read: ReadRow[]; waiting: boolean } | undefined> {
    const patient =
      this.#pane !== undefined &&
      (this.bookmark.last?.index !== undefined || !this.bookmark.keepsRows) &&
      this.count > 0;
    let window = this.#readDrawn(patient);
    if (!this.#moved) return window;
    // Grids draw in slices, so an empty cell may be about to be filled.
    const width = window?.read[0]?.cells.size;
    const isWhole = ({ cells }: ReadRow): boolean => cells.size === width && cells.values().every(({ text }) => text);
    if (!(window?.read.length && window.read.every(isWhole)) && (await this.#untilQuiet()))
      window = this.#readDrawn(patient);
    if (!window?.read.length) yield* this.#settle();
    else if (!(yield "check").waited) return window;
    return this.#readDrawn(patient);
  }

  /** The same with all their columns. */
  async *#readBand(): Steps<{ read: ReadRow[]; waiting: boolean } | undefined> {
    let band = yield* this.#readWindow();
    this.#noteNames(band);
    // From where it stands to the far side, so that each band goes back the way the last one came.
    if (band?.read.length && this.#stops.length > 0) this.#stops.reverse();
    for (const left of this.#stops.slice(1)) {
      if (!band?.read.length) break;
      await this.#scroll(this.#across as Element, { left });
      const more = yield* this.#readWindow();
      this.#noteNames(more);
      const read = band.read.slice(0, more?.read.length ?? 0).map(({ cells }, at) => {
        const other = more?.read[at] as ReadRow;
        for (const [key, cell] of other.cells) if (!cells.get(key)?.text) cells.set(key, cell);
        return { row: other.row, cells };
      });
      band = more && { read, waiting: band.waiting || more.waiting };
      if (read.length === 0) await this.#scroll(this.#across as Element, { left: this.#stops.at(-1) });
    }
    return band;
  }

  /** Columns come with their first cells, in a grid as it is scrolled across and in a list with any card. */
  #noteNames(window?: { read: ReadRow[] }): void {
    if (window?.read.every(({ cells }) => cells.keys().every((key) => this.names.get(key)))) return;
    for (const [key, name] of this.source.names()) if (!this.names.get(key)) this.names.set(key, name);
  }

  /** Finds the fewest stops that draw every column, and leaves the list at the last. Says whether there are such. */
  async *#planStops(row: Element): Steps<boolean> {
    const bodyKeys = (): number[] =>
      this.source
        .rows()
        .slice(0, 3)
        .flatMap((drawn) => [...drawn.cells().keys()]);
    const pane = scrollerOf(row, "x");
    if (!pane || !this.source.lacksColumns?.(new Set(bodyKeys()))) return true;
    this.#across = pane;
    const direction = getComputedStyle(pane).direction === "rtl" ? -1 : 1;
    const room = pane.scrollWidth - pane.clientWidth;
    let found = 0;
    for (let share = 1; share > 0.2; share *= 0.7) {
      const steps = Math.ceil(room / (pane.clientWidth * share));
      if (steps + 1 === this.#stops.length) continue;
      const stops = Array.from({ length: steps + 1 }, (_, step) => (direction * room * (steps - step)) / steps);
      const keys = new Set<number>();
      for (const left of stops) {
        await this.#scroll(pane, { left });
        yield* this.#settle();
        await this.#untilQuiet();
        for (const key of bodyKeys()) keys.add(key);
      }
      // Smaller steps drew nothing more, so the rest of its declared columns are hidden ones.
      if (keys.size === found) return true;
      [this.#stops, found] = [stops, keys.size];
      if (!this.source.lacksColumns(keys)) return true;
    }
    return false;
  }

  async *#goToStart(): Steps<string | undefined> {
    const { source } = this;
    const sample = source.rows().at(-1)?.element;
    this.#pane = sample && scrollerOf(sample, "y");
    const across = sample && scrollerOf(sample, "x");
    const moved = [
      await this.#scroll(this.#pane ?? pageScroller(), { top: 0 }),
      across && (await this.#scroll(across, { left: 0 })),
    ];
    if (moved.some(Boolean)) yield* this.#settle();
    const first = source.rows()[0]?.element;
    if (first && !(yield* this.#planStops(first))) return "Some columns are never drawn.";
    return undefined;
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
    await this.#scroll(pane, {
      top:
        (last.element.isConnected && last.element.textContent === last.text
          ? offsetIn(pane, last.element)
          : last.offset) +
        (this.#overscan ?? 0) -
        1,
    });
  }

  /** An endless list loads more when its end, or that of the page, comes into view. */
  async *#reachForMore(): Steps<void> {
    const { last } = this.bookmark;
    const pane = this.#pane ?? pageScroller();
    const { scrollTop, scrollHeight } = pane;
    const outer = selfAndAncestors(this.#pane).filter((at) => at.scrollHeight > at.clientHeight && at !== pane);
    const box = pane.getBoundingClientRect();
    if (outer.length > 0 && box.bottom > innerHeight) pane.scrollIntoView({ block: "end", behavior: "instant" });
    if (!last || !((await this.#scroll(pane, { top: scrollHeight })) || outer.length > 0)) return;
    yield* this.#settle();
    if (!this.bookmark.keepsRows) await this.#scroll(pane, { top: scrollTop });
  }

  /** Why more rows are to be expected, if they are. */
  #missing(band: { waiting: boolean } | undefined): string | undefined {
    const { source } = this;
    if (!band) return "Rows went missing as the list was scrolled.";
    if (band.waiting) return "Some rows never loaded.";
    if (showsLoading(source.root)) return "The list is still loading.";
    const rows = this.bookmark.keepsRows && this.#pane === undefined ? [] : source.rows();
    const [first, last] = [rows[0]?.element, rows.at(-1)?.element];
    return first && last && reservedRows(source.root, first, last).below > 0
      ? "The list has room for rows that it never drew."
      : undefined;
  }

  /** Reads on to the end. Gives the reason if it could not reach it. */
  async *run(): Steps<string | undefined> {
    const unreachable = this.bookmark.last ? undefined : yield* this.#goToStart();
    let [idleSince, tries, height] = [performance.now(), 0, (this.#pane ?? pageScroller()).scrollHeight];
    for (;;) {
      const band = yield* this.#readBand();
      const pane = this.#pane ?? pageScroller();
      if (band?.read.length) {
        this.#keep(band.read);
        this.grew ||= pane.scrollHeight > height + pane.clientHeight / 2;
        if (!this.#moved) yield "check";
        [idleSince, tries] = [performance.now(), 0];
        await this.#stepDown();
      } else if (!band && tries++ < 2) {
        this.#overscan = -pane.clientHeight / 3;
        await this.#stepDown();
      } else if (band && !band.waiting && tries++ === 0) yield* this.#reachForMore();
      else {
        this.#noteNames();
        const missing = this.#missing(band);
        const waitMs = this.#failed ? 0 : missing ? MISSING_ROWS_MS : this.grew ? GROWTH_MS : 0;
        if (performance.now() - idleSince >= waitMs) return missing ?? unreachable;
        await nextChange(200);
        yield* this.#settle();
      }
    }
  }

  #keep(read: ReadRow[]): void {
    this.bookmark.advance(read.map(({ row }) => row));
    for (const { row, cells } of read) {
      if (stateOf(row, cells) === "blank") this.blanks++;
      else {
        this.rows.push(cells);
        this.count++;
      }
    }
  }
}
