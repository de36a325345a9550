// Skips animations where it can, since their end state is known in advance.
import { DURATIONS } from "../ledger/rules.ts";
import { nextFrame, nextTask, within } from "./wait.ts";

const SHORT_ANIMATION_MS = 1000;
/** The properties whose animation brings content or takes it away. */
const REVEALING =
  /^(opacity|visibility|display|transform|translate|scale|(max)?(height|width)|top|left|right|bottom|gridTemplateRows)$/i;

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

/** A page may set a timer to match an animation. We skip only short ones, because only a short timer is waited for. */
function canSkip(animation: Animation): boolean {
  return animation.playbackRate === 1 && lengthOf(animation) <= DURATIONS.briefTimer;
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

function begunByAction(): Animation[] {
  return document.getAnimations().filter((animation) => !earlier.has(animation) && animation.playState === "running");
}

/** Ends the action's animations that would end within this time, as the progress bar of an Undo period does. */
export function skipAnimationsWithin(ms: number): Promise<void> | undefined {
  const ending = begunByAction().filter(
    (animation) =>
      animation.timeline === document.timeline && animation.playbackRate === 1 && lengthOf(animation) <= ms,
  );
  return ending.some((animation) => lengthOf(animation) > SHORT_ANIMATION_MS) ? skip(ending) : undefined;
}

/** The action has set a spinner turning. */
export function hasSpinner(): boolean {
  return begunByAction().some((animation) => {
    const { target, pseudoElement } = animation.effect as KeyframeEffect;
    // A pulsing button or a blinking caret is no sign of work.
    const turns = (animation.effect as KeyframeEffect)
      .getKeyframes()
      .some((frame) => /rotat/.test(JSON.stringify(frame)));
    return (
      lengthOf(animation) === Number.POSITIVE_INFINITY &&
      turns &&
      target?.checkVisibility({ opacityProperty: !pseudoElement, visibilityProperty: true })
    );
  });
}
