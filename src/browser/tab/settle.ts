// Waits for a tab's work, for as long as the ledger says.
import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import type { Action } from "../ledger/entries.ts";
import { hasEvidence, isIncidental, isWrite, rolesOf, usesWorker } from "../ledger/roles.ts";
import { DURATIONS } from "../ledger/rules.ts";
import { treatmentOf } from "../ledger/timers.ts";
import { hasUnsavedInput, ownTimersFor, type Situation, shouldWait, type Waiting } from "../ledger/waiting.ts";
import type { Settled, SettleOptions } from "../page/settle.ts";
import type { PendingWork } from "../page/tracker/channel.ts";
import { unlessGone } from "./errors.ts";
import { listensForLoad } from "./load-event.ts";
import type { Tab } from "./tab.ts";
import { TIMEOUTS } from "./timeouts.ts";

/** A navigation that the page asked for and Chromium has not begun by then was refused. */
const NAVIGATION_START_MS = 2000;
const MAX_REDIRECTS = 20;
/** The page waits in slices of this length, so that a long wait does not look like a hang. */
const SLICE_MS = 1000;
/** While only the ledger is waiting, the page is still looked at this often. */
const RECHECK_MS = 100;
/** How often a page's own timers, or a worker's, are run before the page is left. */
const ROUNDS = 8;

/** An `unattended` wait restarts its limit whenever the work makes progress, up to the write timeout. */
export interface Wait extends Omit<Situation, "now"> {
  limitMs: number;
}

export interface SettleResult {
  /** What was still loading at the end. */
  pending: string[];
  frames: Settled[];
}

function waitingOf({ owner, targetId }: Tab, wait: Wait): Waiting {
  return shouldWait(owner.ledger.actions, targetId, { ...wait, now: performance.now() });
}

/** The addresses that the tab's iframes are loading. */
function loadingFrames({ navigations }: Tab, { moment }: Wait): string[] {
  const inScope = moment === "action" || moment === "read" || (navigations.acted && moment !== "typing");
  return navigations.pending.flatMap(({ url, since }) =>
    inScope && performance.now() - since < DURATIONS.read ? url : [],
  );
}

function isFollowed(work: PendingWork[], { plan }: Waiting): boolean {
  return work.some((item) => treatmentOf(item, plan) !== "skip");
}

/** Whether there may be anything to wait for. If not, we save a round trip to the page. */
function isUnfinished(tab: Tab, wait: Wait): boolean {
  const { unfinished, navigations } = tab;
  const waiting = waitingOf(tab, wait);
  if (waiting.entries.length > 0) return true;
  if (wait.moment !== "read" && !navigations.acted) return false;
  if (!unfinished || navigations.main || loadingFrames(tab, wait).length > 0) return true;
  if (wait.moment === "read" && (unfinished.commits !== navigations.commits || waiting.endless.length > 0)) return true;
  return isFollowed(
    unfinished.work.map((work) => ({ ...work, current: false })),
    waiting,
  );
}

/** Waits for the main frame's next document, if one is on its way. */
async function awaitNavigation({ navigations, watchdog }: Tab): Promise<void> {
  const { main, changed } = navigations;
  if (!main?.scheduled) return await watchdog.guard(changed.next, SLICE_MS);
  const left = main.since + NAVIGATION_START_MS - performance.now();
  if (left > 0) await watchdog.guard(within(left, changed.next));
  else navigations.endNavigation();
}

/** For work that may need the page's images: waits a moment for them, if the last wait did not. */
export async function awaitImages(tab: Tab): Promise<void> {
  if (tab.loading && !tab.watchdog.dialog) await tab.frames.main.call("loadEvent").catch(unlessGone);
  tab.loading = false;
}

