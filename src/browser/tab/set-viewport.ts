import type { CDPSession } from "puppeteer-core";
import { SCREEN, type Size } from "../page/viewport.ts";

/** A page's size is always emulated, whatever its window's is. */
export async function setViewport(cdp: CDPSession, { width, height }: Size): Promise<void> {
  await cdp.send("Emulation.setDeviceMetricsOverride", {
    width,
    height,
    screenWidth: Math.max(width, SCREEN.width),
    screenHeight: Math.max(height, SCREEN.height),
    deviceScaleFactor: 1,
    mobile: false,
  });
}
