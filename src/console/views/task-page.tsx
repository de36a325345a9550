import type { VNode } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { requestTitle } from "../../api/console/wire.ts";
import type { TaskEvent } from "../../core/event.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { traceOf } from "../../core/trace-of.ts";
import { formatCount, formatDuration } from "../lib/format.ts";
import { useNow } from "../lib/hooks.ts";
import { rowsInFlight } from "../lib/timeline-rows.ts";
import { useContexts } from "../lib/use-contexts.ts";
import { useTask } from "../lib/use-task.ts";
import { Composer } from "./composer.tsx";
import { SaveFlow } from "./flows-page.tsx";
import { Icon } from "./icon.tsx";
import { LiveView } from "./live-view.tsx";
import { Parts } from "./parts.tsx";
import { TaskHead } from "./task-head.tsx";
import { TaskCautions, TaskReceipt } from "./task-receipt.tsx";
import { Artifacts, TaskResult } from "./task-result.tsx";
import { TaskRows } from "./task-rows.tsx";
import { Timeline } from "./timeline.tsx";
import { TraceViewer, tracePages } from "./trace-viewer.tsx";
import { ErrorMessage, Section } from "./widgets.tsx";

function Usage({ task, stepsInFlight }: { task: Task; stepsInFlight: number }): VNode {
  const running = task.state === "running";
  const now = useNow(running ? 100 : undefined);
  const { runMs, steps, modelCalls, inputTokens, cachedInputTokens, outputTokens } = task.usage;
  const meta = [
    formatDuration(runMs + (running ? now - task.updatedAt : 0)),
    formatCount(steps + stepsInFlight, "step"),
    modelCalls > 0 && formatCount(modelCalls, "model call"),
    modelCalls > 0 && formatCount(inputTokens + outputTokens, "token"),
    cachedInputTokens > 0 && `${cachedInputTokens.toLocaleString()} cached`,
    task.attempts > 1 && formatCount(task.attempts, "attempt"),
  ];
  return <span class="usage muted">{meta.filter(Boolean).join(" · ")}</span>;
}

function Request({ task }: { task: Task }): VNode {
  const { history, options } = task;
  const parts = history[0]?.parts ?? [];
  const tags = Object.entries(options.labels ?? {}).map(([key, value]) => `${key}: ${value}`);
  if (options.profile) tags.unshift(`Login: ${options.profile}`);
  return (
    <section class="request" aria-label="Request">
      <Parts parts={options.toolCall === "each" ? parts.with(0, { kind: "text", text: requestTitle(task) }) : parts} />
      {tags.map((tag) => (
        <span key={tag} class="badge neutral">
          {tag}
        </span>
      ))}
    </section>
  );
}

interface TaskPageProps {
  id: string;
  hasBrowser: boolean;
  onListContext(contextId: string): void;
}

function TaskView({
  task,
  events,
  hasBrowser,
  onListContext,
}: TaskPageProps & { task: Task; events: TaskEvent[] }): VNode {
  const { id, contextId, state } = task;
  const finished = isFinished(state);
  const trace = traceOf(events);
  const pages = tracePages(trace);
  const [selectedSeq, setSelectedSeq] = useState<number>();
  const [reveal, setReveal] = useState<{ seq: number }>();

  // The focus goes to a question's field, and comes back when that field goes. It is taken from no other control.
  // biome-ignore lint/correctness/useExhaustiveDependencies: each question has a field of its own
  useLayoutEffect(() => {
    const main = document.querySelector<HTMLElement>(".task-page");
    if (document.activeElement !== main && document.activeElement !== document.body) return;
    (main?.querySelector<HTMLElement>(".result textarea") ?? main)?.focus();
  }, [state, task.statusMessage?.id]);

  const { value: contexts, error } = useContexts(`${state} ${trace.steps.some(({ url }) => url)}`);
  const context = contexts?.find((candidate) => candidate.contextId === contextId);
  // The browser shows by itself for a task that was caught at work, until its trace has the last page. For an older task,
  // it has moved on or is asleep. A finished batch's is at its last row, which says nothing of those that failed.
  const [caughtAtWork] = useState(!finished);
  const [chosen, setChosen] = useState<boolean>();
  const askedForLogin = events.some((event) => event.type === "status" && event.state === "auth-required");
  const canWatch = hasBrowser && context !== undefined;
  const isOver = task.rows ? finished : trace.lastPage;
  const watching = canWatch && (chosen ?? (caughtAtWork && !isOver && (context.url !== undefined || askedForLogin)));

  return (
    <>
      <TaskHead task={task} onListContext={onListContext}>
        {canWatch && (
          <button type="button" onClick={() => setChosen(!watching)}>
            <Icon name="screen" />
            {watching ? "Hide browser" : "Show browser"}
          </button>
        )}
        {hasBrowser && task.state === "succeeded" && !task.rows && <SaveFlow taskId={id} />}
      </TaskHead>
      <div class="task-body">
        <div class="stack column">
          <Request task={task} />
          <TaskResult task={task} trace={trace} onReveal={(seq) => setReveal({ seq })} />
          <TaskCautions task={task} />
        </div>
        {(watching || pages.length > 0) && (
          <div class="stack column side">
            {watching && <LiveView contextId={contextId} />}
            {pages.length > 0 && (
              <TraceViewer taskId={id} pages={pages} selectedSeq={selectedSeq} onSelect={setSelectedSeq} />
            )}
          </div>
        )}
        <div class="stack column">
          <TaskRows task={task} events={events} />
          <Artifacts artifacts={task.artifacts} />
          {finished && <TaskReceipt task={task} />}
          <Section title="Timeline" aside={<Usage task={task} stepsInFlight={rowsInFlight(events).length} />}>
            <Timeline task={task} events={events} reveal={reveal} onOpen={setSelectedSeq} />
          </Section>
          {/* A receipt that grows would push the step in flight out of view. */}
          {!finished && <TaskReceipt task={task} />}
        </div>
      </div>
      {finished && (contexts || error) && (
        <div class="task-foot">
          {context && (
            <Composer label="Follow-up" placeholder="Follow up in this context" action="Send" to={{ contextId }} />
          )}
          {(error || !context) && (
            <p class="muted" role="status">
              {error ?? "This task's context has ended, so it takes no follow-up."}
            </p>
          )}
        </div>
      )}
    </>
  );
}

export function TaskPage(props: TaskPageProps): VNode {
  const { task, events, error } = useTask(props.id);
  const main = useRef<HTMLElement>(null);
  useLayoutEffect(() => main.current?.focus(), []);
  return (
    <main ref={main} class="task-page" tabIndex={-1} aria-label="The selected task">
      <ErrorMessage text={error} />
      {task && <TaskView {...props} task={task} events={events} />}
    </main>
  );
}
