import { tokensOf } from "../../core/tokens.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { DialogOpen, unlessGone } from "../tab/errors.ts";
import { capture, type PageText } from "../tab/snapshot/capture.ts";
import { changesBetween } from "../tab/snapshot/changes.ts";
import { clip } from "../tab/snapshot/fit.ts";
import { defaultSnapshot, fitsWhole, headerOf, SNAPSHOT_TOKENS } from "../tab/snapshot/format.ts";
import type { Tab } from "../tab/tab.ts";

const NOTICE_CHARS = 400;
const MIN_SNAPSHOT_TOKENS = 1000;

export interface ReportOptions {
  notices?: string[];
  /** `changes` and `scrolled` give a whole snapshot only where the changes would not say enough. */
  show?: "snapshot" | "changes" | "scrolled" | "nothing";
}

/** Looks at the page, and remembers it as what the caller has seen. */
export async function takeSnapshot(tab: Tab, ctx: ToolContext): Promise<PageText> {
  const page = await capture(tab, ctx.secrets.mask);
  tab.lastSnapshot = {
    document: tab.navigations.documents,
    url: page.url,
    title: page.title,
    lines: page.lines.map(({ text }) => text),
  };
  return page;
}

async function snapshotOrChanges(
  tab: Tab,
  ctx: ToolContext,
  show: ReportOptions["show"],
  budget: number,
): Promise<string> {
  const before = tab.lastSnapshot;
  const page = await takeSnapshot(tab, ctx);
  const comparable = show !== "snapshot" && before?.document === tab.navigations.documents;
  const jumped = show === "scrolled" || page.url.split("#")[1] !== before?.url.split("#")[1];
  const changes =
    comparable &&
    !(jumped && !fitsWhole(page)) &&
    changesBetween(before.lines, tab.lastSnapshot?.lines ?? [], budget - 100);
  if (!changes) return defaultSnapshot(page, budget);
  const header = page.url !== before.url || page.title !== before.title ? [headerOf(page)] : [];
  return [...header, ...(changes.length > 0 || header.length > 0 ? changes : ["Nothing changed on the page."])].join(
    "\n",
  );
}

/** What happened around the page and has not been told yet. */
export function takeNotices(tab: Tab, ctx: ToolContext, more: string[] = []): string[] {
  return [...tab.watchdog.closedDialogs.splice(0), ...sessionOf(ctx).takeNotices(), ...more].map((notice) =>
    clip(ctx.secrets.mask(notice), NOTICE_CHARS),
  );
}

/** A tool's result: what happened, what happened around the page, and the current tab's snapshot or its changes. */
export async function report(
  ctx: ToolContext,
  summary: string,
  { notices = [], show = "snapshot" }: ReportOptions = {},
): Promise<string> {
  const tab = await sessionOf(ctx).currentTab();
  const told = [summary, ...takeNotices(tab, ctx, notices)];
  const budget = Math.max(
    MIN_SNAPSHOT_TOKENS,
    Math.min(SNAPSHOT_TOKENS, SNAPSHOT_TOKENS + 60 - tokensOf(told.join("\n"))),
  );
  try {
    if (show === "nothing") tab.title = (await tab.frames.main.call("title").catch(unlessGone)) ?? tab.title;
    else told.push(await snapshotOrChanges(tab, ctx, show, budget));
  } catch (error) {
    if (!(error instanceof DialogOpen)) throw error;
    told.push(clip(ctx.secrets.mask(error.message), 4 * NOTICE_CHARS));
  }
  ctx.note({ url: tab.url, title: tab.title });
  return told.join("\n");
}
