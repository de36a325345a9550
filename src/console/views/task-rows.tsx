import type { VNode } from "preact";
import { useState } from "preact/hooks";
import type { TaskEvent } from "../../core/event.ts";
import { rowProgress } from "../../core/row-progress.ts";
import { isFinished, type Task } from "../../core/task.ts";
import { formatCount, formatValue } from "../lib/format.ts";
import { TraceViewer } from "./trace-viewer.tsx";

const ROWS_AT_ONCE = 100;
const FEW_ROWS = 10;
const STATUSES = {
  succeeded: { tone: "good", label: "Succeeded" },
  failed: { tone: "bad", label: "Failed" },
  unknown: { tone: "waiting", label: "Unknown" },
};

/** The rows of an `each` task, with how each one ended. */
export function TaskRows({ task, events }: { task: Task; events: readonly TaskEvent[] }): VNode | null {
  const [limit, setLimit] = useState(ROWS_AT_ONCE);
  const [chosen, setChosen] = useState<boolean>();
  const [opened, setOpened] = useState<number>();
  const inputs = events.find((event) => event.type === "rows")?.rows;
  if (!inputs || !task.rows) return null;
  const results = new Map(events.flatMap((event) => (event.type === "row" ? [[event.row, event] as const] : [])));
  const hidesSucceeded = chosen ?? (inputs.length > FEW_ROWS && task.rows.succeeded < results.size);
  const endedAt = [...results.values()].flatMap(({ at, skipped }) => (skipped ? [] : at));
  const wait = events.findLast((event) => event.type === "row-again" || event.type === "row");
  const rows = inputs
    .map((input, index) => ({ number: index + 1, input, result: results.get(index + 1) }))
    .filter(({ result }) => !hidesSucceeded || result?.status !== "succeeded");
  const noResult = { tone: "neutral", label: isFinished(task.state) ? "Not run" : "To do" };
  return (
    <section aria-label="Rows">
      <div class="section-head">
        <h2>
          {task.rows.succeeded.toLocaleString()} of {formatCount(inputs.length, "row")} succeeded
        </h2>
        <label class="row muted">
          <input
            type="checkbox"
            checked={hidesSucceeded}
            onChange={(event) => setChosen(event.currentTarget.checked)}
          />
          Only the others
        </label>
      </div>
      {!isFinished(task.state) && (
        <p class="row-progress muted">
          <progress max={inputs.length} value={results.size} />
          {rowProgress(task.rows, endedAt)}. {wait?.type === "row-again" && wait.text}
        </p>
      )}
      <ol class="card entries task-rows">
        {rows.slice(0, limit).map(({ number, input, result }) => {
          const { tone, label } = result ? STATUSES[result.status] : noResult;
          const said = result?.error ?? result?.output;
          return (
            <li key={number} class="row">
              <span class="muted">{number}</span>
              <span class={`badge ${tone}`}>{label}</span>
              <span class="grow">
                {Object.entries(input)
                  .map(([name, value]) => `${name}: ${formatValue(value)}`)
                  .join(" · ")}
                <span class="prose muted">{opened === number ? said : said?.split("\n", 1)[0]}</span>
              </span>
              {(result?.page || said?.includes("\n")) && (
                <button
                  type="button"
                  class="link"
                  aria-expanded={opened === number}
                  onClick={() => setOpened(opened === number ? undefined : number)}
                >
                  {result?.page ? "Last page" : "More"}
                </button>
              )}
              {opened === number && result?.page && (
                <TraceViewer
                  taskId={task.id}
                  pages={[{ ...result.page, label: `Row ${number}` }]}
                  onSelect={() => {}}
                />
              )}
            </li>
          );
        })}
        {rows.length > limit && (
          <li class="note">
            <button type="button" onClick={() => setLimit(limit * 2)}>
              Show more of {formatCount(rows.length - limit, "further row")}
            </button>
          </li>
        )}
      </ol>
    </section>
  );
}
