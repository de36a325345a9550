// Follows each callback back to the load or the action that caused it.
import { DURATIONS } from "../../ledger/rules.ts";
import {
  type Cause,
  type Chain,
  classifyRequest,
  extended,
  isLoop,
  isUnfollowed,
  newCause,
  type WorkKind,
} from "./causes.ts";
import { CHANNEL, LOAD, type PendingWork, type TrackerStatus } from "./channel.ts";
import { dictionary, listen, max, nextTask, now, publish, setTimeout, slice, stringify, subscribe } from "./natives.ts";

const REMEMBERED_KEYS = 2000;

/** Work with no cause is the page's own background activity. */
export interface Work {
  id: number;
  cause?: Cause;
  chain?: Chain;
}

interface Pending {
  cause: Cause;
  chain: Chain;
  kind: WorkKind;
  since: number;
  advances: boolean;
}

const load = newCause(LOAD, "load");
/** The load, and then the last action. */
let current = load;
let lastInput: Cause | undefined;
let watching = true;
let lastId = 0;
let started = 0;
let requestChanges = 0;
const pending = dictionary<Pending>();
let taskCount = 0;
/** Requests and timers that the page was seen to start with no action under way. */
let backgroundKeys = dictionary<true>();
let backgroundKeyCount = 0;
/** The work whose callback is running. It is unknown inside a callback that no hook covers. */
let scope: Work | undefined;
let scopeCount = 0;
let observes = false;

export const BACKGROUND: Work = { id: 0 };

/** The action or load that caused whatever the page is starting now. */
export function causeOf(key?: string): Cause | undefined {
  // A frame may still be loading when an action begins. Its scripts belong to the load, not to the action.
  if (watching && !current.gotInput && document.currentScript && document.readyState === "loading") return load;
  if (scope?.cause) return scope.cause;
  if (watching && !scope) return key && backgroundKeys[key] ? undefined : current;
  if (!key) return undefined;
  if (!backgroundKeys[key] && ++backgroundKeyCount > REMEMBERED_KEYS) {
    backgroundKeys = dictionary();
    backgroundKeyCount = 0;
  }
  backgroundKeys[key] = true;
  return undefined;
}

function restarted(chain: Chain | undefined, after = chain?.after): Chain {
  return { ...chain, since: now(), aheadMs: 0, depth: 0, sinceTimer: 0, keys: undefined, after };
}

export function start(kind: WorkKind): Work {
  const { request, delayMs = 0, forward } = kind;
  const cause = causeOf(request || delayMs > 1 ? kind.key : undefined);
  if (!cause || delayMs > (cause.kind === "input" ? DURATIONS.timerWhileUnsent : DURATIONS.briefTimer))
    return BACKGROUND;
  let chain = (scope?.cause && scope.chain) || restarted(undefined);
  let advances = false;
  if (request && request !== "body") {
    const repetition = classifyRequest(cause, kind, chain);
    advances = repetition === "new" || repetition === "again";
    chain = restarted(chain, repetition === "new" ? request : "read");
    chain.loop = repetition === "poll" ? "poll" : undefined;
    // Whatever this callback starts next continues the chain from this request.
    if (scope?.cause) scope = { ...scope, chain };
  } else if (!request) {
    const loop = chain.loop ?? (isLoop(cause, kind, chain) ? "ticker" : undefined);
    chain = { ...extended(chain, kind), loop };
  }
  if (isUnfollowed(cause, chain)) return BACKGROUND;
  const id = ++lastId;
  pending[id] = { cause, chain, kind, since: now(), advances };
  if (!chain.loop && delayMs <= DURATIONS.briefTimer) started++;
  if (request) noteRequestChange();
  else if (!forward) taskCount++;
  if (kind.timeoutMs) setTimeout(() => finish({ id }), kind.timeoutMs);
  return { id, cause, chain };
}

function noteRequestChange(): void {
  requestChanges++;
  nextTask(() => publish(CHANNEL.idle));
}

export function finish({ id }: Work): void {
  const work = pending[id];
  if (!work) return;
  delete pending[id];
  if (work.kind.request) noteRequestChange();
  else if (work.kind.forward || --taskCount === 0) publish(CHANNEL.idle);
}

/** Until this task ends, whatever the page starts has the same cause as `work`. */
export function enter(work: Work): void {
  const entered = ++scopeCount;
  scope = watching || work.cause ? work : undefined;
  if (!scope) return;
  nextTask(() => {
    if (entered === scopeCount) scope = undefined;
  });
}

function enterAction(): void {
  if (watching) enter({ id: 0, cause: current });
}

/** A message from a socket or a worker may be a reply to the current action. We cannot tell, so we assume it is. */
export function enterMessage(): void {
  if (watching) enter({ id: 0, cause: current, chain: restarted(undefined, "message") });
}

/** Enters the callback of work that has ended. A response restarts its chain's loop detection. */
export function resume(work: Work, after?: Chain["after"]): void {
  enter(after || pending[work.id]?.kind.request ? { ...work, chain: restarted(work.chain, after) } : work);
  finish(work);
}

