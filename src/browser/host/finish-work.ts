import { untilAborted } from "../../core/abort.ts";
import { within } from "../../core/time.ts";
import { finishTab } from "../tab/settle.ts";
import type { BrowserContext } from "./browser-context.ts";

const RECHECK_MS = 250;

/** Waits for the work that actions began in any tab. What fails in it becomes an event. */
export async function finishWork(context: BrowserContext, signal: AbortSignal): Promise<void> {
  const { tabs, ledger, timeouts, chromium } = context;
  const settled = new Set<unknown>();
  // That work may open a tab of its own.
  for (let tab = tabs.all[0]; tab; tab = tabs.all.find((other) => !settled.has(other))) {
    settled.add(tab);
    await finishTab(tab, signal).catch((error) => signal.throwIfAborted() ?? chromium.onError(error));
    tab.end();
    await tabs.arrived();
  }
  // A page that a dialog blocks cannot be asked, but its requests go on.
  for (;;) {
    await untilAborted(context.writes.idle(), signal);
    const open = ledger.unanswered.flatMap(({ entry }) => (entry.expiredAfter === undefined ? entry : []));
    if (open.length === 0) break;
    ledger.expire(
      open.filter(({ since }) => performance.now() - since > timeouts.writeMs),
      timeouts.writeMs,
    );
    await untilAborted(within(RECHECK_MS, ledger.changed.next), signal);
  }
  await untilAborted(context.idle(), signal);
}
