import type { Protocol } from "puppeteer-core";
import { ErrandError } from "../../../core/error.ts";
import type { Point } from "../../page/actions/geometry.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import type { Press } from "../input.ts";
import { resolve, type Target } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint, stopWatching, verdictOn, whenActionable } from "./actionability.ts";
import { viewportPoint } from "./frame-points.ts";

/** Drag libraries wait for the pointer to travel a little, and follow it a frame at a time. */
const DRAG_START_PX = 12;
const DRAG_HOLD_MS = 400;
const DRAG_STEPS = 6;

/** Clicks, and makes sure that the press landed on the target. `summary` is what to say if it did. */
export async function clickOn(action: Action, target: Target, summary: string, press?: Press): Promise<void> {
  await whenActionable(action, target, "click", async (point) => {
    const before = action.summary;
    action.summary = summary;
    await action.input.click(point, press);
    const verdict = await verdictOn(target, target.slot === "target" && press?.button !== "right");
    if (verdict === "intercepted")
      throw new NeedsSnapshot(
        `Pressed ${target.label}, but it got no click: the page covered it or took the pointer before the release.`,
      );
    if (verdict !== "hit") action.summary = before;
    return verdict === "hit";
  });
}

function pastTense({ button, count }: Press): string {
  return button === "right" ? "Right-clicked" : count === 2 ? "Double-clicked" : "Clicked";
}

export async function click(action: Action, given: string, press: Press): Promise<void> {
  const target = await resolve(action, given, "click");
  const held = press.modifiers?.length ? ` with ${press.modifiers.join("+")} held` : "";
  await clickOn(action, target, `${pastTense(press)} ${target.label}${held}.`, press);
}

export async function clickAt(action: Action, point: Point): Promise<void> {
  const label = await action.tab.frames.main.call("describeAt", point);
  if (!label) throw new ErrandError("invalid", `(${point.x}, ${point.y}) is outside the viewport. Scroll first.`);
  action.summary = `Clicked at (${point.x}, ${point.y}), on ${label}.`;
  await action.input.click(point);
}

export async function hover(action: Action, given: string): Promise<void> {
  const target = await resolve(action, given, "click");
  const point = await actionablePoint(action, target, "hover over", { anyState: true });
  action.summary = `Hovering over ${target.label}.`;
  await action.input.move(point);
  // Leaving the last place may have closed a menu there, and moved the target away.
  if (await target.frame.call("isHovered")) return;
  const again = await target.frame.call("findClickPoint", "target", { anyState: true });
  stopWatching(target);
  if ("point" in again)
    await action.input.move(await actionablePoint(action, target, "hover over", { anyState: true }));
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

async function dropPoint({ frame, label }: Target): Promise<Point> {
  const point = await viewportPoint(frame, await frame.call("dropPoint"));
  if (!point) throw new NeedsSnapshot(`Could not drop on ${label}: it is out of reach during the drag.`);
  await frame.call("nextFrame");
  return point;
}

/** Serves both kinds of drag: if the page starts an HTML one, Chromium hands over its data, which is then dropped. */
export async function drag(action: Action, given: string, to: string): Promise<void> {
  const { input, tab } = action;
  const source = await resolve(action, given, "click");
  const goal = await resolve(action, to, "click", "to");
  const planned = await actionablePoint(action, goal, "drop on", { anyState: true });
  await goal.frame.call("beforeDrag");
  let data: Protocol.Input.DragData | undefined;
  const intercepted = (event: Protocol.Input.DragInterceptedEvent): void => {
    data = event.data;
  };
  tab.cdp.on("Input.dragIntercepted", intercepted);
  let at: Point | undefined;
  try {
    await tab.cdp.send("Input.setInterceptDrags", { enabled: true });
    const start = await whenActionable(action, source, "drag", async (point) => {
      // The event of a scroll comes with the next frame, and would cancel a drag that is about to begin.
      await source.frame.call("nextFrame");
      at = point;
      await input.mouseDown(point);
      if ((await verdictOn(source)) === "hit") return true;
      await input.mouseUp(point);
      return false;
    });
    // Some drags begin only once the button has been held for a moment.
    await source.frame.call("settle", DRAG_HOLD_MS, { keepTime: true });
    const distance = Math.hypot(planned.x - start.x, planned.y - start.y) || 1;
    for (const share of [0.5, 1])
      if (!data) await input.dragTo(along(start, planned, Math.min(1, (share * DRAG_START_PX) / distance)));
    await source.frame.call("nextFrame");
    let end = await dropPoint(goal);
    for (let step = 1; step <= DRAG_STEPS && !data; step++) await input.dragTo(along(start, end, step / DRAG_STEPS));
    // The list may have scrolled by itself while the pointer was near its edge.
    for (let last: Point | undefined, tries = 0; !data && !Bun.deepEquals(last, end) && tries < DRAG_STEPS; tries++) {
      last = end;
      await input.dragTo(end);
      await goal.frame.call("nextFrame");
      end = await dropPoint(goal);
    }
    action.summary = `Dragged ${source.label} to ${goal.label}.`;
    if (data) {
      if (!(await dropOn(action, goal, end, data)))
        action.events.push({ type: "notice", text: "It did not accept the drop.", fatal: true });
    } else {
      action.verify = async (): Promise<void> => {
        if (source.frame !== goal.frame || tab.owner.ledger.sentAnything) return;
        if (await source.frame.call("dragChangedNothing").catch(unlessGone))
          action.events.push({ type: "notice", text: "But nothing moved.", fatal: true });
      };
    }
    at = end;
  } finally {
    tab.cdp.off("Input.dragIntercepted", intercepted);
    tab.cdp.send("Input.setInterceptDrags", { enabled: false }).catch(tab.owner.onError);
    stopWatching(source);
    if (at) await input.mouseUp(at);
  }
}
