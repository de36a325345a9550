import type { CaptureOptions, PageCapture } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { clip } from "../../core/page-text.ts";
import { within } from "../../core/time.ts";
import { isError, messageLine, readConsole } from "../logs/console.ts";
import { isBroken, requestLine } from "../logs/requests.ts";
import { awaitImages } from "../tab/settle.ts";
import { capture } from "../tab/snapshot/capture.ts";
import { headerOf } from "../tab/snapshot/format.ts";
import type { Tab } from "../tab/tab.ts";
import { withSecretsHidden } from "./hide-secrets.ts";

const MAX_TEXT_CHARS = 100_000;
const KEPT_ERRORS = 5;
const JPEG_QUALITY = 70;

/** Why nothing can be asked of the page now, if that is so. */
function obstacle({ broken, dialog, loadError, navigations }: Tab): string | undefined {
  if (broken) return `The tab is of no further use (${broken}).`;
  if (dialog) return `A ${dialog.type} dialog blocks the page: ${dialog.message}`;
  // Chromium holds back calls to a page while its next document is on the way.
  if (navigations.main) return `Still waiting for ${navigations.main.url} to answer.`;
  return loadError?.message;
}

async function pageText(tab: Tab, mask: (text: string) => string): Promise<string> {
  const page = await capture(tab, mask);
  return clip([headerOf(page), ...page.lines.map(({ text }) => text)].join("\n"), MAX_TEXT_CHARS);
}

/** To go under the page's text. */
async function lastErrors(tab: Tab): Promise<string> {
  const failed = tab.owner.requests.of(tab).filter(({ entry }) => isBroken(entry));
  const messages = (await readConsole(tab)).filter(isError);
  const lines = [
    ...failed.slice(-KEPT_ERRORS).map(({ entry }) => requestLine(tab, entry)),
    ...messages.slice(-KEPT_ERRORS).map(messageLine),
  ];
  return lines.length > 0 ? `\n\nLast errors:\n${lines.join("\n")}` : "";
}

export async function screenshot(tab: Tab, { list, mask }: CaptureOptions["secrets"]): Promise<Uint8Array> {
  const take = () =>
    tab.watchdog.guard(tab.cdp.send("Page.captureScreenshot", { format: "jpeg", quality: JPEG_QUALITY }));
  return Uint8Array.fromBase64((await (list.length > 0 ? withSecretsHidden(tab, mask, take) : take())).data);
}

/** Whatever can be had of the tab in the time, once `free` settles. It leaves the caller's last snapshot as it was. */
export async function captureForTrace(
  tab: Tab,
  free: Promise<unknown>,
  { secrets, withText, timeoutMs }: CaptureOptions,
  onError: (error: unknown) => void,
): Promise<PageCapture> {
  const found: PageCapture = { url: secrets.mask(tab.url), text: "The page did not answer." };
  const read = async (): Promise<void> => {
    await free;
    const why = obstacle(tab);
    if (why) found.text = secrets.mask(why);
    else if (withText) found.text = await pageText(tab, secrets.mask);
    if (!why) await awaitImages(tab);
    try {
      if (!why) found.jpeg = await screenshot(tab, secrets);
    } finally {
      if (!why && withText) found.text += await lastErrors(tab);
    }
  };
  // An ErrandError here says that the page broke, or shows a secret that cannot be hidden.
  await within(
    timeoutMs,
    read().catch((error) => error instanceof ErrandError || onError(error)),
  );
  return { ...found };
}
