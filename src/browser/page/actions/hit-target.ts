import { elementAt, selfAndAncestors, shadowOf } from "../dom.ts";

// The page can change between the hit test and the press. A press that would land elsewhere is stopped here.

const PRESS_EVENTS = [
  "pointerdown",
  "mousedown",
  "pointerup",
  "mouseup",
  "click",
  "auxclick",
  "dblclick",
  "contextmenu",
];

/** Only `hit` and `intercepted` reached the target; the page kept the second from becoming a click. */
export type PressResult = "hit" | "intercepted" | "blocked" | "none";

let accepts: ((hit: Element | undefined) => boolean) | undefined;
let result: PressResult = "none";
let clicked = false;
let shift: Animation | undefined;

function check(event: Event): void {
  if (!accepts || !event.isTrusted || !(event instanceof MouseEvent)) return;
  if (result === "none") result = accepts(elementAt(event)) ? "hit" : "blocked";
  if (result === "hit") {
    // Seen from the window, an event from within a shadow tree comes from its host.
    const { target } = event;
    if (event.type === "click" && target instanceof Element)
      clicked ||= accepts(shadowOf(target) ? elementAt(event) : target);
    return;
  }
  event.preventDefault();
  event.stopImmediatePropagation();
}

function listen(): void {
  for (const type of PRESS_EVENTS) window.addEventListener(type, check, true);
}

// Before the page's own listeners, so that none of them comes first.
listen();

/** What overflows a fixed layer cannot be scrolled to, so the layer is moved for the press. An animation changes no DOM. */
export function shiftIntoView(element: Element): void {
  undoShift();
  const { top, bottom } = element.getBoundingClientRect();
  const layer = selfAndAncestors(element).findLast((at) => getComputedStyle(at).position === "fixed");
  if (!layer || (top < innerHeight - 1 && bottom > 1)) return;
  const moved = { translate: `0 ${innerHeight / 2 - (top + bottom) / 2}px` };
  shift = layer.animate([moved, moved], { duration: 1e9, composite: "add" });
  shift.pause();
}

export function undoShift(): void {
  shift?.cancel();
  shift = undefined;
}

export function expectPress(isOnTarget: (hit: Element | undefined) => boolean): void {
  // `document.open()` removes listeners.
  listen();
  accepts = isOnTarget;
  result = "none";
  clicked = false;
}

/** Whether the watched press went on to be a click on the target. */
export function wasClicked(): boolean {
  return clicked;
}

/** Ends the watch, and says what became of the press. */
export function pressResult(): PressResult {
  accepts = undefined;
  undoShift();
  return result;
}
