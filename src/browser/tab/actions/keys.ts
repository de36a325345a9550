import { ErrandError } from "../../../core/error.ts";
import type { Frame } from "../frame.ts";
import { clipboardUse } from "../keys.ts";
import type { Tab } from "../tab.ts";
import { resolve } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";

/** These type nothing. */
const MOVING_KEY = /^(shift\+)?(enter|esc(ape)?|tab|page ?(up|down)|home|end|arrow\w+)$/i;

export async function inFocusedFrame<T>(
  { frames }: Tab,
  ask: (frame: Frame) => Promise<T | undefined>,
): Promise<T | undefined> {
  const answers = await Promise.all(frames.all.map((frame) => frames.ifResponsive(frame, ask)));
  return answers.find((answer) => answer !== undefined);
}

export function setClipboard(tab: Tab, text: string | undefined): void {
  if (text) tab.owner.clipboard = text;
}

async function paste({ tab, input, signal, secrets }: Action): Promise<void> {
  // A secret that was copied must not be pasted into another site.
  const text = secrets.mask(tab.owner.clipboard ?? "");
  if (!text)
    throw new ErrandError("failed", "Nothing has been copied in this context. Use browser.fill to enter text.");
  signal.throwIfAborted();
  if (await inFocusedFrame(tab, (frame) => frame.call("offerPaste", text))) await input.insert(text);
}

export async function press(action: Action, key: string, given: string | undefined): Promise<void> {
  const target = given === undefined ? undefined : await resolve(action, given, "click");
  if (target) {
    await actionablePoint(action, target, "press a key in");
    if (!(await target.frame.call("focusTarget")))
      throw new ErrandError("failed", `${target.label} does not take the focus.`);
  }
  if (!MOVING_KEY.test(key)) await action.checkInput?.();
  action.summary = `Pressed ${key === " " ? "Space" : key}${target ? ` in ${target.label}` : ""}.`;
  action.scrolled = /^(page ?(up|down)|home|end)$/i.test(key);
  const use = clipboardUse(key);
  if (use === "copy") setClipboard(action.tab, await inFocusedFrame(action.tab, (frame) => frame.call("selectedText")));
  await (use === "paste" ? paste(action) : action.input.press(key));
  if (action.scrolled) await action.tab.frames.main.call("scrollEnd");
}
