import { ErrandError } from "../../core/error.ts";
import { KeyedSemaphore } from "../../core/keyed-semaphore.ts";
import type { Frame } from "../tab/frame.ts";
import type { Tab } from "../tab/tab.ts";
import { TIMEOUTS } from "../tab/timeouts.ts";
import { locateSecrets } from "./locate-secrets.ts";
import { type PaintedText, paintedText } from "./visible-text.ts";

type Mask = (text: string) => string;

const MAX_ATTEMPTS = 3;
const OBJECT_GROUP = "concealed";

const captures = new KeyedSemaphore(1);

/** Runs work while no picture of the tab is being taken with secrets hidden. */
export function betweenCaptures<T>(tab: Tab, work: () => Promise<T>): Promise<T> {
  return captures.run(tab.targetId, work);
}

/**
 * Runs `capture` with visible secrets hidden, and keeps its result only if none shows afterwards. Text comes out
 * of the page to be searched; no secret goes in.
 */
export function withSecretsHidden<T>(tab: Tab, mask: Mask, capture: () => Promise<T>): Promise<T> {
  return betweenCaptures(tab, () => hideAndCapture(tab, mask, capture));
}

async function hideAndCapture<T>(tab: Tab, mask: Mask, capture: () => Promise<T>): Promise<T> {
  try {
    let showing = await visibleSecrets(tab, mask);
    for (let attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
      await tab.frames.inEach((frame) => hide(frame, showing.get(frame.id) ?? []));
      const result = await capture();
      // A field may have been typed into meanwhile, and hold too little of a secret to be recognised.
      const typedInto = await tab.frames.inEach((frame) => frame.call("redact"));
      showing = await visibleSecrets(tab, mask);
      if (showing.size === 0 && !typedInto.includes(true)) return result;
    }
    throw new ErrandError("failed", "The page shows a secret that could not be hidden, so nothing was saved.");
  } finally {
    await tab.frames.inEach((frame) => frame.call("unredact")).catch(tab.owner.onError);
  }
}

/** By frame id, the elements that show one. */
async function visibleSecrets({ frames }: Tab, mask: Mask): Promise<Map<string, number[]>> {
  const showing = new Map<string, number[]>();
  const search = async (root: Frame): Promise<void> => {
    for (const [frameId, shown] of await root.guard(paintedText(root.cdp), TIMEOUTS.scan)) {
      const elements = elementsWithSecrets(shown, mask);
      if (elements.length > 0) showing.set(frameId, elements);
    }
  };
  const processRoots = frames.all.filter(({ cdp, parent }) => cdp !== parent?.cdp);
  await Promise.all(processRoots.map((root) => frames.ifResponsive(root, search)));
  if (processRoots.some(({ stalled }) => stalled)) {
    throw new ErrandError(
      "failed",
      "A frame does not answer, so it cannot be searched for secrets, and nothing was saved.",
    );
  }
  return showing;
}

function elementsWithSecrets(shown: PaintedText[], mask: Mask): number[] {
  const texts = shown.map(({ text }) => text);
  // A code may be spread over boxes, with white space between them.
  const found = locateSecrets(texts, mask).union(
    locateSecrets(
      texts.map((text) => text.trim()),
      mask,
    ),
  );
  return [
    ...new Set(
      shown.filter(({ text }, index) => found.has(index) && text.trim()).map(({ backendNodeId }) => backendNodeId),
    ),
  ];
}

async function hide(frame: Frame, elements: number[]): Promise<void> {
  const { contextId: executionContextId } = await frame.world();
  const resolving = elements.map((backendNodeId) =>
    frame.cdp
      .send("DOM.resolveNode", { backendNodeId, executionContextId, objectGroup: OBJECT_GROUP })
      .catch(frame.onError),
  );
  const handles = await frame.guard(Promise.all(resolving));
  await frame.callWith(
    "redact",
    handles.map((handle) => ({ objectId: handle?.object.objectId })),
  );
  frame.cdp.send("Runtime.releaseObjectGroup", { objectGroup: OBJECT_GROUP }).catch(frame.onError);
}
