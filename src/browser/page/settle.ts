import { animationsEnd, ignoreRunningAnimations, skipTimedTransitions, type Timeout } from "./animations.ts";
import { type Effects, endEffects, type SentByAction, takeEffects, watchEffects } from "./effects.ts";
import { requestInputFrame, watchInput } from "./input-frame.ts";
import { lastToast, recordToasts, resetToasts } from "./toasts.ts";
import { CHANNEL } from "./tracker/channel.ts";
import { endlessKey, inScope, type UnfinishedWork, type WaitScope } from "./unfinished-work.ts";
import { nextTask, once, within } from "./wait.ts";

/** Pages start work on `load`, but a stalled image must not hold the result. */
const LOAD_GRACE_MS = 400;
const MAX_LISTED = 200;

let loadGraceEnds: number | undefined;
/** An action has begun in this document, so what is left of its load is not that action's doing. */
let acted = false;
/** The loads and actions whose work has been waited for in vain. */
const overdueCauses = new Set<string>();

/** From here until `end`, what the page starts is taken to be the action's doing. */
export function begin(passive = false): void {
  ignoreRunningAnimations();
  watchEffects();
  acted = true;
  watchInput();
  resetToasts();
  performance.dispatchEvent(new CustomEvent(CHANNEL.begin, { detail: passive ? "passive" : "" }));
}

export function end(): void {
  endEffects();
  performance.dispatchEvent(new Event(CHANNEL.end));
}

export interface SettleOptions {
  scope?: WaitScope;
  /** Requests that are not waited for again. */
  endless?: readonly string[];
  maxAgeMs?: number;
  sent?: SentByAction;
  /** This is the end of a long wait, so what is not getting on is not to be waited for again. */
  giveUp?: boolean;
}

type Work = UnfinishedWork & Timeout & { cause: string };

function trackerStatus({ endless = [] }: SettleOptions): {
  started: string;
  observes: boolean;
  polling: boolean;
  exception: string;
  work: Work[];
} {
  let answer = "";
  const hear = (event: Event): void => {
    answer = String((event as CustomEvent).detail);
  };
  performance.addEventListener(CHANNEL.answer, hear);
  performance.dispatchEvent(new Event(CHANNEL.ask));
  performance.removeEventListener(CHANNEL.answer, hear);
  const [started = "", observes, polling, exception = "", ...lines] = answer.split("\0");
  // A document that is still arriving is the load's first request.
  if (document.readyState === "loading")
    lines.push(`0 0 load ${!acted} document false ${performance.now()} 0 false the document`);
  const work = lines.map((line): Work => {
    const [id = "", cause = "", source, current, type, repeats, age, delay, focuses, ...words] = line.split(" ");
    const label = words.join(" ").slice(0, 500);
    const url = type === "request" ? URL.parse(label, document.baseURI)?.href : type === "document" && location.href;
    const key = url ? endlessKey(url) : undefined;
    const overdue = overdueCauses.has(cause) || endless.includes(key ?? "");
    const advances = source !== "load" && type !== "brief" && repeats === "false";
    const facts = { advances, current: current === "true", delayed: type === "delayed", ageMs: Number(age) };
    return {
      id,
      delayMs: Number(delay),
      focuses: focuses === "true",
      cause,
      label,
      key,
      source: source as Work["source"],
      overdue,
      ...facts,
    };
  });
  return { started, observes: observes !== "false", polling: Boolean(polling), exception, work };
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

/** What to wait for next, if anything. */
function nextWait(options: SettleOptions): Promise<unknown> | undefined {
  const { scope = "current", maxAgeMs = Number.POSITIVE_INFINITY } = options;
  const awaited = trackerStatus(options).work.filter(
    (work) => inScope(work, scope) && !work.overdue && work.ageMs < maxAgeMs,
  );
  if (awaited.length > 0)
    return (
      skipTimedTransitions(awaited) ??
      Promise.race([
        once(performance, CHANNEL.idle),
        ...(document.readyState === "loading" ? [once(document, "readystatechange")] : []),
      ])
    );
  // A frame's parent may be listening.
  if (self !== top && !acted && loadGraceLeft() > 0) return loadEvent();
  return animationsEnd();
}

export interface Settled extends Effects {
  /** Nothing is left to wait for. */
  quiet: boolean;
  work: UnfinishedWork[];
  /** Whether there was anything to wait for, which may in turn have set another frame to work. */
  waited: boolean;
  /** Its `load` event has yet to come. */
  loading: boolean;
  toast?: string;
  polling: boolean;
  /** The first error that the action's scripts left uncaught. */
  exception: string;
}

/** Waits until what the action caused in this frame is done. */
export async function settle(limitMs: number, options: SettleOptions = {}): Promise<Settled> {
  const deadline = performance.now() + limitMs;
  const inputFrame = requestInputFrame();
  let waited = false;
  let wait: ReturnType<typeof nextWait>;
  let quiet = false;
  do {
    const { started } = trackerStatus(options);
    // Events such as `hashchange` and `toggle`, and a framework's rendering, come in tasks of their own.
    await nextTask();
    await nextTask();
    wait = nextWait(options);
    const frame = !wait && inputFrame(trackerStatus(options).observes);
    if (frame) {
      await frame;
      wait = nextWait(options);
    }
    if (wait && acted) recordToasts();
    if (wait) await within(deadline - performance.now(), wait);
    quiet = !wait && trackerStatus(options).started === started;
    waited ||= !quiet;
  } while (!quiet && performance.now() < deadline);
  const { work, polling, exception } = trackerStatus(options);
  const { scope = "current", giveUp } = options;
  const advancing = new Set(work.filter(({ advances }) => advances).map(({ cause }) => cause));
  for (const item of work)
    if (giveUp && inScope(item, scope) && !advancing.has(item.cause)) overdueCauses.add(item.cause);
  return {
    ...takeEffects(options.sent),
    quiet,
    work: work.slice(0, MAX_LISTED),
    waited,
    loading: loadGraceLeft() > 0,
    toast: lastToast(),
    polling,
    exception,
  };
}
