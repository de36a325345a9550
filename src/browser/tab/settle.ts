import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { Settled } from "../page/settle.ts";
import { endlessKey, inScope, type UnfinishedWork, type WaitScope } from "../page/unfinished-work.ts";
import { unlessGone } from "./errors.ts";
import type { Frames } from "./frames.ts";
import { listensForLoad } from "./load-event.ts";
import type { NavigationTracker } from "./navigation-tracker.ts";
import type { PageWatchdog } from "./page-watchdog.ts";
import type { RequestTracker } from "./request-tracker.ts";
import type { TrackedRequest } from "./requests.ts";
import { TIMEOUTS, type TimeoutSettings } from "./timeouts.ts";

/** A navigation that the page asked for and Chromium has not begun by then was refused. */
const NAVIGATION_START_MS = 2000;
const MAX_REDIRECTS = 20;
/** A page is asked for this long at a time, which keeps a long wait from looking like a hang. */
const SLICE_MS = 1000;

export interface Wait {
  scope: WaitScope;
  limitMs: number;
  /** While an action's writes and chains are getting on, the limit starts anew, as far as the limit for a write. */
  untilWritten?: boolean;
}

/** What settling needs of a tab. */
interface SettlingTab {
  navigations: NavigationTracker;
  frames: Frames;
  watchdog: PageWatchdog;
  owner: { requests: RequestTracker; timeouts: TimeoutSettings };
  /** How the action under way waits. */
  wait: Wait;
  /** What the last wait left. Unknown after one that was cut short. */
  unfinished?: { work: UnfinishedWork[]; commits: number };
  /** The last wait ended before the page's `load` event. */
  loading: boolean;
}

export interface SettleResult {
  /** What was still loading at the end. */
  pending: string[];
  frames: Settled[];
}

function awaitedWrites({ owner: { requests } }: SettlingTab, { scope, untilWritten }: Wait): TrackedRequest[] {
  const isAwaited = ({ action, since }: TrackedRequest): boolean =>
    performance.now() - since < TIMEOUTS.slowSite &&
    (scope === "all" || (scope === "current" && action === requests.action));
  return requests.unanswered.filter((write) => !write.expired && (untilWritten || isAwaited(write)));
}

/** The frames, scripts and styles that are loading, which the page's tracker does not see. */
function loadsOf({ navigations, owner: { requests } }: SettlingTab, scope: WaitScope): UnfinishedWork[] {
  return navigations.pending.map(({ url, since }) => ({
    label: url,
    key: endlessKey(url),
    source: navigations.acted ? "action" : "load",
    current: scope === "current",
    delayed: false,
    advances: false,
    ageMs: performance.now() - since,
    overdue: requests.endless.has(endlessKey(url)),
  }));
}

/** Whether a wait could find anything, which spares a fast page the round trip. */
export function isUnfinished(tab: SettlingTab, wait: Wait): boolean {
  const { unfinished, navigations } = tab;
  if (awaitedWrites(tab, wait).length > 0) return true;
  if (wait.scope !== "all" && !navigations.acted) return false;
  if (!unfinished || navigations.main) return true;
  if (wait.scope === "all" && (unfinished.commits !== navigations.commits || navigations.pending.length > 0))
    return true;
  return unfinished.work.some((work) => inScope({ ...work, current: false }, wait.scope));
}

/** Waits for the main frame's next document, if one is on its way. */
async function awaitNavigation({ navigations, watchdog }: SettlingTab): Promise<void> {
  const { main, changed } = navigations;
  if (!main?.scheduled) return await watchdog.guard(changed.next, SLICE_MS);
  const left = main.since + NAVIGATION_START_MS - performance.now();
  if (left > 0) await watchdog.guard(within(left, changed.next));
  else navigations.endNavigation();
}

/** For work that may need the page's images: waits a moment for them, if the last wait did not. */
export async function awaitImages(tab: SettlingTab): Promise<void> {
  if (tab.loading && !tab.watchdog.dialog) await tab.frames.main.call("loadEvent").catch(unlessGone);
  tab.loading = false;
}

