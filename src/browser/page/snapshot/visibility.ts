import { isRendered, parentOf, selfAndAncestors, type Visitor, walkTree } from "../dom.ts";
import { FLUTTER_NODE } from "./flutter.ts";

/** Why a person cannot see an element: it is not rendered at all, or it is see-through, clipped or off the page. */
export type HiddenReason = "not-rendered" | "invisible" | undefined;

const TRANSPARENT = "rgba(0, 0, 0, 0)";
const WHITE = "rgb(255, 255, 255)";
const TABLE_PARTS = new Set(["table-cell", "table-row", "table-row-group"]);

/** Gives a map that is emptied once the running code has returned, before the page can change. */
function briefCache<Key, Value>(): () => Map<Key, Value> {
  const cache = new Map<Key, Value>();
  return () => {
    if (cache.size === 0) queueMicrotask(() => cache.clear());
    return cache;
  };
}

function isOffPage(element: Element, rect: DOMRect, fixed: boolean): boolean {
  if (rect.width === 0 && rect.height === 0) return false;
  if (fixed && (rect.right <= 0 || rect.bottom <= 0 || rect.left >= innerWidth || rect.top >= innerHeight)) return true;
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

function isClipped(element: Element, style: CSSStyleDeclaration, display: string): boolean {
  if ((display === "inline" ? element.hasAttribute("style") : element.hasAttributes()) && isHiddenByEffect(style))
    return true;
  // An inline box neither floats nor clips.
  if (display === "inline" && element instanceof HTMLElement) return false;
  if (isBackFace(element, style)) return true;
  const { position } = style;
  const floats = position === "absolute" || position === "fixed";
  const clips = style.overflow !== "visible";
  if ((!floats && !clips) || element === document.body || element === document.documentElement) return false;
  const rect = element.getBoundingClientRect();
  const flat =
    (rect.height <= 1 && style.overflowY !== "visible") || (rect.width <= 1 && style.overflowX !== "visible");
  if (flat) return !hasEscapingContent(element);
  if (!floats) return false;
  if (/^rect\((?:[01]px,? ?){4}\)$/.test(style.clip)) return true;
  return isOffPage(element, rect, position === "fixed" && !(element as HTMLElement).offsetParent);
}

/** The elements that each one holds and does not clip. */
const escapingCache = briefCache<Element, Element[]>();

function isShownOutOfFlow(element: Element): boolean {
  const style = getComputedStyle(element);
  if (!/^(absolute|fixed)$/.test(style.position) || style.visibility !== "visible") return false;
  const hasContent =
    element.matches("input, button, iframe, :has(img, input, button, iframe)") || element.textContent.trim() !== "";
  return hasContent && !hiddenReason(element, style, style.display);
}

/** A box does not clip content that is placed against the window, or against something outside the box. */
function hasEscapingContent(box: Element): boolean {
  const escaping = escapingCache();
  // The innermost are done first, so each element is looked at once however such boxes nest.
  const visit = (at: Element): Visitor | undefined => {
    if (escaping.has(at)) return undefined;
    const children: Element[] = [];
    return {
      text() {},
      child(child) {
        children.push(child);
        return visit(child);
      },
      exit() {
        const inner = children.flatMap((child) => escaping.get(child) ?? []).concat(children.filter(isShownOutOfFlow));
        escaping.set(
          at,
          inner.filter((element) => (element as HTMLElement).offsetParent !== at),
        );
      },
    };
  };
  walkTree(box, visit);
  return escaping.get(box)?.length !== 0;
}

/** Asking one element costs as much as asking its whole tree. */
const animatedCache = briefCache<Node, Set<Element | null>>();

export function isAnimated(element: Element): boolean {
  const root = element.getRootNode() as Document | ShadowRoot;
  const cache = animatedCache();
  if (!cache.has(root)) {
    const effects = (root.getAnimations?.() ?? []).flatMap(({ playState, effect }) =>
      playState === "running" ? (effect as KeyframeEffect) : [],
    );
    cache.set(root, new Set(effects.filter(({ pseudoElement }) => !pseudoElement).map(({ target }) => target)));
  }
  return cache.get(root)?.has(element) === true;
}

/** Content that fades in as it is scrolled to is on its way to being seen. */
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
  const clipped = !TABLE_PARTS.has(display) && isClipped(element, style, display);
  return clipped && !isAnimated(element) ? "invisible" : undefined;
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
const backgroundCache = briefCache<Element, string | undefined>();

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
  return selfAndAncestors(element).every((at) => {
    const style = getComputedStyle(at);
    return !hiddenReason(at, style, style.display);
  });
}

export function scrolls(element: Element, style = getComputedStyle(element)): { x: boolean; y: boolean } {
  const { overflowX, overflowY } = style;
  return {
    x: (overflowX === "auto" || overflowX === "scroll") && element.scrollWidth > element.clientWidth + 4,
    y: (overflowY === "auto" || overflowY === "scroll") && element.scrollHeight > element.clientHeight + 4,
  };
}
