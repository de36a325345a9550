import { ErrandError } from "../../core/error.ts";
import { unlessGone } from "./faults.ts";
import { PATIENCE } from "./limits.ts";
import { within } from "./pulse.ts";
import type { Tab } from "./tab.ts";

/** A navigation that the page asked for and Chromium has not begun by then was refused. */
const NAVIGATION_START_MS = 2000;
const MAX_REDIRECTS = 20;

export interface Outcome {
  /** What was still loading at the limit. */
  pending: string[];
  /** Why the browser would not send a form. */
  complaint?: string;
  /** A message that came and went. */
  flash?: string;
  /** The action began a poll, which goes on. */
  polling?: boolean;
}

/** Waits until what the action caused in a tab is done. */
export async function settle({ traffic, frames, lifeline }: Tab, signal: AbortSignal): Promise<Outcome> {
  const first = traffic.documents;
  let documents = first;
  let deadline = performance.now() + PATIENCE.settle;
  const left = (): number => deadline - performance.now();
  const nextEvent = (ms: number): Promise<unknown> => lifeline.guard(within(ms, traffic.pulse.next));
  for (;;) {
    signal.throwIfAborted();
    if (traffic.documents - first > MAX_REDIRECTS) {
      throw new ErrandError(
        "failed",
        `${traffic.url} keeps redirecting: it was given up after ${MAX_REDIRECTS} pages.`,
      );
    }
    const { navigation } = traffic;
    if (navigation?.scheduled && performance.now() - navigation.since >= NAVIGATION_START_MS) traffic.endNavigation();
    else if (navigation)
      await (navigation.scheduled
        ? nextEvent(navigation.since + NAVIGATION_START_MS - performance.now())
        : lifeline.guard(traffic.pulse.next));
    if (navigation) continue;
    if (documents !== traffic.documents) deadline = performance.now() + PATIENCE.settle;
    documents = traffic.documents;

    const { commits } = traffic;
    const limit = Math.max(0, left());
    const asking = frames.all.map((frame) =>
      frames.ifAble(frame, () => frame.call("settle", limit), limit).catch(unlessGone),
    );
    const answers = (await Promise.all(asking)).filter((answer) => answer !== undefined);
    if (traffic.navigation || documents !== traffic.documents) continue;

    const pending = [...traffic.pending, ...answers.flatMap((answer) => answer.pending)];
    const outcome = {
      pending: [...new Set(pending)],
      complaint: answers.find(({ complaint }) => complaint)?.complaint,
      flash: answers.find(({ flash }) => flash)?.flash,
      polling: answers.some(({ polling }) => polling),
    };
    if (left() <= 0) return outcome;
    if (traffic.pending.length > 0) await nextEvent(left());
    else if (commits === traffic.commits && (answers.length === 1 || !answers.some(({ waited }) => waited))) {
      const asked = answers.reduce((sum, { downloadsAsked }) => sum + downloadsAsked, 0);
      // Chromium announces a download only once its server has answered.
      while (traffic.downloads < asked && left() > 0) await nextEvent(left());
      return outcome;
    }
  }
}
