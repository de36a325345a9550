import { isRendered, isWithin, parentOf, selfAndAncestors, type Visitor, walkTree } from "../dom.ts";
import { FLUTTER_NODE } from "./flutter.ts";

/**
 * Why a person cannot see an element. `not-rendered` and `invisible` also hide all its content. An `out-of-sight` box
 * is collapsed or off the page, but positioned content inside it may still be visible.
 */
export type HiddenReason = "not-rendered" | "invisible" | "out-of-sight" | undefined;

const TRANSPARENT = "rgba(0, 0, 0, 0)";
const WHITE = "rgb(255, 255, 255)";
const TABLE_PARTS = new Set(["table-cell", "table-row", "table-row-group"]);

/** Gives a map that is emptied once the running code has returned, before the page can change. */
function tickCache<Key, Value>(): () => Map<Key, Value> {
  const cache = new Map<Key, Value>();
  return () => {
    if (cache.size === 0) queueMicrotask(() => cache.clear());
    return cache;
  };
}

function isOffPage(element: Element, rect: DOMRect, fixed: boolean): boolean {
  if (rect.width === 0 && rect.height === 0) return false;
  if (fixed && (rect.right <= 0 || rect.bottom <= 0 || rect.left >= innerWidth || rect.top >= innerHeight)) return true;
  if (rect.left >= innerWidth) {
    // Content to the right of the window cannot be scrolled to if it is in a fixed layer.
    const styles = selfAndAncestors(parentOf(element)).map((at) => getComputedStyle(at));
    return (
      styles.find(({ overflowX, position }) => overflowX !== "visible" || position === "fixed")?.overflowX === "visible"
    );
  }
  if (rect.right > 0 && rect.bottom > 0) return false;
  // It may only have been scrolled past. In right-to-left pages, scrolling reaches what lies to the left.
  const around = selfAndAncestors(element);
  const right = around.reduce((edge, at) => edge + at.scrollLeft, rect.right);
  const bottom = around.reduce((edge, at) => edge + at.scrollTop, rect.bottom);
  const reach =
    getComputedStyle(document.body ?? element).direction === "rtl"
      ? innerWidth - document.documentElement.scrollWidth
      : 0;
  return right <= reach || bottom <= 0;
}

