import { selfAndAncestors } from "../dom.ts";

export interface Point {
  x: number;
  y: number;
}

export interface Rect {
  left: number;
  top: number;
  right: number;
  bottom: number;
}

/** Where to try within a box, the middle first. */
const SPOTS = [0.5, 0.3, 0.7, 0.1, 0.9, 0.02, 0.98];

export function centreOf({ left, top, right, bottom }: Rect): Point {
  return { x: (left + right) / 2, y: (top + bottom) / 2 };
}

function overlap(a: Rect, b: Rect): Rect {
  return {
    left: Math.max(a.left, b.left),
    top: Math.max(a.top, b.top),
    right: Math.min(a.right, b.right),
    bottom: Math.min(a.bottom, b.bottom),
  };
}

function hasArea({ left, top, right, bottom }: Rect): boolean {
  return right - left >= 1 && bottom - top >= 1;
}

export function imageOf(area: HTMLAreaElement): Element | undefined {
  const usemap = `img[usemap="#${CSS.escape(area.closest("map")?.name ?? "")}"]`;
  return (area.getRootNode() as Document).querySelector(usemap) ?? undefined;
}

function areaRect(area: HTMLAreaElement): Rect[] {
  const image = imageOf(area)?.getBoundingClientRect();
  const coords = area.coords.split(/[\s,]+/).map(Number);
  if (!image || coords.length < 3) return image ? [image] : [];
  const [x = 0, y = 0, radius = 0] = coords;
  const corners = coords.length === 3 ? [x - radius, y - radius, x + radius, y + radius] : coords;
  const xs = corners.filter((_, at) => at % 2 === 0).map((value) => value + image.left);
  const ys = corners.filter((_, at) => at % 2 === 1).map((value) => value + image.top);
  return [{ left: Math.min(...xs), top: Math.min(...ys), right: Math.max(...xs), bottom: Math.max(...ys) }];
}

/** The boxes that an element paints. One that has no size of its own is where its children are. */
export function rectsOf(element: Element): Rect[] {
  if (element instanceof HTMLAreaElement) return areaRect(element);
  const own = [...element.getClientRects()].filter(hasArea);
  if (own.length > 0) return own;
  const contents = new Range();
  contents.selectNodeContents(element);
  return [...[...contents.getClientRects()].filter(hasArea), ...[...element.children].flatMap(rectsOf)];
}

/** Points of an element to try, within the viewport and then within the panes that clip it. */
export function* pointsOn(element: Element): Generator<Point> {
  const viewport = { left: 0, top: 0, right: innerWidth, bottom: innerHeight };
  const panes = selfAndAncestors(element).filter(
    (at) => at !== element && !at.matches("html, body") && getComputedStyle(at).overflow !== "visible",
  );
  const clipped = panes.reduce((rect, pane) => overlap(rect, pane.getBoundingClientRect()), viewport);
  for (const bounds of panes.length > 0 ? [clipped, viewport] : [viewport]) {
    for (const rect of rectsOf(element).slice(0, 6)) {
      const part = overlap(rect, bounds);
      if (!hasArea(part)) continue;
      for (const down of SPOTS) {
        for (const across of SPOTS) {
          const x = part.left + (part.right - part.left) * across;
          const y = part.top + (part.bottom - part.top) * down;
          yield { x: Math.floor(x), y: Math.floor(y) };
        }
      }
    }
  }
}

/** How an element's own pixels are turned and scaled on their way to the screen. */
function linearTransform(element: HTMLElement): DOMMatrix {
  return selfAndAncestors(element).reduce((inner, at) => {
    const { transform, rotate, scale, zoom } = getComputedStyle(at);
    const steps = [
      `scale(${zoom})`,
      rotate === "none" || rotate.includes(" ") ? "" : `rotate(${rotate})`,
      scale === "none" ? "" : `scale(${scale.split(" ").slice(0, 2)})`,
      transform === "none" ? "" : transform,
    ];
    const { a, b, c, d } = new DOMMatrix(steps.join(" "));
    return new DOMMatrix([a, b, c, d, 0, 0]).multiply(inner);
  }, new DOMMatrix());
}

/** A point of a child frame's viewport, in this frame's. The middle of a box stays its middle under any such transform. */
export function pointOutOfFrame(frame: HTMLElement, { x, y }: Point): Point {
  const { paddingLeft, paddingTop } = getComputedStyle(frame);
  const fromCentre = linearTransform(frame).transformPoint({
    x: x + frame.clientLeft + Number.parseFloat(paddingLeft) - frame.offsetWidth / 2,
    y: y + frame.clientTop + Number.parseFloat(paddingTop) - frame.offsetHeight / 2,
  });
  const centre = centreOf(frame.getBoundingClientRect());
  return { x: centre.x + fromCentre.x, y: centre.y + fromCentre.y };
}
