import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { MAX_LISTED_TASKS, type TaskListing, type TaskSummary } from "../../api/console/wire.ts";
import type { TaskState } from "../../core/task.ts";
import { formatAge, formatCount, shortId } from "../lib/format.ts";
import { useNow, useStream, useVisible } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { STATE_LABELS, STATE_STYLES } from "../lib/states.ts";
import { Icon } from "./icon.tsx";
import { ErrorMessage, StatusIcon } from "./widgets.tsx";

const PAGE_SIZE = 100;

const FILTERS: Record<string, TaskState[] | undefined> = {
  All: undefined,
  Active: ["queued", "running"],
  Waiting: ["input-required", "auth-required"],
  Done: ["succeeded"],
  Failed: ["failed", "rejected", "canceled"],
};

function TaskRow({ task, selected, now }: { task: TaskSummary; selected: boolean; now: number }): VNode {
  return (
    <li>
      <a href={hrefOf("task", task.id)} aria-current={selected ? "true" : undefined}>
        <StatusIcon {...STATE_STYLES[task.state]} />
        <span class="title">{task.title || "A message with no text"}</span>
        <span class="muted small">
          {STATE_LABELS[task.state]} · {formatAge(task.updatedAt, now)}
        </span>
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
}

export function TaskList({ selectedId, contextId, onClearContext }: TaskListProps): VNode {
  const [filter, setFilter] = useState("All");
  const [search, setSearch] = useState("");
  const [limit, setLimit] = useState(PAGE_SIZE);
  const [listing, setListing] = useState<TaskListing>();
  const query = { limit, contextId, states: FILTERS[filter] };
  const error = useStream("watch-tasks", query, { onItem: setListing, active: useVisible() });
  const now = useNow(30_000);

  const { tasks = [], total = 0 } = listing ?? {};
  const wanted = search.trim().toLowerCase();
  const shown = tasks.filter(({ id, title }) => `${id} ${title}`.toLowerCase().includes(wanted));
  const narrowed = wanted || contextId || FILTERS[filter];

  return (
    <aside class="task-list" aria-label="Tasks">
      <div class="controls">
        <div class="row">
          <input
            type="search"
            aria-label="Search tasks"
            placeholder="Search tasks"
            value={search}
            onInput={(event) => setSearch(event.currentTarget.value)}
          />
          <a class="button primary" href={hrefOf("new")}>
            <Icon name="plus" />
            New
          </a>
        </div>
        <div class="segments">
          {Object.keys(FILTERS).map((name) => (
            <button key={name} type="button" aria-pressed={name === filter} onClick={() => setFilter(name)}>
              {name}
            </button>
          ))}
        </div>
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
          {shown.map((task) => (
            <TaskRow key={task.id} task={task} selected={task.id === selectedId} now={now} />
          ))}
        </ul>
        {listing && shown.length === 0 && (
          <p class="note muted">
            {narrowed ? "No task matches." : "No tasks yet. They appear here as they arrive, from any API."}
          </p>
        )}
        {total > tasks.length && (
          <p class="note muted">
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
