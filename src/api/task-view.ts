// A task as the task API, MCP and `errand run` show it.
import { type Static, Type } from "@sinclair/typebox";
import { fileNamesIn, type Part, readableText } from "../core/message.ts";
import { evidenceOf } from "../core/receipt.ts";
import { oneOf, optional } from "../core/schema.ts";
import { isWaiting, type Task, type TaskState } from "../core/task.ts";
import { Labels } from "../core/task-options.ts";

export const TaskStatus = oneOf(["queued", "running", "input_required", "succeeded", "failed", "canceled"]);

export const Receipt = Type.Array(
  Type.Object({
    row: optional(Type.Integer(), "In a batch, whose steps are numbered within each row"),
    step: optional(Type.Integer(), "The step that caused it, from 1"),
    method: Type.String({ description: "WS for a socket's message" }),
    url: Type.String(),
    status: optional(Type.Integer(), "Absent if it was never answered"),
    fields: optional(Type.Record(Type.String(), Type.String()), "What was sent, with secrets masked"),
    message: optional(Type.String(), "What the site or the page said to it"),
    sent: optional(Type.Boolean(), "false for what a dry run would have sent"),
  }),
  { description: "Each write that was sent, in order" },
);

export const TaskView = Type.Object({
  id: Type.String(),
  context_id: Type.String(),
  context: optional(oneOf(["new", "resumed"]), "Whether the task found its context fresh"),
  status: TaskStatus,
  attempts: Type.Integer(),
  output: optional(Type.Unknown(), "The answer: text, or JSON when the runner gave data"),
  question: optional(Type.String(), "While the status is input_required"),
  question_id: optional(Type.String(), "To send with the answer"),
  approval: optional(
    Type.Object({ method: Type.String(), url: Type.String(), fields: Type.Record(Type.String(), Type.String()) }),
    "What the question asks you to approve",
  ),
  error: Type.Optional(Type.String()),
  artifacts: Type.Array(Type.String(), { description: "File names, for /tasks/{id}/artifacts/{name}" }),
  receipt: Receipt,
  warnings: Type.Array(Type.String(), { description: "What did not fail the task, but its caller should know" }),
  effect: optional(
    oneOf(["none", "partial", "unknown"]),
    "Of a task that did not succeed: what the site kept. With none, it is safe to repeat.",
  ),
  labels: Type.Optional(Labels),
  rows: optional(
    Type.Object({ total: Type.Integer(), succeeded: Type.Integer(), failed: Type.Integer(), unknown: Type.Integer() }),
    "With each: how its rows have ended so far",
  ),
  usage: Type.Object({
    model: Type.Optional(Type.String()),
    model_calls: Type.Integer(),
    input_tokens: Type.Integer(),
    cached_input_tokens: Type.Integer(),
    cache_write_tokens: Type.Integer(),
    output_tokens: Type.Integer(),
    steps: Type.Integer(),
    run_ms: Type.Integer(),
  }),
  created_at: Type.String({ format: "date-time" }),
  updated_at: Type.String({ format: "date-time" }),
});
export type TaskView = Static<typeof TaskView>;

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
    ...evidenceOf(task),
    labels: task.options.labels,
    rows: task.rows,
    usage: {
      model: usage.model,
      model_calls: usage.modelCalls,
      input_tokens: usage.inputTokens,
      cached_input_tokens: usage.cachedInputTokens,
      cache_write_tokens: usage.cacheWriteTokens ?? 0,
      output_tokens: usage.outputTokens,
      steps: usage.steps,
      run_ms: usage.runMs,
    },
    created_at: new Date(task.createdAt).toISOString(),
    updated_at: new Date(task.updatedAt).toISOString(),
  };
}
