// The words for a page's result. They are made last, and nothing reads them back.
import { ErrandError } from "./error.ts";
import { isFailure, type PageEvent, type PageResult } from "./page.ts";
import type { Write } from "./receipt.ts";

const EVENT_CHARS = 700;
const LISTED_WRITES = 3;
const LISTED_URLS = 3;

export function clip(text: string, chars: number): string {
  return text.length > chars ? `${text.slice(0, chars).toWellFormed()}…` : text;
}

function said({ message }: { message?: string }): string {
  return message ? ` It says: ${message}` : "";
}

function sentence(event: PageEvent): string {
  switch (event.type) {
    case "http-error":
      return `Error: the server answered HTTP ${event.status}.${said(event)}`;
    case "refused":
      return `${event.reason ?? `The site refused ${event.url ? `${event.method} ${clip(event.url, 200)}` : "it"}.`}${said(event)}`;
    case "signed-out":
      return `Errand has been signed out: the site asks for a sign-in.${said(event)}`;
    case "form-rejected":
      return `${event.sent ? "The site refused the form" : "The form was not sent"}: ${event.field}: ${event.reason}`;
    case "value-changed":
      return `The page did not keep the value: ${event.field} now holds ${event.shown === undefined ? "something else" : JSON.stringify(clip(event.shown, 80))}.`;
    case "request-failed":
      return `A request of the page failed: ${event.method} ${clip(event.url, 200)} (${event.reason}).${said(event)}`;
    case "outcome-unknown":
      return `${event.method} ${clip(event.url, 200)} was sent, and its outcome is unknown: ${event.reason}. Check before you repeat it.`;
    case "page-exception":
      return `${event.blank ? "The page is empty. " : event.fatal ? "The action did nothing. " : ""}The page's script threw: ${event.message}`;
    case "request-pending": {
      const more = event.urls.length > LISTED_URLS ? `, and ${event.urls.length - LISTED_URLS} more` : "";
      return `Still loading after ${event.seconds} s: ${event.urls.slice(0, LISTED_URLS).join(", ")}${more}.`;
    }
    case "download-saved":
      return `Downloaded ${JSON.stringify(event.name)} (${event.size} bytes).${event.readable ? " browser.read gives its text." : ""}`;
    case "download-failed":
      return `The download of ${JSON.stringify(event.name)} failed: ${event.reason}`;
    case "download-pending":
      return `Still downloading ${JSON.stringify(event.name)}.`;
    case "alert":
      return `${event.tab ? `In tab ${event.tab}: ` : ""}An alert dialog said "${event.message}", and was closed.`;
    case "tab-opened":
      return `A new tab opened (tab ${event.tab})${event.current ? ", and is now current" : ""}.`;
    case "toast":
      return `Shown for a moment: ${event.text}`;
    case "poll-started":
      return "The action began a poll, which goes on. Use browser.wait if a job is to end.";
    case "challenge":
      return `The site shows ${event.name}. Errand does not solve a CAPTCHA or challenge: if it is in the way, ask for a person to take over the browser in the console.`;
    case "notice":
      return event.text;
  }
}

/** Mask an event first: half a secret would not be recognised. */
export function eventText(event: PageEvent): string {
  return clip(sentence(event), EVENT_CHARS);
}

export function dialogText({ type, message, defaultPrompt }: NonNullable<PageResult["dialog"]>): string {
  const asks =
    type === "beforeunload"
      ? "A leave-page warning is open: the page has unsaved changes"
      : `A ${type} dialog is open: "${message}"`;
  return `${asks}${defaultPrompt ? ` (default "${defaultPrompt}")` : ""}. Answer it with browser.dialog.`;
}

/** What the site answered to the writes that it took. An event tells of each of the others. */
function writesText(writes: readonly Write[]): string | undefined {
  const accepted = writes.filter(({ outcome }) => outcome === "accepted");
  const listed = accepted.slice(-LISTED_WRITES).map(({ method, url, status }) => {
    return `${method} ${clip(URL.parse(url)?.pathname ?? url, 80)}${status ? ` (${status})` : ""}`;
  });
  const more = accepted.length > LISTED_WRITES ? `${accepted.length - LISTED_WRITES} writes, then ` : "";
  const message = accepted.findLast((write) => write.message)?.message;
  return listed.length > 0
    ? `The site accepted ${more}${listed.join(", ")}${message ? `: ${clip(message, 160)}` : "."}`
    : undefined;
}

export function pageText({ summary, events, writes, dialog, snapshot, changes, content }: PageResult): string {
  const shown = dialog ? clip(dialogText(dialog), 2 * EVENT_CHARS) : (snapshot ?? changes);
  const told = events.filter((event) => event.type !== "http-error" || !summary.endsWith(`HTTP ${event.status}.`));
  return [summary, writesText(writes), ...told.map(eventText), shown, content && `\n${content}`]
    .filter(Boolean)
    .join("\n");
}

/** The same with the causes in its first line, which is all that a step's summary keeps. */
export function failureText(page: PageResult): string {
  const summary = `${page.summary} ${failuresText(page.events)}`.trim();
  return pageText({ ...page, summary, events: page.events.filter((event) => !isFailure(event)) });
}

export function failuresText(events: PageEvent[]): string {
  return events.filter(isFailure).map(eventText).join(" ");
}

/** What earlier actions began has failed, or is unanswered. The events are masked. */
export class BrowserWorkError extends ErrandError {
  constructor(readonly events: PageEvent[]) {
    super("failed", failuresText(events));
  }
}
