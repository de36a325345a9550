import { Type } from "@sinclair/typebox";
import { LIMITS } from "../../core/limits.ts";
import { oneOf } from "../../core/schema.ts";
import { MAX_SEARCH_CHARS } from "../../core/search.ts";
import { TASK_STATES } from "../../core/task.ts";
import { TRACE_LEVELS } from "../../core/trace.ts";
import { MAX_LISTED_TASKS } from "./wire.ts";

const id = Type.String({ minLength: 1, maxLength: LIMITS.idChars });
const pixels = Type.Number({ minimum: -1e6, maximum: 1e6 });

export const ListRequest = Type.Object(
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

export const TaskRequest = Type.Object({ id });
export const ContextRequest = Type.Object({ contextId: id });
export const SendRequest = Type.Object({
  text: Type.String({ minLength: 1 }),
  contextId: Type.Optional(id),
  taskId: Type.Optional(id),
  questionId: Type.Optional(id),
  profile: Type.Optional(Type.String()),
  trace: Type.Optional(oneOf(TRACE_LEVELS)),
});
export const ProfileRequest = Type.Object({ contextId: id, name: Type.String() });

const ScreenCommand = Type.Union([
  Type.Object({ type: oneOf(["take", "release"]) }),
  Type.Object({ type: Type.Literal("open"), url: Type.String() }),
  Type.Object({
    type: Type.Literal("mouse"),
    action: oneOf(["down", "up", "move"]),
    x: pixels,
    y: pixels,
    button: Type.Optional(oneOf(["left", "right"])),
    clicks: Type.Optional(Type.Integer({ minimum: 1, maximum: 3 })),
  }),
  Type.Object({ type: Type.Literal("wheel"), x: pixels, y: pixels, deltaX: pixels, deltaY: pixels }),
  Type.Object({ type: Type.Literal("key"), key: Type.String({ maxLength: 64 }) }),
  Type.Object({ type: Type.Literal("text"), text: Type.String({ maxLength: LIMITS.promptChars }) }),
  Type.Object({ type: oneOf(["select-tab", "close-tab"]), id }),
  Type.Object({
    type: Type.Literal("dialog"),
    accept: Type.Boolean(),
    text: Type.Optional(Type.String({ maxLength: LIMITS.promptChars })),
  }),
  Type.Object({ type: Type.Literal("choose"), index: Type.Integer({ minimum: -1 }) }),
]);

export const ControlRequest = Type.Object({ contextId: id, commands: Type.Array(ScreenCommand, { maxItems: 256 }) });
