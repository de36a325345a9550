import { fileNamesIn, type Part, readableText } from "../../core/message.ts";
import { isWaiting, type Task, type TaskState } from "../../core/task.ts";
import type { TaskView } from "./schemas.ts";

const STATUS: Record<TaskState, TaskView["status"]> = {
  queued: "queued",
  running: "running",
  "input-required": "input_required",
  "auth-required": "input_required",
  succeeded: "succeeded",
  failed: "failed",
  rejected: "failed",
  canceled: "canceled",
};

export function statesWith(status: TaskView["status"]): TaskState[] {
  return (Object.keys(STATUS) as TaskState[]).filter((state) => STATUS[state] === status);
}

function outputOf(parts: readonly Part[]): unknown {
  const [first] = parts;
  return first?.kind === "data" ? first.data : readableText(parts);
}

export function toView(task: Task): TaskView {
  const { state, usage } = task;
  const status = STATUS[state];
  const said = task.statusMessage?.parts ?? [];
  return {
    id: task.id,
    context_id: task.contextId,
    context: task.context,
    status,
    attempts: task.attempts,
    output: status === "succeeded" ? outputOf(said) : undefined,
    question: isWaiting(state) ? readableText(said) : undefined,
    question_id: isWaiting(state) ? task.statusMessage?.id : undefined,
    error: status === "failed" || status === "canceled" ? readableText(said) : undefined,
    artifacts: task.artifacts.flatMap(({ parts }) => fileNamesIn(parts)),
    labels: task.options.labels,
    rows: task.rows,
    usage: {
      model_calls: usage.modelCalls,
      input_tokens: usage.inputTokens,
      cached_input_tokens: usage.cachedInputTokens,
      output_tokens: usage.outputTokens,
      steps: usage.steps,
      run_ms: usage.runMs,
    },
    created_at: new Date(task.createdAt).toISOString(),
    updated_at: new Date(task.updatedAt).toISOString(),
  };
}
