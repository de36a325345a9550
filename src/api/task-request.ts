// A request for a task, as the task API, MCP and `errand run` take it. A2A takes the same from its message's metadata.
import { type Static, Type } from "@sinclair/typebox";
import { parseBrowserOptions } from "../core/browser-options.ts";
import { invalid } from "../core/error.ts";
import { LIMITS } from "../core/limits.ts";
import { asJson, type WirePart } from "../core/message.ts";
import type { Origin, TaskOptions } from "../core/options.ts";
import { optional } from "../core/schema.ts";
import type { Submission } from "../core/service.ts";
import { camelCased, TaskOptionsSchema, type WireOptions } from "../core/task-options.ts";

export const ContextId = Type.String({ minLength: 1, maxLength: LIMITS.idChars });

export const ARGUMENT_FIELDS = {
  args: optional(
    Type.Object({}),
    "The tool's arguments, or the values of the task's {{NAME}}s; with each, those that all rows share",
  ),
  each: optional(
    Type.Union([Type.Array(Type.Object({})), Type.String()], { type: ["array", "string"] }),
    "One run for each of these argument objects, or for each row of the sent CSV or XLSX file of this name",
  ),
};

export const TaskRequest = Type.Object(
  {
    task: optional(Type.String({ pattern: "\\S" }), "What to do; or give tool"),
    tool: optional(Type.String(), "A tool or flow to run as the task"),
    ...ARGUMENT_FIELDS,
    context_id: optional(ContextId, "Tasks with one id share a browser and a conversation"),
    ...TaskOptionsSchema.properties,
  },
  // A misspelt field must not quietly leave a task with more rights than its caller meant.
  { additionalProperties: false },
);
export type TaskRequest = Static<typeof TaskRequest>;

/** What is to be done: the first part of the task's message, and how to run it. */
export function decodeWork({
  task,
  tool,
  args,
  each,
}: TaskRequest): { part: WirePart } & Pick<TaskOptions, "toolCall"> {
  if (tool !== undefined && task !== undefined) throw invalid('Give "task" or "tool", not both.', "tool");
  if (tool === undefined && !task) throw invalid('"task" is required, or "tool".', "task");
  if (task && !args && each === undefined) return { part: { kind: "text", text: task } };
  const part: WirePart = { kind: "data", data: asJson({ task, tool, args, each }) };
  return { part, toolCall: each === undefined ? "once" : "each" };
}

/** Takes the options from a request that fits their schema, and leaves its other fields. */
export function decodeOptions(request: WireOptions, origin: Origin): TaskOptions {
  const given = Object.entries(request).filter(([name]) => Object.hasOwn(TaskOptionsSchema.properties, name));
  const { mode, policy, browser, end_session, ...others } = Object.fromEntries(given) as WireOptions;
  return {
    ...camelCased(others),
    policy: (mode || policy) && { mode, ...camelCased(policy ?? {}) },
    browser: parseBrowserOptions(browser, "browser"),
    endContext: end_session,
    origin,
  };
}

export function toSubmission(request: TaskRequest, files: WirePart[], origin: Origin): Submission {
  const { part, ...how } = decodeWork(request);
  return {
    message: { id: crypto.randomUUID(), role: "user", parts: [part, ...files], contextId: request.context_id },
    options: { ...decodeOptions(request, origin), ...how },
  };
}
