import { ErrandError } from "../../core/error.ts";
import type { TableIdentity } from "../page/table/index.ts";
import type { Action } from "../tab/actions/action.ts";
import type { Frame } from "../tab/frame.ts";
import { resolve, shownFrames } from "../tab/target.ts";

export interface ChosenTable {
  frame: Frame;
  identity: TableIdentity;
}

async function bestOfAllFrames({ tab }: Action, caption?: string): Promise<ChosenTable | undefined> {
  let best: ChosenTable | undefined;
  for (const frame of await shownFrames(tab)) {
    const identity = await tab.frames.ifResponsive(frame, () => frame.call("chooseTable", caption));
    if (identity && identity.score > (best?.identity.score ?? 0)) best = { frame, identity };
  }
  return best;
}

/** The table with that caption, or at that target; with none, the one that holds the most. */
export async function chooseTable(action: Action, target: string | undefined): Promise<ChosenTable> {
  const best = await bestOfAllFrames(action, target?.replace(/^(?:(?:table|grid) )?"(.*)"$/, "$1"));
  if (best) return best;
  if (!target)
    throw new ErrandError("failed", "The page has no table, grid or list of like items. browser.read gives its text.");
  const { frame, label } = await resolve(action, target, "scroll");
  const identity = await frame.call("chooseTargetTable");
  if (identity) return { frame, identity };
  throw new ErrandError("failed", `There is no table, grid or list of like items at or after ${label}.`);
}
