import { untilAborted } from "../../core/abort.ts";
import { ErrandError, toErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { ChromiumSession } from "../host/session.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Action } from "../tab/actions/action.ts";
import { DialogOpen, DocumentGone, NeedsSnapshot } from "../tab/errors.ts";
import { type SettleResult, settle } from "../tab/settle.ts";
import type { Tab } from "../tab/tab.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { ignore } from "../tab/wait.ts";
import { report, takeNotices } from "./report.ts";

const LISTED_PENDING = 3;

const turns = new WeakMap<ChromiumSession, Promise<unknown>>();

/** Runs work in the current tab, after any other that is under way there: a script may call tools side by side. */
export function withTab<T>(ctx: ToolContext, work: (tab: Tab) => Promise<T>): Promise<T> {
  const session = sessionOf(ctx);
  const done = (turns.get(session) ?? Promise.resolve()).then(async () => {
    const tab = await session.currentTab();
    ctx.signal.throwIfAborted();
    return await work(tab);
  });
  // An aborted call sends no more input, so the next need not wait for it.
  turns.set(session, untilAborted(done, ctx.signal).catch(ignore));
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

function noticesOn(tab: Tab, { pending, complaint, flash, polling }: SettleResult, navigated: boolean): string[] {
  const { response, navigations } = tab;
  const more = pending.length > LISTED_PENDING ? `, and ${pending.length - LISTED_PENDING} more` : "";
  return [
    navigated && isErrorPage(tab) && `Error: the server answered HTTP ${response?.status}.`,
    !navigated &&
      navigations.failedRequests.length > 0 &&
      `A request of the page failed: ${navigations.failedRequests.join(", ")}.`,
    complaint && `The form was not sent: ${complaint}`,
    flash && `Shown for a moment: ${flash}`,
    polling && "The action began a poll, which goes on. Use browser.wait if a job is to end.",
    navigations.external && `The page asked for ${navigations.external}, which is not a web address.`,
    navigations.fileChooser && "A file chooser opened. Use browser.upload on that target.",
    pending.length > 0 &&
      `Still loading after ${TIMEOUTS.settle / 1000} s: ${pending.slice(0, LISTED_PENDING).join(", ")}${more}.`,
  ].filter((notice) => typeof notice === "string");
}

export interface PerformOptions {
  /** It works whatever state the page is in, and begins its own watch on what it causes. */
  navigates?: boolean;
  /** It first asks the page for its target, which puts its input after the start of the watch with no wait. */
  targeted?: boolean;
  /** Nobody reads its text, so the changes and notices are kept for the next. */
  silent?: boolean;
}

/** Does an action, waits for what it caused, and says what happened and what changed. */
export function perform(
  ctx: ToolContext,
  work: (action: Action) => Promise<void>,
  { navigates, targeted, silent }: PerformOptions = {},
): Promise<string> {
  return withTab(ctx, async (tab) => {
    const { signal, secrets } = ctx;
    const action: Action = { tab, input: tab.input(signal), signal, secrets, targets: ctx.taskId ? {} : undefined };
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
      if (action.verify) await unlessInterrupted(tab, action.verify());
      if (silent) return "";
      const navigated = current !== tab || tab.navigations.documents !== before.documents;
      const moved = current !== tab || tab.version !== before.version;
      // An error page is shown to everyone, since it says what went wrong.
      const quiet = ctx.quiet && (!moved || (ctx.quiet === "always" && !isErrorPage(current)));
      const show = quiet ? "nothing" : current !== tab ? "snapshot" : action.scrolled ? "scrolled" : "changes";
      return await report(ctx, action.summary ?? "Done.", {
        notices: noticesOn(current, settled, navigated),
        show,
      });
    } catch (error) {
      throw error instanceof NeedsSnapshot
        ? new ErrandError(error.kind, await report(ctx, error.message || "The element is no longer on the page."))
        : error;
    } finally {
      if (Object.keys(action.targets ?? {}).length > 0) ctx.note({ targets: action.targets });
      for (const ended of new Set([tab, current])) ended.end();
    }
  });
}

/** There is nothing to act on in an empty tab. */
export function requirePage(tab: Tab, ctx: ToolContext): void {
  if (tab.url !== "about:blank" || tab.lastSnapshot?.lines.length) return;
  throw new ErrandError("failed", [...takeNotices(tab, ctx), "No page is open. Use browser.open first."].join(" "));
}
