import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import type { TaskEvent } from "../../core/event.ts";
import { isSettled, type Task } from "../../core/task.ts";
import { formatCount, formatDuration, formatTime } from "../lib/format.ts";
import { STATE_STYLES } from "../lib/states.ts";
import { type Row, rowsInFlight, timelineRows } from "../lib/timeline-rows.ts";
import { Json, StatusIcon } from "./widgets.tsx";

const ROWS_AT_ONCE = 200;
const END_SLACK_PX = 24;

function RowItem({ row, longestMs, onOpen }: { row: Row; longestMs: number; onOpen?(seq: number): void }): VNode {
  const line = (
    <>
      <StatusIcon tone={row.tone} icon={row.icon} />
      <span class="label">{row.label}</span>
      <span class="text muted">
        {row.text}
        {row.writes && <code>{row.writes.join("\n")}</code>}
      </span>
      {row.ms !== undefined && (
        <span class="took row muted small">
          {formatDuration(row.ms)}
          <span class="bar">
            <span style={{ width: `${(100 * row.ms) / longestMs}%` }} />
          </span>
        </span>
      )}
    </>
  );
  return (
    <li id={`event-${row.seq}`} data-tone={row.tone} title={formatTime(row.at)}>
      {row.detail ? (
        <details onToggle={({ currentTarget }) => currentTarget.open && onOpen?.(row.seq)}>
          <summary class="line">{line}</summary>
          <Json value={row.detail} />
        </details>
      ) : (
        <div class="line">{line}</div>
      )}
      {row.code && <pre class="code program">{row.code}</pre>}
    </li>
  );
}

interface TimelineProps {
  task: Task;
  events: readonly TaskEvent[];
  /** A step to bring into view and open. A new object does so again. */
  reveal?: { seq: number };
  onOpen(seq: number): void;
}

export function Timeline({ task, events, reveal, onOpen }: TimelineProps): VNode {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const list = useRef<HTMLOListElement>(null);
  const atEnd = useRef(true);
  const lastTop = useRef(0);
  const rows = timelineRows(events, task.createdAt);
  const inFlight = rowsInFlight(events);
  const shown = rows.filter(({ seq }, index) => index >= rows.length - limit || seq === reveal?.seq);
  const longestMs = shown.reduce((longest, { ms = 0 }) => Math.max(longest, ms), 1);
  const working = !isSettled(task.state);

  // While the task works the list scrolls by itself, unless its reader has gone back.
  useLayoutEffect(() => void (atEnd.current && list.current?.scrollTo(0, list.current.scrollHeight)));
  useLayoutEffect(() => {
    const step = list.current?.querySelector<HTMLDetailsElement>(`#event-${reveal?.seq} details`);
    if (!step) return;
    step.open = true;
    step.querySelector("summary")?.focus();
  }, [reveal]);

  return (
    <ol
      ref={list}
      class="timeline card"
      data-working={working}
      onScroll={({ currentTarget: { scrollHeight, scrollTop, clientHeight } }) => {
        // This event comes late, when the list may have grown again, so only a move upwards is the reader's.
        const followed = atEnd.current && scrollTop >= lastTop.current;
        atEnd.current = followed || scrollHeight - scrollTop - clientHeight < END_SLACK_PX;
        lastTop.current = scrollTop;
      }}
    >
      {rows.length > shown.length && (
        <li class="note">
          <button type="button" onClick={() => setLimit(limit * 2)}>
            Show more of {formatCount(rows.length - shown.length, "earlier row")}
          </button>
        </li>
      )}
      {[...shown, ...inFlight].map((row) => (
        <RowItem key={row.seq} row={row} longestMs={longestMs} onOpen={onOpen} />
      ))}
      {working && inFlight.length === 0 && (
        <li>
          <div class="line">
            <StatusIcon {...STATE_STYLES[task.state]} />
            <span class="label muted">{STATE_STYLES[task.state].label}…</span>
          </div>
        </li>
      )}
    </ol>
  );
}
