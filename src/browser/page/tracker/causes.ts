// Tells useful work from an endless loop, such as a poll or a clock, by looking only at its chain of callbacks.
import { DURATIONS } from "../../ledger/rules.ts";
import type { PendingWork, ScriptFacts } from "./channel.ts";
import { dictionary, now } from "./natives.ts";

/** How often a request may be repeated, with no new one between, before it is a poll. */
const REQUEST_ROUNDS = { interval: 1, load: 2, usual: 3, retry: 6 };
/** A chain of up to this many callbacks is not a loop, if they have no delay or each has a different one. */
const DEFERRALS = 8;

/** The page's load, or one action. */
export interface Cause {
  id: number;
  kind: "load" | "passive" | "input";
  /** This frame got the action's input. */
  gotInput?: boolean;
  facts: ScriptFacts;
  distinctRequests: number;
  requests: Record<string, { since: number; rounds: number; distinctRequests: number; failed?: boolean } | undefined>;
}

/** What a callback inherits from the one that started it. */
export interface Chain extends Pick<PendingWork, "after" | "loop"> {
  /** When it last did something new. Running a timer early moves this back. */
  since: number;
  /** The keys of its callbacks since then, the latest first, and how many there were. */
  keys?: { key: string; rest: Chain["keys"] };
  depth: number;
  /** How many of those callbacks came after its last timer. */
  sinceTimer?: number;
  /** It has waited for a timer that a person would notice, or runs on an interval. */
  late?: boolean;
  interval?: boolean;
  forwarded?: boolean;
  /** How much time has been skipped since it last did something new. */
  aheadMs?: number;
  own?: boolean;
}

export interface WorkKind {
  /** Identifies the callback or request, and is the same in each round of a loop. */
  key: string;
  /** For a request: its method and path, without the query or the body. */
  family?: string;
  label: string;
  delayMs?: number;
  /** For a timer: runs its callback now, with the clock set ahead. */
  forward?(aheadMs: number): void;
  interval?: boolean;
  /** For work that may never call back: how long to wait. */
  timeoutMs?: number;
  loopMs?: number;
  request?: "read" | "write" | "body";
}

export function newCause(id: number, kind: Cause["kind"]): Cause {
  const facts = { __proto__: null, exception: "", socketSends: " ", deadSocket: false, toWorker: false };
  return { id, kind, facts, distinctRequests: 0, requests: dictionary() };
}

function loopLimit({ kind }: Cause): number {
  return kind === "load" ? DURATIONS.loadLoop : DURATIONS.loop;
}

/** A `similar` request differs only in its query, as the pages of a list or a poll with a cursor do. */
export function classifyRequest(
  cause: Cause,
  { key, family = key, request }: WorkKind,
  chain: Chain,
): "new" | "again" | "similar" | "poll" {
  const isNew = !cause.requests[key] && (request === "write" || !cause.requests[family]);
  if (isNew) cause.distinctRequests++;
  const { distinctRequests, kind } = cause;
  const count = (name: string): NonNullable<Cause["requests"][string]> => {
    const known = cause.requests[name];
    const isCurrent = known?.distinctRequests === distinctRequests;
    const record = isCurrent ? known : { since: now(), rounds: 0, distinctRequests, failed: known?.failed };
    cause.requests[name] = record;
    record.rounds++;
    return record;
  };
  const same = count(key);
  const similar = family === key ? same : count(family);
  const allowed =
    REQUEST_ROUNDS[kind === "load" ? "load" : same.failed ? "retry" : chain.interval ? "interval" : "usual"];
  if (same.rounds > allowed && (chain.forwarded || now() - same.since > loopLimit(cause))) return "poll";
  return isNew ? "new" : similar.rounds > allowed ? "similar" : "again";
}

/** Whether a timer, an animation frame or a message has repeated for too long without doing anything new. */
export function isLoop(cause: Cause, kind: WorkKind, { since, keys, depth }: Chain): boolean {
  const { key, delayMs = 0, loopMs = loopLimit(cause) } = kind;
  // On a busy machine, even a few of these take longer than a loop is given.
  if (delayMs <= 1 && depth < DEFERRALS) return false;
  let repeats = depth >= DEFERRALS;
  for (let earlier = keys; earlier && !repeats; earlier = earlier.rest) repeats = earlier.key === key;
  return repeats && now() + delayMs - since > loopMs;
}

/** The chain after one more callback. Only its first few keys are needed. */
export function extended(chain: Chain, kind: WorkKind): Chain {
  const { key, delayMs = 0, interval, forward } = kind;
  const { depth, keys, sinceTimer = 0 } = chain;
  return {
    ...chain,
    depth: depth + 1,
    keys: depth < DEFERRALS ? { key, rest: keys } : keys,
    sinceTimer: forward && delayMs > 1 ? 0 : sinceTimer + 1,
    late: chain.late || delayMs >= DURATIONS.tick,
    interval: chain.interval || interval,
  };
}

/** We stop following a loop, unless an action started it and a timer drives it, as in a countdown. */
export function isUnfollowed({ kind }: Cause, { loop, sinceTimer = 0 }: Chain): boolean {
  return loop !== undefined && (kind !== "input" || sinceTimer > DEFERRALS);
}
