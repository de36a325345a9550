// When a reply's receipt is evidence enough for its finish. Any doubt here costs one more reply, and nothing else.
import { newText, type PageEvent, type VisibleText } from "../../core/page.ts";
import type { ActionResult } from "../../core/tool.ts";

const HARMLESS_EVENTS = new Set<PageEvent["type"]>(["toast", "notice", "download-saved"]);
const QUESTION = /[?？؟]\s*$|\b(are you sure|confirm|review your|step \d)\b/i;
const NEXT_STEP = /^button (next\s*$|(continue|proceed|yes|submit|place|pay|finish|complete)\b)/i;

/** The last action saved something, every write was accepted, and nothing else happened that the model should read. */
export function wasAccepted(results: readonly ActionResult[]): boolean {
  // A write is reported again when more is known of it.
  const writes = new Map(results.flatMap(({ page }) => page.writes.map((write) => [write.id, write] as const)));
  const lastAction = results.findLastIndex(({ acted }) => acted);
  const saved = results
    .slice(lastAction)
    .some(({ page }) => page.writes.some(({ outcome, signsIn }) => outcome === "accepted" && !signsIn));
  return (
    lastAction >= 0 &&
    saved &&
    [...writes.values()].every(({ outcome }) => outcome === "accepted" || outcome === "read") &&
    results.every(({ page }) => page.events.every(({ type }) => HARMLESS_EVENTS.has(type)))
  );
}

/** A site also accepts the form that only leads to its confirmation page, or to a wizard's next step. */
export function asksForMore(before: VisibleText | undefined, now: VisibleText): boolean {
  const known = new Set(before?.states);
  return (
    newText(before, now, []).lines.some((line) => QUESTION.test(line)) ||
    now.states.some((state) => !known.has(state) && NEXT_STEP.test(state))
  );
}
