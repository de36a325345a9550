import type { ComponentChildren, VNode } from "preact";
import { isFinished, type Task } from "../../core/task.ts";
import { call, request } from "../lib/api.ts";
import { API_LABELS, formatCount, formatTime, shortId } from "../lib/format.ts";
import { confirmed } from "../lib/forms.ts";
import { useAction } from "../lib/hooks.ts";
import { hrefOf } from "../lib/route.ts";
import { Icon } from "./icon.tsx";
import { CopyButton, ErrorMessage, StateBadge } from "./widgets.tsx";

const ACTED_BEFORE =
  "This task has acted on a site, and running it again may repeat that, such as an order. Run it again?";
const UNKNOWN_ROWS = "The site may have kept the unknown rows, and would then get them twice. Have you checked it?";

interface TaskHeadProps {
  task: Task;
  onListContext(contextId: string): void;
  /** Further buttons. */
  children: ComponentChildren;
}

export function TaskHead({ task, onListContext, children }: TaskHeadProps): VNode {
  const { id, contextId, state, options } = task;
  const cancel = useAction(() => request(`tasks/${encodeURIComponent(id)}`, undefined, { method: "DELETE" }));
  const { total = 0, succeeded = 0, unknown = 0 } = task.rows ?? {};
  const left = total - succeeded - unknown;
  const rerun = useAction(async (click: MouseEvent, includeUnknown = false) => {
    const question = includeUnknown ? UNKNOWN_ROWS : !task.rows && task.hadSideEffect && ACTED_BEFORE;
    if (question ? !confirmed(click, question) : click.detail > 1) return;
    location.hash = hrefOf("task", (await call<{ id: string }>("run-again", { id, includeUnknown })).id);
  });
  return (
    <div class="task-head row">
      <StateBadge state={state} />
      <span class="meta row muted">
        <time>{formatTime(task.createdAt)}</time>
        {options.origin && <span>{API_LABELS[options.origin.api]}</span>}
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
      {children}
      {isFinished(state) ? (
        <>
          {(!task.rows || left > 0) && (
            <button key="again" type="button" disabled={rerun.busy} onClick={(click) => rerun.run(click)}>
              <Icon name="repeat" />
              {task.rows ? `Retry ${formatCount(left, "row")}` : "Run again"}
            </button>
          )}
          {unknown > 0 && (
            <button key="unknown" type="button" disabled={rerun.busy} onClick={(click) => rerun.run(click, true)}>
              Retry with {formatCount(unknown, "unknown row")}
            </button>
          )}
        </>
      ) : (
        // Its own key, so that a second Enter cannot land on the button that replaces it.
        <button key="cancel" type="button" class="danger" disabled={cancel.busy} onClick={() => cancel.run()}>
          Cancel
        </button>
      )}
      <ErrorMessage text={cancel.error ?? rerun.error} />
    </div>
  );
}
