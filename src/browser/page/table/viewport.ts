import { restartWatch } from "../settle.ts";
import { nextFrame, nextTask, within } from "../wait.ts";
import { scrollerOf, scrollTo } from "./scroller.ts";
import type { TableSource } from "./source.ts";

const QUIET_FRAMES = 8;
/** On a busy machine a frame may take this long. A frame that is off the screen gets none at all. */
const SLOW_FRAME_MS = 3000;

/** The tab is asked to wait for all of the page's work, or only if a request is under way. */
export type Pause = "settle" | "check";

export interface PauseResult {
  waited: boolean;
  /** A request of the page has failed. */
  failed: boolean;
}

export type Steps<Result> = AsyncGenerator<Pause, Result, PauseResult>;

/** Scrolls a list, and waits for the page to follow. */
export class Viewport {
  /** The pane that scrolls across, if that draws other columns. */
  across?: Element;
  /** The positions in it that together draw every column. It stands at the last. */
  stops: number[] = [];
  /** It has been scrolled since the page last settled. */
  moved = false;
  /** The last move was across. */
  sideways = false;
  /** A request of the page has failed. */
  failed = false;
  /** How many columns the stops draw together. */
  columns = 0;
  #getsFrames = true;

  constructor(readonly root: Element) {}

  /** A page hears of a scroll only with its next frame. */
  async #nextFrame(): Promise<void> {
    if (!this.#getsFrames) return await nextFrame();
    this.#getsFrames = false;
    await within(
      SLOW_FRAME_MS,
      new Promise(requestAnimationFrame).then(() => (this.#getsFrames = true)),
    );
    await nextTask();
  }

  async scroll(pane: Element, to: ScrollToOptions): Promise<boolean> {
    restartWatch();
    if (!scrollTo(pane, to)) return false;
    this.moved = true;
    this.sideways = to.left !== undefined;
    await this.#nextFrame();
    return true;
  }

  async *settle(): Steps<void> {
    this.failed = (yield "settle").failed;
    this.moved = false;
  }

  /** Waits for as long as the list is drawing, and says whether it was. */
  async untilQuiet(): Promise<boolean> {
    let changes = 0;
    const observer = new MutationObserver(() => changes++);
    observer.observe(this.root, { subtree: true, childList: true, characterData: true });
    for (let frames = 0, seen = -1; frames < QUIET_FRAMES && seen !== changes; frames++) {
      seen = changes;
      await this.#nextFrame();
    }
    observer.disconnect();
    return changes > 0;
  }

  /** Finds the fewest stops that draw every column, and leaves the list at the last. Says whether there are such. */
  async *planStops(source: TableSource, row: Element): Steps<boolean> {
    const bodyKeys = (): number[] =>
      source
        .rows()
        .slice(0, 3)
        .flatMap((drawn) => [...drawn.cells().keys()]);
    const pane = scrollerOf(row, "x");
    if (!pane || !source.lacksColumns?.(new Set(bodyKeys()))) return true;
    this.across = pane;
    const direction = getComputedStyle(pane).direction === "rtl" ? -1 : 1;
    const room = pane.scrollWidth - pane.clientWidth;
    for (let share = 1; share > 0.2; share *= 0.7) {
      const steps = Math.ceil(room / (pane.clientWidth * share));
      if (steps + 1 === this.stops.length) continue;
      const stops = Array.from({ length: steps + 1 }, (_, step) => (direction * room * (steps - step)) / steps);
      const keys = new Set<number>();
      for (const left of stops) {
        await this.scroll(pane, { left });
        yield* this.settle();
        await this.untilQuiet();
        for (const key of bodyKeys()) keys.add(key);
      }
      // Smaller steps drew nothing more, so the rest of its declared columns are hidden ones.
      if (keys.size === this.columns) return true;
      [this.stops, this.columns] = [stops, keys.size];
      if (!source.lacksColumns(keys)) return true;
    }
    // With so little to scroll, two stops have drawn all that is not hidden.
    return this.stops.length === 2;
  }
}
