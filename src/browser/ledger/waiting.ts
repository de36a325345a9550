// Whether to wait, as a pure function of the ledger.
import { type Action, type Entry, isOpen, seen } from "./entries.ts";
import { isDeferred, jobOf } from "./jobs.ts";
import { changedPage, confirmation, messagesOf, openedView, submits } from "./messages.ts";
import { lettersOf } from "./payload.ts";
import {
  hasEvidence,
  hasFailed,
  isIncidental,
  isSearch,
  isUnlikelyWork,
  isWrite,
  type Judged,
  rolesOf,
} from "./roles.ts";
import { DURATIONS, mayBeRetried } from "./rules.ts";
import type { Follow, Plan } from "./timers.ts";

/**
 * Why Errand is waiting. `action` is right after one. `typing` and `input` are before a click or key, and wait for
 * earlier typing or for all earlier input. `read` is before reading the page, and `leave` before leaving or closing it.
 */
export type Moment = "action" | "typing" | "input" | "read" | "leave";

export interface Situation {
  moment: Moment;
  now: number;
  /** A script or a flow is running, so no model will look at the result and decide to wait longer. */
  unattended: boolean;
  /** What the next click is aimed at. */
  nextTarget?: string;
}

interface Unsaved {
  /** No accepted write has carried what was last typed, so any earlier action's work may yet send it. */
  unsaved: boolean;
}

export interface Waiting {
  /** Tells the page which of its own callbacks to wait for. */
  plan: Plan;
  /** The requests to wait for here, because the page cannot see them end. */
  entries: Entry[];
  /** The addresses of reads that have been given up as endless. */
  endless: string[];
  /** A job is under way, which makes a long wait worth while. */
  job: boolean;
}

export function hasUnsavedInput(action: Action): boolean {
  return !action.closed && !action.navigated && action.inputs.some(({ search }) => !search) && !hasEvidence(action);
}

/** Time spent waiting for a connection says nothing about a request. */
function ageOf({ since, sentAt = Number.POSITIVE_INFINITY, cause }: Entry, now: number): number {
  return now - Math.min(sentAt, since + (cause === "action" ? DURATIONS.read : 0));
}

function hasTimedOut(entry: Entry, now: number): boolean {
  return entry.endless ? now - entry.since > DURATIONS.knownEndless : ageOf(entry, now) > DURATIONS.read;
}

/** A socket's first reply may be only an acknowledgement, so keep waiting until the page shows a result. */
function awaitsSocket(entry: Entry, action: Action, { moment, now, unattended }: Situation): boolean {
  const { answeredAt, carried, reply } = entry;
  if (hasFailed(entry) || action.kind === "edit") return false;
  if (confirmation(action) || messagesOf(action, "error").length > 0) return false;
  const saves = carried.length > 0;
  const age = now - (answeredAt ?? entry.since);
  if (seen(action, "busy")) return saves || age < DURATIONS.read;
  if (answeredAt === undefined)
    return age < (saves ? DURATIONS.read : moment === "action" ? DURATIONS.reply : DURATIONS.socketQuiet);
  const shown = lettersOf([...action.observations.values().map(({ text }) => text)].join());
  const isEchoed = carried.some(({ text }) => text.length > 2 && shown.includes(lettersOf(text)));
  if (reply?.says === "yes" || isEchoed || openedView(action) || (!saves && changedPage(action))) return false;
  return age < (moment === "leave" || (saves && unattended) ? DURATIONS.socketQuiet : DURATIONS.reply);
}

/** Whether an entry that has not ended is waited for. */
function isAwaited({ entry, role }: Judged, action: Action, situation: Situation & Unsaved): boolean {
  const { now } = situation;
  if (entry.kind === "socket")
    return (role === "work" || (role === "read" && isSearch(action))) && awaitsSocket(entry, action, situation);
  if (role === "work" && entry.answeredAt !== undefined) return now - entry.answeredAt < DURATIONS.body;
  if (role === "work") {
    return entry.expiredAfter === undefined && !(isUnlikelyWork(entry) && hasTimedOut(entry, now));
  }
  // A page that sends one write at a time may have the work queued behind this one.
  const mayHoldWork =
    situation.moment === "leave" && isWrite(entry) && entry.sameSite && role !== "read" && isOpen(entry);
  if (mayHoldWork && (situation.unsaved || entry.method !== "POST"))
    return (
      now - entry.since < (isIncidental(entry) && entry.method === "POST" ? DURATIONS.sideRequest : DURATIONS.read)
    );
  if (entry.own) return now - entry.since < DURATIONS.sideRequest;
  if (role !== "read") return false;
  return entry.expiredAfter === undefined && !hasTimedOut(entry, now);
}

/** Whether a submitted form may be waiting for this slow read before it sends its write. */
function blocksSave({ entry, role }: Judged, action: Action, judged: Judged[]): boolean {
  const isSlowRead =
    role === "read" &&
    entry.cause === "action" &&
    entry.kind === "request" &&
    !entry.poll &&
    !entry.own &&
    isOpen(entry);
  return (
    isSlowRead &&
    !action.closed &&
    !action.ledTo &&
    submits(action) &&
    !isSearch(action) &&
    !openedView(action) &&
    !judged.some((other) => other.role === "work")
  );
}

/** Some sites wait before they act, to offer Undo. A click on such a button must come before those timers run. */
function showedTarget(action: Action, target = ""): boolean {
  const name = lettersOf(/"(.+?)"/.exec(target)?.[1] ?? target);
  const isNamed = name !== "" && !/^(e\d+$|css)/.test(name);
  return !isNamed || action.observations.values().some(({ text }) => lettersOf(text).includes(name));
}

