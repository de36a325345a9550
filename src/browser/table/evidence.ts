import type { TableFacts } from "../page/table/index.ts";
import type { Pages } from "./pages.ts";

interface Reading {
  /** What the first and the last page that were read say of themselves. */
  first: TableFacts;
  last: TableFacts;
  pages: Pages;
  blankRows: number;
}

/** Why the rows may not be all. They are if the first page was seen, the last was reached, and any stated total agrees. */
export function doubtAboutEnd({ first, last, pages, blankRows }: Reading): string | undefined {
  const { position, total = first.total, declaredRows = 0, next } = last;
  const count = pages.count + blankRows;
  if (first.position?.isFirst === false)
    return `It began after its first page, at ${JSON.stringify(first.position.text)}.`;
  if (position?.isLast === false) return `The page says ${JSON.stringify(position.text)}.`;
  // Pages may overlap. On a single page, a lower count that stands alone is more likely of something else.
  const mayHaveExtra = position?.total !== undefined || pages.all.length > 1;
  const hasExtra = mayHaveExtra && pages.recordCount > (total?.total ?? Number.POSITIVE_INFINITY);
  if (count < (total?.total ?? 0) || hasExtra) return `The page says ${JSON.stringify(total?.text)}.`;
  if (count < declaredRows) return `The grid says that it has ${declaredRows} rows.`;
  if (next && !position?.isLast) return "It seems to have more pages.";
  // Some pagers never turn their controls off. Where Next stayed on at the end, Previous proves nothing.
  const hasEarlier = first.hasBack && last.hasBack && !first.position && !total;
  return hasEarlier ? "It seems to have earlier pages." : undefined;
}

/** What to ask for in place of `given`. */
export function adviceFor(facts: TableFacts | undefined, given: string | undefined): string {
  if (facts?.next && !facts.isCertain) {
    const name = JSON.stringify(facts.next);
    return ` If ${name} turns the page, give next: ${name}, or end a plain step with: following ${name}.`;
  }
  return given === "auto" ? "" : ' Give next: "auto", or use the plain step: save the whole table as FILE.';
}
