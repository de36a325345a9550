import { ErrandError } from "../../../core/error.ts";
import { resolve } from "../target.ts";
import type { Action } from "./action.ts";
import { pointOn } from "./reach.ts";

export async function press(action: Action, key: string, given: string | undefined): Promise<void> {
  const target = given === undefined ? undefined : await resolve(action, given, "click");
  if (target) {
    await pointOn(action, target, "press a key in");
    if (!(await target.frame.call("focusTarget")))
      throw new ErrandError("failed", `${target.label} does not take the focus.`);
  }
  action.headline = `Pressed ${key === " " ? "Space" : key}${target ? ` in ${target.label}` : ""}.`;
  action.scrolled = /^(page ?(up|down)|home|end)$/i.test(key);
  await action.input.press(key);
  if (action.scrolled) await action.tab.frames.main.call("scrollEnd");
}
