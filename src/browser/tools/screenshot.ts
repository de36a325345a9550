import { Type } from "@sinclair/typebox";
import { capturePage, saveCapture } from "../read/capture.ts";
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
    const { png, remark } = await capturePage(ctx, (tab) => shoot(tab, full));
    return pageResult(ctx, { summary: (await saveCapture(ctx, name, "png", png)) + remark });
  },
});

async function shoot({ cdp }: Tab, full = false): Promise<{ png: Uint8Array; remark: string }> {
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
