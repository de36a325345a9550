import { untilAborted } from "../../core/abort.ts";
import { within } from "../../core/time.ts";
import { isUnfinished, settle, type Wait } from "../tab/settle.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import type { BrowserContext } from "./browser-context.ts";

const RECHECK_MS = 250;

/** For all that actions began: their writes, request chains and timers. */
export const ACTIONS_DONE: Wait = { scope: "actions", limitMs: TIMEOUTS.slowSite, untilWritten: true };

/** Waits for the work that actions began in any tab. What fails in it becomes an event. */
export async function finishWork(context: BrowserContext, signal: AbortSignal): Promise<void> {
  const { tabs, requests, timeouts, chromium } = context;
  const settled = new Set<unknown>();
  // That work may open a tab of its own.
  for (let tab = tabs.all[0]; tab; tab = tabs.all.find((other) => !settled.has(other))) {
    settled.add(tab);
    if (!isUnfinished(tab, ACTIONS_DONE)) continue;
    await settle(tab, signal, ACTIONS_DONE).catch((error) => signal.throwIfAborted() ?? chromium.onError(error));
    tab.end();
    await tabs.arrived();
  }
  // A page that a dialog blocks cannot be asked, but its requests go on.
  for (;;) {
    requests.expire(timeouts.writeMs, timeouts.writeMs);
    const open = requests.unanswered.find(({ expired }) => !expired);
    if (!open) break;
    await untilAborted(within(RECHECK_MS, open.tab.changed.next), signal);
  }
  await untilAborted(context.idle(), signal);
}
