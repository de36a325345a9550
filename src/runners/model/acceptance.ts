// When a reply's receipt is evidence enough for its finish. Any doubt here costs one more reply, and nothing else.
import type { PageEvent, PageResult, VisibleText } from "../../core/page.ts";

const HARMLESS_EVENTS = new Set<PageEvent["type"]>(["toast", "notice", "download-saved"]);
const QUESTION = /[?？؟]\s*$|\b(are you sure|confirm|review your|step \d)\b/i;
const NEXT_STEP = /^button (next\s*$|(continue|proceed|yes|submit|place|pay|finish|complete)\b)/i;
const NEGATIVE = /\b(no|not|nothing|must|cannot|unable|already|invalid|failed|error|warning|sorry)\b|n['’]t\b/i;

/** The last call saved something, every write was accepted, and nothing else happened that the model should read. */
export function wasAccepted(results: readonly Pick<PageResult, "writes" | "events">[]): boolean {
  // A write is reported again when more is known of it.
  const outcomes = new Map(results.flatMap(({ writes }) => writes.map(({ id, outcome }) => [id, outcome] as const)));
  return (
    Boolean(results.at(-1)?.writes.some(({ outcome, signsIn }) => outcome === "accepted" && !signsIn)) &&
    [...outcomes.values()].every((outcome) => outcome === "accepted" || outcome === "read") &&
    results.every(({ events }) => events.every(({ type }) => HARMLESS_EVENTS.has(type)))
  );
}

/** A site also accepts a form that only leads to a confirmation, a wizard's next step, or "No items were changed." */
export function raisesDoubt({ lines, alerts, states }: VisibleText): boolean {
  const messages = [...alerts, ...lines.filter((line) => /[.!]$/.test(line))];
  return (
    lines.some((line) => QUESTION.test(line)) ||
    messages.some((message) => NEGATIVE.test(message)) ||
    states.some((state) => NEXT_STEP.test(state))
  );
}
