import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { settle } from "../settle.ts";
import { resolve } from "../target.ts";
import type { Action } from "./action.ts";
import { clickOn } from "./pointer.ts";

/** Sets a checkbox, radio button or switch, and clicks only if it is not so already. */
export async function check(action: Action, given: string, checked: boolean): Promise<void> {
  const found = await resolve(action, given, "check");
  const { frame } = found;
  const toggle = await frame.call("inspectToggle", checked);
  const target = { ...found, label: toggle.label ?? found.label };
  const state = checked ? "checked" : "unchecked";
  if (toggle.state === state) {
    action.summary = `${target.label} is already ${state}.`;
    return;
  }
  const summary = `${checked ? "Checked" : "Unchecked"} ${target.label}.`;
  await clickOn(action, target, summary);
  // A mixed checkbox may go to either state first.
  if (toggle.state === "mixed") {
    await settle(action.tab, action.signal);
    if ((await frame.call("readToggle")) !== state) await clickOn(action, target, summary);
  }
  const { documents } = action.tab.navigations;
  action.verify = async (): Promise<void> => {
    if (documents !== action.tab.navigations.documents) return;
    const now = await frame.call("readToggle").catch(unlessGone);
    if (now && now !== state) throw new NeedsSnapshot(`Clicked ${target.label}, but it is ${now}.`);
  };
}
