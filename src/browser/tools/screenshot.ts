import { Type } from "@sinclair/typebox";
import type { ToolContext } from "../../core/tool.ts";
import { logUnlessGone } from "../cdp-errors.ts";
import { capturePage, saveCapture } from "../read/capture.ts";
import { withPage } from "../read/source.ts";
import { restorePage, revealPage } from "../tab/reveal.ts";
import type { Tab } from "../tab/tab.ts";
import { browserTool } from "./define.ts";
import { pageResult } from "./report.ts";

/** The longest side that model providers accept. */
const MAX_SIDE = 8000;

export const screenshotTool = browserTool("screenshot", {
  description: "Save a PNG of the viewport, or of the full page.",
  args: { full: Type.Optional(Type.Boolean()), name: Type.Optional(Type.String()) },
  needs: "browse",
  readOnly: true,
  traits: { replayable: true, anyPage: true },
  async handler({ full, name = "screenshot" }, ctx) {
    const { png, remark } = await (full ? shootAll(ctx) : capturePage(ctx, (tab) => shoot(tab, false)));
    return pageResult(ctx, { summary: (await saveCapture(ctx, name, "png", png)) + remark });
  },
});

/** Secrets are hidden only once everything is on show. */
async function shootAll(ctx: ToolContext): Promise<{ png: Uint8Array; remark: string }> {
  const { tab, viewport } = await withPage(ctx, async (tab) => ({
    tab,
    viewport: await tab.evaluate(() => ({ width: innerWidth, height: innerHeight })),
  }));
  try {
    const leftOut = await withPage(ctx, () => revealPage(tab, viewport, MAX_SIDE, ctx.signal));
    const { png, remark } = await capturePage(ctx, () => shoot(tab, true));
    return { png, remark: [remark, ...leftOut].join(" ") };
  } finally {
    await restorePage(tab, viewport).catch(logUnlessGone(ctx.log));
  }
}

async function shoot({ cdp }: Tab, full: boolean): Promise<{ png: Uint8Array; remark: string }> {
  const page = full ? (await cdp.send("Page.getLayoutMetrics")).cssContentSize : undefined;
  const clip = page && {
    x: 0,
    y: 0,
    width: Math.min(page.width, MAX_SIDE),
    height: Math.min(page.height, MAX_SIDE),
    scale: 1,
  };
  const { data } = await cdp.send("Page.captureScreenshot", {
    clip,
    captureBeyondViewport: full,
    optimizeForSpeed: true,
  });
  const cut = page && Math.max(page.width, page.height) > MAX_SIDE;
  const remark = cut
    ? ` It is cut at ${MAX_SIDE} of the page's ${page.width}x${page.height} pixels; browser.pdf saves all of it.`
    : "";
  return { png: Uint8Array.fromBase64(data), remark };
}
