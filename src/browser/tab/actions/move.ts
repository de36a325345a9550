import { ErrandError } from "../../../core/error.ts";
import type { Direction, Scrolled } from "../../page/actions/scroll.ts";
import { discover } from "../discover.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import type { Frame } from "../frame.ts";
import { resolve, shownFrames } from "../target.ts";
import type { Action } from "./action.ts";
import { viewportPoint } from "./frame-points.ts";

const WHEEL_PX = 400;
const WAIT_RETRY_MS = 200;

export async function open(action: Action, url: string): Promise<void> {
  action.summary = `Opening ${url}.`;
  await action.tab.navigate(url, action.signal);
  action.verify = async (): Promise<void> => {
    const { response, navigations } = action.tab;
    const status = navigations.downloads === 0 ? (response?.status ?? 0) : 0;
    if (status >= 400) throw new NeedsSnapshot(`${action.tab.url} answered HTTP ${status}.`);
    action.summary = `Opened ${url}.`;
  };
}

export async function back(action: Action): Promise<void> {
  const { cdp, navigations, watchdog } = action.tab;
  const { currentIndex, entries } = await cdp.send("Page.getNavigationHistory");
  const previous = entries[currentIndex - 1];
  if (!previous || previous.url === "about:blank")
    throw new ErrandError("failed", "This tab has no earlier page to go back to.");
  action.summary = `Went back to ${previous.url}.`;
  action.signal.throwIfAborted();
  // An entry with the same address may be a frame's, which leaves the main document where it is.
  if (previous.url !== navigations.url) navigations.expectNavigation(previous.url, undefined, true);
  await watchdog.guard(cdp.send("Page.navigateToHistoryEntry", { entryId: previous.id }));
}

async function scrollPane(
  { input }: Action,
  frame: Frame,
  way: Direction,
  fromTarget: boolean,
): Promise<Scrolled | undefined> {
  const turn = await frame.call("beginScroll", way, fromTarget);
  if (!turn) return undefined;
  try {
    const { point: inner, ...delta } = turn;
    const point = await viewportPoint(frame, inner);
    if (point) await input.wheel(point, delta);
    const scrolled = await frame.call("finishScroll");
    // A person's wheel turns on past the end, which is how some pages notice that it was reached.
    if (point && scrolled.moved && scrolled.position > 0.999) await input.wheel(point, delta);
    return scrolled;
  } finally {
    await frame.call("releaseWheel").catch(frame.onError);
  }
}

export async function scroll(
  action: Action,
  given: string | undefined,
  direction: Direction | undefined,
): Promise<void> {
  const { frames } = action.tab;
  const target = given === undefined ? undefined : await resolve(action, given, "scroll");
  action.scrolled = true;
  if (target && !direction && !(await target.frame.call("isPane"))) {
    if (!(await target.frame.call("scrollToTarget")))
      throw new NeedsSnapshot(
        `Could not scroll to ${target.label}: it lies outside the viewport, and nothing around it scrolls. It may still be clicked.`,
      );
    action.summary = `Scrolled to ${target.label}.`;
    return;
  }
  const way = direction ?? "down";
  let frame: Frame | undefined = target?.frame ?? frames.main;
  await discover(frame);
  let scrolled = await scrollPane(action, frame, way, target !== undefined);
  while (!scrolled && frame) {
    frame = frames.get(await frame.call("largestFrame"));
    if (frame) await discover(frame);
    scrolled = frame && (await scrollPane(action, frame, way, false));
  }
  const point = scrolled ? undefined : await frames.main.call("wheelPoint");
  if (point) {
    const distance = /up|left|top/.test(way) ? -WHEEL_PX : WHEEL_PX;
    action.summary = `Turned the wheel ${/left|right/.test(way) ? way : distance < 0 ? "up" : "down"}.`;
    await action.input.wheel(
      point,
      /left|right/.test(way) ? { deltaX: distance, deltaY: 0 } : { deltaX: 0, deltaY: distance },
    );
    return await frames.main.call("nextFrame");
  }
  action.verify = async (): Promise<void> => {
    if (await frame?.call("paneGrew").catch(unlessGone)) action.summary += " More content then loaded.";
  };
  const what = scrolled?.pane ?? "the page";
  const where =
    !scrolled || scrolled.position < 0.001
      ? "its start"
      : scrolled.position > 0.999
        ? "its end"
        : `${Math.round(scrolled.position * 100)}%`;
  if (!scrolled) action.summary = "Nothing scrolled: the page has no more to show that way.";
  else
    action.summary = scrolled.moved
      ? `Scrolled ${what} ${/top|bottom/.test(way) ? "" : `${way} `}to ${where}.`
      : `Nothing scrolled: ${what} is already at ${where}.`;
}

export async function wait(action: Action, text: string, gone: boolean, seconds: number): Promise<void> {
  const { tab, signal } = action;
  const { writes } = tab.owner;
  const started = performance.now();
  const isShown = async (): Promise<boolean> => {
    const asking = (await shownFrames(tab)).map((frame) =>
      tab.frames.ifResponsive(frame, () => frame.call("hasText", text)),
    );
    return (await Promise.all(asking)).includes(true);
  };
  while ((await isShown().catch(unlessGone)) !== !gone) {
    await writes.idle();
    if (performance.now() - Math.max(started, writes.resumedAt) >= seconds * 1000)
      throw new NeedsSnapshot(`${JSON.stringify(text)} did not ${gone ? "go away" : "appear"} within ${seconds} s.`);
    await tab.frames.main.call("nextChange", WAIT_RETRY_MS).catch(unlessGone);
    signal.throwIfAborted();
  }
  action.summary = `${JSON.stringify(text)} is ${gone ? "gone" : "on the page"}.`;
}
