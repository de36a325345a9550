import { diffArrays } from "diff";
import { clip } from "../../../core/page-text.ts";
import { fitting, tokensOf } from "../../../core/tokens.ts";

/** Past this many changed lines, a fresh snapshot says more than a list of them. */
const MAX_EDITS = 400;
const REPLACED_LINES = 10;
const LISTED_REMOVALS = 4;

const refsIn = (line: string): string[] => line.match(/\[e\d+\]/g) ?? [];

/** A line that is gone. Its refs are left out, since they are no longer of use there. */
function removal(line: string): string {
  return `- ${clip(line.trim().replace(/\[e\d+\] /g, ""), 100)}`;
}

function describeHunk(removed: string[], added: string[]): string[] {
  if (removed.length === added.length) return added.map((line) => `~ ${line}`);
  const [before, after] = [new Set(removed.flatMap(refsIn)), new Set(added.flatMap(refsIn))];
  const gone = removed.filter((line) => !refsIn(line).some((ref) => after.has(ref)));
  const more = gone.length > LISTED_REMOVALS ? [`- … and ${gone.length - LISTED_REMOVALS} more lines`] : [];
  const marked = added.map((line) => `${refsIn(line).some((ref) => before.has(ref)) ? "~" : "+"} ${line}`);
  return [...gone.slice(0, LISTED_REMOVALS).map(removal), ...more, ...marked];
}

/** What changed, as lines marked new (+), changed (~) or gone (-). Undefined if a fresh snapshot would say it better. */
export function changesBetween(before: string[], after: string[], budget: number): string[] | undefined {
  const parts = diffArrays(before, after, { maxEditLength: MAX_EDITS });
  if (!parts) return undefined;
  const lines: string[] = [];
  let kept = 0;
  let context: string | undefined;
  let removed: string[] = [];
  let added: string[] = [];
  for (const part of [...parts, { added: false, removed: false, value: [] }]) {
    if (part.added) added = added.concat(part.value);
    else if (part.removed) removed = removed.concat(part.value);
    else {
      // A line that moved, or a bare value, means little without the line above it.
      const needsPlace =
        added.length > 0 && (added.some((line) => before.includes(line)) || !/\p{L}/u.test(added.join("")));
      if (needsPlace && context !== undefined) lines.push(`  ${clip(context, 100)}`);
      lines.push(...describeHunk(removed, added));
      kept += part.value.length;
      context = part.value.at(-1);
      [removed, added] = [[], []];
    }
  }
  // Where one view has replaced another, the lines that they happen to share would be missed.
  const replaced =
    before.length - kept > REPLACED_LINES && after.length - kept > REPLACED_LINES && kept < before.length / 2;
  const mostlyNew = lines.length > 0 && (kept === 0 || replaced || (lines.length > 6 && kept < after.length / 3));
  return mostlyNew || fitting(lines, budget, tokensOf).length < lines.length ? undefined : lines;
}
