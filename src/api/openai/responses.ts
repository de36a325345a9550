import { type Static, Type } from "@sinclair/typebox";
import { invalid } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import { readableText } from "../../core/message.ts";
import type { Task } from "../../core/task.ts";
import {
  type BlockReaders,
  blockReader,
  Content,
  chatMessage,
  filePart,
  optional,
  textOr,
  textPart,
} from "../chat/content.ts";
import { type ChatMessage, plainMessage, SYSTEM_KEY } from "../chat/conversation.ts";
import { MODEL_ID } from "../chat/models.ts";
import { replyText } from "../chat/reply.ts";
import type { ChatApi } from "../chat/route.ts";
import { checked } from "../http/validation.ts";
import { responseEncoder } from "./response-encoder.ts";
import { errorBody, FileData, fileDataPart, outputSchemaOf, Schema } from "./shared.ts";

const Item = Type.Object({
  type: optional(Type.String()),
  id: optional(Type.String()),
  role: optional(Type.String()),
  content: optional(Content),
});

const Body = Type.Object({
  model: optional(Type.String()),
  input: textOr(Item),
  instructions: optional(Type.String()),
  previous_response_id: optional(Type.String()),
  stream: optional(Type.Boolean()),
  metadata: optional(Type.Object({})),
  text: optional(Type.Object({ format: optional(Type.Object({ type: Type.String(), schema: Schema })) })),
  background: optional(Type.Boolean()),
  conversation: Type.Optional(Type.Unknown()),
});

const FileUrl = Type.Object({ file_url: Type.String(), filename: optional(Type.String()) });

const READERS: BlockReaders = {
  input_text: textPart,
  input_image: blockReader(Type.Object({ image_url: Type.String() }), ({ image_url }, field) =>
    filePart(image_url, field),
  ),
  input_file(block, field) {
    if (!("file_url" in block && block.file_url)) return fileDataPart(checked(FileData, block, field), field);
    const { file_url, filename } = checked(FileUrl, block, field);
    return filePart(file_url, field, { filename });
  },
};

export const responses: ChatApi<typeof Body> = {
  path: "/v1/responses",
  summary: "Run a task as an OpenAI response",
  body: Body,
  errorBody,
  async decode(body, findTask) {
    for (const field of ["background", "conversation"] as const) {
      if (body[field]) throw invalid(`${field} is not served; use previous_response_id, or POST /tasks.`, field);
    }
    // The ids of responses and of their messages hold their task's id.
    const earlier = (id: string): Promise<Task> => findTask(/^(?:resp|msg)_(.+)_\d+$/.exec(id)?.[1] ?? id);
    const items = typeof body.input === "string" ? [{ role: "user", content: body.input }] : body.input;
    const read = async ({ type, id, role, content }: Static<typeof Item>, index: number): Promise<ChatMessage[]> => {
      if (role) return [chatMessage({ role, content }, `input.${index}`, READERS)];
      const isRecent = index >= items.length - 2 * LIMITS.historyTurns;
      return type === "item_reference" && id && isRecent
        ? [plainMessage("assistant", replyText(await earlier(id)))]
        : [];
    };
    const { instructions = null, metadata = {}, previous_response_id = null } = body;
    return {
      field: "input",
      isStateful: true,
      messages: [
        ...(instructions ? [plainMessage("instructions", instructions)] : []),
        ...(previous_response_id ? transcriptOf(await earlier(previous_response_id), items) : []),
        ...(await Promise.all(items.map(read))).flat(),
      ],
      stream: body.stream ?? false,
      outputSchema: outputSchemaOf(body.text?.format?.type, body.text?.format?.schema),
      encoder: (id) =>
        responseEncoder(id, { model: body.model ?? MODEL_ID, instructions, metadata, previous_response_id }),
    };
  },
};

function transcriptOf(task: Task, input: Static<typeof Item>[]): ChatMessage[] {
  // With no new user message, the earlier one would become the task again.
  if (!input.some(({ role }) => role === "user")) return [];
  const last = { task: readableText(task.history[0]?.parts ?? []), answer: replyText(task) };
  const system = task.history[0]?.metadata?.[SYSTEM_KEY];
  const turns = [...(task.options.history ?? []), last].flatMap((turn) => [
    plainMessage("user", turn.task),
    plainMessage("assistant", turn.answer),
  ]);
  return typeof system === "string" ? [plainMessage("system", system), ...turns] : turns;
}
