import type { BrowserSession } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { maskEvents, PageError, type PageEvent } from "../core/page.ts";
import { BrowserWorkError, failuresText } from "../core/page-text.ts";
import type { Secrets } from "../core/secrets.ts";

/**
 * Waits for what a task's actions began, unless the task was stopped. Gives the failures that nobody was told of, and
 * the writes that are still unanswered.
 */
export async function finishBrowserWork(
  browser: BrowserSession,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<PageEvent[]> {
  const failures = await browser.finishWork().catch((error): PageEvent[] => {
    if (signal.aborted) return [];
    throw error;
  });
  const told = new Set(failures.map((event) => "url" in event && event.url));
  const unanswered = browser.unansweredWrites().filter((event) => !told.has("url" in event && event.url));
  return maskEvents(secrets, [...failures, ...unanswered]);
}

/** The events that an error's message tells of. One that wraps another repeats its message. */
function eventsOf(error: unknown): PageEvent[] {
  if (error instanceof BrowserWorkError) return error.events;
  if (error instanceof PageError) return error.page.events;
  return error instanceof ErrandError ? eventsOf(error.cause) : [];
}

/** A write that stays unanswered gets a new event each time that it is asked about. */
const identityOf = (event: PageEvent): unknown =>
  (event.type === "outcome-unknown" || event.type === "refused") && event.url
    ? `${event.type} ${event.method} ${event.url}`
    : event;

/** The task's error with those failures added that it does not tell of already. */
export function withFailures(error: ErrandError, failures: PageEvent[]): ErrandError {
  const told = new Set(eventsOf(error).map(identityOf));
  const untold = failuresText(failures.filter((event) => !told.has(identityOf(event))));
  return untold ? new ErrandError(error.kind, `${error.message}\n${untold}`) : error;
}
