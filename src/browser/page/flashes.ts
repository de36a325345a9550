import { clean, renderedText } from "./dom.ts";
import { nextTask } from "./wait.ts";

const MESSAGES = '[role="alert"], [aria-live="assertive"], [class*="toast" i], [class*="snackbar" i]';

let before: string[] = [];
const noticed = new Set<string>();

function messagesOnShow(): string[] {
  return [...document.querySelectorAll<HTMLElement>(MESSAGES)].flatMap(
    (element) => (element.checkVisibility() && clean(renderedText(element))) || [],
  );
}

function noticeSoon(): void {
  void nextTask().then(noticeFlashes);
}

export function forgetFlashes(): void {
  before = messagesOnShow();
  noticed.clear();
  // On a busy machine, settling may begin too late for a message that the click itself put up.
  window.addEventListener("click", noticeSoon, { capture: true, once: true });
}

export function noticeFlashes(): void {
  for (const message of messagesOnShow()) if (!before.includes(message)) noticed.add(message);
}

/** A message that came and went while the page settled, which no view would show. */
export function lastFlash(): string | undefined {
  const now = noticed.size > 0 ? messagesOnShow() : [];
  return [...noticed].findLast((message) => !now.some((shown) => shown.includes(message)));
}
