import { describe } from "./actions/targets.ts";
import { lastToast, recordToasts, resetToasts } from "./toasts.ts";
import { CHANNEL } from "./tracker/channel.ts";
import { nextFrame, nextTask, once, within } from "./wait.ts";

/** Pages start work on `load`, but a stalled image must not hold the result. */
const LOAD_GRACE_MS = 400;
const SHORT_ANIMATION_MS = 1000;
/** The properties whose animation brings content or takes it away. */
const REVEALING =
  /^(opacity|visibility|display|transform|translate|scale|(max)?(height|width)|top|left|right|bottom|gridTemplateRows)$/i;

let earlierAnimations = new Set<Animation>();
let loadGraceEnds: number | undefined;
/** An action has begun in this document, so what is left of its load is not that action's doing. */
let acted = false;
let gotInput = false;
let downloadsAsked = 0;
let invalidField: HTMLInputElement | undefined;

const { navigation } = window as { navigation?: EventTarget };
navigation?.addEventListener("navigate", (event) => {
  if (typeof (event as { downloadRequest?: string | null }).downloadRequest === "string") downloadsAsked++;
});

// The browser's validation message for a field is drawn outside the page. It focuses the field that is invalid.
window.addEventListener(
  "invalid",
  (event) => {
    invalidField ??= event.target as HTMLInputElement;
  },
  true,
);

function recordInput(): void {
  gotInput = true;
}

function complaint(): { field: string; reason: string } | undefined {
  const field = invalidField;
  return field && field === document.activeElement && field.validationMessage
    ? { field: describe(field), reason: field.validationMessage }
    : undefined;
}

/** From here until `end`, what the page starts is taken to be the action's doing. */
export function begin(): void {
  earlierAnimations = new Set(document.getAnimations());
  downloadsAsked = 0;
  invalidField = undefined;
  acted = true;
  gotInput = false;
  for (const type of ["pointerdown", "keydown", "input"]) window.addEventListener(type, recordInput, true);
  resetToasts();
  performance.dispatchEvent(new Event(CHANNEL.begin));
}

export function end(): void {
  performance.dispatchEvent(new Event(CHANNEL.end));
}

function trackerStatus(): { started: string; polling: boolean; pending: string[] } {
  let answer = "";
  const onAnswer = (event: Event): void => {
    answer = String((event as CustomEvent).detail);
  };
  performance.addEventListener(CHANNEL.answer, onAnswer);
  performance.dispatchEvent(new Event(CHANNEL.ask));
  performance.removeEventListener(CHANNEL.answer, onAnswer);
  const [started = "", polling, ...pending] = answer.split("\n");
  return { started, polling: Boolean(polling), pending };
}

function isRevealing(animation: Animation): boolean {
  const effect = animation.effect;
  if (earlierAnimations.has(animation) || animation.playState !== "running") return false;
  if (!(effect instanceof KeyframeEffect) || effect.pseudoElement || animation.timeline !== document.timeline)
    return false;
  if (!(Number(effect.getComputedTiming().endTime) <= SHORT_ANIMATION_MS)) return false;
  // Ripples, floating labels and pressed buttons are decoration.
  if (!effect.target?.textContent?.trim() || effect.target.closest("a, button, label, legend")) return false;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => REVEALING.test(property)));
}

function nextWait(): { labels: string[]; done: Promise<unknown> } | undefined {
  if (document.readyState === "loading" && !acted)
    return { labels: ["the document"], done: once(document, "readystatechange") };
  const { pending } = trackerStatus();
  if (pending.length > 0) return { labels: pending, done: once(performance, CHANNEL.idle) };
  if (document.readyState === "interactive" && !acted) {
    loadGraceEnds ??= performance.now() + LOAD_GRACE_MS;
    const left = loadGraceEnds - performance.now();
    if (left > 0) return { labels: [], done: within(left, once(document, "readystatechange")) };
  }
  const animations = document.getAnimations().filter(isRevealing);
  if (animations.length === 0) return undefined;
  const ended = Promise.allSettled(animations.map(({ finished }) => finished));
  return { labels: ["an animation"], done: within(SHORT_ANIMATION_MS, ended) };
}

export interface Settled {
  /** What was still under way at the limit. */
  pending: string[];
  /** Whether there was anything to wait for, which may in turn have set another frame to work. */
  waited: boolean;
  downloadsAsked: number;
  /** Why the browser would not send a form. */
  complaint?: { field: string; reason: string };
  flash?: string;
  polling: boolean;
}

/** Waits until what the action caused in this frame is done. */
export async function settle(limitMs: number): Promise<Settled> {
  const deadline = performance.now() + limitMs;
  // Scripts hear of a scroll only with the next frame, and of what their observers see only after it.
  const frame = gotInput && document.scripts.length > 0 ? nextFrame().then(nextTask) : undefined;
  gotInput = false;
  let waited = false;
  let wait: ReturnType<typeof nextWait>;
  let quiet = false;
  do {
    const { started } = trackerStatus();
    // Events such as `hashchange` and `toggle`, and a framework's rendering, come in tasks of their own.
    await nextTask();
    await nextTask();
    if (frame && !nextWait()) await frame;
    wait = nextWait();
    if (wait && acted) recordToasts();
    if (wait) await within(deadline - performance.now(), wait.done);
    quiet = !wait && trackerStatus().started === started;
    waited ||= !quiet;
  } while (!quiet && performance.now() < deadline);
  return {
    pending: quiet ? [] : (nextWait()?.labels ?? []),
    waited,
    downloadsAsked,
    complaint: complaint(),
    flash: lastToast(),
    polling: trackerStatus().polling,
  };
}
