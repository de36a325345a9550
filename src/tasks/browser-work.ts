import type { BrowserSession } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { maskEvents, type PageEvent } from "../core/page.ts";
import { failuresText } from "../core/page-text.ts";
import type { Secrets } from "../core/secrets.ts";

/**
 * Waits for what a task's actions began, unless the task was stopped. Gives the failures that nobody was told of, and
 * the writes that are still unanswered, in words; or nothing if there are none.
 */
export async function finishBrowserWork(
  browser: BrowserSession,
  secrets: Secrets,
  signal: AbortSignal,
): Promise<string> {
  const failures = await browser.finishWork().catch((error): PageEvent[] => {
    if (signal.aborted) return [];
    throw error;
  });
  const told = new Set(failures.map((event) => "url" in event && event.url));
  const unanswered = browser.unansweredWrites().filter((event) => !told.has("url" in event && event.url));
  return failuresText(maskEvents(secrets, [...failures, ...unanswered]));
}

/** The task's error with those words added, unless it says them already. */
export function withFailures(error: ErrandError, failures: string): ErrandError {
  const isTold = !failures || error.message.includes(failures.split(": ", 1)[0] as string);
  return isTold ? error : new ErrandError(error.kind, `${error.message}\n${failures}`);
}
