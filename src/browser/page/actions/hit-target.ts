import { elementAt, shadowOf } from "../dom.ts";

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
  return result;
}
