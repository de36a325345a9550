import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskEvent } from "../../core/event.ts";
import { isSettled, type Task } from "../../core/task.ts";
import { formatCount, formatDuration, formatTime } from "../lib/format.ts";
import { STATE_LABELS, STATE_STYLES } from "../lib/states.ts";
import { type Row, timelineRows } from "../lib/timeline-rows.ts";
import { Json, StatusIcon } from "./widgets.tsx";

const ROWS_AT_ONCE = 200;

function RowLine({ row, longestMs }: { row: Row; longestMs: number }): VNode {
  return (
    <>
      <StatusIcon tone={row.tone} icon={row.icon} />
      <span class="label">{row.label}</span>
      <span class="text">{row.text}</span>
      {row.ms !== undefined && (
        <span class="took">
          {formatDuration(row.ms)}
          <span class="bar">
            <span style={{ width: `${(100 * row.ms) / longestMs}%` }} />
          </span>
        </span>
      )}
    </>
  );
}

export function Timeline({ task, events }: { task: Task; events: readonly TaskEvent[] }): VNode {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const rows = timelineRows(events, task.createdAt);
  const shown = rows.slice(-limit);
  const longestMs = shown.reduce((longest, { ms = 0 }) => Math.max(longest, ms), 1);
  return (
    <ol class="timeline card">
      {rows.length > limit && (
        <li class="note">
          <button type="button" onClick={() => setLimit(limit * 2)}>
            Show more of {formatCount(rows.length - limit, "earlier row")}
          </button>
        </li>
      )}
      {shown.map((row) => (
        <li key={row.seq} data-tone={row.tone} title={formatTime(row.at)}>
          {row.detail ? (
            <details>
              <summary class="line">
                <RowLine row={row} longestMs={longestMs} />
              </summary>
              <Json value={row.detail} />
            </details>
          ) : (
            <div class="line">
              <RowLine row={row} longestMs={longestMs} />
            </div>
          )}
        </li>
      ))}
      {!isSettled(task.state) && (
        <li>
          <div class="line">
            <StatusIcon {...STATE_STYLES[task.state]} />
            <span class="label muted">{STATE_LABELS[task.state]}…</span>
          </div>
        </li>
      )}
    </ol>
  );
}
