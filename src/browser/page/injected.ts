// The entry of the isolated world: all that a tab can ask of one frame.

import { findClickPoint, hoverPointNear, isHovered, pointInParentFrame } from "./actions/click-point.ts";
import * as clipboard from "./actions/clipboard.ts";
import * as codeBoxes from "./actions/code-boxes.ts";
import * as lists from "./actions/custom-lists.ts";
import * as downloads from "./actions/download.ts";
import * as fields from "./actions/fields.ts";
import * as files from "./actions/files.ts";
import { checkValue } from "./actions/filled-values.ts";
import type { Point } from "./actions/geometry.ts";
import { pressResult } from "./actions/hit-target.ts";
import { clickResult } from "./actions/missed-click.ts";
import * as options from "./actions/options.ts";
import * as reveal from "./actions/reveal.ts";
import * as scrolling from "./actions/scroll.ts";
import {
  describe,
  explainMiss,
  getTarget,
  listMatches,
  match,
  setTargetByMatch,
  setTargetByRef,
  TargetDetached,
} from "./actions/targets.ts";
import { inspectToggle, readToggle } from "./actions/toggles.ts";
import * as typing from "./actions/typing.ts";
import { ActionError, closedRoots, elementAt, frameIds, listeners, normalizeName } from "./dom.ts";
import { growth, nextChange, recordChange } from "./mutations.ts";
import { begin, end, settle } from "./settle.ts";
import { isEnablingSemantics, semanticsArrival } from "./snapshot/flutter.ts";
import { visibleHtml } from "./snapshot/html.ts";
import { redact, unredact } from "./snapshot/redact.ts";
import {
  assignRefs,
  countWithoutRefs,
  currentScan,
  freshScan,
  lastScan,
  refEntryOf,
  rescan,
  setRestyleCount,
} from "./snapshot/refs.ts";
import { regionOf } from "./snapshot/region.ts";
import { type FrameText, renderScan } from "./snapshot/render.ts";
import { unlistedOptions } from "./snapshot/states.ts";
import { visibleText } from "./snapshot/visible-text.ts";
import * as tables from "./table/index.ts";
import { undrawnNote } from "./table/undrawn.ts";
import { nextFrame } from "./wait.ts";
import { warmUp } from "./warm-up.ts";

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

export type PageReply = { value: unknown } | { refusal: string; gone: boolean };

const frameElements = new Map<string, Element>();

const methods = {
  ...clipboard,
  ...codeBoxes,
  ...typing,
  checkValue,
  ...downloads,
  ...fields,
  ...files,
  ...options,
  ...lists,
  inspectToggle,
  readToggle,
  ...reveal,
  ...scrolling,
  ...tables,
  findClickPoint,
  hoverPointNear,
  isHovered,
  redact,
  end,
  growth,
  setRestyleCount,
  setTargetByMatch,
  setTargetByRef,
  listMatches,
  explainMiss,
  match,
  nextChange,
  nextFrame,
  unredact,
  clickResult,
  pressResult,
  warmUp,
  settle,
  visibleHtml,
  visibleText,

  setNodeInfo(infos: NodeInfo[], ...nodes: unknown[]): void {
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
  },

  /** Says how many new refs the frame needs, and gives its text if that many are reserved. */
  async snapshot(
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
  },

  /** For each native list whose further options hold the text, its ref and those options. */
  findUnlistedOptions: (text: string): { ref: string; options: string[] }[] =>
    currentScan().controls.flatMap(({ element }) => {
      const found = element instanceof HTMLSelectElement ? unlistedOptions(element, text) : [];
      return found.length > 0 ? { ref: `[e${refEntryOf(element)?.ref}]`, options: found } : [];
    }),

  visibleFrameIds: (): string[] =>
    currentScan().items.flatMap((item) => (item.kind === "frame" && frameIds.get(item.element)) || []),

  begin(passive?: boolean): void {
    // A dialog may have kept the last action from ending its watch.
    pressResult();
    begin(passive);
  },

  title: (): string => document.title,

  hasText(text: string): boolean {
    const { items, controls } = rescan();
    const words = items.map((item) =>
      item.kind === "text" ? item.text : item.kind === "control" ? ` ${item.words || item.name} ` : " ",
    );
    const wanted = normalizeName(text);
    return (
      normalizeName(`${words.join("")} .`).includes(wanted) ||
      controls.some(({ name }) => normalizeName(name) === wanted)
    );
  },

  pointInParentFrame: (frameId: string, point: Point) => pointInParentFrame(frameElements.get(frameId), point),

  describeAt(point: Point): string | undefined {
    currentScan();
    const element = elementAt(point);
    return element && describe(element);
  },
};

export type PageApi = typeof methods;

async function call(name: keyof PageApi, ...args: unknown[]): Promise<PageReply> {
  try {
    return { value: await (methods[name] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (error instanceof ActionError) return { refusal: error.message, gone: error instanceof TargetDetached };
    throw error;
  }
}

Object.assign(globalThis, { errand: { call, getTarget } });
