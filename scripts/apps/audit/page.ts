// Runs in each frame beside Errand's own agent, and checks its snapshot against the browser.
import "../../../src/browser/page/injected.ts";
import { findMatches } from "../../../src/browser/page/actions/match.ts";
import { setTarget } from "../../../src/browser/page/actions/targets.ts";
import { elementAt, isWithin, selfAndAncestors } from "../../../src/browser/page/dom.ts";
import { editorAround, editorOf } from "../../../src/browser/page/snapshot/editors.ts";
import { NAMING_PASSES, VARIANT_PASSES, WALK_PASSES } from "../../../src/browser/page/snapshot/passes.ts";
import { currentScan, rescan } from "../../../src/browser/page/snapshot/refs.ts";
import { nameLine, renderScan } from "../../../src/browser/page/snapshot/render.ts";
import { scanPage } from "../../../src/browser/page/snapshot/scan.ts";
import type { Control } from "../../../src/browser/page/snapshot/types.ts";
import type { Difference, PageAudit } from "./report.ts";

/** Each target costs a search of the whole page. */
const TRIED_TARGETS = 150;
const SHARES = [0.5, 0.1, 0.9];

function hitsAsScrolled(element: Element): (Element | undefined)[] {
  const rects = [element, ...element.children].flatMap((part) => [...part.getClientRects()]);
  return rects
    .filter(({ width, height }) => width > 1 && height > 1)
    .slice(0, 4)
    .flatMap(({ x, y, width, height }) =>
      SHARES.flatMap((down) => SHARES.map((across) => elementAt({ x: x + width * across, y: y + height * down }))),
    );
}

/** What Chromium hits at points of the element, scrolled into view if need be. */
function hitsOn(element: Element): (Element | undefined)[] {
  const hits = hitsAsScrolled(element);
  if (hits.some((hit) => isWithin(hit, element))) return hits;
  const panes = selfAndAncestors(element).map((pane) => ({ pane, left: pane.scrollLeft, top: pane.scrollTop }));
  element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
  // A script can scroll a box that hides its overflow, but a person cannot.
  for (const { pane, left, top } of panes) {
    const { width, height } = pane.getBoundingClientRect();
    if (Math.min(width, height) <= 1) pane.scrollTo({ left, top, behavior: "instant" });
  }
  const scrolled = hitsAsScrolled(element);
  for (const { pane, left, top } of panes) pane.scrollTo({ left, top, behavior: "instant" });
  return scrolled;
}

const isHit = (element: Element): boolean => hitsOn(element).some((hit) => isWithin(hit, element));

/** Why something that Chromium calls a control, and hits, is rightly not listed. */
function whyLeftOut(element: Element, listed: Set<Element>): string | undefined {
  if (!element.checkVisibility({ opacityProperty: true })) return "transparent";
  if (editorAround(element)) return "part of a code editor";
  if (listed.has(element.closest("select") ?? element)) return "an option of a listed select";
  const host = (element.getRootNode() as ShadowRoot).host;
  if (host?.matches("input, video, audio")) return "drawn by the browser within a native control";
  if (element.matches('[role="combobox"] > [aria-readonly="true"]')) return "the value of a listed dropdown";
  if (currentScan().controls.some(({ hiddenField }) => hiddenField === element)) return "its widget is listed";
  return undefined;
}

/** Why something that Chromium does not hit is rightly listed. */
function whyListed({ element, role, onHover }: Control): string | undefined {
  if (onHover) return "shown when its row is hovered";
  if (role === "listbox" && !element.textContent.trim()) return "an empty list";
  if (element.matches("area") || editorOf(element)) return "has no box of its own";
  const drawn = [...((element as HTMLInputElement).labels ?? []), ...selfAndAncestors(element).slice(1, 4)];
  if (element.matches("input, select, textarea") && drawn.some(isHit)) return "worked through its label or wrapper";
  if (getComputedStyle(element).pointerEvents === "none") return "drawn, but takes no pointer now";
  const isSlide = (at: Element): boolean => (at as HTMLElement).style.transform.includes("translate");
  if (selfAndAncestors(element).some(isSlide))
    return "a carousel's slide, which the snapshot shows though it is moved aside";
  const isCover = (hit: Element | undefined): boolean => hit !== undefined && !isWithin(element, hit);
  return hitsOn(element).some(isCover) ? "under another layer" : undefined;
}

/** The target that steps and errors print for a control must find that control. */
function targetWorks({ element }: Control): boolean {
  const { index = 0, count, ...query } = setTarget("other", element).again ?? { name: "" };
  const { elements } = findMatches({ ...query, purpose: "click" });
  return elements.length === count && elements[index] === element;
}

/** For each pass without which the snapshot would be another, the first line that it changes. */
function passesThatMatter(): PageAudit["passes"] {
  const lines = (): string[] => [
    ...renderScan(scanPage())
      .text.replace(/\[e\w+\] /g, "")
      .split("\n"),
    "(the end)",
  ];
  const whole = lines();
  const tables: Record<string, unknown>[] = [WALK_PASSES, NAMING_PASSES, VARIANT_PASSES];
  const entries = tables.flatMap((table) =>
    Object.entries(table).map(([name, pass]) => {
      table[name] = () => undefined;
      const without = lines();
      table[name] = pass;
      return [name, whole.find((line, at) => line !== without[at]) ?? null];
    }),
  );
  return Object.fromEntries(entries);
}

const markupOf = (element: Element): string => element.outerHTML.replace(/\s+/g, " ").slice(0, 200);

/** Pages that differ only in their data are audited once. */
function shapeOf(): string {
  const kinds = rescan().controls.map(({ role, element }) => `${role} ${element.localName} ${element.classList[0]}`);
  return `${location.pathname.replace(/\d+/g, "")} ${[...new Set(kinds)].sort()}`;
}

/** `accessible` are the nodes that have a control's role in Chromium's accessibility tree. */
function audit(...accessible: unknown[]): PageAudit {
  const { controls } = rescan();
  const listed = new Set(controls.map(({ element }) => element));
  const differences: Difference[] = [];
  for (const element of accessible) {
    if (element instanceof Element && !listed.has(element) && isHit(element))
      differences.push({ kind: "not listed", what: markupOf(element), why: whyLeftOut(element, listed) });
  }
  for (const control of controls) {
    const what = `${nameLine(control)} ${markupOf(control.element)}`;
    if (!isHit(control.element)) differences.push({ kind: "not hit", what, why: whyListed(control) });
  }
  const tried = controls.filter((_, at) => at % Math.ceil(controls.length / TRIED_TARGETS) === 0);
  for (const control of tried) {
    const what = `${JSON.stringify(setTarget("other", control.element).again)} ${markupOf(control.element)}`;
    if (!targetWorks(control)) differences.push({ kind: "target fails", what });
  }
  return {
    url: location.href,
    controls: controls.length,
    targets: tried.length,
    differences,
    passes: passesThatMatter(),
  };
}

Object.assign(globalThis, { errandAudit: { shapeOf, audit } });
