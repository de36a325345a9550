import type { CDPSession } from "puppeteer-core";
import type { StorageState } from "../../core/browser.ts";

export type OriginStorage = StorageState["origins"][number];
export type Items = OriginStorage["localStorage"];

/** A page that is busy this long is passed over. */
const READ_TIMEOUT_MS = 2000;

/** The page must have a frame at that origin. */
export async function readItems(cdp: CDPSession, origin: string, kind: "local" | "session"): Promise<Items> {
  const storageId = { storageKey: `${origin}/`, isLocalStorage: kind === "local" };
  const { entries } = await cdp.send("DOMStorage.getDOMStorageItems", { storageId }, { timeout: READ_TIMEOUT_MS });
  return entries.map(([name = "", value = ""]) => ({ name, value }));
}

export async function writeLocalItems(cdp: CDPSession, { origin, localStorage }: OriginStorage): Promise<void> {
  const storageId = { storageKey: `${origin}/`, isLocalStorage: true };
  await Promise.all(
    localStorage.map(({ name, value }) => cdp.send("DOMStorage.setDOMStorageItem", { storageId, key: name, value })),
  );
}

/**
 * Chromium reaches an origin's storage only through a page at that origin. This lets an unused page serve for any:
 * it gives a way to move there that loads an empty document and sends no request.
 */
export async function serveBlankPages(cdp: CDPSession): Promise<(origin: string) => Promise<void>> {
  const responseHeaders = [{ name: "Content-Type", value: "text/html" }];
  // Full Chromium would ask the site for its icon.
  const body = btoa('<link rel="icon" href="data:,">');
  cdp.on("Fetch.requestPaused", ({ requestId }) => {
    cdp.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body }).catch(() => {});
  });
  await Promise.all([
    cdp.send("Fetch.enable"),
    cdp.send("Network.enable"),
    cdp.send("Network.setBypassServiceWorker", { bypass: true }),
    cdp.send("Runtime.runIfWaitingForDebugger"),
  ]);
  return async (origin) => {
    await cdp.send("Page.navigate", { url: `${origin}/` });
  };
}

/** Fills a tab's sessionStorage before any script of the next page at that origin runs. Gives a way to stop. */
export async function seedSessionItems(cdp: CDPSession, origin: string, items: Items): Promise<() => Promise<unknown>> {
  const seed = (at: string, all: Items): void => {
    if (location.origin !== at || self !== top || sessionStorage.length > 0) return;
    for (const { name, value } of all) sessionStorage.setItem(name, value);
  };
  const source = `(${seed})(...${JSON.stringify([origin, items])})`;
  const script = await cdp.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: "errand-storage" });
  return () => cdp.send("Page.removeScriptToEvaluateOnNewDocument", script);
}
