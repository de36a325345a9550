import type { OriginStorage, SavedTab, SessionState, StorageState } from "../../core/browser.ts";
import type { BrowserContext } from "./browser-context.ts";
import { writeCookies } from "./cookies.ts";
import type { TabState } from "./tabs.ts";
import type { PageTarget } from "./targets.ts";
import { isEmpty, type OriginRead, readOrigin, serveBlankPages, writeOrigin } from "./web-storage.ts";

export const EMPTY_STATE: SessionState = { storage: { cookies: [], origins: [] }, tabs: [] };

/** For origins with no open tab, the last visited first. A site can fill the storage of any number of subdomains. */
const MAX_STORAGE_CHARS = 32 * 2 ** 20;
const MAX_OMITTED = 20;

/** The tabs as far as they are known without asking their pages. */
export function savedTabs({ tabs }: BrowserContext): SavedTab[] {
  return tabs.restorable.map(({ page, sessionStorage: { byOrigin } }) => {
    const { [new URL(page.url).origin]: sessionStorage, ...otherOrigins } = Object.fromEntries(
      byOrigin.entries().filter(([, items]) => items.length > 0),
    );
    return {
      ...page.saved,
      ...(sessionStorage && { sessionStorage }),
      ...(Object.keys(otherOrigins).length > 0 && { otherOrigins }),
    };
  });
}

/** The cookies and tabs as they are now, over the storage last known. */
export async function checkpoint(context: BrowserContext, known: SessionState): Promise<SessionState> {
  const [cookies] = await Promise.all([
    context.cookies(),
    ...context.tabs.restorable.map(({ page }) => page.copyResponse()),
  ]);
  return { storage: { ...known.storage, cookies }, tabs: savedTabs(context) };
}

/** A context's state, with the storage of these origins read anew. `known` stands for the others. */
export async function readState(
  context: BrowserContext,
  known: SessionState,
  origins: string[],
): Promise<SessionState> {
  const { tabs } = context;
  const read = new Map<string, OriginRead>();
  const omitted: string[] = [];
  const readTab = async ({ tab, sessionStorage }: TabState): Promise<void> => {
    const origin = URL.parse(tab.url)?.origin ?? "";
    const isFirst = tabs.states.find((other) => other.tab.url.startsWith(`${origin}/`))?.tab === tab;
    const [session, own] = await Promise.allSettled([
      tab.dialog
        ? Promise.reject()
        : sessionStorage.readCurrent().then(() => sessionStorage.readOthers(tabs.targets, origins)),
      !tab.dialog && isFirst && origins.includes(origin) && readOrigin(tab, origin),
    ]);
    if (session.status === "rejected" && !tab.loadError)
      omitted.push(`The sessionStorage of the tab at ${origin} could not be read.`);
    // For a page that is busy or has no access to storage, a blank page at its origin reads what can be read.
    if (own.status === "fulfilled" && own.value) read.set(origin, own.value);
  };
  await Promise.all(tabs.states.filter(({ tab }) => !tab.broken).map(readTab));
  let room = MAX_STORAGE_CHARS;
  const unread = origins.filter((origin) => !read.has(origin)).reverse();
  const failed = await atEachOrigin(context, unread, async (page, origin) => {
    if (room < 0) return void omitted.push(`The storage of ${origin} was not kept: the other sites' was too large.`);
    const own = await readOrigin(page, origin);
    room -= JSON.stringify(own).length;
    read.set(origin, own);
  });
  omitted.push(
    ...failed.map((origin) => `The storage of ${origin} could not be read.`),
    ...read.values().flatMap((own) => own.omitted),
    ...(known.storage.omitted ?? []).filter((text) =>
      known.storage.origins.some(({ origin }) => !read.has(origin) && text.includes(`${origin} `)),
    ),
  );
  // What a profile held of sessionStorage is its first tab's by now.
  const kept = known.storage.origins
    .filter(({ origin }) => !read.has(origin))
    .map(({ sessionStorage: _, ...own }) => own);
  const all = [...kept, ...read.values().map(({ storage }) => storage)].filter((own) => !isEmpty(own));
  const { storage, tabs: saved } = await checkpoint(context, known);
  const notes = omitted.length > 0 && { omitted: [...new Set(omitted)].slice(0, MAX_OMITTED) };
  return { storage: { cookies: storage.cookies, origins: withSessionStorage(context, all), ...notes }, tabs: saved };
}

/** A profile has no tabs, so each origin gets the sessionStorage of the last tab used that has any. */
function withSessionStorage({ tabs }: BrowserContext, origins: OriginStorage[]): OriginStorage[] {
  const all = new Map(origins.map((own) => [own.origin, own]));
  for (const [origin, sessionStorage] of tabs.states.flatMap((state) => [...state.sessionStorage.byOrigin])) {
    if (sessionStorage.length > 0) all.set(origin, { origin, localStorage: [], ...all.get(origin), sessionStorage });
  }
  return [...all.values()];
}

/** Puts the state into a new context, with no request: its tabs load when they are needed. Gives what was lost. */
export async function restore(context: BrowserContext, { storage, tabs: saved }: SessionState): Promise<string[]> {
  const { tabs } = context;
  const lost = await restoreStorage(context, storage);
  const ofProfile = storage.origins.flatMap(({ origin, sessionStorage }) =>
    sessionStorage ? [[origin, sessionStorage] as const] : [],
  );
  if (saved.length === 0) {
    for (const seed of ofProfile) await tabs.stateOf(await tabs.usable()).sessionStorage.seed(...seed);
  }
  for (const [index, { sessionStorage, otherOrigins, ...page }] of saved.slice(-tabs.limit).entries()) {
    const state = tabs.stateOf(await (index === 0 ? tabs.usable() : tabs.add()));
    state.page.unloaded = page;
    const all = { ...otherOrigins, ...(sessionStorage && { [new URL(page.url).origin]: sessionStorage }) };
    await Promise.all(Object.entries(all).map((seed) => state.sessionStorage.seed(...seed)));
  }
  return lost;
}

async function restoreStorage(
  context: BrowserContext,
  { cookies, origins, omitted = [] }: StorageState,
): Promise<string[]> {
  const refused = await writeCookies(context.chromium.connection, context.id, cookies);
  const stored = new Map(
    origins.filter((own) => !isEmpty({ ...own, sessionStorage: [] })).map((own) => [own.origin, own]),
  );
  const failed = await atEachOrigin(context, [...stored.keys()], (page, origin) =>
    writeOrigin(page, stored.get(origin) as OriginStorage),
  );
  return [
    ...omitted,
    ...(refused.length > 0 ? [`Chromium refused these saved cookies: ${refused.join(", ")}.`] : []),
    ...failed.map((origin) => `The saved storage of ${origin} could not be restored.`),
  ];
}

/** Gives the origins that failed, such as one that Chromium now upgrades to HTTPS. They do not cost the others their storage. */
async function atEachOrigin(
  { tabs, chromium: { onError } }: BrowserContext,
  origins: string[],
  work: (page: PageTarget, origin: string) => Promise<void>,
): Promise<string[]> {
  if (origins.length === 0) return [];
  const failed: string[] = [];
  const page = await tabs.targets.create();
  try {
    const moveTo = await serveBlankPages(page.cdp, onError);
    for (const origin of origins) {
      await moveTo(origin)
        .then(() => work(page, origin))
        .catch((error) => onError(error) ?? failed.push(origin));
    }
  } finally {
    tabs.targets.close(page.targetId);
  }
  return failed;
}
