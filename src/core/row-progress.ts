import type { RowCounts } from "./tool-task.ts";

/** The pace is that of the last rows, since a site's own changes in a night. */
const RECENT_ROWS = 50;

/** Such as "120 of 1,000 rows done, 3 failed, about 12 min left". `endedAt` has the times at which rows ended. */
export function rowProgress({ total, succeeded, failed, unknown }: RowCounts, endedAt: readonly number[]): string {
  const done = succeeded + failed + unknown;
  const recent = endedAt.slice(-RECENT_ROWS);
  const secs = Math.ceil((((recent.at(-1) ?? 0) - (recent[0] ?? 0)) * (total - done)) / (recent.length - 1) / 1000);
  const left = secs < 90 ? `${secs} s` : secs < 5400 ? `${Math.round(secs / 60)} min` : `${(secs / 3600).toFixed(1)} h`;
  return [
    `${done.toLocaleString("en")} of ${total.toLocaleString("en")} rows done`,
    failed && `${failed} failed`,
    unknown && `${unknown} unknown`,
    secs > 0 && `about ${left} left`,
  ]
    .filter(Boolean)
    .join(", ");
}
