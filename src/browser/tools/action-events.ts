import type { PageEvent } from "../../core/page.ts";
import { clip } from "../../core/page-text.ts";
import { seen } from "../ledger/entries.ts";
import { isIncidental } from "../ledger/roles.ts";
import { isBroken, requestLine } from "../logs/requests.ts";
import { setClipboard } from "../tab/actions/keys.ts";
import type { SettleResult } from "../tab/settle.ts";
import type { Tab } from "../tab/tab.ts";

const COPIED_CHARS = 500;

export function pendingEvent(urls: string[], limitMs: number): PageEvent {
  return { type: "request-pending", urls, seconds: limitMs / 1000 };
}

/** One line for the data and scripts that a new page asked for in vain. Other sites' failures are mostly advertising's. */
function loadFailureEvent(tab: Tab): PageEvent | undefined {
  const [first, ...others] = tab.owner.requests.of(tab).filter(
    ({ entry }) =>
      entry.cause === "load" &&
      isBroken(entry) &&
      // These only ask what a server offers, and load nothing.
      !/^(OPTIONS|HEAD)$/.test(entry.method) &&
      tab.owner.ledger.current?.entries.includes(entry) &&
      !isIncidental(entry) &&
      (entry.sameSite || (entry.kind === "request" && entry.status !== undefined)),
  );
  const more = others.length > 0 ? `, and ${others.length} more` : "";
  return (
    first && { type: "notice", text: `The page's request ${first.id} failed: ${requestLine(tab, first.entry)}${more}` }
  );
}

/** The ledger tells of the errors that an action's input caused, and of one that leaves a new page empty. */
function loadExceptionEvent({ owner: { ledger } }: Tab, [main]: SettleResult["frames"]): PageEvent | undefined {
  const { current } = ledger;
  const isUntold = current?.entries.some(({ kind }) => kind === "page") && !seen(current, "exception");
  return isUntold && main?.exception ? { type: "page-exception", message: ledger.mask(main.exception) } : undefined;
}

/** What an action did around the page. The ledger says whether it worked. */
export function actionEvents(tab: Tab, { pending, frames }: SettleResult): PageEvent[] {
  const { external, fileChooser } = tab.navigations;
  const { current } = tab.owner.ledger;
  const messages = [...(current?.observations.values() ?? [])].flatMap((observation) => observation.messages);
  const toast = current?.navigated ? undefined : messages.findLast(({ gone, prominent }) => gone && prominent);
  const { copied } = frames.find(({ copied }) => copied) ?? {};
  setClipboard(tab, copied);
  const beganPoll = frames.some(({ work }) =>
    work.some(({ action, loop }) => action === current?.id && loop === "poll"),
  );
  const events: (PageEvent | false | undefined | "")[] = [
    ...frames.flatMap(({ valueEvents }) => valueEvents),
    loadExceptionEvent(tab, frames),
    loadFailureEvent(tab),
    copied && {
      type: "notice",
      text: `The page copied ${JSON.stringify(clip(copied, COPIED_CHARS))} to the clipboard.`,
    },
    toast && { type: "toast", text: toast.text },
    beganPoll && { type: "poll-started" },
    external && { type: "notice", text: `The page asked for ${external}, which is not a web address.` },
    fileChooser && { type: "notice", text: "A file chooser opened. Use browser.upload on that target." },
    pending.length > 0 && pendingEvent(pending, tab.wait.limitMs),
  ];
  return events.filter((event) => typeof event === "object");
}
