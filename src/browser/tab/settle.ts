import { ErrandError } from "../../core/error.ts";
import { within } from "../../core/time.ts";
import { unlessGone } from "./errors.ts";
import type { Tab } from "./tab.ts";
import { TIMEOUTS } from "./timeouts.ts";

/** A navigation that the page asked for and Chromium has not begun by then was refused. */
const NAVIGATION_START_MS = 2000;
const MAX_REDIRECTS = 20;

export interface SettleResult {
  /** What was still loading at the limit. */
  pending: string[];
  /** Why the browser would not send a form. */
  complaint?: { field: string; reason: string };
  /** A message that came and went. */
  flash?: string;
  /** The action began a poll, which goes on. */
  polling?: boolean;
}

/** Waits until what the action caused in a tab is done. */
export async function settle({ navigations, frames, watchdog }: Tab, signal: AbortSignal): Promise<SettleResult> {
  const first = navigations.documents;
  let documents = first;
  let deadline = performance.now() + TIMEOUTS.settle;
  const left = (): number => deadline - performance.now();
  const nextEvent = (ms: number): Promise<unknown> => watchdog.guard(within(ms, navigations.changed.next));
  for (;;) {
    signal.throwIfAborted();
    if (navigations.documents - first > MAX_REDIRECTS) {
      throw new ErrandError(
        "failed",
        `${navigations.url} keeps redirecting: it was given up after ${MAX_REDIRECTS} pages.`,
      );
    }
    const navigation = navigations.main;
    if (navigation?.scheduled && performance.now() - navigation.since >= NAVIGATION_START_MS)
      navigations.endNavigation();
    else if (navigation)
      await (navigation.scheduled
        ? nextEvent(navigation.since + NAVIGATION_START_MS - performance.now())
        : watchdog.guard(navigations.changed.next));
    if (navigation) continue;
    if (documents !== navigations.documents) deadline = performance.now() + TIMEOUTS.settle;
    documents = navigations.documents;

    const { commits } = navigations;
    const limit = Math.max(0, left());
    const asking = frames.all.map((frame) =>
      frames.ifResponsive(frame, () => frame.call("settle", limit), limit).catch(unlessGone),
    );
    const answers = (await Promise.all(asking)).filter((answer) => answer !== undefined);
    if (navigations.main || documents !== navigations.documents) continue;

    const pending = [...navigations.pending, ...answers.flatMap((answer) => answer.pending)];
    const result = {
      pending: [...new Set(pending)],
      complaint: answers.find(({ complaint }) => complaint)?.complaint,
      flash: answers.find(({ flash }) => flash)?.flash,
      polling: answers.some(({ polling }) => polling),
    };
    if (left() <= 0) return result;
    if (navigations.pending.length > 0) await nextEvent(left());
    else if (commits === navigations.commits && (answers.length === 1 || !answers.some(({ waited }) => waited))) {
      const asked = answers.reduce((sum, { downloadsAsked }) => sum + downloadsAsked, 0);
      // Chromium announces a download only once its server has answered.
      while (navigations.downloads < asked && left() > 0) await nextEvent(left());
      return result;
    }
  }
}
