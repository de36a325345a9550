import { ErrandError } from "../../../core/error.ts";
import type { Action } from "./action.ts";

export async function answerDialog(action: Action, accept: boolean, text: string | undefined): Promise<void> {
  const { watchdog } = action.tab;
  const { dialog } = watchdog;
  if (!dialog && !watchdog.lastWasAlert) throw new ErrandError("failed", "No dialog is open.");
  if (!dialog) {
    watchdog.lastWasAlert = false;
    action.summary = "The alert is already closed.";
    return;
  }
  if (text !== undefined) await action.checkInput?.();
  const typed =
    text === undefined
      ? dialog.defaultPrompt
      : await action.secrets.reveal(text, URL.parse(dialog.url)?.origin ?? "null", action.signal);
  const kind = dialog.type === "beforeunload" ? "leave-page warning" : `${dialog.type} dialog`;
  action.summary = `${accept ? "Accepted" : "Dismissed"} the ${kind}.`;
  action.signal.throwIfAborted();
  await watchdog.answerDialog(accept, typed);
}
