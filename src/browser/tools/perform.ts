import { ErrandError, toErrandError } from "../../core/error.ts";
import { isFailure, maskPage, PageError, type PageResult } from "../../core/page.ts";
import { eventText, failuresText, failureText, pageText } from "../../core/page-text.ts";
import { within } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Action as LedgerAction } from "../ledger/entries.ts";
import type { ActionSpec } from "../ledger/ledger.ts";
import type { Action } from "../tab/actions/action.ts";
import { DialogOpen, DocumentGone, NeedsSnapshot } from "../tab/errors.ts";
import { awaitImages, catchUp, finishTab, type SettleResult, settle, type Wait } from "../tab/settle.ts";
import { type Tab, WATCHED } from "../tab/tab.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { actionEvents, pendingEvent } from "./action-events.ts";
import type { BrowserToolContext } from "./define.ts";
import { pageResult, report } from "./report.ts";

const TYPING_DONE: Wait = { moment: "typing", limitMs: TIMEOUTS.debounce, unattended: false };
const UNATTENDED: Wait = { moment: "action", limitMs: TIMEOUTS.slowSite, unattended: true };
const QUIET_SHOWS = { brief: "brief", always: "nothing" } as const;

/** A wait between actions. A document that came during it is watched no further. */
async function between<T>(tab: Tab, wait: Promise<T>): Promise<T | undefined> {
  const { unfinished } = tab;
  const result = await unlessInterrupted(tab, wait);
  if (!unfinished || tab.unfinished !== unfinished) tab.end();
  return result;
}

/** Runs work that reads the page, which first waits for the requests that may still fill it. */
export function withTab<T>(ctx: ToolContext, work: (tab: Tab) => Promise<T>): Promise<T> {
  return sessionOf(ctx).lockTab(ctx.signal, async (tab) => {
    const wait: Wait = { ...UNATTENDED, moment: "read", unattended: Boolean(ctx.unattended) };
    const pending = await between(tab, catchUp(tab, ctx.signal, wait));
    if (pending?.length) sessionOf(ctx).notices.add(pendingEvent(pending, wait.limitMs));
    await unlessInterrupted(tab, awaitImages(tab));
    Object.assign(tab.owner.ledger.lastActing() ?? {}, { followed: true });
    return await work(tab);
  });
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
  const result = (await unlessInterrupted(tab, settle(tab, ctx.signal))) ?? { pending: [], frames: [] };
  const { opened } = tab.navigations;
  if (session.context) await within(tab.wait.limitMs, session.context.idle());
  const current = await session.currentTab();
  if (current === tab) return { ...result, current };
  current.wait = tab.wait;
  if (tab.dialog) await tab.dismissIfBehind();
  if (opened !== undefined && current.lastSnapshot === undefined) current.opener = tab;
  // A popup's first navigation may have begun before anyone listened.
  const isComing = opened?.startsWith("http") && opened.split("#")[0] !== session.writes.refusedForm;
  if (opened && isComing && current.navigations.documents === 0) current.navigations.expectNavigation(opened);
  return await settleAll(ctx, current);
}

function isErrorPage({ response }: Tab): boolean {
  return (response?.status ?? 0) >= 400;
}

/** An action's error, with what became of its requests, which would otherwise fail a later step. */
async function toPageError(error: ErrandError, ctx: ToolContext, { tab, events }: Action): Promise<ErrandError> {
  const writes = tab.owner.ledger.takeWrites();
  if (error instanceof NeedsSnapshot) {
    // With nobody watching, nobody has seen the page.
    const show = ctx.unattended ? "snapshot" : "changes";
    const shown = await report(ctx, error.message || "The element is no longer on the page.", { events, show });
    const page = maskPage(ctx.secrets, { ...shown, writes });
    return new PageError(pageText(page), page);
  }
  const failures = sessionOf(ctx).takeEvents(isFailure);
  if (failures.length + writes.length === 0) return error;
  const page = maskPage(ctx.secrets, pageResult(ctx, { summary: error.message, events: failures, writes }));
  return new PageError(`${page.summary} ${failuresText(page.events)}`.trim(), page, error.kind);
}

export interface PerformOptions {
  /** It works whatever state the page is in, and begins its own watch on what it causes. */
  navigates?: boolean;
  /** It first asks the page for its target, which puts its input after the start of the watch with no wait. */
  targeted?: boolean;
  /** Callers get this in place of the text, so the changes are kept for the next result. */
  value?(): unknown;
  /** It sends input that may change something. By default, true unless the tool is read-only. */
  acts?: boolean;
  /** It leaves the page, which would cut off what earlier actions are still sending. */
  leaves?: boolean;
}

