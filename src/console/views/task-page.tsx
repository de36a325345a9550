import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskEvent } from "../../core/event.ts";
import type { ContextInfo } from "../../core/service.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { call, request } from "../lib/api.ts";
import { formatCount, formatDuration, formatTime, shortId } from "../lib/format.ts";
import { useAction, useLoaded, useNow } from "../lib/hooks.ts";
import { useTask } from "../lib/use-task.ts";
import { Composer } from "./composer.tsx";
import { Icon } from "./icon.tsx";
import { LiveView } from "./live-view.tsx";
import { Parts } from "./parts.tsx";
import { Artifacts, TaskResult } from "./task-result.tsx";
import { Timeline } from "./timeline.tsx";
import { CopyButton, ErrorMessage, StateBadge } from "./widgets.tsx";

function Usage({ task }: { task: Task }): VNode {
  const running = task.state === "running";
  const now = useNow(running ? 100 : undefined);
  const { runMs, steps, modelCalls, inputTokens, cachedInputTokens, outputTokens } = task.usage;
  const meta = [
    formatDuration(runMs + (running ? now - task.updatedAt : 0)),
    formatCount(steps, "step"),
    modelCalls > 0 && formatCount(modelCalls, "model call"),
    modelCalls > 0 && formatCount(inputTokens + outputTokens, "token"),
    cachedInputTokens > 0 && `${cachedInputTokens.toLocaleString()} cached`,
    task.attempts > 1 && formatCount(task.attempts, "attempt"),
  ];
  return <span class="usage muted">{meta.filter(Boolean).join(" · ")}</span>;
}

function CancelButton({ id }: { id: string }): VNode {
  const cancel = useAction(() => request(`tasks/${encodeURIComponent(id)}`, undefined, { method: "DELETE" }));
  return (
    <>
      <ErrorMessage text={cancel.error} />
      <button type="button" class="danger" disabled={cancel.busy} onClick={() => cancel.run()}>
        Cancel
      </button>
    </>
  );
}

interface TaskViewProps {
  task: Task;
  events: TaskEvent[];
  onListContext(contextId: string): void;
}

function TaskView({ task, events, onListContext }: TaskViewProps): VNode {
  const { id, contextId, state } = task;
  const finished = isFinished(state);
  // The browser shows by itself for a task that was caught at work. For an older one, it has moved on or is asleep.
  const [watching, setWatching] = useState(!finished);
  const browsed = events.some((event) => event.type === "step" && event.step.url);
  const { value: contexts } = useLoaded(() => call<ContextInfo[]>("contexts"), `${state} ${browsed}`);
  const context = contexts?.find((candidate) => candidate.contextId === contextId);
  const hasPage = context?.url !== undefined;

  return (
    <>
      <div class="task-head row">
        <StateBadge state={state} />
        <span class="meta muted">
          <time>{formatTime(task.createdAt)}</time>
          <span>
            Task <code title={id}>{shortId(id)}</code>
            <CopyButton text={id} label="Copy the task's id" />
          </span>
          <span>
            {task.context === "resumed" ? "Resumed context " : "Context "}
            <button type="button" class="link clip" title="List its tasks" onClick={() => onListContext(contextId)}>
              <code>{shortId(contextId)}</code>
            </button>
          </span>
        </span>
        {hasPage && (
          <button type="button" onClick={() => setWatching(!watching)}>
            <Icon name="screen" />
            {watching ? "Hide browser" : "Show browser"}
          </button>
        )}
        {!finished && <CancelButton id={id} />}
      </div>
      <div class="task-body">
        <div class="column">
          <section class="request" aria-label="Request">
            <Parts parts={task.history[0]?.parts ?? []} />
          </section>
          <TaskResult task={task} />
        </div>
        {hasPage && watching && <LiveView contextId={contextId} />}
        <div class="column">
          <Artifacts artifacts={task.artifacts} />
          <section aria-label="Timeline">
            <div class="section-head">
              <h2>Timeline</h2>
              <Usage task={task} />
            </div>
            <Timeline task={task} events={events} />
          </section>
        </div>
      </div>
      {finished && (
        <div class="task-foot">
          <Composer
            label="Follow-up"
            placeholder={
              contexts && !context ? "This context has ended: a follow-up starts afresh" : "Follow up in this context"
            }
            action="Send"
            to={{ contextId }}
          />
        </div>
      )}
    </>
  );
}

export function TaskPage({ id, onListContext }: { id: string; onListContext(contextId: string): void }): VNode {
  const { task, events, error } = useTask(id);
  return (
    <main class="task-page">
      <ErrorMessage text={error} />
      {task && <TaskView task={task} events={events} onListContext={onListContext} />}
    </main>
  );
}
