import type { TextItem } from "./types.ts";

/** What stands first in a line, and gives its place on the screen. */
export type Anchor = TextItem | { element: Element };

const RUN = 32;
/** At each end of a page, where fixed bars are put, every line is measured. */
const MEASURED_LINES = 300;
/** Measuring one character takes as long as its text is, so a line of a longer text is placed by estimate. */
const MEASURED_CHARS = 20_000;

const range = new Range();

function rectOf(anchor: Anchor, longTexts: Map<Node, DOMRect>): DOMRect {
  if ("element" in anchor) return anchor.element.getBoundingClientRect();
  const { node, offset } = anchor;
  if (!(node instanceof Text)) return (node as Element).getBoundingClientRect();
  range.selectNodeContents(node);
  if (offset !== undefined && node.length > MEASURED_CHARS) {
    const whole = longTexts.get(node) ?? range.getBoundingClientRect();
    longTexts.set(node, whole);
    return new DOMRect(whole.x, whole.y + (whole.height * offset) / node.length, whole.width, 1);
  }
  if (offset !== undefined) {
    range.setStart(node, offset);
    range.setEnd(node, Math.min(offset + 1, node.length));
  }
  return range.getBoundingClientRect();
}

/** On a huge page, a run of lines that starts and ends on one side of the viewport is skipped unmeasured. */
export function linesInViewport(anchors: Anchor[], inDialog: Set<number>): number[] {
  const longTexts = new Map<Node, DOMRect>();
  const side = (line: number): number => {
    const { top, bottom, left, right } = rectOf(anchors[line] as Anchor, longTexts);
    if (bottom <= 0 || right <= 0) return -1;
    return top >= innerHeight || left >= innerWidth ? 1 : 0;
  };
  const found: number[] = [];
  for (let start = 0; start < anchors.length; start += RUN) {
    const last = Math.min(start + RUN, anchors.length) - 1;
    const mayBeFixed = start < MEASURED_LINES || last >= anchors.length - MEASURED_LINES;
    const skipped = !mayBeFixed && side(start) * side(last) === 1;
    for (let line = start; line <= last; line++)
      if ((!skipped || inDialog.has(line)) && side(line) === 0) found.push(line);
  }
  return found;
}
