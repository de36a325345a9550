// Timers of Material UI that look like an action's work and carry none. Each would hold a click for over half a second.
import { matches, queryAll } from "./natives.ts";

const RIPPLE_MS = 550;
/** An open dialog or menu checks this often whether the focus has fallen to the body. */
const FOCUS_TRAP = {
  ms: 50,
  source: /^.{0,200}\.tagName ?===? ?["'`]BODY["'`].{0,80}$|["'`]BODY["'`]===[\w$.]+\.tagName.{0,20}$/s,
};

let lastRipple: Element | undefined;

/** True of one timer for each ripple, so that another of the same length is still waited for. */
function endsRipple(): boolean {
  const ripples: NodeListOf<Element> = queryAll(document, ".MuiTouchRipple-ripple");
  const newest = ripples[ripples.length - 1];
  if (!newest || newest === lastRipple) return false;
  lastRipple = newest;
  return true;
}

export function carriesNoWork(scheduler: string, delayMs: number, source: string): boolean {
  if (scheduler === "setInterval") return delayMs === FOCUS_TRAP.ms && matches(FOCUS_TRAP.source, source);
  return delayMs === RIPPLE_MS && endsRipple();
}
