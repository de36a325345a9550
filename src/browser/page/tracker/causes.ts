// Decides whether work that the page starts belongs to its load or to an action, or has become a loop of its own.
import { SHORT_TIMER_MS } from "./channel.ts";
import { dictionary, matches, now } from "./natives.ts";

/** Work that keeps repeating is a ticker or a poll. It is followed for this long, in case it ends. */
const LOOP_MS = { load: 250, passive: 700, input: 700 };
/** One callback may be set with this many delays before it counts as a loop. */
const VARIED_ROUNDS = 4;
/** How often a request may be repeated, with no new one between, before it is a poll. */
const REQUEST_ROUNDS = { load: 2, usual: 3, retry: 6, job: 12 };
/** So many callbacks in a row with no delay are never a loop. */
const DEFERRALS = 8;
const JOB = /job|task|status|progress|export/i;

/** The longest timers that are followed: any, one that may come before the work is sent, and one that clearly sends. */
const LONG_TIMER_MS = { any: 2500, unsent: 5000, sending: 10_000 };
const SENDS =
  /(?<!set\w*)(save|submit|send|upload|download|flush|commit|persist)\w*\(|\b(post|put|patch|click)\(|["'`](post|put|patch|delete)["'`]/i;
/** A promise's own `resolve`: the code that set the timer goes on after it. */
const SLEEPS = /^function \(\) \{ \[native code\]/;
const TIDIES = /remove|hid(e|den)|close|dismiss|clear|abort|fade|toast|classList|style|textContent|inner(Text|HTML)/i;
/** Up to this long after typing, a timer that only changes the page is a filter or a preview, not a message's end. */
const DEBOUNCE_MS = 1500;

/** The page's load, or one action. */
export interface Cause {
  id: number;
  kind: keyof typeof LOOP_MS;
  /** This frame got the action's input. */
  gotInput?: boolean;
  /** It changed a field. */
  typed?: boolean;
  /** It has sent a write anywhere, and to the page's own host. */
  wrote?: boolean;
  wroteHere?: boolean;
  repeatsRequest?: boolean;
  /** It began a loop of requests, which is no longer followed. */
  polling?: boolean;
  exception?: string;
  loops: Record<string, { since: number; rounds: number; task: number } | undefined>;
  /** How many different requests it has made. */
  novelties: number;
  requests: Record<string, { since: number; rounds: number; novelties: number; failed?: boolean } | undefined>;
}

/**
 * What the running callback follows on: a read; one of many like reads, which may be pages or a poll with a cursor;
 * work that is getting somewhere; or a failure that it may retry.
 */
export type Progress = "read" | "repeat" | "work" | "failure" | undefined;

export interface Chain {
  progress?: Progress;
  /** When the last request before this work was answered. */
  answeredAt?: number;
  /** How many callbacks have run since then. */
  depth?: number;
}

export interface WorkKind {
  /** The same for each round of a loop. */
  key: string;
  /** The same for each round of a loop whose delay varies. */
  family?: string;
  label: string;
  /** A timer's delay, and the code of its callback. */
  delayMs?: number;
  source?: string;
  /** Of a timeout: cancels it, and runs its callback. */
  runEarly?(): void;
  /** For work that may never call back: how long to wait. */
  timeoutMs?: number;
  loopMs?: number;
  request?: "read" | "write" | "body";
}

let causes = 0;

export function newCause(kind: Cause["kind"]): Cause {
  return { id: causes++, kind, loops: dictionary(), novelties: 0, requests: dictionary() };
}

/** How a request takes its chain forward. Undefined if it is a poll. */
export function progressOf(cause: Cause, { key, family = key, label, request }: WorkKind): Progress {
  // A read with another query is followed, but it is not new enough to keep a timer going.
  const isNew = !cause.requests[key] && (request === "write" || !cause.requests[family]);
  if (isNew) cause.novelties++;
  const { novelties, kind } = cause;
  const known = cause.requests[key];
  const same = known?.novelties === novelties ? known : { since: now(), rounds: 0, novelties, failed: known?.failed };
  const like = cause.requests[family]?.novelties === novelties ? cause.requests[family] : { ...same };
  cause.requests[family] = like;
  cause.requests[key] = same;
  same.rounds++;
  if (family !== key && like) like.rounds++;
  cause.repeatsRequest ||= !isNew;
  const isJob = cause.wrote && request === "read" && matches(JOB, label);
  const allowed = REQUEST_ROUNDS[kind === "load" ? "load" : isJob ? "job" : same.failed ? "retry" : "usual"];
  if (same.rounds > allowed && now() - same.since > LOOP_MS[kind]) return undefined;
  cause.wrote ||= request === "write";
  if (family !== key && like && like.rounds > allowed) return request === "write" ? "work" : "repeat";
  return isJob || (isNew && request === "write") ? "work" : "read";
}

/**
 * Whether a timer, a frame or a message has come round too often. Its time starts anew with each answer that its chain
 * gets, since a framework defers every step of a chain by the same timer.
 */
export function isLoop(
  cause: Cause,
  kind: WorkKind,
  { progress, answeredAt = 0, depth = DEFERRALS }: Chain,
  task: number,
): boolean {
  const { key, family, delayMs = 0, loopMs = LOOP_MS[cause.kind] } = kind;
  const moves = delayMs > SHORT_TIMER_MS ? progress === "work" || progress === "failure" : progress !== undefined;
  if (moves && cause.kind !== "load") return false;
  // On a busy machine, even a few of these take longer than a loop is given.
  if (delayMs <= 1 && depth < DEFERRALS) return false;
  const round = (name: string): { since: number; rounds: number } => {
    cause.loops[name] ??= { since: now(), rounds: 1, task };
    const loop = cause.loops[name];
    // Timers that are set together stand side by side, not in a loop.
    if (loop.task !== task) loop.rounds++;
    loop.task = task;
    return loop;
  };
  const varied = family === undefined ? undefined : round(family);
  const { since, rounds } = varied && varied.rounds > VARIED_ROUNDS ? varied : round(key);
  return rounds > 1 && now() + delayMs - (since > answeredAt ? since : answeredAt) > loopMs;
}

/**
 * What a long timer is to its action: a `pause` in its work, as before a retry; `delayed` work that may be waited for
 * later, such as a debounced save; or nothing, if it only tidies up.
 */
export function roleOfTimer(cause: Cause, kind: WorkKind, progress: Progress): "pause" | "delayed" | undefined {
  const { delayMs = 0, source = "" } = kind;
  const { any, unsent, sending } = LONG_TIMER_MS;
  if (cause.kind !== "input" || delayMs > sending) return undefined;
  const isDebounce = cause.typed && !progress;
  const sends = matches(SENDS, source);
  if (!sends && matches(TIDIES, source) && !(isDebounce && delayMs <= DEBOUNCE_MS)) return undefined;
  if (progress === "failure") return "pause";
  if (isDebounce) return sends || delayMs <= unsent ? "delayed" : undefined;
  const sleeps = matches(SLEEPS, source);
  // A longer one may be the time to undo the click, so the next step must be free to come first.
  if (delayMs <= any && (sends || (sleeps && !cause.wroteHere))) return "pause";
  if (sends || (sleeps && delayMs <= (cause.wroteHere ? any : unsent))) return "delayed";
  return delayMs <= any && (!cause.wroteHere || progress === "work") ? "delayed" : undefined;
}
