import { tokensOf } from "../../../core/tokens.ts";

/** The first of these lines that fit in a budget together. */
export function fitting(lines: Iterable<string>, budget: number): string[] {
  const kept: string[] = [];
  let left = budget;
  for (const line of lines) {
    left -= tokensOf(line);
    if (left < 0) break;
    kept.push(line);
  }
  return kept;
}

export { clip } from "../../../core/page-text.ts";