/** If the action's write loaded a new document, tells that document to look for messages about the write. */
function arrivalFor(action: Action | undefined): SettleOptions["arrival"] {
  const work =
    action && !action.closed && action.newDocuments ? rolesOf(action).filter(({ role }) => role === "work") : [];
  if (!action || work.length === 0) return undefined;
  const forms = work.filter(({ entry }) => entry.kind === "page" || entry.kind === "frame");
  const postedFields = forms.flatMap(({ entry }) => entry.payload?.fields.map(([name]) => name) ?? []);
  return { action: action.id, knownText: action.knownText, postedFields };
}

/** Lets each frame wait for its own work, and records what it observed in the ledger. */
async function askFrames(tab: Tab, sliceMs: number, options: SettleOptions): Promise<(Settled | undefined)[]> {
  const { frames, navigations } = tab;
  const { ledger, network } = tab.owner;
  const arrival = arrivalFor(ledger.lastActing());
  const replies = await frames.inEach(
    (frame) => frame.call("settle", sliceMs, { ...options, arrival }),
    frames.all,
    sliceMs,
  );
  for (const { observation, downloads } of replies.filter((reply) => reply !== undefined)) {
    if (observation) ledger.observe(observation);
    for (const url of downloads) network.expectDownload(navigations, url);
  }
  return replies;
}

function pendingLabels(tab: Tab, wait: Wait, work: PendingWork[], { plan, entries, endless }: Waiting): string[] {
  const urls = [...entries.map(({ url }) => url), ...endless];
  const followed = work.filter(
    (item) => treatmentOf({ ...item, overdue: false }, plan) !== "skip" && !urls.includes(item.label),
  );
  const labels = entries.map(({ method, url }) => (method === "GET" ? url : `${method} ${url}`));
  return [...new Set([...labels, ...endless, ...loadingFrames(tab, wait), ...followed.map(({ label }) => label)])];
}

/** Waits until a tab's work is done: by default, what the action under way caused. `first` is for its first round. */
export async function settle(
  tab: Tab,
  signal: AbortSignal,
  wait = tab.wait,
  first: SettleOptions = {},
): Promise<SettleResult> {
  const { navigations, frames, watchdog } = tab;
  const { ledger, network, timeouts, writes } = tab.owner;
  const { limitMs, unattended } = wait;
  const firstDocument = navigations.documents;
  let documents = firstDocument;
  let started = performance.now();
  let advancedAt = started;
  let options = first;
  tab.unfinished = undefined;
  for (;;) {
    signal.throwIfAborted();
    if (navigations.documents - firstDocument > MAX_REDIRECTS) {
      throw new ErrandError(
        "failed",
        `${navigations.url} keeps redirecting: it was given up after ${MAX_REDIRECTS} pages.`,
      );
    }
    await writes.idle();
    const { resumedAt } = writes;
    [started, advancedAt] = [Math.max(started, resumedAt), Math.max(advancedAt, resumedAt)];
    if (navigations.main) {
      await awaitNavigation(tab);
      continue;
    }
    if (documents !== navigations.documents) started = performance.now();
    documents = navigations.documents;

    const before = { ...waitingOf(tab, wait), commits: navigations.commits, changedAt: ledger.lastChangeAt };
    advancedAt =
      before.entries.length > 0 || before.job ? performance.now() : Math.max(advancedAt, ledger.lastChangeAt);
    const extended = unattended ? Math.min(advancedAt + limitMs, started + timeouts.writeMs) : 0;
    const leftMs = Math.max(started + limitMs, extended) - performance.now();
    const giveUp = leftMs <= 0 && limitMs >= TIMEOUTS.slowSite;
    const replies = await askFrames(tab, Math.max(0, Math.min(SLICE_MS, leftMs)), {
      ...options,
      plan: before.plan,
      giveUp,
    });
    options = {};
    await writes.idle();
    if (navigations.main || documents !== navigations.documents || resumedAt !== writes.resumedAt) continue;

    const answers = replies.filter((answer) => answer !== undefined);
    const work = answers.flatMap((answer) => answer.work);
    const waiting = waitingOf(tab, wait);
    const isAdvancing = (item: PendingWork): boolean =>
      item.advances &&
      item.action in waiting.plan.actions &&
      item.action > 0 &&
      treatmentOf(item, waiting.plan) === "wait";
    if (work.some(isAdvancing)) advancedAt = performance.now();
    network.rememberEndless([...waiting.endless, ...(giveUp ? work.map(({ label }) => label) : [])]);
    const isOver = leftMs <= 0;
    const overdue = waiting.entries.filter(
      ({ since }) => (isOver && unattended) || performance.now() - Math.max(since, resumedAt) > timeouts.writeMs,
    );
    ledger.expire(overdue, timeouts.writeMs);

    const hasOpenRequests = waiting.entries.length > overdue.length || loadingFrames(tab, wait).length > 0;
    // One frame may have started work in another. Also, we hear of a response before the page does, so ask again.
    const framesChanged =
      before.commits !== navigations.commits ||
      (answers.length > 1 && answers.some(({ waited, onlyTimers }) => waited && !onlyTimers));
    const hasChanged =
      framesChanged ||
      before.changedAt !== ledger.lastChangeAt ||
      answers.some(({ quiet, onlyTimers }) => !quiet && !onlyTimers);
    const isDone = !(hasChanged || hasOpenRequests || isFollowed(work, waiting));
    tab.loading = replies[0]?.loading ?? false;
    if (
      isDone &&
      !isOver &&
      tab.loading &&
      !navigations.acted &&
      (await listensForLoad(frames.main).catch(unlessGone)) !== false
    ) {
      await awaitImages(tab);
      continue;
    }
    if (isOver || isDone) {
      tab.unfinished = { work, commits: before.commits };
      return { pending: pendingLabels(tab, wait, work, waitingOf(tab, wait)), frames: answers };
    }
    if (hasChanged) continue;
    if (hasOpenRequests)
      await watchdog.guard(within(RECHECK_MS, Promise.race([ledger.changed.next, navigations.changed.next])));
    else options = { forward: true };
  }
}