/** Runs one of the page's own timers as part of the last action, since it may be an autosave of that action's input. */
export function enterOwn(): void {
  enter({ id: 0, cause: lastInput, chain: { ...restarted(undefined), own: true, forwarded: true } });
}

/** Moves an earlier action's timers to the current action, and restarts their chains. */
export function adoptTimers(from: Cause | undefined): void {
  for (const id in pending) {
    const work = pending[id] as Pending;
    if (work.cause !== from || !work.kind.forward) continue;
    work.cause = current;
    work.chain = restarted(undefined);
  }
}

/** The work as it now stands, which `adoptTimers` or running it early may have changed. */
export function latest(work: Work): Work {
  const { cause = work.cause, chain = work.chain } = pending[work.id] ?? work;
  return { id: work.id, cause, chain };
}

/** The page watches some element's size or visibility. */
export function noteObserver(): void {
  observes = true;
}

for (const type of ["pointermove", "pointerdown", "pointerup", "keydown", "keyup", "beforeinput", "change", "drop"]) {
  const onInput = (): void => {
    current.gotInput = true;
    enterAction();
  };
  listen(window, type, (event: Event) => event.isTrusted && watching && onInput(), true);
}

// These come before `pointermove`, and start a tooltip's timer.
for (const type of ["pointerout", "pointerover"]) listen(window, type, enterAction, true);

for (const type of ["readystatechange", "DOMContentLoaded", "load"])
  listen(window, type, () => watching && enter({ id: 0, cause: load }), { capture: true, passive: true });

// What a page sends while it unloads, such as releasing a lock, is not the work of the action that left it.
for (const type of ["beforeunload", "pagehide"]) listen(window, type, () => enter(BACKGROUND), true);

const { navigation } = window as { navigation?: EventTarget };
if (navigation)
  listen(navigation, "navigate", (event: { downloadRequest?: string | null }) => {
    if (typeof event.downloadRequest === "string" && scope?.cause)
      scope = { ...scope, chain: { ...restarted(scope.chain, "write"), loop: undefined } };
  });

/** The innermost function of a stack that has a name and is the page's own. */
const findThrower = RegExp.prototype.exec.bind(/\n +at (?:async |new )?([\w$.]{3,80}) \(http/);

function noteException(error: unknown, thrown = error): void {
  const message: string = slice(`${(error as Error | undefined)?.message ?? error}`, 0, 2000);
  const cause = causeOf(message);
  const thrower = findThrower(`${(thrown as Error | undefined)?.stack}`)?.[1];
  if (cause && (cause.gotInput || cause === load))
    cause.facts.exception ||= thrower ? `${message} (in ${thrower})` : message;
}
// Skip events with no error: they are browser warnings, as for a ResizeObserver, or come from another origin's script.
listen(window, "error", (event: ErrorEvent) => event.error && noteException(event.message, event.error));
listen(window, "unhandledrejection", (event: PromiseRejectionEvent) => noteException(event.reason));

subscribe(CHANNEL.begin, ({ detail }) => {
  current =
    +detail === 0 ? (lastInput ?? current) : newCause(detail < 0 ? -detail : +detail, detail < 0 ? "passive" : "input");
  if (detail > 0) lastInput = current;
  watching = true;
  enterAction();
});

subscribe(CHANNEL.restart, () => {
  current.requests = dictionary();
  watching = true;
  enterAction();
});

subscribe(CHANNEL.end, () => {
  watching = false;
});

function leftMs({ kind, since }: Pending): number {
  return max(0, since + (kind.delayMs ?? 0) - now());
}

subscribe(CHANNEL.forward, ({ detail }) =>
  nextTask(() => {
    const work = pending[detail];
    if (!work?.kind.forward) return;
    const skippedMs = leftMs(work);
    const aheadMs = (work.chain.aheadMs ?? 0) + skippedMs;
    work.chain = { ...work.chain, since: work.chain.since - skippedMs, aheadMs, forwarded: true };
    work.kind.forward(aheadMs);
  }),
);

subscribe(CHANNEL.ask, () => {
  const work = dictionary<PendingWork>();
  for (const id in pending) {
    const item = pending[id] as Pending;
    const { cause, chain, kind, since, advances } = item;
    work[id] = {
      __proto__: null,
      id: +id,
      action: cause.id,
      current: watching && cause === current,
      type: kind.request ? "request" : kind.forward ? "timer" : "task",
      label: slice(kind.label, 0, 2000),
      ageMs: now() - since,
      delayMs: kind.delayMs ?? 0,
      leftMs: leftMs(item),
      after: chain.after,
      interval: !!kind.interval,
      loop: chain.loop,
      idleMs: now() - chain.since,
      forwarded: !!chain.forwarded,
      own: !!chain.own,
      advances,
    } as PendingWork;
  }
  const status = { __proto__: null, started, requestChanges, observes, facts: (lastInput ?? load).facts, work };
  publish(CHANNEL.answer, stringify(status as TrackerStatus));
});
