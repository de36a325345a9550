import { eachChild, elementAt, isClobbered, isWithin, listensTo, queryDeep, selfAndAncestors } from "../dom.ts";
import { isShown } from "./visibility.ts";

/** A backdrop covers at least this share of the viewport's width and height. */
const COVERED_SHARE = 0.95;
const SAMPLED_TEXTS = 300;
const CONTROLS = "button, input, select, textarea, a[href], iframe, [role*='dialog']";

/** The `<dialog>` that makes the rest of the page inert. A hit test in the corner finds it through its backdrop. */
export function topModal(): Element | undefined {
  const hit = elementAt({ x: 1, y: 1 })?.closest("dialog:modal");
  return hit ?? [...document.querySelectorAll("dialog:modal")].at(-1);
}

/** A see-through layer that only catches clicks, as around a menu, hides nothing. */
function isBackdrop(element: Element): boolean {
  if (isClobbered(element) || element.matches("html, body")) return false;
  const { position, backgroundColor, backdropFilter } = getComputedStyle(element);
  if (position !== "fixed" && position !== "absolute") return false;
  const { left, top, right, bottom } = element.getBoundingClientRect();
  const covers =
    Math.min(right, innerWidth) - Math.max(left, 0) >= innerWidth * COVERED_SHARE &&
    Math.min(bottom, innerHeight) - Math.max(top, 0) >= innerHeight * COVERED_SHARE;
  const paints = !/^rgba.*, 0(\.0[0-4]\d*)?\)$/.test(backgroundColor) || backdropFilter !== "none";
  return covers && paints && isShown(element);
}

/** An application's own full-window frame looks like a backdrop, but has nothing behind it. */
function hasContentBehind(backdrop: Element): boolean {
  const walker = document.createTreeWalker(document, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT, (node) =>
    node === backdrop ? NodeFilter.FILTER_REJECT : NodeFilter.FILTER_ACCEPT,
  );
  const range = new Range();
  for (let left = SAMPLED_TEXTS; left > 0 && walker.nextNode(); ) {
    const node = walker.currentNode;
    const isField = node instanceof HTMLInputElement;
    if (!isField && !(node instanceof Text && node.data.trim())) continue;
    range.selectNode(node);
    const { x, y, width, height } = range.getClientRects()[0] ?? new DOMRect();
    const stack =
      width > 1 && y + height > 0 && y < innerHeight ? document.elementsFromPoint(x + width / 2, y + height / 2) : [];
    if (!stack.includes(backdrop)) continue;
    left--;
    const owner = isField ? node : (node.parentElement as Element);
    const ignoresPointer = owner.closest("[inert]") || getComputedStyle(owner).pointerEvents === "none";
    if (stack.indexOf(owner) > stack.indexOf(backdrop) || (ignoresPointer && isShown(owner))) return true;
  }
  return false;
}

/** Its place in the painting order, if it is painted as one layer with all that it holds. */
function layerOf(element: Element, style: CSSStyleDeclaration): number | undefined {
  if (element.matches(":popover-open")) return Number.POSITIVE_INFINITY;
  const { position, zIndex, transform, opacity, isolation } = style;
  if (zIndex !== "auto" && position !== "static") return Number(zIndex);
  return /fixed|sticky/.test(position) || transform !== "none" || opacity !== "1" || isolation !== "auto"
    ? 0
    : undefined;
}

/** The backdrop and what is painted over it, in the document's order. */
function layersFrom(backdrop: Element, root: Element, around: Set<Element>): Element[] {
  const layers: { element: Element; z: number }[] = [];
  let ownAt = -1;
  for (const pending = [root]; pending.length > 0; ) {
    const element = pending.pop() as Element;
    const style = getComputedStyle(element);
    if (style.display === "none") continue;
    const afterBackdrop = ownAt >= 0 && style.position !== "static";
    const own = element === root || isClobbered(element) ? undefined : layerOf(element, style);
    const z = own ?? (element === backdrop || (afterBackdrop && layers[ownAt]?.z === 0) ? 0 : undefined);
    if (z !== undefined) {
      if (around.has(element)) ownAt = layers.length;
      layers.push({ element, z });
      continue;
    }
    const children: Element[] = [];
    eachChild(element, (node) => node instanceof Element && children.push(node));
    for (const child of children.reverse()) pending.push(child);
  }
  const level = layers[ownAt]?.z ?? 0;
  // With a negative z-index, the backdrop lies behind all ordinary content.
  if (level < 0) return [root];
  return layers.flatMap(({ element, z }, at) => {
    if (at !== ownAt) return z > level || (z === level && at > ownAt) ? element : [];
    return element === backdrop ? element : layersFrom(backdrop, element, around);
  });
}

/** An overlay with only a spinner or a word on it is not a dialog. */
function hasControl(root: Element): boolean {
  const isClickable = (inner: Element): boolean =>
    listensTo(inner, /^click$/) || getComputedStyle(inner).cursor === "pointer";
  return (
    isShown(root) &&
    (root.matches(CONTROLS) || queryDeep("*", root).some((inner) => inner.matches(CONTROLS) || isClickable(inner)))
  );
}

/** The elements that are still usable while a modal is open, whether it is a `<dialog>` or the page's own overlay. */
export function modalRoots(): Element[] | undefined {
  const native = topModal();
  if (native) return [native];
  const centre = { x: innerWidth / 2, y: innerHeight / 2 };
  const backdrop = document.elementsFromPoint(centre.x, centre.y).find(isBackdrop);
  if (!backdrop || !hasContentBehind(backdrop)) return undefined;
  const roots = layersFrom(backdrop, document.documentElement, new Set(selfAndAncestors(backdrop)));
  return roots.some(hasControl) && roots.some((root) => isWithin(elementAt(centre), root)) ? roots : undefined;
}
