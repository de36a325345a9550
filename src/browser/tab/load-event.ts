// A page's `load` event comes after its images, which neither a snapshot nor an action needs.
import type { Frame } from "./frame.ts";

const LOAD_EVENTS = new Set(["load", "pageshow", "readystatechange"]);

/** Whether the page itself has work that waits for the event. */
export async function listensForLoad(frame: Frame): Promise<boolean> {
  const { cdp } = frame;
  const { pageDocumentId } = await frame.world();
  const { result: window } = await frame.guard(cdp.send("Runtime.evaluate", { expression: "window" }));
  const replies = await frame.guard(
    Promise.all(
      [window.objectId as string, pageDocumentId].map((objectId) =>
        cdp.send("DOMDebugger.getEventListeners", { objectId }),
      ),
    ),
  );
  // The tracker's own are the ones that are both.
  return replies.some(({ listeners }) =>
    listeners.some(({ type, useCapture, passive }) => LOAD_EVENTS.has(type) && !(useCapture && passive)),
  );
}
