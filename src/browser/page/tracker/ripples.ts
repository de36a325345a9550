// Material UI removes a button's ripple with a timer, which would otherwise hold every click for its whole length.
import { queryAll } from "./natives.ts";

const RIPPLE_MS = 550;

let lastRipple: Element | undefined;

/** True of one timer for each ripple, so that another of the same length is still waited for. */
export function endsRipple(delayMs: number): boolean {
  if (delayMs !== RIPPLE_MS) return false;
  const ripples: NodeListOf<Element> = queryAll(document, ".MuiTouchRipple-ripple");
  const newest = ripples[ripples.length - 1];
  if (!newest || newest === lastRipple) return false;
  lastRipple = newest;
  return true;
}
