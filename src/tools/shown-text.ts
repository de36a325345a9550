import { untilAborted } from "../core/abort.ts";
import { newText, type VisibleText } from "../core/page.ts";
import type { CallHook, RunContext } from "../core/tool.ts";

const LINES = 12;
const LINE_CHARS = 300;

/** Adds to a step what its write brought onto the page, so that a flow can be saved from it. */
export function shownTextHook({ browser, secrets, signal }: RunContext): CallHook {
  let before: VisibleText | undefined;
  return {
    async before({ traits, readOnly }) {
      // Typing is not worth the look.
      const maySubmit = traits && !readOnly && (!traits.typedArg || traits.navigates);
      before = maySubmit ? await untilAborted(browser?.visibleText(), signal) : undefined;
    },
    async after(step, _number, page) {
      if (!before || !step.ok || !page?.writes.length) return;
      const { alerts, lines } = newText(
        before,
        await untilAborted(browser?.visibleText(), signal).catch(() => undefined),
        page.events,
      );
      const shown = (alerts.length > 0 ? alerts : lines).filter(({ length }) => length <= LINE_CHARS);
      step.shown = shown.slice(0, LINES).map(secrets.mask);
    },
  };
}
