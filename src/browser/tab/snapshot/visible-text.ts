import type { VisibleText } from "../../../core/page.ts";
import { checkForChanges } from "../discover.ts";
import { DialogOpen, unlessGone } from "../errors.ts";
import type { Tab } from "../tab.ts";
import { shownFrames } from "../target.ts";

/** The text of all of a tab's frames, unless a dialog or a navigation is in the way. */
export function readVisibleText(tab: Tab): Promise<VisibleText | undefined> {
  const read = async (): Promise<VisibleText> => {
    if (tab.frames.all.length === 1) await checkForChanges(tab.frames.main);
    const frames = tab.frames.all.length > 1 ? await shownFrames(tab) : [tab.frames.main];
    const texts = await Promise.all(
      frames.map((frame) => tab.frames.ifResponsive(frame, () => frame.call("visibleText"))),
    );
    const all = (key: keyof VisibleText): string[] => texts.flatMap((text) => text?.[key] ?? []);
    return { lines: all("lines"), alerts: all("alerts"), states: all("states") };
  };
  return read().catch((error) => (error instanceof DialogOpen ? undefined : unlessGone(error)));
}
