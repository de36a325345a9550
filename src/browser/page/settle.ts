// Waits for one frame's pending work, as the ledger's plan says.
import { type Plan, type Treatment, treatmentOf } from "../ledger/timers.ts";
import { animationsEnd, ignoreRunningAnimations, skipAnimationsWithin } from "./animations.ts";
import {
  type Arrival,
  type Effects,
  endEffects,
  type Observation,
  observe,
  takeEffects,
  watchEffects,
} from "./effects.ts";
import { requestInputFrame, watchInput } from "./input-frame.ts";
import { sampleMessages, stopWatchingMessages } from "./messages.ts";
import { CHANNEL, LOAD, type PendingWork, type TrackerStatus } from "./tracker/channel.ts";
import { nextTask, once, within } from "./wait.ts";

/** Pages start work on `load`, but a stalled image must not hold the result. */
const LOAD_GRACE_MS = 400;
const MAX_LISTED = 200;
const NO_TRACKER: TrackerStatus = {
  started: 0,
  requestChanges: 0,
  observes: true,
  facts: { exception: "", socketSends: "", deadSocket: false, toWorker: false },
  work: {},
};

let loadGraceEnds: number | undefined;
/** An action has begun in this document, so any unfinished loading no longer counts as current work. */
let acted = false;
/** The loads and actions for which an earlier wait timed out. */
const overdueCauses = new Set<number>();
/** The ledger decides which requests are waited for, so it is asked again whenever one begins or ends. */
let reportedChanges = 0;

function sendToTracker(type: string, detail?: unknown): void {
  performance.dispatchEvent(new CustomEvent(type, { detail }));
}

export interface ActionStart {
  id: number;
  /** It sends no input that could change anything. */
  passive: boolean;
  /** The last action's outcome is known, so text that appears during a passive action must not change it. */
  settled: boolean;
}

/** From here until `end`, any work that the page starts is attributed to this action. */
export function begin({ id, passive, settled }: ActionStart): ReturnType<typeof watchEffects> {
  ignoreRunningAnimations();
  if (passive && settled) stopWatchingMessages();
  const before = watchEffects(passive ? undefined : id);
  acted = true;
  watchInput();
  sendToTracker(CHANNEL.begin, passive ? -id : id);
  return before;
}

/** Called for each scroll through a long list, so that its repeated requests are not mistaken for a poll. */
export function restartWatch(): void {
  watchInput();
  sendToTracker(CHANNEL.restart);
}

export function end(): void {
  endEffects();
  sendToTracker(CHANNEL.end);
}

function trackerStatus(): Omit<TrackerStatus, "work"> & { work: PendingWork[] } {
  let status = NO_TRACKER;
  const onAnswer = (event: Event): void => {
    status = JSON.parse((event as CustomEvent).detail);
  };
  performance.addEventListener(CHANNEL.answer, onAnswer);
  sendToTracker(CHANNEL.ask);
  performance.removeEventListener(CHANNEL.answer, onAnswer);
  const work = Object.values(status.work) as PendingWork[];
  // A document that is still arriving is the load's first request.
  if (document.readyState === "loading") {
    const timing = { ageMs: performance.now(), delayMs: 0, leftMs: 0, idleMs: 0 };
    const flags = { current: !acted, interval: false, forwarded: false, own: false, advances: false };
    work.push({ id: 0, action: LOAD, type: "request", label: "the document", ...timing, ...flags });
  }
  for (const item of work) {
    item.overdue = overdueCauses.has(item.action);
    if (item.type === "request" && item.id > 0) item.label = absolute(item.label);
  }
  return { ...status, work };
}

