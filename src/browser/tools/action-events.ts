import type { PageEvent } from "../../core/page.ts";
import { clip } from "../../core/page-text.ts";
import { setClipboard } from "../tab/actions/keys.ts";
import type { SettleResult } from "../tab/settle.ts";
import type { Tab } from "../tab/tab.ts";

const COPIED_CHARS = 500;

export function pendingEvent(urls: string[], limitMs: number): PageEvent {
  return { type: "request-pending", urls, seconds: limitMs / 1000 };
}

/** What came of an action in the page. `navigated` is for another document or tab, `moved` for a route or dialog too. */
export function actionEvents(
  tab: Tab,
  { pending, frames }: SettleResult,
  { navigated, moved }: { navigated: boolean; moved: boolean },
): PageEvent[] {
  const { external, fileChooser, opened } = tab.navigations;
  const { failedReads, sentAnything } = tab.owner.requests;
  const { rejection } = frames.find(({ rejection }) => rejection && !(rejection.byScript && sentAnything)) ?? {};
  const { formError } = (!rejection && frames.find(({ formError }) => formError)) || {};
  const { exception } = frames.find(({ exception }) => exception) ?? {};
  const { toast } = frames.find(({ toast }) => toast) ?? {};
  const { copied } = frames.find(({ copied }) => copied) ?? {};
  setClipboard(tab, copied);
  // An error is noise if the action got somewhere in spite of it.
  const gotNowhere = !(
    moved ||
    sentAnything ||
    opened ||
    external ||
    fileChooser ||
    pending.length > 0 ||
    frames.some(({ typed, work }) => typed || work.some(({ current }) => current))
  );
  const events: (PageEvent | false | undefined | "")[] = [
    ...(navigated ? [] : failedReads.map((read) => (gotNowhere ? read : { ...read, fatal: undefined }))),
    rejection && { type: "form-rejected", field: rejection.field, reason: rejection.reason },
    formError && { type: "form-rejected", ...formError, sent: sentAnything },
    exception && {
      type: "page-exception",
      message: exception,
      fatal: gotNowhere && !frames.some(({ reacted }) => reacted),
    },
    ...frames.flatMap(({ valueEvents }) => valueEvents),
    copied && {
      type: "notice",
      text: `The page copied ${JSON.stringify(clip(copied, COPIED_CHARS))} to the clipboard.`,
    },
    toast && { type: "toast", text: toast },
    frames.some(({ polling }) => polling) && { type: "poll-started" },
    external && { type: "notice", text: `The page asked for ${external}, which is not a web address.` },
    fileChooser && { type: "notice", text: "A file chooser opened. Use browser.upload on that target." },
    pending.length > 0 && pendingEvent(pending, tab.wait.limitMs),
  ];
  return events.filter((event) => typeof event === "object");
}
