import { untilAborted } from "../../core/abort.ts";
import { ErrandError, toErrandError } from "../../core/error.ts";
import { maskPage, PageError, type PageEvent, type PageResult } from "../../core/page.ts";
import { eventText, pageText } from "../../core/page-text.ts";
import { within } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Action } from "../tab/actions/action.ts";
import { DialogOpen, DocumentGone, NeedsSnapshot } from "../tab/errors.ts";
import { type SettleResult, settle } from "../tab/settle.ts";
import type { Tab } from "../tab/tab.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { ignore } from "../tab/wait.ts";
import { pageResult, report } from "./report.ts";

/** Runs work in the current tab, after any other that is under way there: a script may call tools side by side. */
export function withTab<T>(ctx: ToolContext, work: (tab: Tab) => Promise<T>): Promise<T> {
  const session = sessionOf(ctx);
  const done = session.tabLock.then(async () => {
    const tab = await session.currentTab();
    ctx.signal.throwIfAborted();
    return await work(tab);
  });
  // An aborted call sends no more input, so the next need not wait for it.
  session.tabLock = Promise.allSettled([untilAborted(done, ctx.signal)]);
  return done;
}

/** A dialog or a closing tab ends the wait for the page, and is no failure of the action. */
async function unlessInterrupted<T>(tab: Tab, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof DialogOpen || tab.broken === "closed") return undefined;
    throw error;
  }
}

/** Settles the tab, then any tab that has become current. Gives the last of them, and what is still loading there. */
async function settleAll(ctx: ToolContext, tab: Tab): Promise<SettleResult & { current: Tab }> {
  const session = sessionOf(ctx);
  const result = (await unlessInterrupted(tab, settle(tab, ctx.signal))) ?? { pending: [] };
  const { opened } = tab.navigations;
  await within(TIMEOUTS.settle, session.idle());
  const current = await session.currentTab();
  if (current === tab) return { ...result, current };
  if (tab.dialog) await tab.dismissIfBehind();
  if (opened !== undefined && current.lastSnapshot === undefined) current.opener = tab;
  // A popup's first navigation may have begun before anyone listened.
  if (opened?.startsWith("http") && current.navigations.documents === 0) current.navigations.expectNavigation(opened);
  return await settleAll(ctx, current);
}

function isErrorPage({ response }: Tab): boolean {
  return (response?.status ?? 0) >= 400;
}

function eventsOf(tab: Tab, { pending, complaint, flash, polling }: SettleResult, navigated: boolean): PageEvent[] {
  const { response, navigations, url } = tab;
  const { external, fileChooser, failedRequests } = navigations;
  const events: (PageEvent | false | undefined | "")[] = [
    navigated && response && isErrorPage(tab) && { type: "http-error", url, status: response.status },
    ...(navigated ? [] : failedRequests),
    complaint && { type: "form-rejected", ...complaint },
    flash && { type: "toast", text: flash },
    polling && { type: "poll-started" },
    external && { type: "notice", text: `The page asked for ${external}, which is not a web address.` },
    fileChooser && { type: "notice", text: "A file chooser opened. Use browser.upload on that target." },
    pending.length > 0 && { type: "request-pending", urls: pending, seconds: TIMEOUTS.settle / 1000 },
  ];
  return events.filter((event) => typeof event === "object");
}

export interface PerformOptions {
  /** It works whatever state the page is in, and begins its own watch on what it causes. */
  navigates?: boolean;
  /** It first asks the page for its target, which puts its input after the start of the watch with no wait. */
  targeted?: boolean;
  /** Callers get this in place of the text, so the changes are kept for the next result. */
  value?(): unknown;
}

/** Does an action, waits for what it caused, and says what happened and what changed. */
export function perform(
  ctx: ToolContext,
  work: (action: Action) => Promise<void>,
  { navigates, targeted, value }: PerformOptions = {},
): Promise<PageResult> {
  return withTab(ctx, async (tab) => {
    const { signal, secrets } = ctx;
    const action: Action = {
      tab,
      input: tab.input(signal),
      signal,
      secrets,
      events: [],
      targets: ctx.taskId ? {} : undefined,
    };
    const before = { version: tab.version, documents: tab.navigations.documents };
    let current = tab;
    try {
      if (!navigates) requirePage(tab, ctx);
      const begun = navigates ? undefined : tab.begin();
      if (targeted) begun?.catch(ignore);
      else await begun;
      await work(action).catch((error) => {
        const cutShort = error instanceof DialogOpen || error instanceof DocumentGone || tab.broken === "closed";
        if (!cutShort || !action.summary) throw error;
      });
      const settled = await settleAll(ctx, tab);
      current = settled.current;
      const failure = current.loadError;
      if (failure)
        throw navigates
          ? failure
          : new ErrandError(toErrandError(failure).kind, `${action.summary} ${failure.message}`);
      action.events.push(
        ...eventsOf(current, settled, current !== tab || tab.navigations.documents !== before.documents),
      );
      if (action.verify) await unlessInterrupted(tab, action.verify());
      if (value) return pageResult(ctx, { summary: action.summary ?? "Done.", value: value() });
      const moved = current !== tab || tab.version !== before.version;
      // An error page is shown to everyone, since it says what went wrong.
      const quiet = ctx.quiet && (!moved || (ctx.quiet === "always" && !isErrorPage(current)));
      const show = quiet ? "nothing" : current !== tab ? "snapshot" : action.scrolled ? "scrolled" : "changes";
      return await report(ctx, action.summary ?? "Done.", {
        events: action.events,
        show,
      });
    } catch (error) {
      if (!(error instanceof NeedsSnapshot)) throw error;
      const page = await report(ctx, error.message || "The element is no longer on the page.", action);
      throw new PageError(pageText(maskPage(secrets, page)), page);
    } finally {
      if (Object.keys(action.targets ?? {}).length > 0) ctx.note({ targets: action.targets });
      for (const ended of new Set([tab, current])) ended.end();
    }
  });
}

/** There is nothing to act on in an empty tab. */
export function requirePage(tab: Tab, ctx: ToolContext): void {
  if (tab.url !== "about:blank" || tab.lastSnapshot?.lines.length) return;
  const { events } = maskPage(ctx.secrets, pageResult(ctx, { summary: "" }));
  throw new ErrandError("failed", [...events.map(eventText), "No page is open. Use browser.open first."].join(" "));
}
