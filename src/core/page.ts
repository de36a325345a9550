import { ErrandError, type ErrorKind } from "./error.ts";
import type { Write } from "./receipt.ts";
import { maskValue, type Secrets } from "./secrets.ts";

/** Something that happened in or around a page, beside the change of its content. */
export type PageEvent = {
  /** Overrides whether an event of its type is a failure, as for one that an earlier turn caused. */
  fatal?: boolean;
} /** Each `message` is the site's own words. */ & (
  | { type: "http-error"; url: string; status: number; message?: string; retryAfterSecs?: number }
  /** The site said no in the body of its answer, or the page did. */
  | { type: "refused"; method?: string; url?: string; reason?: string; message?: string }
  /** The site wants a sign-in, and kept nothing. */
  | { type: "signed-out"; method?: string; url?: string; message?: string }
  /** The browser or the page would not send a form; or it was `sent`, and the site shows an error for it. */
  | { type: "form-rejected"; field: string; reason: string; sent?: boolean }
  /** The page turned a value into another. `shown` is absent if it must stay hidden. */
  | { type: "value-changed"; field: string; shown?: string }
  /** `reason` is such as `HTTP 500` or a network error. */
  | {
      type: "request-failed";
      method: string;
      url: string;
      reason: string;
      write: boolean;
      message?: string;
      retryAfterSecs?: number;
    }
  /** A write was sent, and no answer came or can still come. */
  | { type: "outcome-unknown"; method: string; url: string; reason: string }
  /** An error that the action's scripts left uncaught. It is fatal if nothing was sent, or the page is `blank`. */
  | { type: "page-exception"; message: string; blank?: true }
  | { type: "request-pending"; urls: string[]; seconds: number }
  | { type: "download-saved"; name: string; size: number; readable: boolean }
  | { type: "download-failed"; name: string; reason: string }
  | { type: "download-pending"; name: string }
  /** `tab` is its number, if it is not the current one. */
  | { type: "alert"; message: string; tab?: number }
  | { type: "tab-opened"; tab: number; current: boolean }
  /** A message that came and went. */
  | { type: "toast"; text: string }
  | { type: "poll-started" }
  /** A CAPTCHA or another check for a human. It is fatal if it stands in place of the page. */
  | { type: "challenge"; name: string }
  /** Anything that no runner acts on. */
  | { type: "notice"; text: string }
);

/** What every browser tool returns. */
export interface PageResult {
  /** What was done, such as `Clicked button "Save".` */
  summary: string;
  url: string;
  title: string;
  /** The main document's HTTP status. */
  status?: number;
  events: PageEvent[];
  writes: Write[];
  /** It blocks the page until it is answered. */
  dialog?: { type: string; message: string; defaultPrompt?: string };
  /** The page, or a part of it. */
  snapshot?: string;
  /** In place of a snapshot: the lines that differ from the last one. */
  changes?: string;
  /** What the tool read, such as the page as Markdown. */
  content?: string;
  /** Callers get this, and not the result's text. */
  value?: unknown;
}

/** What a page says, without what has been typed into it. */
export interface VisibleText {
  lines: string[];
  /** Those of the lines that stand in an alert or a status. */
  alerts: string[];
  /** Each control's role, name and state. */
  states: string[];
}

/** What an action brought onto the page, be it only for a moment. A line that now stands once more than before is new. */
export function newText(
  before: VisibleText | undefined,
  after: VisibleText | undefined,
  events: readonly PageEvent[],
): Pick<VisibleText, "lines" | "alerts"> {
  const added = (key: keyof VisibleText): string[] => {
    const old = Map.groupBy(before?.[key] ?? [], (line) => line);
    return after?.[key].filter((line) => !old.get(line)?.pop()) ?? [];
  };
  const passing = events.flatMap((it) => (it.type === "toast" ? it.text : it.type === "alert" ? it.message : []));
  return { lines: added("lines"), alerts: [...passing, ...added("alerts")] };
}

/** A failed action, with the page as it left it. */
export class PageError extends ErrandError {
  constructor(
    message: string,
    readonly page: PageResult,
    kind: ErrorKind = "failed",
  ) {
    super(kind, message);
  }
}

const FAILURES = new Set<PageEvent["type"]>([
  "http-error",
  "refused",
  "signed-out",
  "form-rejected",
  "value-changed",
  "outcome-unknown",
  "download-failed",
]);

/** The one rule for what fails an action. Every other event is only told. */
export function isFailure(event: PageEvent): boolean {
  return event.fatal ?? (event.type === "request-failed" ? event.write : FAILURES.has(event.type));
}

/** An event keeps its type, even if a secret happens to be part of that word. */
export function maskEvents(secrets: Secrets, events: PageEvent[]): PageEvent[] {
  return events.map((event) => ({ ...maskValue(secrets, event), type: event.type }) as PageEvent);
}

export function maskPage(secrets: Secrets, page: PageResult): PageResult {
  return { ...maskValue(secrets, page), events: maskEvents(secrets, page.events) };
}