/** What the ledger needs to know of a tool's call. */
function specOf({ tool, args = {}, step }: BrowserToolContext, action: Action, acts: boolean): ActionSpec {
  const typedArg = tool?.traits?.typedArg;
  const texts = (value: unknown): string[] => [value ?? []].flat().map(String);
  const inputs = [
    ...texts(args[typedArg ?? ""]).map((text) => ({ text })),
    ...texts(args.files).map((text) => ({ text, file: true })),
  ];
  const kind = !acts ? "passive" : typedArg || tool?.traits?.edits ? "edit" : "commit";
  return { kind, step, inputs, summary: () => action.summary };
}

function endWait(action: LedgerAction, { navigations, owner }: Tab, inOtherTab: boolean): void {
  const { opened, external, fileChooser } = navigations;
  action.openedOther = inOtherTab || Boolean(opened ?? external ?? fileChooser);
  action.waited = true;
  owner.ledger.touch(action);
}

/** Does an action, waits for what it caused, and says what happened and what changed. */
export function perform(
  ctx: BrowserToolContext,
  work: (action: Action) => Promise<void>,
  { navigates, targeted, value, acts = !ctx.tool?.readOnly, leaves = navigates && !acts }: PerformOptions = {},
): Promise<PageResult> {
  const session = sessionOf(ctx);
  return session.lockTab(ctx.signal, async (tab) => {
    // The calls of a model's batch follow each other unseen too.
    const unattended = Boolean(ctx.unattended || ctx.quiet);
    const { ledger } = tab.owner;
    const nextTarget = typeof ctx.args?.target === "string" ? ctx.args.target : undefined;
    const inputDone: Wait = unattended ? { ...UNATTENDED, moment: "input", nextTarget } : TYPING_DONE;
    if (leaves) await between(tab, finishTab(tab, ctx.signal));
    else if (acts && !ctx.tool?.traits?.typedArg) await between(tab, catchUp(tab, ctx.signal, inputDone));
    // No `expect` has come between a doubt and this action.
    if (acts && !tab.dialog) ledger.holdsDoubts = false;
    const earlier = unattended ? session.takeEvents(isFailure) : [];
    if (earlier.length > 0) {
      const page = pageResult(ctx, { summary: "Not run, since an earlier action has failed.", events: earlier });
      throw new PageError(failureText(maskPage(ctx.secrets, page)), page);
    }
    ledger.holdsDoubts = Boolean(ctx.unattended);
    tab.wait = unattended ? UNATTENDED : WATCHED;
    const { signal, secrets } = ctx;
    const action: Action = {
      tab,
      input: tab.input(signal),
      signal,
      secrets,
      events: [],
      checkInput: (target) => ctx.sites?.checkInput(tab, ctx.args ?? {}, target),
      targets: {},
      rows: {},
    };
    const { version } = tab;
    let current = tab;
    try {
      if (!navigates) requirePage(tab, ctx);
      // The answer to a dialog goes on with the action that opened it.
      const opener = tab.dialog && acts ? ledger.current : undefined;
      const spec = specOf(ctx, action, acts);
      if (opener) Object.assign(opener, { step: ctx.step, inputs: [...opener.inputs, ...(spec.inputs ?? [])] });
      // What the page sends while the target is still being looked for is its own.
      if (acts) action.beforeInput = () => session.writes.noteInput(spec.inputs);
      if (!targeted) action.beforeInput?.();
      const begun = navigates ? undefined : tab.begin(spec);
      if (targeted) begun?.catch(tab.owner.onError);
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
      const moved = current !== tab || tab.version !== version;
      action.events.push(...actionEvents(current, settled));
      if (ledger.current && !current.dialog) endWait(ledger.current, current, current !== tab);
      if (action.verify) await unlessInterrupted(tab, action.verify());
      if (value) return pageResult(ctx, { summary: action.summary ?? "Done.", value: value() });
      // An error page is shown to everyone, since it says what went wrong.
      const quiet = !(moved && isErrorPage(current)) && ctx.quiet && QUIET_SHOWS[ctx.quiet];
      const show = quiet || (current !== tab ? "snapshot" : action.scrolled ? "scrolled" : "changes");
      return await report(ctx, action.summary ?? "Done.", { events: action.events, show });
    } catch (error) {
      if (signal.aborted || !(error instanceof ErrandError)) throw error;
      throw await toPageError(error, ctx, action);
    } finally {
      if (Object.keys(action.rows ?? {}).length > 0) ctx.note({ rows: action.rows });
      if (Object.keys(action.targets ?? {}).length > 0) ctx.note({ targets: action.targets });
      const log = ledger.current ? ledger.logOf(ledger.current) : [];
      if (log.length > 0) ctx.note({ log });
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
