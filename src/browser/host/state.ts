import type { CDPSession } from "puppeteer-core";
import { untilAborted } from "../../core/abort.ts";
import type { SessionState } from "../../core/browser.ts";
import { messageOf } from "../../core/error.ts";
import type { Tab } from "../tab/tab.ts";
import type { BrowserContext } from "./browser-context.ts";
import { writeCookies } from "./cookies.ts";
import { type Items, readItems, seedSessionItems, serveBlankPages, writeLocalItems } from "./web-storage.ts";

type TabState = SessionState["tabs"][number];

export const EMPTY_STATE: SessionState = { storage: { cookies: [], origins: [] }, tabs: [] };

const RELOAD_TIMEOUT_MS = 15_000;
/** For origins with no open tab, the last visited first. A site can fill the storage of any number of subdomains. */
const MAX_STORAGE_CHARS = 32 * 2 ** 20;

/** The cookies and open addresses as they are now, over the storage last known. It asks nothing of any page. */
export async function checkpoint(context: BrowserContext, known: SessionState): Promise<SessionState> {
  const addresses = context.tabs.reloadable.map(({ url }) => ({ url }));
  return { storage: { ...known.storage, cookies: await context.cookies() }, tabs: addresses };
}

/** All of a context's state. `known` stands for the origins that its pages have not visited. */
export async function capture(context: BrowserContext, known: SessionState): Promise<SessionState> {
  const local = new Map<string, Items>();
  const readTab = async ({ url, cdp, dialog }: Tab): Promise<TabState> => {
    if (dialog) return { url };
    const { origin } = new URL(url);
    try {
      const [items, sessionStorage] = await Promise.all([
        readItems(cdp, origin, "local"),
        readItems(cdp, origin, "session"),
      ]);
      local.set(origin, items);
      return sessionStorage.length > 0 ? { url, sessionStorage } : { url };
    } catch {
      // A busy page, or one with no access to storage: a blank page at its origin reads what can be read.
      return { url };
    }
  };
  const tabs = await Promise.all(context.tabs.reloadable.map(readTab));
  const unread = [...context.tabs.visited.origins].filter((origin) => !local.has(origin));
  let room = MAX_STORAGE_CHARS;
  await atEachOrigin(context, unread.reverse(), async (cdp, origin) => {
    if (room < 0) throw new Error("There is no room left");
    const items = await readItems(cdp, origin, "local");
    room -= JSON.stringify(items).length;
    local.set(origin, items);
  });
  const origins = [
    ...known.storage.origins.filter(({ origin }) => !local.has(origin)),
    ...local.entries().flatMap(([origin, localStorage]) => (localStorage.length > 0 ? [{ origin, localStorage }] : [])),
  ];
  return { storage: { cookies: await context.cookies(), origins }, tabs };
}

/** Puts the state into a new context. Only the reloading of its tabs sends requests. */
export async function restore(context: BrowserContext, { storage, tabs }: SessionState): Promise<void> {
  const { notices } = context.session;
  const refused = await writeCookies(context.chromium.connection, context.id, storage.cookies);
  if (refused.length > 0) notices.add(`Chromium refused these saved cookies: ${refused.join(", ")}.`);
  const local = new Map(storage.origins.map((entry) => [entry.origin, entry]));
  await atEachOrigin(context, [...local.keys()], async (cdp, origin) => {
    await writeLocalItems(cdp, local.get(origin) ?? { origin, localStorage: [] });
  });
  if (tabs.length === 0) return;
  notices.add("This context's pages had been closed and were loaded afresh: earlier refs and unsent input are gone.");
  const loads: Promise<unknown>[] = [];
  for (const [index, state] of tabs.slice(-context.tabs.limit).entries()) {
    const tab = await (index === 0 ? context.tabs.usable() : context.tabs.add());
    loads.push(reload(tab, state).catch((error) => notices.add(`A page did not load again: ${messageOf(error)}`)));
  }
  await Promise.all(loads);
}

async function reload(tab: Tab, { url, sessionStorage }: TabState): Promise<void> {
  const stopSeeding = sessionStorage && (await seedSessionItems(tab.cdp, new URL(url).origin, sessionStorage));
  const signal = AbortSignal.timeout(RELOAD_TIMEOUT_MS);
  await untilAborted(tab.open(url, signal), signal).finally(() => void stopSeeding?.().catch(() => {}));
}

/** An origin that fails, such as one that Chromium now upgrades to HTTPS, does not cost the others their storage. */
async function atEachOrigin(
  { tabs, session }: BrowserContext,
  origins: string[],
  work: (cdp: CDPSession, origin: string) => Promise<void>,
): Promise<void> {
  if (origins.length === 0) return;
  const { cdp, targetId } = await tabs.targets.create();
  try {
    const moveTo = await serveBlankPages(cdp);
    for (const origin of origins) {
      await moveTo(origin)
        .then(() => work(cdp, origin))
        .catch(() => session.notices.add(`The localStorage of ${origin} could not be carried over.`));
    }
  } finally {
    tabs.targets.close(targetId);
  }
}
