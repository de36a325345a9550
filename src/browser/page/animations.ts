// An animation's end state is known, so it need not be watched to get there.
import { CHANNEL, SHORT_TIMER_MS } from "./tracker/channel.ts";
import { nextFrame, nextTask, within } from "./wait.ts";

const SHORT_ANIMATION_MS = 1000;
/** Libraries give the timer that ends a transition up to this much longer. */
const TIMER_PADDING_MS = 20;
/** The properties whose animation brings content or takes it away. */
const REVEALING =
  /^(opacity|visibility|display|transform|translate|scale|(max)?(height|width)|top|left|right|bottom|gridTemplateRows)$/i;

/** A piece of the tracker's pending work. */
export interface Timeout {
  id: string;
  /** 0 unless it is a timeout that may be run early. */
  delayMs: number;
  /** All that it does is move the focus, once the page has been drawn. */
  focuses: boolean;
}

let earlier = new Set<Animation>();

export function ignoreRunningAnimations(): void {
  earlier = new Set(document.getAnimations());
}

function lengthOf({ effect }: Animation): number {
  return Number(effect?.getComputedTiming().endTime);
}

function shortAnimations(): Animation[] {
  return document.getAnimations().filter((animation) => {
    if (earlier.has(animation) || animation.playState !== "running") return false;
    return animation.timeline === document.timeline && lengthOf(animation) <= SHORT_ANIMATION_MS;
  });
}

function isRevealing({ effect }: Animation): boolean {
  if (!(effect instanceof KeyframeEffect) || effect.pseudoElement) return false;
  // Ripples, floating labels and pressed buttons are decoration.
  if (!effect.target?.textContent?.trim() || effect.target.closest("a, button, label, legend")) return false;
  return effect.getKeyframes().some((frame) => Object.keys(frame).some((property) => REVEALING.test(property)));
}

/** A page may time its next step to match, and only a short timer is sure to be waited for in the animation's place. */
function canSkip(animation: Animation): boolean {
  return animation.playbackRate === 1 && lengthOf(animation) <= SHORT_TIMER_MS;
}

/** The page hears that they have ended with the next frame. */
function skip(animations: Animation[]): Promise<void> {
  for (const animation of animations) animation.finish();
  return nextFrame();
}

/** Waits for the action's animations that bring content or take it away, if there are any. */
export function animationsEnd(): Promise<unknown> | undefined {
  const revealing = (): Animation[] => shortAnimations().filter(isRevealing);
  const animations = revealing();
  if (animations.length === 0) return undefined;
  if (animations.some(canSkip)) return nextTask().then(() => skip(revealing().filter(canSkip)));
  return within(SHORT_ANIMATION_MS, Promise.allSettled(animations.map(({ finished }) => finished)));
}

function endsWith({ delayMs }: Timeout, animation: Animation): boolean {
  const padding = delayMs - lengthOf(animation);
  return padding > -1 && padding <= TIMER_PADDING_MS;
}

/** If all this work is timeouts that only wait for transitions to end, skips both. */
export function skipTimedTransitions(work: Timeout[]): Promise<unknown> | undefined {
  if (work.some(({ delayMs }) => delayMs === 0)) return undefined;
  const running = shortAnimations();
  const revealing = running.filter(isRevealing);
  const ends = work.filter(({ focuses }) => !focuses);
  const timed = running.filter((animation) => ends.some((timeout) => endsWith(timeout, animation)));
  const skipped = [...revealing, ...timed];
  const isExplained = ends.every((timeout) => timed.some((animation) => endsWith(timeout, animation)));
  if (!isExplained || !skipped.every(canSkip) || (ends.length > 0 && !timed.some(isRevealing))) return undefined;
  return skip(skipped).then(() => {
    for (const { id } of work.toSorted((a, b) => a.delayMs - b.delayMs))
      performance.dispatchEvent(new CustomEvent(CHANNEL.runEarly, { detail: id }));
  });
}
