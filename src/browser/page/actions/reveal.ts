// For a full screenshot: brings into the document's own height what it shows only as it is scrolled.
import { isRendered, queryDeep, selfAndAncestors } from "../dom.ts";
import { nextFrame } from "../wait.ts";

/** Less than this is padding or rounding. */
const LEAST_HIDDEN_PX = 8;

const undo: (() => void)[] = [];

const hiddenHeight = ({ scrollHeight, clientHeight }: Element): number => scrollHeight - clientHeight;

/** Those that have more to show, the largest first. */
function panes(): HTMLElement[] {
  const scrolls = (element: Element): element is HTMLElement =>
    element !== document.scrollingElement &&
    hiddenHeight(element) > LEAST_HIDDEN_PX &&
    /auto|scroll/.test(getComputedStyle(element).overflowY) &&
    isRendered(element);
  const area = ({ clientWidth, clientHeight }: Element): number => clientWidth * clientHeight;
  return queryDeep("*")
    .filter(scrolls)
    .sort((a, b) => area(b) - area(a));
}

function mainPane(): HTMLElement | undefined {
  return panes().find(
    ({ clientWidth, clientHeight }) => clientWidth * clientHeight >= (innerWidth * Math.min(innerHeight, 720)) / 5,
  );
}

export function measureHidden(): { page: number; mainPane: number; panes: { shown: number; whole: number }[] } {
  const main = mainPane();
  return {
    page: document.scrollingElement ? hiddenHeight(document.scrollingElement) : 0,
    mainPane: main ? hiddenHeight(main) : 0,
    panes: panes().map(({ clientHeight, scrollHeight }) => ({ shown: clientHeight, whole: scrollHeight })),
  };
}

export function hasSidewaysPane(): boolean {
  return queryDeep("*").some(
    (element) =>
      element !== document.scrollingElement &&
      element.scrollWidth - element.clientWidth > LEAST_HIDDEN_PX &&
      /auto|scroll/.test(getComputedStyle(element).overflowX) &&
      isRendered(element),
  );
}

export function rememberScroll(): void {
  for (const element of [document.scrollingElement ?? [], panes()].flat()) {
    const top = element.scrollTop;
    undo.push(() => element.scrollTo({ top, behavior: "instant" }));
  }
}

/** A screen at a time, as far as the page now goes. Gives where it stopped. */
export async function scrollThrough(from: number, most: number): Promise<number> {
  let top = from;
  for (; top < Math.min(document.scrollingElement?.scrollHeight ?? 0, most); top += innerHeight) {
    scrollTo({ top, behavior: "instant" });
    // An observer reports after one frame, and what it changes is drawn in the next.
    await nextFrame();
    await nextFrame();
  }
  return Math.min(top, document.scrollingElement?.scrollHeight ?? 0);
}

/** For a pane whose height does not follow the window's. */
export function unfoldMainPane(): void {
  for (const element of selfAndAncestors(mainPane()) as HTMLElement[]) {
    const { cssText } = element.style;
    const hadStyle = element.hasAttribute("style");
    undo.unshift(() => (hadStyle ? Object.assign(element.style, { cssText }) : element.removeAttribute("style")));
    element.style.cssText += ";height: auto !important; max-height: none !important; overflow: visible !important";
  }
}

/** At the top, a sticky header is where it belongs. */
export async function showTop(): Promise<void> {
  scrollTo({ top: 0, behavior: "instant" });
  await nextFrame();
}

export async function undoReveal(): Promise<void> {
  await nextFrame();
  for (const step of undo.splice(0)) step();
}