/** Waits for what earlier actions or the load left unfinished, if there is any. */
export async function catchUp(tab: Tab, signal: AbortSignal, wait: Wait): Promise<string[]> {
  return isUnfinished(tab, wait) ? (await settle(tab, signal, wait)).pending : [];
}

/** For a page that is about to be left or closed: lets it send all that its actions may still send. */
export async function finishTab(tab: Tab, signal: AbortSignal): Promise<void> {
  const { ledger, workers } = tab.owner;
  const wait: Wait = { moment: "leave", limitMs: TIMEOUTS.slowSite, unattended: true };
  await catchUp(tab, signal, wait);
  const last = ledger.lastActing(tab.targetId);
  if (!last || last.closed || last.navigated) return ledger.close(tab.targetId);
  const first = {
    forwardOwn: ownTimersFor(last),
    skipAnimationsMs: last.kind === "commit" && !hasEvidence(last) ? DURATIONS.countdown : 0,
  };
  if (first.forwardOwn || first.skipAnimationsMs) await settle(tab, signal, wait, first);
  // The page may send its writes one at a time, so repeat while each round sends another.
  for (let round = 1, writes = 0; round < ROUNDS && hasUnsavedInput(last); round++) {
    const sent = last.entries.filter((entry) => isWrite(entry) && entry.sameSite && !isIncidental(entry)).length;
    const forwardOwn = sent > writes && ownTimersFor(last);
    if (!forwardOwn) break;
    writes = sent;
    await settle(tab, signal, wait, { forwardOwn });
  }
  const workerAction = ledger.actions.find((action) => !action.closed && usesWorker(action));
  for (let round = 0, more = workers.any; workerAction && more && round < ROUNDS; round++) {
    const forwarded = workers.forward(workerAction.since, round === 0 && hasUnsavedInput(last));
    more = await tab.watchdog.guard(forwarded, TIMEOUTS.scan);
    await settle(tab, signal, wait);
  }
  ledger.close(tab.targetId);
}
