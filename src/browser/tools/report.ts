import { isFailure, type PageEvent, type PageResult } from "../../core/page.ts";
import { pageText } from "../../core/page-text.ts";
import { tokensOf } from "../../core/tokens.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { DialogOpen, unlessGone } from "../tab/errors.ts";
import { capture, MODAL_NOTE, type PageText } from "../tab/snapshot/capture.ts";
import { changesBetween } from "../tab/snapshot/changes.ts";
import { defaultSnapshot, fitsWhole, headerOf, SNAPSHOT_TOKENS } from "../tab/snapshot/format.ts";
import type { SeenPage, Tab } from "../tab/tab.ts";
import { briefChanges } from "./brief.ts";

const MIN_SNAPSHOT_TOKENS = 1000;

export interface ReportOptions {
  events?: PageEvent[];
  /** `changes` and `scrolled` give a whole snapshot only where the changes would not say enough. */
  show?: "snapshot" | "changes" | "scrolled" | "brief" | "nothing";
}

/** Looks at the page, and remembers it as what the caller has seen. */
export async function takeSnapshot(tab: Tab, ctx: ToolContext): Promise<PageText> {
  const page = await capture(tab, ctx.secrets.mask);
  const before = tab.lastSnapshot;
  const seen = seenPage(tab, page);
  if (hasModal(seen) && before?.document === seen.document)
    seen.behindModal = hasModal(before) ? before.behindModal : before;
  tab.lastSnapshot = seen;
  return page;
}

function hasModal({ lines }: SeenPage): boolean {
  return lines.at(-1) === MODAL_NOTE;
}

/** The address without its query, which often holds only a filter. */
function routeOf(url: string): string {
  return url.replace(/\?[^#]*/g, "");
}

function seenPage({ navigations }: Tab, { url, title, lines }: PageText): SeenPage {
  return { document: navigations.documents, url, title, lines: lines.map(({ text }) => text) };
}

async function showPage(
  tab: Tab,
  ctx: ToolContext,
  show: ReportOptions["show"],
  budget: number,
): Promise<Partial<PageResult>> {
  if (show === "nothing") {
    tab.title = (await tab.frames.main.call("title").catch(unlessGone)) ?? tab.title;
    return {};
  }
  if (show === "brief") return { changes: briefChanges(tab, seenPage(tab, await capture(tab, ctx.secrets.mask))) };
  const last = tab.lastSnapshot;
  const page = await takeSnapshot(tab, ctx);
  const now = tab.lastSnapshot as SeenPage;
  const closed = last && hasModal(last) && !hasModal(now);
  const before = closed ? last.behindModal : last;
  const comparable =
    show !== "snapshot" && last?.document === now.document && before && hasModal(before) === hasModal(now);
  const changes = comparable && changesBetween(before.lines, now.lines, budget - 100);
  const moved = routeOf(page.url) !== routeOf(before?.url ?? "");
  const jumped = (show === "scrolled" || moved) && !fitsWhole(page);
  if (!changes || jumped || (moved && changes.length > 0)) return { snapshot: defaultSnapshot(page, budget) };
  const header = page.url !== before.url || page.title !== before.title ? [headerOf(page)] : [];
  const text = [...header, ...changes].join("\n") || "Nothing changed on the page.";
  return { changes: closed ? `The dialog closed. Since before it opened:\n${text}` : text };
}

/** For `catch`: a dialog leaves nothing to show, and the result tells of it. */
export function unlessDialog(error: unknown): undefined {
  if (!(error instanceof DialogOpen)) throw error;
}

/** A tool's result, with the current page and the events not yet told. One that has no text leaves those for the next. */
export function pageResult(ctx: ToolContext, fields: Pick<PageResult, "summary"> & Partial<PageResult>): PageResult {
  const session = sessionOf(ctx);
  const tab = session.context?.tabs.current;
  const { url = "about:blank", title = "", response, dialog } = tab ?? {};
  const events = [...("value" in fields ? [] : session.takeEvents()), ...(fields.events ?? [])];
  return { url, title, status: response?.status, dialog, writes: [], ...fields, events };
}

/** The same, with the current tab's snapshot or its changes. */
export async function report(
  ctx: ToolContext,
  summary: string,
  { events, show = "snapshot" }: ReportOptions = {},
): Promise<PageResult> {
  const tab = await sessionOf(ctx).currentTab();
  const result = pageResult(ctx, { summary, events });
  const left = SNAPSHOT_TOKENS + 60 - tokensOf(pageText(result));
  // A failure ends its batch, so no later action will show the page.
  if (show === "brief" && result.events.some(isFailure)) show = "changes";
  const budget = Math.max(MIN_SNAPSHOT_TOKENS, Math.min(SNAPSHOT_TOKENS, left));
  const shown = await showPage(tab, ctx, show, budget).catch((error) =>
    tab.broken === "closed" ? undefined : unlessDialog(error),
  );
  // A tab may close while it is being read, as one does after its leave-page warning. Show the one that is current now.
  if (tab.broken === "closed")
    return await report(ctx, summary, { events: result.events, show: show === "nothing" ? show : "snapshot" });
  return { ...result, url: tab.url, title: tab.title, dialog: tab.dialog, ...shown };
}
