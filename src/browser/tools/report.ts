import { tokensOf } from "../../core/tokens.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { DialogOpen, unlessGone } from "../tab/faults.ts";
import type { Tab } from "../tab/tab.ts";
import { capture, type PageText } from "../tab/view/capture.ts";
import { changesBetween } from "../tab/view/changes.ts";
import { clip } from "../tab/view/fit.ts";
import { defaultView, fitsWhole, headerOf, VIEW_TOKENS } from "../tab/view/views.ts";

const NOTICE_CHARS = 400;
const LEAST_VIEW_TOKENS = 1000;

export interface ReportOptions {
  notices?: string[];
  /** `changes` and `scrolled` give a whole view only where the changes would not say enough. */
  show?: "view" | "changes" | "scrolled" | "nothing";
}

/** Looks at the page, and remembers it as what the caller has seen. */
export async function look(tab: Tab, ctx: ToolContext): Promise<PageText> {
  const page = await capture(tab, ctx.secrets.mask);
  tab.seen = {
    document: tab.traffic.documents,
    url: page.url,
    title: page.title,
    lines: page.lines.map(({ text }) => text),
  };
  return page;
}

async function viewOrChanges(tab: Tab, ctx: ToolContext, show: ReportOptions["show"], budget: number): Promise<string> {
  const before = tab.seen;
  const page = await look(tab, ctx);
  const comparable = show !== "view" && before?.document === tab.traffic.documents;
  const jumped = show === "scrolled" || page.url.split("#")[1] !== before?.url.split("#")[1];
  const changes =
    comparable && !(jumped && !fitsWhole(page)) && changesBetween(before.lines, tab.seen?.lines ?? [], budget - 100);
  if (!changes) return defaultView(page, budget);
  const header = page.url !== before.url || page.title !== before.title ? [headerOf(page)] : [];
  return [...header, ...(changes.length > 0 || header.length > 0 ? changes : ["Nothing changed on the page."])].join(
    "\n",
  );
}

/** What happened around the page and has not been told yet. */
export function takeNotices(tab: Tab, ctx: ToolContext, more: string[] = []): string[] {
  return [...tab.lifeline.closedDialogs.splice(0), ...sessionOf(ctx).takeNotices(), ...more].map((notice) =>
    clip(ctx.secrets.mask(notice), NOTICE_CHARS),
  );
}

/** A tool's result: what happened, what happened around the page, and the current tab's view or its changes. */
export async function report(
  ctx: ToolContext,
  headline: string,
  { notices = [], show = "view" }: ReportOptions = {},
): Promise<string> {
  const tab = await sessionOf(ctx).currentTab();
  const told = [headline, ...takeNotices(tab, ctx, notices)];
  const budget = Math.max(LEAST_VIEW_TOKENS, Math.min(VIEW_TOKENS, VIEW_TOKENS + 60 - tokensOf(told.join("\n"))));
  try {
    if (show === "nothing") tab.title = (await tab.frames.main.call("title").catch(unlessGone)) ?? tab.title;
    else told.push(await viewOrChanges(tab, ctx, show, budget));
  } catch (error) {
    if (!(error instanceof DialogOpen)) throw error;
    told.push(clip(ctx.secrets.mask(error.message), 4 * NOTICE_CHARS));
  }
  ctx.note({ url: tab.url, title: tab.title });
  return told.join("\n");
}
