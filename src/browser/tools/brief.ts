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
  // When a dialog closes, the page that the model knows comes back.
  const known = changes ? old : old.union(new Set([...seen.lines, ...(seen.behindModal?.lines ?? [])]));
  const lines = changes ?? now.lines.flatMap((line) => (known.has(line) ? [] : `+ ${line}`));
  if (lines.length === 0) return changes ? "Nothing changed on the page." : "Lines went away, and none is new.";
  // What appeared says more than what went, and a message most of all.
  const rank = (line: string): number => (/^[+~] (alert|status)\b/.test(line) ? 0 : line.startsWith("- ") ? 2 : 1);
  const picked = (saysAll ? lines : lines.toSorted((a, b) => rank(a) - rank(b))).slice(0, LINES);
  const more = lines.length > LINES ? [`(and ${lines.length - LINES} more lines)`] : [];
  return [...picked.map((line) => clip(changedPart(line, before), LINE_CHARS)), ...more].join("\n");
}

/** Of a long line of controls, those that differ. */
function changedPart(line: string, before: SeenPage): string {
  if (line.length <= LINE_CHARS || !line.startsWith("~ ")) return line;
  const [, ...controls] = line.split(/(?=\[e\d+\])/).map((part) => part.trim());
  const ref = controls[0]?.split(" ", 1)[0];
  const old = new Set(
    before.lines
      .find((it) => ref && it.includes(ref))
      ?.split(/(?=\[e\d+\])/)
      .map((part) => part.trim()),
  );
  const changed = controls.filter((control) => !old.has(control));
  return changed.length > 0 ? `~ ${changed.join(" ")}` : line;
}
