import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { MAX_LISTED_TASKS, type TaskListing, type TaskSummary } from "../../api/console/wire.ts";
import { API_LABELS, formatAge, formatCount, shortId } from "../lib/format.ts";
import { useDebounced, useNow, useStream, useVisible } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { STATE_STYLES } from "../lib/states.ts";
import { Icon } from "./icon.tsx";
import { type NO_FILTERS, queryOf, TaskFilters } from "./task-filters.tsx";
import { ErrorMessage, StatusIcon } from "./widgets.tsx";

const PAGE_SIZE = 100;
const TYPING_PAUSE_MS = 150;

interface TaskRowProps {
  task: TaskSummary;
  selected: boolean;
  /** The list is one stop for Tab, and the arrow keys move within it. */
  isTabStop: boolean;
  now: number;
}

function TaskRow({ task, selected, isTabStop, now }: TaskRowProps): VNode {
  const about = [STATE_STYLES[task.state].label, formatAge(task.updatedAt, now), task.api && API_LABELS[task.api]];
  return (
    <li>
      <a href={hrefOf("task", task.id)} aria-current={selected ? "true" : undefined} tabIndex={isTabStop ? 0 : -1}>
        <StatusIcon {...STATE_STYLES[task.state]} />
        <span class="title">{task.title || "A message with no text"}</span>
        <span class="muted small">{about.filter(Boolean).join(" · ")} </span>
      </a>
    </li>
  );
}

function moveFocus(event: KeyboardEvent): void {
  const row = (event.target as Element).closest("li");
  const next = { ArrowDown: row?.nextElementSibling, ArrowUp: row?.previousElementSibling }[event.key];
  if (!next) return;
  event.preventDefault();
  next.querySelector("a")?.focus();
}

interface TaskListProps {
  selectedId?: string;
  contextId?: string;
  onClearContext(): void;
  filters: typeof NO_FILTERS;
  setFilters(filters: typeof NO_FILTERS): void;
}

export function TaskList({ selectedId, contextId, onClearContext, filters, setFilters }: TaskListProps): VNode {
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [listing, setListing] = useState<TaskListing>();
  const query = { ...queryOf({ ...filters, search: useDebounced(filters.search, TYPING_PAUSE_MS) }), contextId };
  const error = useStream("watch-tasks", { ...query, limit }, { onItem: setListing, active: useVisible() });
  const now = useNow(30_000);

  const { tasks = [], total = 0 } = listing ?? {};
  const narrowed = Object.values(query).some(Boolean);
  const tabStop = tasks.find(({ id }) => id === selectedId) ?? tasks[0];

  return (
    <aside class="task-list" aria-label="Tasks">
      <div class="controls stack">
        <TaskFilters filters={filters} onChange={setFilters} />
        {contextId && (
          <button type="button" class="badge active" onClick={onClearContext} title="Show every context">
            <span class="clip">Only context {shortId(contextId)}</span>
            <Icon name="cross" />
          </button>
        )}
        <ErrorMessage text={error} />
      </div>
      <div class="rows">
        <ul onKeyDown={moveFocus}>
          {tasks.map((task) => (
            <TaskRow
              key={task.id}
              task={task}
              selected={task.id === selectedId}
              isTabStop={task === tabStop}
              now={now}
            />
          ))}
        </ul>
        {listing && tasks.length === 0 && (
          <p class="note stack muted">
            {narrowed ? "No task matches." : "No tasks yet. They appear here as they arrive, from any API."}
          </p>
        )}
        {total > tasks.length && (
          <p class="note stack muted">
            The newest {tasks.length.toLocaleString()} of {formatCount(total, "task")}.
            {limit < MAX_LISTED_TASKS && (
              <button type="button" onClick={() => setLimit(Math.min(limit * 2, MAX_LISTED_TASKS))}>
                Load older
              </button>
            )}
          </p>
        )}
      </div>
    </aside>
  );
}
