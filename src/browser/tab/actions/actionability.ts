import type { ClickPointOptions } from "../../page/actions/click-point.ts";
import type { Point } from "../../page/actions/geometry.ts";
import type { PressResult } from "../../page/actions/hit-target.ts";
import { DocumentGone, NeedsSnapshot, TargetGone } from "../errors.ts";
import type { Target } from "../target.ts";
import { TIMEOUTS } from "../timeouts.ts";
import type { Action } from "./action.ts";
import { framesAround, toViewport, viewportPoint } from "./frame-points.ts";

const RETRY_MS = 60;
const HOVER_TRIES = 3;

/** Ends the watch on the press, and says whether it reached the target's frame and landed there. */
export async function verdictOn({ frame }: Target, wantsClick = false): Promise<PressResult> {
  // Only what a press set off can take its document away so soon.
  const verdicts = framesAround(frame).map((at) =>
    at
      .call(wantsClick && at === frame ? "clickResult" : "pressResult")
      .catch((error) => (error instanceof DocumentGone ? "hit" : Promise.reject(error))),
  );
  return (await Promise.all(verdicts))[0] as PressResult;
}

export function stopWatching(target: Target): void {
  verdictOn(target).catch(target.frame.onError);
}

/**
 * Waits until the pointer can reach the target, then calls `use` with a point on it, again and again until that
 * gives true. The next press is watched from then on, so `use` must end with `verdictOn` or `stopWatching`.
 */
export async function whenActionable(
  action: Action,
  target: Target,
  verb: string,
  use: (point: Point) => Promise<boolean>,
  options: ClickPointOptions = {},
): Promise<Point> {
  const { frame, slot, label } = target;
  const deadline = performance.now() + TIMEOUTS.target;
  let realign = 0;
  let hovers = 0;
  try {
    for (let tries = 1; ; tries++) {
      action.signal.throwIfAborted();
      const inner = await frame.call("findClickPoint", slot, { ...options, realign });
      const aim = await toViewport(frame, inner);
      if ("point" in aim && (await use(aim.point))) return aim.point;
      if ("point" in inner) {
        stopWatching(target);
        realign += Number("obstacle" in aim);
      }
      if ("obstacle" in aim && aim.hidden && hovers++ < HOVER_TRIES) {
        const near = await viewportPoint(frame, await frame.call("hoverPointNear", slot));
        if (near) await action.input.move(near);
      }
      if (performance.now() >= deadline && tries > 3) {
        const obstacle =
          "obstacle" in aim ? aim.obstacle : "slips from under the pointer, or something else takes the press";
        throw new NeedsSnapshot(`Could not ${verb} ${label}: it ${obstacle} (waited ${TIMEOUTS.target / 1000} s).`);
      }
      await frame.call("nextChange", "point" in inner && tries < 4 ? 0 : RETRY_MS);
    }
  } catch (error) {
    stopWatching(target);
    if (!(error instanceof TargetGone || error instanceof DocumentGone)) throw error;
    throw new NeedsSnapshot(`Could not ${verb} ${label}: it is no longer on the page.`);
  }
}

/** A point where the pointer reaches the target, once there is one. */
export async function actionablePoint(
  action: Action,
  target: Target,
  verb: string,
  options?: ClickPointOptions,
): Promise<Point> {
  const point = await whenActionable(action, target, verb, async () => true, options);
  stopWatching(target);
  return point;
}