function isHiddenByEffect({ transform, scale, clipPath, filter, opacity }: CSSStyleDeclaration): boolean {
  return (
    transform.startsWith("matrix(0, 0, 0, 0") ||
    /^(inset\((50|100)%\)|circle\(0(px|%))/.test(clipPath) ||
    /^polygon\((0px 0px(, )?)+\)/.test(clipPath) ||
    scale === "0" ||
    opacity.startsWith("0.00") ||
    filter.includes("opacity(0)")
  );
}

/** The far side of a flip card. Turns add up through parents that keep their children in 3D. */
function isBackFace(element: Element, style: CSSStyleDeclaration): boolean {
  if (style.backfaceVisibility !== "hidden") return false;
  let turn = new DOMMatrix(style.transform);
  for (let at = element.parentElement; at; at = at.parentElement) {
    const { transform, transformStyle } = getComputedStyle(at);
    if (transformStyle !== "preserve-3d") break;
    // A card that is still turning is about to show its other side.
    if (isAnimated(at)) return false;
    turn = new DOMMatrix(transform).multiply(turn);
  }
  return turn.m33 < 0;
}

function isPositioned({ position }: CSSStyleDeclaration): boolean {
  return position === "absolute" || position === "fixed";
}

function isCollapsed({ width, height }: DOMRect, { overflowX, overflowY }: CSSStyleDeclaration): boolean {
  return (height <= 1 && overflowY !== "visible") || (width <= 1 && overflowX !== "visible");
}

function hiddenByLayout(element: Element, style: CSSStyleDeclaration, display: string): HiddenReason {
  if ((display === "inline" ? element.hasAttribute("style") : element.hasAttributes()) && isHiddenByEffect(style))
    return "invisible";
  // An inline box neither floats nor clips.
  if (display === "inline" && element instanceof HTMLElement) return undefined;
  if (isBackFace(element, style)) return "invisible";
  const { position } = style;
  const moved = position !== "static" && (isPositioned(style) || Number.parseFloat(style.left) < -innerWidth);
  const clips = style.overflow !== "visible";
  if ((!moved && !clips) || element === document.body || element === document.documentElement) return undefined;
  if (moved && /^rect\((?:[01]px,? ?){4}\)$/.test(style.clip)) return "invisible";
  const rect = element.getBoundingClientRect();
  if (isCollapsed(rect, style)) return "out-of-sight";
  // A container of popups has no height of its own, and they overflow it.
  if (!clips) rect.height ||= element.scrollHeight;
  const fixed = position === "fixed" && !(element as HTMLElement).offsetParent;
  return moved && isOffPage(element, rect, fixed) ? "out-of-sight" : undefined;
}

const shownWithinCache = tickCache<Element, Element[]>();

/** The outermost elements that can be seen although the box around them is out of sight. */
export function shownWithin(box: Element): Element[] {
  const visit = (element: Element, collapsed: Element | undefined): Visitor | undefined => {
    const style = getComputedStyle(element);
    const hidden = element === box ? "out-of-sight" : hiddenReason(element, style, style.display);
    if (hidden && hidden !== "out-of-sight") return undefined;
    if (!hidden && isPositioned(style)) {
      const anchor = (element as HTMLElement).offsetParent ?? undefined;
      const isClipped = collapsed && isWithin(anchor, collapsed);
      if (!isClipped && (!isWithin(anchor, box) || !isOffPage(element, element.getBoundingClientRect(), true)))
        return void found.push(element);
    }
    const clipping = collapsed ?? (hidden && isCollapsed(element.getBoundingClientRect(), style) ? element : undefined);
    return { text() {}, child: (child) => visit(child, clipping) };
  };
  const known = shownWithinCache().get(box);
  const found = known ?? [];
  if (!known) walkTree(box, (root) => visit(root, undefined));
  shownWithinCache().set(box, found);
  return found;
}

/** Asking for one element's animations costs as much as asking for the whole tree's, so we ask once. */
const animatedCache = tickCache<Node, Set<Element | null>>();

function changesOnlyColor(animation: Animation): boolean {
  return animation instanceof CSSTransition && /color|shadow/.test(animation.transitionProperty);
}

/** Whether an animation may be moving it, or showing it. */
export function isAnimated(element: Element): boolean {
  const root = element.getRootNode() as Document | ShadowRoot;
  const cache = animatedCache();
  if (!cache.has(root)) {
    const effects = (root.getAnimations?.() ?? []).flatMap((animation) =>
      animation.playState === "running" && !changesOnlyColor(animation) ? (animation.effect as KeyframeEffect) : [],
    );
    cache.set(root, new Set(effects.filter(({ pseudoElement }) => !pseudoElement).map(({ target }) => target)));
  }
  return cache.get(root)?.has(element) === true;
}

/** Content that fades in when it is scrolled to counts as visible. */
function isAboutToShow(element: Element, style: CSSStyleDeclaration): boolean {
  if (isAnimated(element)) return true;
  const inFlow = style.position === "static" || style.position === "relative";
  const fades = style.transitionDuration !== "0s" && /all|opacity/.test(style.transitionProperty);
  return inFlow && fades && element.getBoundingClientRect().top > innerHeight;
}

function isFlutterNode(element: Element): boolean {
  return element.localName.startsWith(FLUTTER_NODE) && element.checkVisibility();
}

export function hiddenReason(
  element: Element,
  style: CSSStyleDeclaration,
  display: string,
  rendered = isRendered(element),
): HiddenReason {
  if (display === "none") return "not-rendered";
  if (display === "contents" || isFlutterNode(element)) return undefined;
  if (!rendered && !element.checkVisibility({ opacityProperty: true })) {
    if (!element.checkVisibility()) return "not-rendered";
    if (style.opacity === "0" && !isAboutToShow(element, style)) return "invisible";
  }
  const hidden = TABLE_PARTS.has(display) ? undefined : hiddenByLayout(element, style, display);
  return hidden && !isAnimated(element) ? hidden : undefined;
}

/** Text with no colour, or the colour of its plain background. Where anything might be drawn behind it, it counts as seen. */
function hasInvisibleColor(element: Element, style: CSSStyleDeclaration): boolean {
  if (element instanceof SVGElement)
    return element.localName === "text" && style.fill === "none" && style.stroke === "none";
  const color = style.webkitTextFillColor;
  if (color === TRANSPARENT) {
    return (
      style.webkitTextStrokeWidth === "0px" &&
      selfAndAncestors(element).every((at) => getComputedStyle(at).backgroundClip !== "text")
    );
  }
  if (
    (color !== WHITE && !element.hasAttribute("style")) ||
    style.textShadow !== "none" ||
    style.mixBlendMode !== "normal"
  )
    return false;
  return plainBackground(element) === color;
}

/** Each text would otherwise ask all its ancestors. */
const backgroundCache = tickCache<Element, string | undefined>();

/** The colour behind an element, if nothing else can be drawn there. */
function plainBackground(element: Element): string | undefined {
  const backgrounds = backgroundCache();
  const path: Element[] = [];
  let found = window === top ? WHITE : undefined;
  for (let at: Element | undefined = element; at; at = parentOf(at)) {
    if (backgrounds.has(at)) {
      found = backgrounds.get(at);
      break;
    }
    path.push(at);
    const { backgroundColor, backgroundImage, position, display, colorScheme } = getComputedStyle(at);
    const plain = backgroundImage === "none" && position === "static" && display !== "grid" && colorScheme === "normal";
    if (plain && backgroundColor === TRANSPARENT) continue;
    found = plain ? backgroundColor : undefined;
    break;
  }
  for (const at of path) backgrounds.set(at, found);
  return found;
}

/** Whether the text directly in a rendered element can be read. */
export function showsText(
  element: Element,
  style: CSSStyleDeclaration,
  visible = style.visibility === "visible",
): boolean {
  if (!visible || Number.parseFloat(style.fontSize) < 2) return false;
  if (element instanceof HTMLDetailsElement && !element.open) return false;
  if (hasInvisibleColor(element, style)) return element.closest(FLUTTER_NODE) !== null;
  return style.contentVisibility !== "hidden" && !(Number.parseFloat(style.textIndent) < -900);
}

export function isShown(element: Element): boolean {
  if (getComputedStyle(element).visibility !== "visible") return false;
  const around = selfAndAncestors(element);
  return around.every((at) => {
    const style = getComputedStyle(at);
    const hidden = hiddenReason(at, style, style.display);
    return !hidden || (hidden === "out-of-sight" && shownWithin(at).some((inner) => around.includes(inner)));
  });
}

export function scrolls(element: Element, style = getComputedStyle(element)): { x: boolean; y: boolean } {
  const { overflowX, overflowY } = style;
  return {
    x: (overflowX === "auto" || overflowX === "scroll") && element.scrollWidth > element.clientWidth + 4,
    y: (overflowY === "auto" || overflowY === "scroll") && element.scrollHeight > element.clientHeight + 4,
  };
}
