import { invalidField } from "../../../core/error.ts";
import { clip } from "../../../core/page-text.ts";
import { fitting, tokensOf } from "../../../core/tokens.ts";
import type { PageText, SnapshotLine } from "./capture.ts";

/** With the line that says what happened, and the notices, a result stays within 2,500 tokens. */
export const SNAPSHOT_TOKENS = 2400;
const PART_TOKENS = 2150;
const OUTLINE_TOKENS = 350;
const FOOTER_TOKENS = 90;

export function headerOf({ title, url }: Pick<PageText, "title" | "url">): string {
  return `Page: ${title ? `${JSON.stringify(clip(title, 150))} ` : ""}${clip(url, 200)}`;
}

/** Where each of a long page's parts starts. */
function partStarts(lines: SnapshotLine[]): number[] {
  const starts = [0];
  let used = 0;
  lines.forEach(({ text }, at) => {
    const cost = tokensOf(text);
    used += cost;
    if (used <= PART_TOKENS) return;
    starts.push(at);
    used = cost;
  });
  return starts;
}

function partOf(starts: number[], line: number): number {
  return starts.findLastIndex((start) => start <= line) + 1;
}

function spread<T>(items: T[], count: number): T[] {
  return items.length <= count
    ? items
    : Array.from({ length: count }, (_, at) => items[Math.round((at * (items.length - 1)) / (count - 1))] as T);
}

