import { Type } from "@sinclair/typebox";
import { ScreenCommand } from "../../core/browser.ts";
import { LIMITS } from "../../core/limits.ts";
import { oneOf } from "../../core/schema.ts";
import { MAX_SEARCH_CHARS } from "../../core/search.ts";
import { TASK_STATES } from "../../core/task.ts";
import { TRACE_LEVELS } from "../../core/trace.ts";
import { SentFile } from "../files.ts";
import { TaskRequest } from "../task-request.ts";
import { MAX_LISTED_TASKS } from "./wire.ts";

const id = Type.String({ minLength: 1, maxLength: LIMITS.idChars });

export const ListBody = Type.Object(
  {
    limit: Type.Integer({ minimum: 1, maximum: MAX_LISTED_TASKS }),
    contextId: Type.Optional(id),
    states: Type.Optional(Type.Array(oneOf(TASK_STATES), { maxItems: 8 })),
    search: Type.Optional(Type.String({ maxLength: MAX_SEARCH_CHARS })),
    updatedSince: Type.Optional(Type.Integer()),
    updatedUntil: Type.Optional(Type.Integer()),
  },
  { additionalProperties: false },
);

export const TaskBody = Type.Object({ id });
export const RunAgainBody = Type.Object({ id, includeUnknown: Type.Optional(Type.Boolean()) });
export const ContextBody = Type.Object({ contextId: id });
export const SendBody = Type.Object({
  text: Type.String({ minLength: 1 }),
  /** The same for a message that is sent again after its reply was lost. */
  messageId: Type.Optional(id),
  rows: Type.Optional(SentFile),
  writes: TaskRequest.properties.writes,
  /** In place of the text, for an approval that is to cover a batch's later rows. */
  approveAll: Type.Optional(Type.Boolean()),
  login: TaskRequest.properties.login,
  concurrency: TaskRequest.properties.concurrency,
  contextId: Type.Optional(id),
  taskId: Type.Optional(id),
  questionId: Type.Optional(id),
  profile: Type.Optional(Type.String()),
  trace: Type.Optional(oneOf(TRACE_LEVELS)),
});
export const ProfileBody = Type.Object({ contextId: id, name: Type.String() });

export const ControlBody = Type.Object({ contextId: id, commands: Type.Array(ScreenCommand, { maxItems: 256 }) });
