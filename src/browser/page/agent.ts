// The entry of the isolated world: all that a tab can ask of one frame.
import { aim, aimNear, aimThrough, isHovered } from "./act/aim.ts";
import * as clipboard from "./act/clipboard.ts";
import * as fields from "./act/fields.ts";
import * as files from "./act/files.ts";
import type { Point } from "./act/geometry.ts";
import { pressVerdict } from "./act/guard.ts";
import { describe, Gone, held, holdMatch, holdRef, listMatches, match } from "./act/held.ts";
import { clickVerdict } from "./act/missed-click.ts";
import * as options from "./act/options.ts";
import * as scrolling from "./act/scroll.ts";
import { growthCount, nextChange, noteChange } from "./changes.ts";
import { closedRoots, elementAt, frameIds, listeners, loosely, Refusal } from "./dom.ts";
import { conceal, reveal } from "./see/conceal.ts";
import { visibleHtml } from "./see/html.ts";
import { countWithoutRefs, currentScan, freshScan, giveRefs, identityOf, rescan } from "./see/identity.ts";
import { type FrameText, layOut } from "./see/lines.ts";
import { unlistedOptions } from "./see/states.ts";
import { begin, end, settle } from "./settle.ts";
import { nextFrame } from "./wait.ts";
import { warmUp } from "./warm-up.ts";

/** A fact about a node that only the DevTools protocol can see. */
export type Fact = { listeners: string[] } | { frameId: string } | "closed-root";

export type Shown = FrameText & { title: string; modal: boolean };

export type Reply = { value: unknown } | { refusal: string; gone: boolean };

const frameElements = new Map<string, Element>();

const methods = {
  ...clipboard,
  ...fields,
  ...files,
  ...options,
  ...scrolling,
  aim,
  aimNear,
  isHovered,
  conceal,
  end,
  growthCount,
  holdMatch,
  holdRef,
  listMatches,
  match,
  nextChange,
  nextFrame,
  reveal,
  clickVerdict,
  pressVerdict,
  warmUp,
  settle,
  visibleHtml,

  learn(facts: Fact[], ...nodes: unknown[]): void {
    facts.forEach((fact, at) => {
      const given = nodes[at];
      const node = given === document ? document.documentElement : given;
      if (node instanceof ShadowRoot) closedRoots.set(node.host, node);
      if (!(node instanceof Element) || fact === "closed-root") return;
      if ("listeners" in fact) listeners.set(node, fact.listeners);
      else {
        frameIds.set(node, fact.frameId);
        frameElements.set(fact.frameId, node);
      }
    });
    noteChange();
  },

  /** Says how many new refs the frame needs, and gives its text if that many have been set aside. */
  show(firstRef: number, setAside: number): { needed: number; shown?: Shown } {
    const scan = freshScan();
    const needed = countWithoutRefs(scan);
    if (needed > setAside) return { needed };
    giveRefs(scan, firstRef);
    return { needed, shown: { ...layOut(scan), title: document.title, modal: scan.modal } };
  },

  /** For each native list whose further options hold the text, its ref and those options. */
  furtherOptions: (text: string): { ref: string; options: string[] }[] =>
    currentScan().controls.flatMap(({ element }) => {
      const found = element instanceof HTMLSelectElement ? unlistedOptions(element, text) : [];
      return found.length > 0 ? { ref: `[e${identityOf(element)?.ref}]`, options: found } : [];
    }),

  shownFrames: (): string[] =>
    currentScan().items.flatMap((item) => (item.kind === "frame" && frameIds.get(item.element)) || []),

  begin(): void {
    // A dialog may have kept the last action from ending its watch.
    pressVerdict();
    begin();
  },

  title: (): string => document.title,

  shows(text: string): boolean {
    const { items, controls } = rescan();
    const words = items.map((item) =>
      item.kind === "words" ? item.text : item.kind === "control" ? ` ${item.words || item.name} ` : " ",
    );
    const wanted = loosely(text);
    return loosely(`${words.join("")} .`).includes(wanted) || controls.some(({ name }) => loosely(name) === wanted);
  },

  aimThrough: (frameId: string, point: Point) => aimThrough(frameElements.get(frameId), point),

  describeAt(point: Point): string | undefined {
    currentScan();
    const element = elementAt(point);
    return element && describe(element);
  },
};

export type Agent = typeof methods;

async function call(name: keyof Agent, ...args: unknown[]): Promise<Reply> {
  try {
    return { value: await (methods[name] as (...given: unknown[]) => unknown)(...args) };
  } catch (error) {
    if (error instanceof Refusal) return { refusal: error.message, gone: error instanceof Gone };
    throw error;
  }
}

Object.assign(globalThis, { errand: { call, held } });
