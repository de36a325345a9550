import { clean, renderedText } from "./dom.ts";
import { nextTask } from "./wait.ts";

const MESSAGES = '[role="alert"], [aria-live="assertive"], [class*="toast" i], [class*="snackbar" i]';

let before: string[] = [];
const recorded = new Set<string>();

function visibleMessages(): string[] {
  return [...document.querySelectorAll<HTMLElement>(MESSAGES)].flatMap(
    (element) => (element.checkVisibility() && clean(renderedText(element))) || [],
  );
}

function recordSoon(): void {
  void nextTask().then(recordToasts);
}

export function resetToasts(): void {
  before = visibleMessages();
  recorded.clear();
  // On a busy machine, settling may begin too late for a message that the click itself put up.
  window.addEventListener("click", recordSoon, { capture: true, once: true });
}

export function recordToasts(): void {
  for (const message of visibleMessages()) if (!before.includes(message)) recorded.add(message);
}

/** A message that came and went while the page settled, which no snapshot would show. */
export function lastToast(): string | undefined {
  const now = recorded.size > 0 ? visibleMessages() : [];
  return [...recorded].findLast((message) => !now.some((shown) => shown.includes(message)));
}
