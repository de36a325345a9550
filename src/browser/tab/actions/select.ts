import { ErrandError } from "../../../core/error.ts";
import { NeedsSnapshot, unlessGone } from "../errors.ts";
import { settle } from "../settle.ts";
import { resolve, type Target } from "../target.ts";
import { TIMEOUTS } from "../timeouts.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";
import { clickOn } from "./pointer.ts";

/** A long search is made in slices, between which a cancel is heard. */
const SLICE_MS = 500;

/** Opens a custom list, and looks for the option: on show, then by typing its name, then by scrolling. */
async function findOption(
  action: Action,
  target: Target,
  wanted: string,
): Promise<{ option: Target; chosen: boolean }> {
  const { tab, input, signal } = action;
  const { frame, label } = target;
  const look = (limitMs = 0, resume = false) => frame.call("findOption", wanted, limitMs, resume);
  const after = async (work: Promise<void>): ReturnType<typeof look> => {
    await work;
    await settle(tab, signal);
    return await look();
  };
  const open = await frame.call("beforeOpening");
  let search = await (open ? look() : after(clickOn(action, target, `Opened ${label}, and chose nothing yet.`)));
  const unfiltered = "seen" in search ? search.seen : "";
  if ("seen" in search && (await frame.call("focusFilter"))) {
    search = await after(input.type(wanted));
    if ("seen" in search && search.atEnd)
      search = await after(frame.call("focusFilter").then(() => input.press("Backspace")));
  } else if ("seen" in search && !search.seen) search = await after(input.press("ArrowDown"));
  const deadline = performance.now() + TIMEOUTS.list;
  for (let resume = false; "seen" in search && !search.atEnd && performance.now() < deadline; resume = true) {
    signal.throwIfAborted();
    // Each stretch may ask the server for more, which is no poll.
    await frame.call("begin");
    search = await look(SLICE_MS, resume);
    if ("seen" in search && search.atEnd) search = await after(Promise.resolve());
  }
  if ("option" in search)
    return { option: { frame, slot: "other", label: search.option.label }, chosen: search.chosen };
  const seen = unfiltered || search.seen;
  throw new NeedsSnapshot(
    `${label} has no option ${JSON.stringify(wanted)}. ${seen ? `It shows ${seen}.` : "No list opened."}`,
  );
}

export async function choose(action: Action, target: Target, values: string[]): Promise<void> {
  const { frame, label } = target;
  const said = (names: string): string => `Selected ${JSON.stringify(names)} in ${label}.`;
  if (await frame.call("isNativeList")) {
    await actionablePoint(action, target, "select in");
    action.signal.throwIfAborted();
    action.summary = said(values.join(", "));
    const chosen = await frame.call("selectNative", values);
    action.summary = said(chosen);
    action.verify = async (): Promise<void> => {
      const shown = await frame.call("readField").catch(unlessGone);
      if (shown !== undefined && shown !== chosen)
        action.summary = `${said(chosen)} The page then set it to ${JSON.stringify(shown)}.`;
    };
    return;
  }
  if (values.length === 0) throw new ErrandError("invalid", "value: name at least one option.", { field: "value" });
  for (const [at, value] of values.entries()) {
    if (at > 0) await settle(action.tab, action.signal);
    const { option, chosen } = await findOption(action, target, value);
    const summary = said(values.slice(0, at + 1).join(", "));
    if (chosen) action.summary = summary;
    else {
      await clickOn(action, option, summary);
      action.verify = async (): Promise<void> => {
        if (await frame.call("choiceIgnored").catch(unlessGone))
          action.summary = `Clicked the option ${JSON.stringify(value)} of ${label}, but the page shows no sign of it.`;
      };
    }
  }
}

export async function select(action: Action, given: string, value: string | string[]): Promise<void> {
  await choose(action, await resolve(action, given, "select"), [value].flat());
}
