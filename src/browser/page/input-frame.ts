// Scripts hear of a scroll only with the next frame, and of what their observers see only after it.
import { focused, selfAndAncestors } from "./dom.ts";
import { scannedPanes } from "./snapshot/refs.ts";
import { nextFrame, nextTask } from "./wait.ts";

const INPUT_EVENTS = ["pointerdown", "keydown", "input"];

const received = new Set<string>();
let offsets = new Map<Element, string>();

function recordInput({ type }: Event): void {
  received.add(type);
}

function offsetOf({ scrollLeft, scrollTop }: Element): string {
  return `${scrollLeft} ${scrollTop}`;
}

export function watchInput(): void {
  received.clear();
  const panes = [document.scrollingElement ?? [], scannedPanes()].flat();
  offsets = new Map(panes.map((pane) => [pane, offsetOf(pane)]));
  for (const type of INPUT_EVENTS) window.addEventListener(type, recordInput, true);
}

/** A pane that was not known counts as scrolled unless it is at its start. */
function hasScrolled(): boolean {
  const panes = [...offsets.keys(), ...selfAndAncestors(focused())];
  return panes.some((pane) => offsetOf(pane) !== (offsets.get(pane) ?? "0 0"));
}

/**
 * Asks for the frame after the input since the last call, if there was any. The function that it gives waits for that
 * frame, unless the input was typing that left it nothing to tell.
 */
export function requestInputFrame(): (pageObserves: boolean) => Promise<void> | undefined {
  const frame = received.size > 0 && document.scripts.length > 0 ? nextFrame().then(nextTask) : undefined;
  const onlyTyped = received.has("input") && !received.has("pointerdown");
  received.clear();
  return (pageObserves) => (frame && onlyTyped && !pageObserves && !hasScrolled() ? undefined : frame);
}
