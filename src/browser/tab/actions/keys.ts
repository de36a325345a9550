import { ErrandError } from "../../../core/error.ts";
import type { Frame } from "../frame.ts";
import { clipboardUse } from "../keys.ts";
import type { TabOwner } from "../owner.ts";
import type { Tab } from "../tab.ts";
import { resolve } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";

/** Each context has a clipboard of its own, which holds text and never a secret. */
const clipboards = new WeakMap<TabOwner, string>();

async function inFocusedFrame<T>(
  { frames }: Tab,
  ask: (frame: Frame) => Promise<T | undefined>,
): Promise<T | undefined> {
  const answers = await Promise.all(frames.all.map((frame) => frames.ifResponsive(frame, ask)));
  return answers.find((answer) => answer !== undefined);
}

async function copy({ tab, secrets }: Action): Promise<void> {
  const text = await inFocusedFrame(tab, (frame) => frame.call("selectedText"));
  if (text) clipboards.set(tab.owner, secrets.mask(text));
}

async function paste({ tab, input, signal }: Action): Promise<void> {
  const text = clipboards.get(tab.owner);
  if (!text)
    throw new ErrandError(
      "failed",
      "Nothing has been copied with a key in this context. Use browser.fill to enter text.",
    );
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
  action.summary = `Pressed ${key === " " ? "Space" : key}${target ? ` in ${target.label}` : ""}.`;
  action.scrolled = /^(page ?(up|down)|home|end)$/i.test(key);
  const use = clipboardUse(key);
  if (use === "copy") await copy(action);
  await (use === "paste" ? paste(action) : action.input.press(key));
  if (action.scrolled) await action.tab.frames.main.call("scrollEnd");
}
