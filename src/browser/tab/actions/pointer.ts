import type { Protocol } from "puppeteer-core";
import { ErrandError } from "../../../core/error.ts";
import type { Point } from "../../page/act/geometry.ts";
import { NeedsView } from "../faults.ts";
import type { Press } from "../input.ts";
import { ignore } from "../pulse.ts";
import { resolve, type Target } from "../target.ts";
import type { Action } from "./action.ts";
import { pointOn, reach, stopWatching, verdictOn } from "./reach.ts";

/** Drag libraries wait for the pointer to travel a little, and follow it a frame at a time. */
const DRAG_START_PX = 12;
const DRAG_HOLD_MS = 400;
const DRAG_STEPS = 6;

/** Clicks, and makes sure that the press landed on the target. `headline` is what to say if it did. */
export async function clickOn(action: Action, target: Target, headline: string, press?: Press): Promise<void> {
  await reach(action, target, "click", async (point) => {
    const before = action.headline;
    action.headline = headline;
    await action.input.click(point, press);
    const verdict = await verdictOn(target, target.slot === "target" && press?.button !== "right");
    if (verdict === "diverted")
      throw new NeedsView(
        `Pressed ${target.label}, but it got no click: the page covered it or took the pointer before the release.`,
      );
    if (verdict !== "landed") action.headline = before;
    return verdict === "landed";
  });
}

function pastTense({ button, count }: Press): string {
  return button === "right" ? "Right-clicked" : count === 2 ? "Double-clicked" : "Clicked";
}

export async function click(action: Action, given: string, press: Press): Promise<void> {
  const target = await resolve(action, given, "click");
  await clickOn(action, target, `${pastTense(press)} ${target.label}.`, press);
}

export async function clickAt(action: Action, point: Point): Promise<void> {
  const label = await action.tab.frames.main.call("describeAt", point);
  if (!label) throw new ErrandError("invalid", `(${point.x}, ${point.y}) is outside the viewport. Scroll first.`);
  action.headline = `Clicked at (${point.x}, ${point.y}), on ${label}.`;
  await action.input.click(point);
}

export async function hover(action: Action, given: string): Promise<void> {
  const target = await resolve(action, given, "click");
  const point = await pointOn(action, target, "hover over", { anyState: true });
  action.headline = `Hovering over ${target.label}.`;
  await action.input.move(point);
  // Leaving the last place may have closed a menu there, and moved the target away.
  if (await target.frame.call("isHovered")) return;
  const again = await target.frame.call("aim", "target", { anyState: true });
  stopWatching(target);
  if ("point" in again) await action.input.move(await pointOn(action, target, "hover over", { anyState: true }));
}

function along(from: Point, to: Point, share: number): Point {
  return { x: from.x + (to.x - from.x) * share, y: from.y + (to.y - from.y) * share };
}

/** Says whether the page took the drop. */
export async function dropOn(
  { input }: Action,
  { frame }: Target,
  point: Point,
  data: Protocol.Input.DragData,
): Promise<boolean> {
  await frame.call("watchDrop");
  await input.drop(point, data);
  return await frame.call("wasDropped");
}

/** Serves both kinds of drag: if the page starts an HTML one, Chromium hands over its data, which is then dropped. */
export async function drag(action: Action, given: string, to: string): Promise<void> {
  const { input, tab } = action;
  const source = await resolve(action, given, "click");
  const goal = await resolve(action, to, "click", "to");
  const anyState = { anyState: true };
  const planned = await pointOn(action, goal, "drop on", anyState);
  let data: Protocol.Input.DragData | undefined;
  const intercepted = (event: Protocol.Input.DragInterceptedEvent): void => {
    data = event.data;
  };
  tab.cdp.on("Input.dragIntercepted", intercepted);
  let at: Point | undefined;
  try {
    await tab.cdp.send("Input.setInterceptDrags", { enabled: true });
    const start = await reach(action, source, "drag", async (point) => {
      at = point;
      await input.grab(point);
      if ((await verdictOn(source)) === "landed") return true;
      await input.release(point);
      return false;
    });
    // Some drags begin only once the button has been held for a moment.
    await source.frame.call("settle", DRAG_HOLD_MS);
    const distance = Math.hypot(planned.x - start.x, planned.y - start.y) || 1;
    for (const share of [0.5, 1])
      if (!data) await input.carry(along(start, planned, Math.min(1, (share * DRAG_START_PX) / distance)));
    await source.frame.call("nextFrame");
    // What is being dragged may now lie over the goal, so that is aimed at without a hit test.
    const end = await pointOn(action, goal, "drop on", { ...anyState, underDrag: true });
    for (let step = 1; step <= DRAG_STEPS && !data; step++) await input.carry(along(start, end, step / DRAG_STEPS));
    action.headline = `Dragged ${source.label} to ${goal.label}.`;
    if (data) {
      if (!(await dropOn(action, goal, end, data))) action.headline = `${action.headline} It did not accept the drop.`;
    } else {
      await input.carry(end);
      await goal.frame.call("nextFrame");
    }
    at = end;
  } finally {
    tab.cdp.off("Input.dragIntercepted", intercepted);
    tab.cdp.send("Input.setInterceptDrags", { enabled: false }).catch(ignore);
    stopWatching(source);
    if (at) await input.release(at);
  }
}
