import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { BrowserOptionsSchema } from "../../core/browser-options.ts";
import { LIMITS } from "../../core/limits.ts";
import { MODES } from "../../core/policy.ts";
import { oneOf } from "../../core/schema.ts";
import { MAX_SEARCH_CHARS } from "../../core/search.ts";
import { TRACE_LEVELS } from "../../core/trace.ts";
import { SentFile } from "../files.ts";

const closed = { additionalProperties: false };
const optional = <T extends TSchema>(schema: T, description: string) => Type.Optional<T>({ ...schema, description });
const contextId = Type.String({ minLength: 1, maxLength: LIMITS.idChars });
const labels = Type.Record(Type.String({ pattern: "^.{1,100}$" }), Type.String({ maxLength: 1000 }), {
  ...closed,
  maxProperties: 32,
});
const status = oneOf(["queued", "running", "input_required", "succeeded", "failed", "canceled"]);

export const NewTask = Type.Object(
  {
    task: optional(Type.String({ pattern: "\\S" }), "What to do; or give tool"),
    tool: optional(Type.String(), "A tool or flow to run as the task"),
    args: optional(Type.Object({}), "The tool's arguments; with each, those that all rows share"),
    each: optional(
      Type.Union([Type.Array(Type.Object({})), Type.String()], { type: ["array", "string"] }),
      "One call for each of these argument objects, or for each row of the sent CSV or XLSX file of this name",
    ),
    files: optional(Type.Array(SentFile), "Files for the task's workspace"),
    webhook: optional(
      Type.Object({ url: Type.String(), token: Type.Optional(Type.String()) }, closed),
      "Gets the task at each change of status",
    ),
    mode: optional(oneOf(MODES), "No more than the server's own"),
    profile: optional(Type.String(), "An offered profile, or one of the caller's own"),
    browser: Type.Optional(BrowserOptionsSchema),
    policy: Type.Optional(
      Type.Object(
        {
          allow_shell: Type.Optional(Type.Boolean()),
          allow_fs_write: Type.Optional(Type.Boolean()),
          allow_upload: Type.Optional(Type.Boolean()),
          domain_allowlist: Type.Optional(Type.Array(Type.String(), { maxItems: 1000 })),
        },
        { ...closed, description: "Can only narrow the server's policy" },
      ),
    ),
    wall_clock_secs: Type.Optional(Type.Number({ exclusiveMinimum: 0 })),
    token_budget: Type.Optional(Type.Integer({ minimum: 1 })),
    idempotent: optional(Type.Boolean(), "Retry a failed attempt even after a side effect"),
    no_retry: optional(Type.Boolean(), "Never retry a failed attempt"),
    end_session: optional(Type.Boolean(), "End the context after this task"),
    save_profile_as: optional(Type.String(), "On success, save the login as a profile of the caller's own"),
    context_id: optional(contextId, "Tasks with one id share a browser and a conversation"),
    output_schema: optional(Type.Object({}), "A JSON Schema that the answer must fit"),
    trace: optional(oneOf(TRACE_LEVELS), "Keep the last page on failure, also a screenshot of each step, or neither"),
    labels: optional(labels, "String pairs, returned with the task and searchable"),
  },
  // A misspelt field must not quietly leave a task with more rights than its caller meant.
  closed,
);
export type NewTask = Static<typeof NewTask>;

export const NewTaskHeaders = Type.Object({
  "idempotency-key": optional(
    Type.String({ minLength: 1, maxLength: LIMITS.idChars }),
    "The same key and body give the first task's id again",
  ),
});

export const TaskInput = Type.Object({
  text: optional(Type.String(), "The answer to the task's question"),
  question_id: optional(Type.String(), "The question that this answers. If another is open by now, it is a 409."),
  input: optional(Type.String(), "Another name for text"),
  answer: optional(Type.String(), "Another name for text"),
});

export const DeleteQuery = Type.Object({
  purge: optional(oneOf(["true", "false"]), "Deletes a finished task and its files, where the default cancels one"),
});

export const CloseSession = Type.Object({ context_id: Type.Optional(contextId) });

export const ListQuery = Type.Object({
  status: Type.Optional(status),
  context_id: Type.Optional(contextId),
  q: optional(Type.String({ maxLength: MAX_SEARCH_CHARS }), "Words of the request, answer, error or labels; or an id"),
  since: optional(Type.String(), "Last changed at or after this ISO 8601 date or time"),
  until: optional(Type.String(), "Last changed at or before this ISO 8601 date or time"),
  limit: optional(
    Type.String({ pattern: "^([1-9]\\d?|100)$", error: "expected a number from 1 to 100" }),
    "1 to 100; 50 unless given",
  ),
  cursor: optional(Type.String(), "From the Link header of the page before"),
});

export const TaskView = Type.Object({
  id: Type.String(),
  context_id: Type.String(),
  context: optional(oneOf(["new", "resumed"]), "Whether the task found its context fresh"),
  status,
  attempts: Type.Integer(),
  output: optional(Type.Unknown(), "The answer: text, or JSON when the runner gave data"),
  question: optional(Type.String(), "While the status is input_required"),
  question_id: optional(Type.String(), "To send with the answer"),
  error: Type.Optional(Type.String()),
  artifacts: Type.Array(Type.String(), { description: "File names, for /tasks/{id}/artifacts/{name}" }),
  labels: Type.Optional(labels),
  rows: optional(
    Type.Object({ total: Type.Integer(), succeeded: Type.Integer(), failed: Type.Integer(), unknown: Type.Integer() }),
    "With each: how its rows have ended so far",
  ),
  usage: Type.Object({
    model_calls: Type.Integer(),
    input_tokens: Type.Integer(),
    cached_input_tokens: Type.Integer(),
    output_tokens: Type.Integer(),
    steps: Type.Integer(),
    run_ms: Type.Integer(),
  }),
  created_at: Type.String({ format: "date-time" }),
  updated_at: Type.String({ format: "date-time" }),
});
export type TaskView = Static<typeof TaskView>;

export const ToolList = Type.Object({
  tools: Type.Array(Type.Object({ name: Type.String(), description: Type.String(), input: Type.Object({}) })),
});
