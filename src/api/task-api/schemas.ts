import { type Static, Type } from "@sinclair/typebox";
import { LIMITS } from "../../core/limits.ts";
import { oneOf, optional } from "../../core/schema.ts";
import { MAX_SEARCH_CHARS } from "../../core/search.ts";
import { SentFile } from "../files.ts";
import { ContextId, TaskRequest } from "../task-request.ts";
import { TaskStatus } from "../task-view.ts";

const closed = { additionalProperties: false };

export const NewTask = Type.Object(
  {
    ...TaskRequest.properties,
    files: optional(Type.Array(SentFile), "Files for the task's workspace"),
    webhook: optional(
      Type.Object({ url: Type.String(), token: Type.Optional(Type.String()) }, closed),
      "Gets the task at each change of status",
    ),
  },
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
  approve: optional(
    Type.Union([Type.Boolean(), Type.Literal("all")]),
    "In place of text, answers an approval. In a batch, all also covers the like writes of later rows.",
  ),
  question_id: optional(Type.String(), "The question that this answers. If another is open by now, it is a 409."),
  input: optional(Type.String(), "Another name for text"),
  answer: optional(Type.String(), "Another name for text"),
});

export const Retry = Type.Object(
  {
    include_unknown: optional(Type.Boolean(), "Also run the rows that may have acted"),
    login: TaskRequest.properties.login,
    secrets: TaskRequest.properties.secrets,
  },
  closed,
);

export const DeleteQuery = Type.Object({
  purge: optional(oneOf(["true", "false"]), "Deletes a finished task and its files, where the default cancels one"),
});

export const CloseSession = Type.Object({ context_id: Type.Optional(ContextId) });

export const ListQuery = Type.Object({
  status: Type.Optional(TaskStatus),
  context_id: Type.Optional(ContextId),
  q: optional(Type.String({ maxLength: MAX_SEARCH_CHARS }), "Words of the request, answer, error or labels; or an id"),
  since: optional(Type.String(), "Last changed at or after this ISO 8601 date or time"),
  until: optional(Type.String(), "Last changed at or before this ISO 8601 date or time"),
  limit: optional(
    Type.String({ pattern: "^([1-9]\\d?|100)$", error: "expected a number from 1 to 100" }),
    "1 to 100; 50 unless given",
  ),
  cursor: optional(Type.String(), "From the Link header of the page before"),
});

export const ToolList = Type.Object({
  tools: Type.Array(Type.Object({ name: Type.String(), description: Type.String(), input: Type.Object({}) })),
});