function maxTimerOf(action: Action, judged: Judged[], { moment, unattended, nextTarget }: Situation): number {
  const { briefTimer, debounce, pause, timerAfterSave, timerWhileUnsent } = DURATIONS;
  if (action.kind === "passive" || action.closed) return briefTimer;
  if (moment === "leave") return hasEvidence(action, judged) ? timerAfterSave : timerWhileUnsent;
  // A script error fails an action that did nothing, so first let its timers show whether it does something after all.
  const seemsBroken = seen(action, "exception") && !seen(action, "reacted") && action.kind === "commit";
  if (seemsBroken && !hasEvidence(action, judged)) return timerWhileUnsent;
  if (moment === "action")
    return unattended && action.kind === "commit" && (isDeferred(judged) || seen(action, "busy")) ? pause : briefTimer;
  if (action.kind === "edit") return debounce;
  // Its timer may only hide a message, which the caller should still see.
  const showsMessage = action.observations
    .values()
    .some(({ messages }) => messages.some((it) => !it.gone && (it.prominent || it.tone)));
  if (moment === "read") return showsMessage && !seen(action, "busy") ? briefTimer : pause;
  return hasEvidence(action, judged) || showedTarget(action, nextTarget) ? briefTimer : timerAfterSave;
}

function followOf(action: Action, judged: Judged[], situation: Situation & Unsaved): Follow {
  const maxTimerMs = maxTimerOf(action, judged, situation);
  const job = jobOf(action, judged);
  const mayRetry = ({ entry, role }: Judged): boolean =>
    (role === "work" || (role === "read" && entry.cause === "action")) &&
    hasFailed(entry) &&
    mayBeRetried(entry.status ?? 0);
  const retries = judged.filter(mayRetry).some(({ role }) => role === "work" || !hasEvidence(action, judged));
  return {
    maxTimerMs,
    countdowns: maxTimerMs >= DURATIONS.timerAfterSave && (situation.unsaved || !hasEvidence(action, judged)),
    retry: retries && !action.closed,
    job:
      job !== undefined &&
      job.state !== "failed" &&
      !action.closed &&
      (situation.unattended || situation.moment === "leave"),
  };
}

function isInScope(action: Action, current: Action | undefined, moment: Moment): boolean {
  if (moment === "action") return action === current;
  if (moment === "typing") return action.kind === "edit";
  return (
    moment === "read" ||
    action.kind !== "passive" ||
    action.entries.some(({ kind, method }) => kind === "page" && method !== "GET")
  );
}

/** `actions` are the context's, the current one last. */
export function shouldWait(actions: readonly Action[], tabId: string, given: Situation): Waiting {
  const last = actions.findLast(({ kind }) => kind !== "passive");
  const situation = { ...given, unsaved: last !== undefined && hasUnsavedInput(last) };
  const { moment } = situation;
  const waiting: Waiting = {
    plan: { actions: {}, load: moment === "read", ignored: [] },
    entries: [],
    endless: [],
    job: false,
  };
  for (const action of actions) {
    const inScope = isInScope(action, actions.at(-1), moment);
    const judged = rolesOf(action);
    if (inScope) waiting.plan.actions[action.id] = followOf(action, judged, situation);
    waiting.job ||= Boolean(waiting.plan.actions[action.id]?.job);
    for (const item of judged) {
      const { entry, role } = item;
      if (entry.endedAt !== undefined && !entry.reading && entry.kind !== "socket") continue;
      const isBlocking = moment === "leave" && blocksSave(item, action, judged);
      const awaited = entry.reading || isBlocking || isAwaited(item, action, situation);
      if (!awaited && role !== "own" && entry.kind !== "socket") waiting.plan.ignored.push(entry.url);
      if (
        !awaited &&
        role === "read" &&
        isOpen(entry) &&
        !entry.own &&
        entry.tabId === tabId &&
        (inScope || entry.cause === "load")
      )
        waiting.endless.push(entry.url);
      // The page waits for its own reads, since only it knows which of them something depends on.
      const pageAwaitsIt =
        role === "read" && entry.kind === "request" && entry.cause !== "worker" && !entry.reading && !isBlocking;
      const isElsewhere = role === "read" && entry.tabId !== tabId;
      if (
        awaited &&
        inScope &&
        !pageAwaitsIt &&
        !isElsewhere &&
        entry.kind !== "page" &&
        !(entry.kind === "frame" && role === "read")
      )
        waiting.entries.push(entry);
    }
  }
  // Another request for the same address may be the work.
  waiting.plan.ignored = waiting.plan.ignored.filter((url) => !waiting.entries.some((entry) => entry.url === url));
  return waiting;
}

/** Which of the page's own timers may yet send what the last action changed. */
export function ownTimersFor(action: Action | undefined): "intervals" | "all" | undefined {
  if (!action || action.closed || action.navigated || isSearch(action)) return undefined;
  const judged = rolesOf(action);
  if (action.kind === "edit") return "all";
  if (
    hasEvidence(action, judged) ||
    judged.some(({ entry, role }) => role === "work" && hasFailed(entry) && !isUnlikelyWork(entry))
  )
    return undefined;
  if (action.inputs.some(({ search }) => !search)) return "all";
  return seen(action, "pressed")?.kind === "link" || openedView(action) ? undefined : "intervals";
}
