import { selfAndAncestors } from "../dom.ts";
import { pageState } from "./chosen-value.ts";
import { centreOf, type Point, pointsOn } from "./geometry.ts";
import { getTarget, lastTarget } from "./targets.ts";

let stateBeforeDrag = "";
let goalBeforeDrag: Point | undefined;

/** Where an element would be if nothing were scrolled. */
function unscrolledPlace(element: Element): Point {
  const { x, y } = element.getBoundingClientRect();
  return selfAndAncestors(element)
    .slice(1)
    .reduce((sum, at) => ({ x: sum.x + at.scrollLeft, y: sum.y + at.scrollTop }), { x, y });
}

/** What any drag that does something would change: the order of the page's content, or where the source is beside its goal. */
function dragState(): string {
  const [source, goal] = [lastTarget("target"), lastTarget("other")].map(
    (at) => at?.getBoundingClientRect() ?? new DOMRect(),
  ) as [DOMRect, DOMRect];
  const place = [goal.x - source.x, goal.y - source.y, source.width, source.height].map(Math.round);
  return `${pageState()} ${place}`;
}

export function beforeDrag(): void {
  const [source, goal] = [selfAndAncestors(lastTarget("target")), selfAndAncestors(getTarget("other"))];
  // Either may be only a handle or a title in its item.
  const [item, other] = [source.findLast((at) => !goal.includes(at)), goal.findLast((at) => !source.includes(at))];
  const areItems = item && item.localName === other?.localName && item.classList[0] === other.classList[0];
  goalBeforeDrag = areItems ? unscrolledPlace(getTarget("other")) : undefined;
  stateBeforeDrag = dragState();
}

/** What is drawn on a canvas or as a picture may have changed with no other sign. */
export function dragChangedNothing(): boolean {
  const isDrawn =
    lastTarget("target")?.matches("canvas, svg, svg *") || lastTarget("other")?.matches("canvas, svg, svg *");
  return !isDrawn && dragState() === stateBeforeDrag;
}

/**
 * Where to drop, during a drag. There is no hit test, since lists switch the pointer off for their items meanwhile. The goal is
 * brought to the middle, away from the edges where lists scroll by themselves.
 */
export function dropPoint(): Point | undefined {
  const goal = getTarget("other");
  const { y } = centreOf(goal.getBoundingClientRect());
  const isClear = pointsOn(goal).next().value?.y === Math.floor(y) && Math.abs(y - innerHeight / 2) < innerHeight / 4;
  if (!isClear) goal.scrollIntoView({ block: "center", inline: "nearest", behavior: "instant" });
  const point = pointsOn(goal).next().value;
  if (!point || !goalBeforeDrag) return point;
  // An item is to take the place that another had before the list closed up or made room.
  const now = unscrolledPlace(goal);
  return { x: point.x + goalBeforeDrag.x - now.x, y: point.y + goalBeforeDrag.y - now.y };
}
