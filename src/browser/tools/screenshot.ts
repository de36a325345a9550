import { type Static, Type } from "@sinclair/typebox";
import type { RegisteredTool } from "../../core/tool.ts";
import { capturing, saveCapture } from "../read/capture.ts";
import { visibleTab } from "../read/source.ts";
import type { Tab } from "../tab/tab.ts";

/** The longest side that model providers accept. */
const MAX_SIDE = 8000;

const input = Type.Object({ full: Type.Optional(Type.Boolean()), name: Type.Optional(Type.String()) });

export const screenshotTool: RegisteredTool<Static<typeof input>> = {
  name: "browser.screenshot",
  description: "Save a PNG of the viewport, or of the full page.",
  input,
  source: "builtin",
  needs: "browse",
  readOnly: true,
  async handler({ full, name = "screenshot" }, ctx): Promise<string> {
    const tab = await visibleTab(ctx);
    const { png, remark } = await capturing(tab, ctx, () => shoot(tab, full));
    return (await saveCapture(ctx, tab, { name, extension: ".png", mediaType: "image/png", content: png })) + remark;
  },
};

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
