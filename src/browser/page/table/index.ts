// What the tab asks of a frame while it reads a table.
import { dispatchChange } from "../actions/fields.ts";
import { findMatches, type Query } from "../actions/match.ts";
import { getTarget, lastTarget, type ResolvedTarget, setTarget } from "../actions/targets.ts";
import { ActionError, clean, isRendered, selfAndAncestors } from "../dom.ts";
import { currentScan } from "../snapshot/refs.ts";
import { best, type Candidate, candidateAt, findBySignature, findCandidates, namedBy, TABLE } from "./find.ts";
import { Grid } from "./grid.ts";
import { findPager, isOff } from "./pager.ts";
import { findPositions, type Position } from "./position.ts";
import { pageScroller, scrollTo } from "./scroller.ts";
import { boxOf, type TableCell } from "./source.ts";
import { distanceFrom, surroundingsOf } from "./surroundings.ts";
import { Sweep } from "./sweep.ts";
import type { Pause, PauseResult } from "./viewport.ts";

/** Finds the same table on another page. */
export interface TableIdentity {
  signature: string;
  /** Among those with that signature. */
  place: number;
  score: number;
}

export interface TableSlice {
  rows: [key: number, cell: TableCell][][];
  names: [key: number, name: string][];
  /** It grows as it is scrolled, and names no total. */
  isEndless: boolean;
  /** Absent at the end of the page. */
  pause?: Pause;
  /** Why that is not the end of its rows. */
  problem?: string;
}

export interface TableFacts {
  declaredRows?: number;
  blankRows: number;
  /** Where this page stands among the list's pages, if the page says so. */
  position?: Position;
  /** The page's words for the number of rows. */
  total?: Position;
  /** The name of a control that seems to lead on. */
  next?: string;
  hasBack: boolean;
  /** Whether those controls are a pager's. If not, they are only ever named. */
  isCertain: boolean;
}

let sweep: Sweep | undefined;
let steps: ReturnType<Sweep["run"]> | undefined;
let clickedNext: Element | undefined;
let scrolledBefore: [Element, ScrollToOptions][] = [];

function current(): Sweep {
  if (sweep) return sweep;
  throw new ActionError("The page changed while its table was being read.");
}

function choose(chosen: Candidate | undefined): TableIdentity | undefined {
  if (!chosen) return undefined;
  const { source, score } = chosen;
  const { signature, root } = source;
  const panes = [pageScroller(), ...selfAndAncestors(source.rows().at(-1)?.element)];
  scrolledBefore = panes.map((pane) => [pane, { top: pane.scrollTop, left: pane.scrollLeft }]);
  [sweep, steps] = [new Sweep(source), undefined];
  const alike = findBySignature(signature);
  return {
    signature,
    score,
    place: Math.max(
      0,
      alike.findIndex((other) => other.root === root),
    ),
  };
}

/** A narrow list is more likely a sidebar than the page's content. */
function weighedByWidth(candidate: Candidate): Candidate {
  const { source, score } = candidate;
  const share = source instanceof Grid ? 1 : Math.min(1, (3 * boxOf(source.root).width) / innerWidth);
  return { ...candidate, score: score * Math.max(0.1, share ** 2) };
}

/** The one with this caption, or with none the one that holds the most. */
export function chooseTable(caption?: string): TableIdentity | undefined {
  if (caption) return choose(namedBy(caption));
  const chosen = best(findCandidates().flatMap((one) => (one.isDoubtful ? [] : weighedByWidth(one))));
  // Such a grid describes a few of its rows for screen readers. A lesser list must not pass for it.
  const drawn = document.querySelector(`canvas :is(${TABLE})`)?.closest("canvas");
  if (drawn && isRendered(drawn) && !(chosen?.source instanceof Grid)) {
    throw new ActionError(
      "The grid is drawn on a canvas, which cannot be read. Use the page's own export, if it has one.",
    );
  }
  return choose(chosen);
}

export const chooseTargetTable = (): TableIdentity | undefined => choose(candidateAt(getTarget("target")));

