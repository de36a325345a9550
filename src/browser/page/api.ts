// All that a tab can ask of one frame: each export is a method.

import { pointInParentFrame as pointOverFrame } from "./actions/click-point.ts";
import type { Point } from "./actions/geometry.ts";
import { pressResult } from "./actions/hit-target.ts";
import { describe, getTarget } from "./actions/targets.ts";
import { closedRoots, elementAt, frameIds, listeners, normalizeName } from "./dom.ts";
import { recordChange } from "./mutations.ts";
import { type ActionStart, begin as beginAction } from "./settle.ts";
import { isEnablingSemantics, semanticsArrival } from "./snapshot/flutter.ts";
import { assignRefs, countWithoutRefs, currentScan, freshScan, lastScan, refEntryOf, rescan } from "./snapshot/refs.ts";
import { regionOf } from "./snapshot/region.ts";
import { type FrameText, renderScan } from "./snapshot/render.ts";
import { unlistedOptions } from "./snapshot/states.ts";
import { undrawnNote } from "./table/undrawn.ts";

export { findClickPoint, hoverPointNear, isHovered } from "./actions/click-point.ts";
export * from "./actions/clipboard.ts";
export * from "./actions/code-boxes.ts";
export * from "./actions/custom-lists.ts";
export * from "./actions/download.ts";
export * from "./actions/drag.ts";
export * from "./actions/fields.ts";
export * from "./actions/files.ts";
export { checkValue } from "./actions/filled-values.ts";
export { pressResult } from "./actions/hit-target.ts";
export { clickResult } from "./actions/missed-click.ts";
export * from "./actions/options.ts";
export * from "./actions/reveal.ts";
export * from "./actions/scroll.ts";
export * from "./actions/segments.ts";
export * from "./actions/sliders.ts";
export { explainMiss, listMatches, match, pointOfMatch, setTargetByMatch, setTargetByRef } from "./actions/targets.ts";
export { inspectToggle, readToggle } from "./actions/toggles.ts";
export * from "./actions/typing.ts";
export * from "./destinations.ts";
export { showsSignIn } from "./forms.ts";
export { growth, nextChange } from "./mutations.ts";
export { end, loadEvent, restartWatch, settle } from "./settle.ts";
export { listControls } from "./snapshot/control-list.ts";
export { visibleHtml } from "./snapshot/html.ts";
export { redact, unredact } from "./snapshot/redact.ts";
export { setRestyleCount } from "./snapshot/refs.ts";
export { visibleText } from "./snapshot/visible-text.ts";
export * from "./table/index.ts";
export { nextFrame } from "./wait.ts";
export { warmUp } from "./warm-up.ts";

/** Information about a node that only the DevTools protocol can see. */
export type NodeInfo = { listeners: string[] } | { frameId: string } | "closed-root";

export type FrameSnapshot = FrameText & { title: string; modal: boolean; undrawn?: string };

export interface SnapshotOptions {
  /** Only the target's region. */
  region?: boolean;
  /** With every link's address. */
  links?: boolean;
  /** The last call found too few refs reserved, and its scan is still new. */
  retry?: boolean;
}

const frameElements = new Map<string, Element>();

export function setNodeInfo(infos: NodeInfo[], ...nodes: unknown[]): void {
  infos.forEach((info, at) => {
    const given = nodes[at];
    const node = given === document ? document.documentElement : given;
    if (node instanceof ShadowRoot) closedRoots.set(node.host, node);
    if (!(node instanceof Element) || info === "closed-root") return;
    if ("listeners" in info) listeners.set(node, info.listeners);
    else {
      frameIds.set(node, info.frameId);
      frameElements.set(info.frameId, node);
    }
  });
  recordChange();
}

/** Says how many new refs the frame needs, and gives its text if that many are reserved. */
export async function snapshot(
  firstRef: number,
  reserved: number,
  { region, links, retry }: SnapshotOptions,
): Promise<{ needed: number; snapshot?: FrameSnapshot }> {
  let scan = retry ? lastScan() : freshScan();
  if (isEnablingSemantics()) scan = await semanticsArrival().then(rescan);
  const needed = countWithoutRefs(scan);
  if (needed > reserved) return { needed };
  assignRefs(scan, firstRef);
  return {
    needed,
    snapshot: {
      ...renderScan(scan, links, region ? regionOf(scan, getTarget("target")) : undefined),
      title: document.title,
      modal: scan.modal,
      undrawn: undrawnNote(scan.controls.flatMap(({ role, element }) => (role === "scrollable" ? element : []))),
    },
  };
}

/** For each native list whose further options hold the text, its ref and those options. */
export const findUnlistedOptions = (text: string): { ref: string; options: string[] }[] =>
  currentScan().controls.flatMap(({ element }) => {
    const found = element instanceof HTMLSelectElement ? unlistedOptions(element, text) : [];
    return found.length > 0 ? { ref: `[e${refEntryOf(element)?.ref}]`, options: found } : [];
  });

export const visibleFrameIds = (): string[] =>
  currentScan().items.flatMap((item) => (item.kind === "frame" && frameIds.get(item.element)) || []);

export function begin(start: ActionStart): ReturnType<typeof beginAction> {
  // A dialog may have kept the last action from ending its watch.
  pressResult();
  return beginAction(start);
}

export const title = (): string => document.title;

export function hasText(text: string): boolean {
  const { items, controls } = rescan();
  const words = items.map((item) =>
    item.kind === "text" ? item.text : item.kind === "control" ? ` ${item.words || item.name} ` : " ",
  );
  const wanted = normalizeName(text);
  return (
    normalizeName(`${words.join("")} .`).includes(wanted) || controls.some(({ name }) => normalizeName(name) === wanted)
  );
}

export const pointInParentFrame = (frameId: string, point: Point) => pointOverFrame(frameElements.get(frameId), point);

export function describeAt(point: Point): string | undefined {
  currentScan();
  const element = elementAt(point);
  return element && describe(element);
}