/** The headings that are not shown, the higher ones first if there are too many; else how the parts begin. */
function outline(lines: SnapshotLine[], starts: number[], shown: (line: number) => boolean): string[] {
  const entry = (at: number): string =>
    `${clip((lines[at] as SnapshotLine).text.trim().replace(/\[e\d+\] (?:\w+ )?/g, ""), 60)} (page ${partOf(starts, at)})`;
  const levelOf = (at: number): number => /^\s*(#{1,6}) /.exec((lines[at] as SnapshotLine).text)?.[1]?.length ?? 9;
  let entries = [...lines.keys()].filter((at) => levelOf(at) <= 6 && !shown(at));
  for (let level = 5; level >= 1 && entries.length > 24; level--) {
    const higher = entries.filter((at) => levelOf(at) <= level);
    if (higher.length >= 5) entries = higher;
  }
  if (entries.length < 2)
    entries = [
      ...new Set([
        ...entries,
        ...spread(
          starts.filter((at) => !shown(at)),
          6,
        ),
      ]),
    ].sort((a, b) => a - b);
  for (let count = 24; ; count -= 4) {
    const picked = spread(entries, count).map(entry);
    const kept = fitting(picked, OUTLINE_TOKENS, tokensOf);
    if (count === 4 || kept.length === picked.length) return kept;
  }
}

/** Dialogs and alerts come first, then the viewport, then what follows it and what precedes it. */
function* byImportance(lines: SnapshotLine[]): Generator<number> {
  const inViewport = [...lines.keys()].filter((at) => lines[at]?.inViewport);
  yield* inViewport.filter((at) => lines[at]?.inDialog || lines[at]?.isUndrawnNote);
  yield* [...lines.keys()].filter((at) => lines[at]?.text.startsWith("alert: ")).slice(0, 3);
  yield* inViewport;
  // Bars that are fixed to the window are in the viewport wherever they are in the page, so the longest run counts.
  let [best, length, run] = [0, 0, 0];
  inViewport.forEach((at, index) => {
    run = at - (inViewport[index - 1] ?? -9) <= 3 ? run : 0;
    run += (lines[at] as SnapshotLine).text.length;
    if (run > length) [best, length] = [at, run];
  });
  for (let at = best; at < lines.length; at++) yield at;
  for (let at = best; at >= 0; at--) yield at;
}

export function fitsWhole(page: PageText, budget = SNAPSHOT_TOKENS): boolean {
  const texts = page.lines.values().map(({ text }) => text);
  return fitting(texts, budget - tokensOf(headerOf(page)), tokensOf).length === page.lines.length;
}

export function fullSnapshot(page: PageText): string {
  return [
    headerOf(page),
    ...(page.lines.length > 0 ? page.lines.map(({ text }) => text) : ["(The page is empty.)"]),
  ].join("\n");
}

/** The whole page if it fits; else the part at the viewport, and an outline of the rest. */
export function defaultSnapshot(page: PageText, budget = SNAPSHOT_TOKENS): string {
  if (fitsWhole(page, budget)) return fullSnapshot(page);
  const { lines } = page;
  const starts = partStarts(lines);
  const picked = new Set<number>();
  // An outline has a line for each heading, or else for each part.
  const entries = lines.filter(({ text }) => /^\s*#{1,6} /.test(text)).length + Math.min(starts.length, 6);
  const outlineTokens = Math.min(OUTLINE_TOKENS, entries * 25);
  let left = budget - tokensOf(headerOf(page)) - outlineTokens - FOOTER_TOKENS;
  for (const at of byImportance(lines)) {
    if (picked.has(at)) continue;
    left -= tokensOf((lines[at] as SnapshotLine).text) + (picked.has(at - 1) || picked.has(at + 1) ? 0 : 10);
    if (left < 0) break;
    picked.add(at);
  }
  const order = [...picked].sort((a, b) => a - b);
  const body = order.flatMap((at, index) => {
    const skipped = at - (order[index - 1] ?? -1) - 1;
    return [...(skipped > 0 ? [`… (${skipped} lines)`] : []), (lines[at] as SnapshotLine).text];
  });
  const how = `browser.snapshot gives more with find: TEXT or /regex/, target: REGION, page: 1 to ${starts.length}, or full: true`;
  const rest = fitting(
    outline(lines, starts, (at) => picked.has(at)),
    outlineTokens,
    tokensOf,
  );
  return [
    headerOf(page),
    ...body,
    `… Shown: ${picked.size} of ${lines.length} lines, at the viewport. ${how}. Outline of the rest:`,
    ...rest,
  ].join("\n");
}

/** One numbered part of the page, or several in a row. */
export function partSnapshot(page: PageText, part: number, count = 1): string {
  const starts = partStarts(page.lines);
  if (part > starts.length) throw invalidField("page", `there is no page ${part}; the last is ${starts.length}`);
  const last = Math.min(part + count - 1, starts.length);
  const next = last < starts.length ? `browser.snapshot with page: ${last + 1} goes on.` : "This is the end.";
  const snapshot = fullSnapshot({ ...page, lines: page.lines.slice(starts[part - 1], starts[last]) });
  return `${snapshot}\n… Page ${last > part ? `${part} to ${last}` : part} of ${starts.length}. ${next}`;
}

/** The lines that hold a text, each with its neighbours while there is room. */
export function findSnapshot(page: PageText, text: string, hits: number[]): string {
  const { lines } = page;
  const header = [headerOf(page), ...lines.flatMap((line) => (line.isUndrawnNote ? line.text : []))].join("\n");
  if (hits.length === 0) return `No line has ${JSON.stringify(text)}.\n${header}`;
  const starts = partStarts(lines);
  const reach = hits.length <= 10 ? 2 : Number(hits.length <= 30);
  const body: string[] = [];
  let [left, end, listed] = [PART_TOKENS, -1, 0];
  for (const hit of hits) {
    const isNear = (at: number): boolean => at === hit || (lines[at]?.text.length ?? 999) < 200;
    let [from, to] = [hit, hit];
    // A table row is complete by itself, so it needs no neighbouring lines.
    const room = lines[hit]?.text.includes(" | ") ? 0 : reach;
    while (hit - from < Math.min(room, 1) && isNear(from - 1)) from--;
    while (to - hit < room && isNear(to + 1)) to++;
    const gap = from > end + 1 || end < 0 ? [`… (page ${partOf(starts, hit)})`] : [];
    const added = [...gap, ...lines.slice(Math.max(from, end + 1), to + 1).map((line) => line.text)];
    left -= added.reduce((sum, line) => sum + tokensOf(line), 0);
    if (left < 0) break;
    body.push(...added);
    end = Math.max(end, to);
    listed++;
  }
  const more = listed < hits.length ? [`… ${hits.length - listed} more; look for a longer text.`] : [];
  return [
    `Found ${JSON.stringify(text)} in ${hits.length} ${hits.length === 1 ? "line" : "lines"}.`,
    header,
    ...body,
    ...more,
  ].join("\n");
}
