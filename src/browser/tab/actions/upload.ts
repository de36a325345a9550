import { basename } from "node:path";
import { ErrandError } from "../../../core/error.ts";
import { within } from "../../../core/time.ts";
import { settle } from "../settle.ts";
import { resolve } from "../target.ts";
import type { Action } from "./action.ts";
import { actionablePoint } from "./actionability.ts";
import { clickOn, dropOn } from "./pointer.ts";

const COPY = 1;
const CHOOSER_MS = 1000;

/** Gives files to a file input, to a drop zone, or to the chooser that a click on the target opens. */
export async function upload(action: Action, given: string, files: string[]): Promise<void> {
  const { tab, signal } = action;
  const target = await resolve(action, given, "upload");
  const { frame, label } = target;
  const summary = `Attached ${files.map((path) => JSON.stringify(basename(path))).join(", ")} to ${label}.`;
  const attach = async (
    cdp: typeof frame.cdp,
    input: { objectId?: string; backendNodeId?: number },
    multiple: boolean,
  ): Promise<void> => {
    if (files.length > 1 && !multiple) throw new ErrandError("invalid", `${label} takes one file.`);
    signal.throwIfAborted();
    action.summary = summary;
    await frame.guard(cdp.send("DOM.setFileInputFiles", { ...input, files }));
  };

  const taker = await frame.call("inspectUpload");
  if (taker.kind === "input") {
    const { objectId } = await frame.run('() => errand.getTarget("target")', [], { returnByValue: false });
    return await attach(frame.cdp, { objectId }, taker.multiple);
  }
  if (taker.kind === "button") {
    await clickOn(action, target, `Clicked ${label}, and attached nothing yet.`);
    await settle(tab, signal);
    if (!tab.navigations.fileChooser) await within(CHOOSER_MS, tab.navigations.changed.next);
    const chooser = tab.navigations.fileChooser;
    tab.navigations.fileChooser = undefined;
    if (chooser)
      return await attach(chooser.cdp, { backendNodeId: chooser.backendNodeId }, chooser.mode === "selectMultiple");
  }
  const point = await actionablePoint(action, target, "drop files on");
  if (!(await dropOn(action, target, point, { items: [], files, dragOperationsMask: COPY })))
    throw new ErrandError("failed", `${label} is no file input, opened no file chooser, and took no dropped file.`);
  action.summary = summary;
}
