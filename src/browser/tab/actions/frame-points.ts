import type { ClickPoint } from "../../page/actions/click-point.ts";
import type { Point } from "../../page/actions/geometry.ts";
import type { Frame } from "../frame.ts";

export function framesAround(frame: Frame): Frame[] {
  return frame.parent ? [frame, ...framesAround(frame.parent)] : [frame];
}

/** Carries a point out through the frames around it, to the tab's viewport. */
export async function toViewport(frame: Frame, aim: ClickPoint): Promise<ClickPoint> {
  if (!("point" in aim) || !frame.parent) return aim;
  // Another process scrolls its own frames a moment later, and routes input by what was last painted.
  if (frame.parent.cdp !== frame.cdp) await Promise.all([frame.call("nextFrame"), frame.parent.call("nextFrame")]);
  return await toViewport(frame.parent, await frame.parent.call("pointInParentFrame", frame.id, aim.point));
}

/** The same for input that presses nothing, so the frames need not watch for a press. */
export async function viewportPoint(frame: Frame, point: Point | undefined): Promise<Point | undefined> {
  const aim = point && (await toViewport(frame, { point }));
  for (const outer of framesAround(frame).slice(1)) outer.call("pressResult").catch(outer.onError);
  return aim && "point" in aim ? aim.point : undefined;
}
