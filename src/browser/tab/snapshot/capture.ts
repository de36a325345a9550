import { clip } from "../../../core/page-text.ts";
import { tokensOf } from "../../../core/tokens.ts";
import type { FrameSnapshot, SnapshotOptions } from "../../page/api.ts";
import { discover } from "../discover.ts";
import { DocumentGone } from "../errors.ts";
import type { Frame } from "../frame.ts";
import type { Tab } from "../tab.ts";

/** A longer line is wrapped, so that any line fits in a snapshot. */
const LINE_TOKENS = 500;
const ATTEMPTS = 5;
/** Refs reserved for the main frame. Child frames run in parallel and cannot return unused refs, so they ask first. */
const SPARE_REFS = 500;
const SMALL_CHARS = 10_000;

export const MODAL_NOTE = "(The rest of the page is behind this modal dialog.)";

export interface SnapshotScope {
  /** Only the region of this frame's target. */
  region?: Frame;
  /** With every link's address. */
  links?: boolean;
}

export interface SnapshotLine {
  text: string;
  inViewport: boolean;
  inDialog: boolean;
  /** A note that a grid has more rows than it draws. It is included whichever part of the page is shown. */
  isUndrawnNote?: boolean;
}

/** All of a tab as lines, with its frames in place and its secrets masked. */
export interface PageText {
  url: string;
  title: string;
  lines: SnapshotLine[];
}

function wrap(text: string): string[] {
  if (text.length < LINE_TOKENS / 2 || tokensOf(text) <= LINE_TOKENS) return [text];
  const middle = text.length >> 1;
  // At a space, but not one between a ref and its name.
  const gap = /(?<!\[e\d+\](?: \w+)?) (?![^"[]{0,120}" )|\\n/g;
  gap.lastIndex = middle;
  const found = gap.exec(text)?.index ?? text.length;
  const cut = found < middle * 1.5 ? found : middle + Number(!text.slice(0, middle).isWellFormed());
  return [...wrap(text.slice(0, cut)), ...wrap(text.slice(cut).trimStart())];
}

/** Refs are set aside before the page numbers anything, so that none is used twice even if its answer is lost. */
async function show(
  tab: Tab,
  frame: Frame,
  options: SnapshotOptions,
  setAside = frame.parent ? 0 : SPARE_REFS,
): Promise<FrameSnapshot> {
  const { refs } = tab.owner;
  const first = refs.next;
  refs.next += setAside;
  const run: [number, number] = [first, refs.next];
  frame.refs.push(run);
  const { needed, snapshot: shown } = await frame.call("snapshot", first, setAside, options);
  run[1] = shown ? first + needed : first;
  if (run[1] === first) frame.refs = frame.refs.filter((other) => other !== run);
  if (refs.next === first + setAside) refs.next = run[1];
  return shown ?? (await show(tab, frame, { ...options, retry: true }, needed));
}

async function frameLines(
  tab: Tab,
  frame: Frame,
  mask: (text: string) => string,
  options: SnapshotOptions,
): Promise<SnapshotLine[]> {
  // Discovery seldom has news of a page that was seen before, so the walk need not wait for it.
  const [added, early] = await Promise.all([discover(frame), frame.small ? show(tab, frame, options) : undefined]);
  const shown = early && !added ? early : await show(tab, frame, options);
  if (!options.region) frame.small = shown.text.length < SMALL_CHARS;
  if (!frame.parent) tab.title = shown.title;

  const children = new Map(
    await Promise.all(
      shown.frames.map(async ({ line, id }) => {
        const child = tab.frames.get(id);
        const inner =
          child && (await tab.frames.ifResponsive(child, () => frameLines(tab, child, mask, { links: options.links })));
        return [line, inner ?? [{ text: "(not responding)", inViewport: true, inDialog: false }]] as const;
      }),
    ),
  );
  const visible = new Set(shown.inViewport);
  const ofDialog = new Set(shown.inDialog);
  const lines: SnapshotLine[] = [];
  (shown.text ? mask(shown.text).split("\n") : []).forEach((whole, at) => {
    const inViewport = visible.has(at);
    const inDialog = ofDialog.has(at);
    const inner = children.get(at);
    if (inner?.length === 0) return;
    // The rest of a very long value must not crowd out what stands beside it.
    for (const [piece, text] of wrap(whole).entries())
      lines.push({ text, inViewport: inViewport && piece < 2, inDialog });
    for (const line of inner ?? []) {
      lines.push({
        ...line,
        text: `  ${line.text}`,
        inViewport: inViewport && line.inViewport,
        inDialog: inDialog || line.inDialog,
      });
    }
  });
  if (shown.undrawn) lines.push({ text: shown.undrawn, inViewport: true, inDialog: false, isUndrawnNote: true });
  if (shown.modal && !options.region) lines.push({ text: MODAL_NOTE, inViewport: true, inDialog: true });
  return lines;
}

export async function capture(
  tab: Tab,
  mask: (text: string) => string,
  { region, links }: SnapshotScope = {},
): Promise<PageText> {
  for (let attempt = 1; ; attempt++) {
    try {
      const lines = await frameLines(tab, region ?? tab.frames.main, mask, { region: region !== undefined, links });
      return { url: mask(tab.url), title: mask(tab.title), lines };
    } catch (error) {
      if (!(error instanceof DocumentGone) || attempt === ATTEMPTS) throw error;
    }
  }
}

/** The page for a search: the line of a native list also has its further options that hold the text. */
export async function captureFor(
  wanted: string,
  tab: Tab,
  mask: (text: string) => string,
  region?: Frame,
): Promise<PageText> {
  const page = await capture(tab, mask, { region, links: true });
  if (!page.lines.some(({ text }) => text.includes("(options: "))) return page;
  const shown = tab.frames.all.filter(({ refs }) => refs.length > 0);
  const answers = await tab.frames.inEach((frame) => frame.call("findUnlistedOptions", wanted), shown);
  for (const { ref, options } of answers.flatMap((lists) => lists ?? [])) {
    const line = page.lines.find(({ text }) => text.includes(ref));
    if (line) line.text += ` (among its further options: ${clip(mask(options.join(", ")), LINE_TOKENS)})`;
  }
  return page;
}