/** Waits until a tab's work is done: by default, what the action under way caused. */
export async function settle(tab: SettlingTab, signal: AbortSignal, wait = tab.wait): Promise<SettleResult> {
  const { navigations, frames, watchdog } = tab;
  const { requests, timeouts } = tab.owner;
  const { scope, limitMs, untilWritten } = wait;
  const first = navigations.documents;
  let documents = first;
  let started = performance.now();
  let advancedAt = started;
  const deadline = (): number => {
    if (!untilWritten) return started + limitMs;
    const last = awaitedWrites(tab, wait).length > 0 ? performance.now() : Math.max(advancedAt, requests.lastWriteAt);
    return Math.max(started + limitMs, Math.min(last + limitMs, started + timeouts.writeMs));
  };
  tab.unfinished = undefined;
  for (;;) {
    signal.throwIfAborted();
    if (navigations.documents - first > MAX_REDIRECTS) {
      throw new ErrandError(
        "failed",
        `${navigations.url} keeps redirecting: it was given up after ${MAX_REDIRECTS} pages.`,
      );
    }
    if (navigations.main) {
      await awaitNavigation(tab);
      continue;
    }
    if (documents !== navigations.documents) started = performance.now();
    documents = navigations.documents;

    const { commits } = navigations;
    const { lastWriteAt } = requests;
    const slice = Math.max(0, Math.min(SLICE_MS, deadline() - performance.now()));
    const isLast = performance.now() >= deadline();
    const options = {
      scope,
      endless: [...requests.endless],
      giveUp: isLast && limitMs >= TIMEOUTS.slowSite,
      sent:
        scope === "current"
          ? { anything: requests.sentAnything, fields: requests.postedFields, errorsBefore: navigations.errorMessages }
          : undefined,
      maxAgeMs: scope === "typing" ? limitMs : undefined,
    } as const;
    const replies = await frames.inEach((frame) => frame.call("settle", slice, options), frames.all, slice);
    const answers = replies.filter((answer) => answer !== undefined);
    for (const url of answers.flatMap(({ downloads }) => downloads)) requests.expectDownload(navigations, url);
    if (navigations.main || documents !== navigations.documents) continue;

    const loads = loadsOf(tab, scope);
    const work = [...loads, ...answers.flatMap((answer) => answer.work)];
    const writeKeys = requests.unanswered.map(({ url }) => endlessKey(url));
    for (const item of work) {
      const { key } = item;
      const ageMs = (item.advances ? requests.ageAfterQueue(key) : undefined) ?? item.ageMs;
      if (item.advances && inScope(item, scope)) advancedAt = Math.max(advancedAt, performance.now() - ageMs);
      if (key && ageMs >= TIMEOUTS.slowSite - SLICE_MS / 2 && !writeKeys.includes(key)) requests.endless.add(key);
    }
    const isOver = isLast && performance.now() >= deadline();
    requests.expire(isOver && untilWritten ? 0 : timeouts.writeMs, timeouts.writeMs);

    const outside = awaitedWrites(tab, wait).length > 0 || loads.some((load) => inScope(load, scope) && !load.overdue);
    // One frame's work may have set another to work, and an answer reaches the page after its news has come here.
    const stirred = commits !== navigations.commits || (answers.length > 1 && answers.some(({ waited }) => waited));
    const busy = answers.some(({ quiet }) => !quiet) || stirred || lastWriteAt !== requests.lastWriteAt;
    tab.loading = replies[0]?.loading ?? false;
    if (
      !(isOver || busy || outside) &&
      tab.loading &&
      !navigations.acted &&
      (await listensForLoad(frames.main).catch(unlessGone)) !== false
    ) {
      await awaitImages(tab);
      continue;
    }
    if (isOver || !(busy || outside)) {
      tab.unfinished = { work, commits };
      const writes = requests.unanswered.filter(
        ({ action, expired }) => !expired && (scope !== "current" || action === requests.action),
      );
      const reads = work.filter((item) => inScope(item, scope) && !writeKeys.includes(item.key ?? ""));
      const pending = [...writes.map(({ method, url }) => `${method} ${url}`), ...reads.map(({ label }) => label)];
      return { pending: [...new Set(pending)], frames: answers };
    }
    if (!busy) await watchdog.guard(within(slice, navigations.changed.next));
  }
}
