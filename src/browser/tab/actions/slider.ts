import { ErrandError } from "../../../core/error.ts";
import { unlessGone } from "../errors.ts";
import type { Target } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";

const MAX_KEYS = 1000;
/** Some sliders draw on a timer unless they are being dragged. */
const KEY_MS = 500;

/** Presses arrow keys, as far as they take the slider towards the value. Gives where it then stands. */
async function moveByKeys({ input }: Action, { frame }: Target, wanted: number, from: number): Promise<number> {
  const rising = wanted > from;
  let now = from;
  for (let keys = 0; (rising ? now < wanted : now > wanted) && keys < MAX_KEYS; keys++) {
    const before = now;
    for (const key of rising ? ["ArrowRight", "ArrowUp"] : ["ArrowLeft", "ArrowDown"]) {
      if (now !== before) break;
      await input.press(key);
      now = (await frame.call("readSlider", before, KEY_MS)) ?? before;
    }
    if (now === before) break;
  }
  return now;
}

/** Searches the track by halves in one drag, since a page may save each value that the handle is released at. */
async function moveByPointer(action: Action, target: Target, wanted: number): Promise<number | undefined> {
  const { input } = action;
  const { frame } = target;
  const start = await actionablePoint(action, target, "fill");
  const { left, right } = await frame.call("measureSlider");
  let point = start;
  let now: number | undefined;
  const moveTo = async (offset: number): Promise<number | undefined> => {
    point = { ...start, x: start.x + offset };
    await input.dragTo(point);
    now = await frame.call("readSlider", now);
    return now;
  };
  await input.mouseDown(start);
  try {
    // The far end shows which number on the page is the slider's.
    if ((await moveTo(right > -left ? right : left)) === undefined) await moveTo(0);
    for (let [low, high] = [left, right]; now !== undefined && now !== wanted && high - low > 0.01; ) {
      const middle = (low + high) / 2;
      if (((await moveTo(middle)) as number) < wanted) low = middle;
      else high = middle;
    }
  } finally {
    await input.mouseUp(point);
  }
  return now;
}

export async function fillSlider(action: Action, target: Target, value: string): Promise<void> {
  const { frame, label } = target;
  const wanted = Number(value || Number.NaN);
  if (Number.isNaN(wanted)) throw new ErrandError("invalid", `${label} takes a number.`);
  await frame.call("measureSlider");
  const first = await frame.call("readSlider");
  let now = first;
  if (now !== undefined && (await frame.call("focusTarget"))) now = await moveByKeys(action, target, wanted, now);
  if (now === first && now !== wanted) {
    now = await moveByPointer(action, target, wanted);
    // A long scale has more steps than its track has pixels.
    if (now !== undefined) now = await moveByKeys(action, target, wanted, now);
  }
  const judge = (): void => {
    const where = now === undefined ? "the page shows no number for it" : `it stands at ${now}`;
    if (now !== wanted) throw new ErrandError("failed", `${label} could not be set to ${wanted}; ${where}.`);
  };
  judge();
  action.summary = `Set ${label} to ${now}.`;
  action.verify = async (): Promise<void> => {
    now = (await frame.call("readSlider").catch(unlessGone)) ?? now;
    judge();
  };
}