function absolute(url: string): string {
  return (URL.parse(url, document.baseURI)?.href ?? url).replace(/#.*/s, "");
}

/** How much longer the `load` event is waited for, if only that is missing. */
function loadGraceLeft(): number {
  if (document.readyState !== "interactive") return 0;
  loadGraceEnds ??= performance.now() + LOAD_GRACE_MS;
  return Math.max(0, loadGraceEnds - performance.now());
}

export async function loadEvent(): Promise<void> {
  const left = loadGraceLeft();
  if (left > 0) await within(left, once(document, "readystatechange"));
}

export interface SettleOptions {
  plan?: Plan;
  /** Nothing is under way anywhere, so timers may be run early. */
  forward?: boolean;
  /** No timer is run early, as in the middle of a drag. */
  keepTime?: boolean;
  /** Runs the page's own timers once, since one of them may be an autosave. */
  forwardOwn?: "intervals" | "all";
  /** Ends the action's animations of up to this length, since one of them may time an Undo period. */
  skipAnimationsMs?: number;
  arrival?: Arrival;
  /** This is the end of a long wait. Work that is making no progress will not be waited for again. */
  giveUp?: boolean;
}

export interface Settled extends Effects {
  /** Nothing is left to wait for. */
  quiet: boolean;
  /** Only timers are left, which could be run early. */
  onlyTimers: boolean;
  work: PendingWork[];
  /** Whether there was anything to wait for. If so, it may have started work in another frame. */
  waited: boolean;
  /** Its `load` event has yet to come. */
  loading: boolean;
  observation?: Observation;
  /** The first error that the latest action, or else the load, left uncaught. */
  exception: string;
}

function anyWorkEnds(): Promise<unknown> {
  const loaded = document.readyState === "loading" ? [once(document, "readystatechange")] : [];
  return Promise.race([once(performance, CHANNEL.idle), ...loaded]);
}

/** Waits until the planned work in this frame is done, or until the ledger has something new to decide. */
export async function settle(limitMs: number, options: SettleOptions = {}): Promise<Settled> {
  const { plan = { actions: {}, ignored: [] }, forwardOwn, skipAnimationsMs, arrival, giveUp } = options;
  const deadline = performance.now() + limitMs;
  const inputFrame = requestInputFrame();
  const treated = (work: PendingWork): Treatment => {
    const treatment = treatmentOf(work, plan);
    return treatment === "forward" && options.keepTime ? "wait" : treatment;
  };
  let { forward } = options;
  let waited = false;
  let quiet = false;
  let onlyTimers = false;
  if (forwardOwn) sendToTracker(CHANNEL.forwardOwn, forwardOwn);
  if (skipAnimationsMs) {
    sendToTracker(CHANNEL.begin, 0);
    await skipAnimationsWithin(skipAnimationsMs);
  }
  let status = trackerStatus();
  do {
    const { started, observes } = status;
    // Events such as `hashchange` and `toggle`, and a framework's rendering, come in tasks of their own.
    await nextTask();
    await nextTask();
    status = trackerStatus();
    const isWaiting = (): boolean => status.work.some((work) => treated(work) === "wait");
    const frame = !isWaiting() && inputFrame(observes);
    if (frame) status = await frame.then(trackerStatus);
    const timers = status.work.filter((work) => treated(work) === "forward").sort((a, b) => a.leftMs - b.leftMs);
    if (status.requestChanges !== reportedChanges && (isWaiting() || timers.length > 0)) break;
    // A frame's parent may be listening for its `load`.
    const loading = self !== top && !acted && loadGraceLeft() > 0;
    const wait = isWaiting() ? anyWorkEnds() : loading ? loadEvent() : animationsEnd();
    const [timer] = timers;
    quiet = !wait && !timer && status.started === started;
    waited ||= !quiet;
    onlyTimers = !wait && timer !== undefined && !forward;
    if (onlyTimers) break;
    if (wait) await within(deadline - performance.now(), wait);
    else if (timer) {
      sampleMessages();
      sendToTracker(CHANNEL.forward, timer.id);
    }
    // Any other callback may have begun to load something, which only the ledger would know.
    forward &&= !wait && timer?.interval;
  } while (!quiet && performance.now() < deadline);
  if (!quiet && !onlyTimers) status = trackerStatus();
  reportedChanges = status.requestChanges;
  const { work, facts } = status;
  const advancing = new Set(work.filter(({ advances }) => advances).map(({ action }) => action));
  const stalled = giveUp ? work.filter((item) => treated(item) === "wait" && !advancing.has(item.action)) : [];
  for (const { action } of stalled) overdueCauses.add(action);
  return {
    ...takeEffects(),
    observation: observe(facts, arrival),
    exception: facts.exception,
    quiet,
    onlyTimers,
    work: work.slice(-MAX_LISTED),
    waited: waited || !quiet,
    loading: loadGraceLeft() > 0,
  };
}
