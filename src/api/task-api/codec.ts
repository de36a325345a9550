import { parseBrowserOptions } from "../../core/browser-options.ts";
import { invalid } from "../../core/error.ts";
import { asJson, fileNamesIn, type Part, readableText, type WirePart } from "../../core/message.ts";
import type { Origin } from "../../core/options.ts";
import type { Submission } from "../../core/service.ts";
import { isWaiting, type Task, type TaskState } from "../../core/task.ts";
import { sentFilePart } from "../files.ts";
import type { NewTask, TaskView } from "./schemas.ts";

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

function requestPart({ task, tool, args, each }: NewTask): WirePart {
  if (tool !== undefined && task !== undefined) throw invalid('Give "task" or "tool", not both.', "tool");
  if (tool !== undefined) return { kind: "data", data: asJson({ tool, args, each }) };
  if (args || each !== undefined) throw invalid('"args" and "each" need a "tool".', "tool");
  if (task === undefined) throw invalid('"task" is required, or "tool".', "task");
  return { kind: "text", text: task };
}

export function toSubmission(body: NewTask, origin: Origin): Submission {
  const { mode, policy, tool, each, files = [] } = body;
  const parts = [requestPart(body), ...files.map(sentFilePart)];
  return {
    message: { id: crypto.randomUUID(), role: "user", parts, contextId: body.context_id },
    options: {
      policy: (mode || policy) && {
        mode,
        allowShell: policy?.allow_shell,
        allowFsWrite: policy?.allow_fs_write,
        allowUpload: policy?.allow_upload,
        domainAllowlist: policy?.domain_allowlist,
      },
      profile: body.profile,
      browser: parseBrowserOptions(body.browser, "browser"),
      wallClockSecs: body.wall_clock_secs,
      tokenBudget: body.token_budget,
      idempotent: body.idempotent,
      noRetry: body.no_retry,
      endContext: body.end_session,
      saveProfileAs: body.save_profile_as,
      outputSchema: body.output_schema,
      trace: body.trace,
      labels: body.labels,
      origin,
      toolCall: tool === undefined ? undefined : each === undefined ? "once" : "each",
    },
  };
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