/** After a click on the next-page control: goes on where it was if those rows are still there, and else starts anew. */
export function continueTable({ signature, place }: TableIdentity, restart = false): "same" | "new" | "gone" {
  steps = undefined;
  if (!restart && sweep?.bookmark.isStillDrawn()) return "same";
  const alike = findBySignature(signature);
  const source =
    sweep?.source.root.isConnected && isRendered(sweep.source.root) ? sweep.source : (alike[place] ?? alike[0]);
  if (source) sweep = new Sweep(source);
  return source ? "new" : "gone";
}

export async function readTable(lastPause: PauseResult, isPaged: boolean): Promise<TableSlice> {
  const reading = current();
  steps ??= reading.run(isPaged);
  const step = await steps.next(lastPause);
  const rows = reading.rows.splice(0).map((cells) => [...cells]);
  const isEndless = reading.grew && rows.length > 0 && !reading.source.declaredRows?.();
  return {
    rows,
    names: [...reading.names],
    isEndless,
    ...(step.done ? { problem: step.value } : { pause: step.value }),
  };
}

/** `assumedPage` is for a pager that does not mark its current number. */
export function tableFacts(assumedPage: number): TableFacts {
  const { source, blanks } = current();
  const belongs = surroundingsOf(source);
  const stated = findPositions(belongs)
    .sort(([a], [b]) => distanceFrom(source.root, a) - distanceFrom(source.root, b))
    .map(([, position]) => position);
  const position = stated.find(({ isLast }) => isLast !== undefined);
  const total = position?.total === undefined ? stated.find(({ total }) => total !== undefined) : position;
  const hasMore = position !== undefined || (total?.total ?? 0) > source.rows().length;
  const { next, back, page, isCertain } = findPager(belongs, assumedPage, hasMore);
  const numbered = page ? { text: `page ${page}`, isFirst: page === 1, isLast: next ? undefined : true } : undefined;
  const name =
    next && (currentScan().controls.find(({ element }) => element === next)?.name || clean(next.textContent) || "Next");
  return {
    declaredRows: source.declaredRows?.(),
    blankRows: blanks,
    position: position ?? numbered,
    total,
    next: name,
    isCertain,
    hasBack: back !== undefined,
  };
}

/** Holds a control of the list's own pager. */
export function setPagerTarget(direction: "next" | "back", assumedPage: number): ResolvedTarget | "gone" {
  const control = findPager(surroundingsOf(current().source), assumedPage)[direction];
  currentScan();
  return control ? setTarget("other", control) : "gone";
}

/** An option of a native list cannot be clicked. Says whether the pager's control was one. */
export function choosePagerOption(): boolean {
  const option = lastTarget("other");
  if (!(option instanceof HTMLOptionElement)) return false;
  option.selected = true;
  dispatchChange(option.closest("select") as HTMLSelectElement);
  return true;
}

/** Holds the match that is nearest to the table, since many pages have a pager above it and another below. */
export function setNextTarget(query: Query & { nth?: number }): ResolvedTarget | "off" | "gone" {
  const { source } = current();
  const { elements } = findMatches(query);
  const matches = elements.length > 1 && query.nth ? elements.slice(query.nth - 1, query.nth) : elements;
  const [nearest] = matches.toSorted((a, b) => distanceFrom(source.root, a) - distanceFrom(source.root, b));
  // Its name may hold a count, as in "Load 20 more".
  const before = lastTarget("other");
  const control =
    nearest ?? (clickedNext && before === clickedNext && before.isConnected && isRendered(before) ? before : undefined);
  if (!control) return "gone";
  clickedNext = control;
  const isControl = currentScan().controls.some(({ element }) => element.contains(control));
  return isOff(control) || !isControl ? "off" : setTarget("other", control);
}

export const isTableHovered = (): boolean => current().source.root.matches(":hover");

/** Leaves the page scrolled as it was found. */
export function endTable(): void {
  for (const [pane, position] of scrolledBefore.splice(0)) scrollTo(pane, position);
  sweep = steps = clickedNext = undefined;
}
