import { Type } from "@sinclair/typebox";
import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";
import { maskPage, PageError, type PageResult } from "../../core/page.ts";
import { failureText } from "../../core/page-text.ts";
import { allows, settingsFor } from "../../core/policy.ts";
import { within } from "../../core/time.ts";
import type { ToolContext } from "../../core/tool.ts";
import type { BrowserContext } from "../host/browser-context.ts";
import { startDownload } from "../host/fetch-download.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Action } from "../tab/actions/action.ts";
import { clickOn } from "../tab/actions/pointer.ts";
import { NeedsSnapshot } from "../tab/errors.ts";
import { catchUp } from "../tab/settle.ts";
import { urlOf } from "../tab/tab.ts";
import { resolve } from "../tab/target.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { ACTS, browserTool } from "./define.ts";
import { perform } from "./perform.ts";
import { pageResult } from "./report.ts";

/** A script may begin its download after a pause that settling does not wait out. */
const LATE_DOWNLOAD_MS = 3000;

export const downloadTool = browserTool("download", {
  description: "Save a link's file, an image or a URL.",
  args: { target: Type.Optional(Type.String()), url: Type.Optional(Type.String()) },
  needs: "browse",
  readOnly: true,
  traits: ACTS,
  async handler({ target, url }, ctx) {
    if (Boolean(target) === Boolean(url)) throw new ErrandError("invalid", "Give either target or url.");
    const context = await sessionOf(ctx).pages();
    const result =
      url && !/^(blob|data):/.test(url)
        ? await fromAddress(ctx, context, url)
        : await perform(ctx, (action) => fromPage(action, ctx, context, target, url), { acts: true });
    if (!result.events.some(({ type }) => type === "download-failed")) return result;
    throw new PageError(failureText(maskPage(ctx.secrets, result)), result);
  },
});

async function fromAddress(ctx: ToolContext, context: BrowserContext, given: string): Promise<PageResult> {
  const page = context.tabs.current?.url ?? "";
  const url = urlOf(given, page);
  await startDownload(context, { url, referrer: /^https?:/.test(page) ? page : undefined }, ctx.signal);
  await untilAborted(context.downloads.finished(), ctx.signal);
  return pageResult(ctx, { summary: `Requested ${url}.` });
}

async function fromPage(
  action: Action,
  ctx: ToolContext,
  context: BrowserContext,
  given?: string,
  url?: string,
): Promise<void> {
  const { downloads } = context;
  const before = downloads.begun;
  const target = given ? await resolve(action, given, "click") : undefined;
  const source = target ? await target.frame.call("downloadSource") : "in-page";
  const label = target?.label ?? "the address";
  if (target && source === "click") {
    if (!allows(ctx.policy, "act")) {
      throw new ErrandError(
        "forbidden",
        `${label} is no link or image, and a click on it needs ${settingsFor("act")}.`,
      );
    }
    await ctx.sideEffect();
    await clickOn(action, target, `Clicked ${label}.`);
  } else {
    if (typeof source === "object") await startDownload(context, source, ctx.signal);
    else await (target?.frame ?? action.tab.frames.main).call("downloadInPage", url);
    action.summary = `Requested the file of ${label}.`;
  }
  action.verify = async (): Promise<void> => {
    // The page may first wait for a job, or for a timer.
    if (downloads.begun === before)
      await catchUp(action.tab, ctx.signal, { moment: "leave", limitMs: TIMEOUTS.slowSite, unattended: true });
    if (downloads.begun === before) await within(LATE_DOWNLOAD_MS, downloads.began.next);
    if (downloads.begun === before) throw new NeedsSnapshot(`${action.summary} No download began.`);
    await untilAborted(downloads.finished(), ctx.signal);
  };
}
