/** A run of text as PDF.js gives it. */
export interface TextRun {
  str: string;
  dir: string;
  width: number;
  /** Its matrix on the page, where y grows upwards. */
  transform: number[];
  hasEOL: boolean;
}

/** A run's place, measured along and across the direction in which it is written. */
interface Placed {
  text: string;
  left: number;
  right: number;
  y: number;
  size: number;
}

const PROSE_CHARS = 25;
const MIN_PROSE_LINES = 4;
const MAX_LINE_CHARS = 300;

const angleOf = ({ transform: [a = 1, b = 0] }: TextRun): number => Math.round(Math.atan2(b, a) * 10) / 10;

function place({ str, width, transform: [a = 1, b = 0, c = 0, d = 1, x = 0, y = 0] }: TextRun): Placed {
  const scale = Math.hypot(a, b) || 1;
  const left = (x * a + y * b) / scale;
  return { text: str, left, right: left + width, y: (y * a - x * b) / scale, size: Math.hypot(c, d) };
}

/** Raised and lowered letters belong to their line, unless they stand below other text of it. */
function isOnLine(run: Placed, line: Placed[]): boolean {
  const largest = line.reduce((a, b) => (b.size > a.size ? b : a));
  const isAbove = ({ left, right, y }: Placed): boolean =>
    y - run.y > run.size / 2 && left < run.right - 1 && right > run.left + 1;
  return largest.y - run.y < 0.6 * Math.max(largest.size, run.size) && !line.some(isAbove);
}

/** From the top down, each as its cells: runs that are less than a letter's height apart are one cell. */
function linesOf(runs: Placed[]): Placed[][] {
  const lines: Placed[][] = [];
  for (const run of runs.sort((a, b) => b.y - a.y)) {
    const line = lines.at(-1);
    if (line && isOnLine(run, line)) line.push(run);
    else lines.push([run]);
  }
  return lines.map((line) => {
    const cells: Placed[] = [];
    for (const run of line.sort((a, b) => a.left - b.left)) {
      const cell = cells.at(-1);
      if (!cell || run.left - cell.right > run.size) cells.push(run);
      else {
        cell.text += run.left - cell.right > run.size / 10 ? ` ${run.text}` : run.text;
        cell.right = run.right;
      }
    }
    return cells;
  });
}

/** An article's columns are read one after the other. Unlike a table's cells, their lines start in mid-sentence. */
function hasProseColumns(lines: Placed[][]): boolean {
  const split = lines.filter((cells) => cells.length > 1);
  const isProse = ({ text }: Placed): boolean => text.length > PROSE_CHARS && /^\p{Ll}+,? /u.test(text);
  const prose = split.filter((cells) => cells.filter(isProse).length > 1);
  return prose.length >= Math.max(MIN_PROSE_LINES, split.length / 4);
}

/** Pads the cells with spaces so that they stand under their headers, as on the page. */
function render(lines: Placed[][]): string {
  const cells = lines.flat();
  const margin = cells.reduce((least, { left }) => Math.min(least, left), Number.POSITIVE_INFINITY);
  const widths = cells.map(({ left, right, text }) => (right - left) / text.length).sort((a, b) => a - b);
  const charWidth = widths[widths.length >> 2] || 1;
  const append = (line: string, { left, text }: Placed): string =>
    (line && `${line}  `).padEnd(Math.min(MAX_LINE_CHARS, Math.round((left - margin) / charWidth))) + text;
  return lines.map((line) => line.reduce(append, "")).join("\n");
}

/** A page's text in reading order. A PDF may draw it in any order, such as a table column by column. */
export function layOut(runs: TextRun[]): string {
  const shown = runs.filter(({ str }) => str.trim());
  const blocks = [...Map.groupBy(shown, angleOf).values()].map((block) => linesOf(block.map(place)));
  const isLeftToRight = shown.filter(({ dir }) => dir === "ltr").length > shown.length / 2;
  if (isLeftToRight && !blocks.some(hasProseColumns)) return blocks.map(render).join("\n\n");
  return runs.map(({ str, hasEOL }) => (hasEOL ? `${str}\n` : str)).join("");
}
