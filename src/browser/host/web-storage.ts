import type { CDPSession } from "puppeteer-core";
import type { OriginStorage, StorageItems } from "../../core/browser.ts";
import { ErrandError } from "../../core/error.ts";
import { thrownText } from "../tab/errors.ts";
import { WORLD } from "../tab/frame.ts";
import { readDatabases, type TypedArrays, typedArrayClasses, writeDatabases } from "./indexed-db.ts";
import type { PageTarget } from "./targets.ts";

/** A page that is busy this long is passed over. */
const READ_TIMEOUT_MS = 2000;
const DATABASES_TIMEOUT_MS = 15_000;
/** Of one origin. Logins are small; what is larger is a cache. */
const MAX_DATABASE_CHARS = 8 * 2 ** 20;

export interface OriginRead {
  storage: OriginStorage;
  /** What of it could not be read. */
  omitted: string[];
}

/** The page must have a frame at that origin. */
export async function readItems(cdp: CDPSession, origin: string, kind: "local" | "session"): Promise<StorageItems> {
  const storageId = { storageKey: `${origin}/`, isLocalStorage: kind === "local" };
  const { entries } = await cdp.send("DOMStorage.getDOMStorageItems", { storageId }, { timeout: READ_TIMEOUT_MS });
  return entries.map(([name = "", value = ""]) => ({ name, value }));
}

/** Its localStorage and IndexedDB. The page must be at that origin. */
export async function readOrigin(page: PageTarget, origin: string): Promise<OriginRead> {
  const [localStorage, { databases, omitted }] = await Promise.all([
    readItems(page.cdp, origin, "local"),
    runInPage(page, readDatabases, MAX_DATABASE_CHARS, origin),
  ]);
  return {
    storage: { origin, localStorage, ...(databases.length > 0 && { indexedDB: databases }) },
    omitted: omitted.map((what) => `The IndexedDB of ${origin} was kept without ${what}.`),
  };
}

export async function writeOrigin(page: PageTarget, { origin, localStorage, indexedDB }: OriginStorage): Promise<void> {
  const storageId = { storageKey: `${origin}/`, isLocalStorage: true };
  await Promise.all([
    ...localStorage.map(({ name, value }) =>
      page.cdp.send("DOMStorage.setDOMStorageItem", { storageId, key: name, value }),
    ),
    indexedDB?.length && runInPage(page, writeDatabases, indexedDB, origin),
  ]);
}

export function isEmpty({ localStorage, indexedDB = [], sessionStorage = [] }: OriginStorage): boolean {
  return localStorage.length + indexedDB.length + sessionStorage.length === 0;
}

/** Out of reach of the page's scripts. As JSON text, since the protocol refuses deep values and reorders keys. */
async function runInPage<Arg, Result>(
  { cdp, targetId }: PageTarget,
  run: (arg: Arg, typedArrays: TypedArrays) => Promise<Result>,
  arg: Arg,
  origin: string,
): Promise<Result> {
  const world = await cdp.send(
    "Page.createIsolatedWorld",
    { frameId: targetId, worldName: WORLD },
    { timeout: READ_TIMEOUT_MS },
  );
  const functionDeclaration = `async (arg, at) => {
    if (origin !== at) throw new Error("the page is not at its origin");
    return JSON.stringify([await (${run})(JSON.parse(arg), (${typedArrayClasses})())]);
  }`;
  const call = {
    ...world,
    functionDeclaration,
    arguments: [{ value: JSON.stringify(arg) }, { value: origin }],
    awaitPromise: true,
  };
  const { result, exceptionDetails } = await cdp.send("Runtime.callFunctionOn", call, {
    timeout: DATABASES_TIMEOUT_MS,
  });
  if (exceptionDetails) throw new ErrandError("failed", thrownText(exceptionDetails));
  return JSON.parse(result.value)[0];
}

/**
 * Chromium reaches an origin's storage only through a page at that origin. This lets an unused page serve for any:
 * it gives a way to move there that loads an empty document and sends no request.
 */
export async function serveBlankPages(
  cdp: CDPSession,
  onError: (error: unknown) => void,
): Promise<(origin: string) => Promise<void>> {
  const responseHeaders = [{ name: "Content-Type", value: "text/html" }];
  // Full Chromium would ask the site for its icon.
  const body = btoa('<link rel="icon" href="data:,">');
  cdp.on("Fetch.requestPaused", ({ requestId }) => {
    cdp.send("Fetch.fulfillRequest", { requestId, responseCode: 200, responseHeaders, body }).catch(onError);
  });
  await Promise.all([
    cdp.send("Fetch.enable"),
    cdp.send("Network.enable"),
    cdp.send("Network.setBypassServiceWorker", { bypass: true }),
    cdp.send("Runtime.runIfWaitingForDebugger"),
  ]);
  return async (origin) => {
    await cdp.send("Page.navigate", { url: `${origin}/` });
    // It is answered only once the new document is in place.
    await cdp.send("Runtime.evaluate", { expression: "0" });
  };
}

/** Fills a tab's sessionStorage before any script of the next page at that origin runs. Gives a way to stop. */
export async function seedSessionItems(
  cdp: CDPSession,
  origin: string,
  items: StorageItems,
): Promise<() => Promise<unknown>> {
  const seed = (at: string, all: StorageItems): void => {
    if (location.origin !== at || self !== top || sessionStorage.length > 0) return;
    for (const { name, value } of all) sessionStorage.setItem(name, value);
  };
  const source = `(${seed})(...${JSON.stringify([origin, items])})`;
  const script = await cdp.send("Page.addScriptToEvaluateOnNewDocument", { source, worldName: WORLD });
  // Chromium runs it only once something needs the page's JavaScript, so that is made sure of first.
  return () =>
    Promise.all([
      cdp.send("Runtime.evaluate", { expression: "0" }),
      cdp.send("Page.removeScriptToEvaluateOnNewDocument", script),
    ]);
}
