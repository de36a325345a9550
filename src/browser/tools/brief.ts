import { clip } from "../../core/page-text.ts";
import { changesBetween } from "../tab/snapshot/changes.ts";
import { headerOf } from "../tab/snapshot/format.ts";
import type { SeenPage, Tab } from "../tab/tab.ts";

const LINES = 3;
const LINE_CHARS = 100;
const DIFF_TOKENS = 10_000;

/**
 * What an action in the middle of a batch changed, in a few words. Unless those say it all, the batch's last action
 * still tells its changes against the page that the model last saw.
 */
export function briefChanges(tab: Tab, now: SeenPage): string {
  const seen = tab.lastSnapshot ?? { ...now, document: -1 };
  const before = seen.since ?? seen;
  const samePage = before.document === now.document && before.url === now.url;
  const changes = samePage ? changesBetween(before.lines, now.lines, DIFF_TOKENS) : undefined;
  const saysAll = changes && changes.length <= LINES && changes.every(({ length }) => length <= LINE_CHARS);
  tab.lastSnapshot = saysAll && !seen.since ? now : { ...seen, since: now };
  if (!samePage) return headerOf(now);
  const old = new Set(before.lines);
  const lines = changes ?? now.lines.flatMap((line) => (old.has(line) ? [] : `+ ${line}`));
  if (lines.length === 0) return changes ? "Nothing changed on the page." : "Most of the page went away.";
  // What appeared says more than what went, and a message most of all.
  const rank = (line: string): number => (/^[+~] (alert|status)\b/.test(line) ? 0 : line.startsWith("- ") ? 2 : 1);
  const picked = (saysAll ? lines : lines.toSorted((a, b) => rank(a) - rank(b))).slice(0, LINES);
  const more = lines.length > LINES ? [`(and ${lines.length - LINES} more lines)`] : [];
  return [...picked.map((line) => clip(line, LINE_CHARS)), ...more].join("\n");
}
