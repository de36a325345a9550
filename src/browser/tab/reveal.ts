import type { Size } from "../page/viewport.ts";
import type { Frame } from "./frame.ts";
import { setViewport } from "./set-viewport.ts";
import { settle } from "./settle.ts";
import type { Tab } from "./tab.ts";

/** A feed may have no end. */
const ROUNDS = 6;

/**
 * Makes a page show all that it has, up to `most` pixels: scrolls through it for what loads on the way, and makes the window
 * as tall as an app's inner pane needs. Gives sentences on what still does not show.
 */
export async function revealPage(tab: Tab, viewport: Size, most: number, signal: AbortSignal): Promise<string[]> {
  const { main } = tab.frames;
  const settled = async <T>(work: () => Promise<T>): Promise<T> => {
    await tab.begin({ kind: "passive" });
    const result = await work();
    await settle(tab, signal).finally(() => tab.end());
    return result;
  };
  await inTopFrames(tab, (frame) => frame.call("rememberScroll"));
  let hidden = await hiddenIn(tab);
  let { height } = viewport;
  // A page that scrolls itself is laid out for its window's height, so that stays.
  for (let round = 0; round < ROUNDS && hidden.page <= 0 && hidden.inner > 0 && height < most; round++) {
    const before = { ...hidden, height };
    height = Math.min(height + hidden.inner, most);
    await settled(() => resize(tab, { ...viewport, height }));
    hidden = await hiddenIn(tab);
    if (hidden.inner === 0 || hidden.shown > before.shown) continue;
    height = before.height;
    await resize(tab, { ...viewport, height });
    break;
  }
  if (hidden.inner > 0 && height < most) await settled(() => main.call("unfoldMainPane"));
  let reached = 0;
  let rounds = 0;
  for (; rounds < ROUNDS; rounds++) {
    const { page } = await main.call("measureHidden");
    if (page <= 0 || reached >= Math.min(page + height, most)) break;
    reached = await settled(() => main.call("scrollThrough", reached, most));
  }
  await main.call("showTop");
  const { panes } = await hiddenIn(tab);
  return [
    ...(rounds === ROUNDS ? ["The page kept loading more as it was scrolled, and the rest is left out."] : []),
    ...((await main.call("hasSidewaysPane")) ? ["A pane scrolls sideways, and is cut at its edge."] : []),
    ...panes
      .slice(0, 3)
      .map(({ shown, whole }) => `A scrolling pane or frame shows only ${shown} of its ${whole} pixels.`),
  ];
}

export async function restorePage(tab: Tab, viewport: Size): Promise<void> {
  if ((await tab.evaluate(() => innerHeight)) !== viewport.height) await resize(tab, viewport);
  await inTopFrames(tab, (frame) => frame.call("undoReveal"));
}

function inTopFrames({ frames }: Tab, work: (frame: Frame) => Promise<void>): Promise<unknown> {
  return Promise.all([frames.main, ...frames.main.children].map((frame) => frames.ifResponsive(frame, work)));
}

async function resize({ cdp, frames }: Tab, size: Size): Promise<void> {
  await frames.main.guard(setViewport(cdp, size));
  await frames.main.call("nextFrame");
}

/** In pixels. A frame that scrolls counts as a pane, and `inner` is what the main one hides. */
async function hiddenIn({
  frames,
}: Tab): Promise<{ page: number; inner: number; shown: number; panes: { shown: number; whole: number }[] }> {
  const own = await frames.main.call("measureHidden");
  const framed = await Promise.all(
    [...frames.main.children].map((frame) =>
      frames.ifResponsive(frame, async () => {
        const [
          { page, mainPane },
          {
            value: [width, shown],
          },
        ] = await Promise.all([frame.call("measureHidden"), frame.run("() => [innerWidth, innerHeight]", [])]);
        return width * shown > 0 && page + mainPane > 40
          ? { shown, whole: shown + page + mainPane, isMain: width * shown > 200_000 }
          : undefined;
      }),
    ),
  );
  const panes = [...own.panes, ...framed.filter((pane) => pane !== undefined)];
  const mainFrame = framed.find((pane) => pane?.isMain);
  const inner = own.mainPane || (mainFrame ? mainFrame.whole - mainFrame.shown : 0);
  return { page: own.page, inner, shown: Math.max(0, ...panes.map(({ shown }) => shown)), panes };
}
