import { Type } from "@sinclair/typebox";
import type { ErrandError } from "../../core/error.ts";
import { type BlockReaders, blockReader, Content, chatMessage, filePart, optional, textPart } from "../chat/content.ts";
import { failedTaskOf, statusOf } from "../chat/errors.ts";
import { MODEL_ID } from "../chat/models.ts";
import type { ChatReply } from "../chat/reply.ts";
import type { ChatApi, Encoder } from "../chat/route.ts";
import type { SseFrame } from "../http/sse.ts";

const Body = Type.Object({
  model: optional(Type.String()),
  messages: Type.Array(Type.Object({ role: Type.String(), content: Content })),
  system: optional(Content),
  stream: optional(Type.Boolean()),
  thinking: optional(Type.Object({ type: Type.String() })),
  output_config: optional(Type.Object({ format: optional(Type.Object({ schema: Type.Object({}) })) })),
});

const Source = Type.Union([
  Type.Object({
    type: Type.Union([Type.Literal("base64"), Type.Literal("text")]),
    data: Type.String(),
    media_type: Type.String(),
  }),
  Type.Object({ type: Type.Literal("url"), url: Type.String() }),
]);

const readFile = blockReader(
  Type.Object({ source: Source, title: optional(Type.String()) }),
  ({ source, title: filename }, field) => {
    if (source.type === "url") return filePart(source.url, field, { filename });
    const base64 = source.type === "text" ? Buffer.from(source.data).toString("base64") : source.data;
    return filePart(base64, field, { filename, mediaType: source.media_type });
  },
);

const READERS: BlockReaders = { text: textPart, image: readFile, document: readFile };

const ERROR_TYPES: Record<number, string> = {
  401: "authentication_error",
  403: "permission_error",
  404: "not_found_error",
  413: "request_too_large",
  429: "rate_limit_error",
};

function errorBody(error: ErrandError): object {
  const status = statusOf(error);
  // Clients retry an `api_error` that arrives in a stream, so a failed task must not be one.
  const type = ERROR_TYPES[status] ?? (status < 500 ? "invalid_request_error" : "api_error");
  return { type: "error", error: { type, message: error.message, errand: failedTaskOf(error) } };
}

export const messages: ChatApi<typeof Body> = {
  path: "/v1/messages",
  summary: "Run a task as an Anthropic message",
  body: Body,
  errorBody,
  decode(body) {
    return {
      field: "messages",
      messages: [
        ...(body.system ? [chatMessage({ role: "system", content: body.system }, "system", READERS)] : []),
        ...body.messages.map((message, index) => chatMessage(message, `messages.${index}`, READERS)),
      ],
      stream: body.stream ?? false,
      outputSchema: body.output_config?.format?.schema,
      encoder: (id) => encoder(id, body.model ?? MODEL_ID, (body.thinking?.type ?? "disabled") !== "disabled"),
    };
  },
};

/** Here `input_tokens` leaves out the cached ones. */
function usageOf({ inputTokens, cachedInputTokens, cacheWriteTokens = 0, outputTokens }: ChatReply["usage"]): object {
  return {
    input_tokens: inputTokens - cachedInputTokens - cacheWriteTokens,
    cache_read_input_tokens: cachedInputTokens,
    cache_creation_input_tokens: cacheWriteTokens,
    output_tokens: outputTokens,
  };
}

/** Progress is streamed as thinking, and only on request: other clients expect the answer in the first block. */
function encoder(id: string, model: string, thinks: boolean): Encoder {
  const head = { id: `msg_${id}`, type: "message", role: "assistant", model };
  const stop = { stop_reason: "end_turn", stop_sequence: null };
  const frame = (type: string, fields: object = {}): SseFrame => ({ event: type, data: { type, ...fields } });
  const index = thinks ? 1 : 0;
  const ifThinking = (type: string, fields: object = {}): SseFrame[] =>
    thinks ? [frame(type, { index: 0, ...fields })] : [];
  const nothingUsed = usageOf({ inputTokens: 0, cachedInputTokens: 0, outputTokens: 0 });
  return {
    whole: ({ text, usage, errand }) => ({
      ...head,
      ...stop,
      content: [{ type: "text", text }],
      usage: usageOf(usage),
      errand,
    }),
    open: () => [
      frame("message_start", { message: { ...head, ...stop, stop_reason: null, content: [], usage: nothingUsed } }),
      ...ifThinking("content_block_start", { content_block: { type: "thinking", thinking: "", signature: "" } }),
    ],
    progress: (line) => ifThinking("content_block_delta", { delta: { type: "thinking_delta", thinking: line } }),
    finish: ({ text, usage, errand }) => [
      ...ifThinking("content_block_stop"),
      frame("content_block_start", { index, content_block: { type: "text", text: "" } }),
      frame("content_block_delta", { index, delta: { type: "text_delta", text } }),
      frame("content_block_stop", { index }),
      frame("message_delta", { delta: stop, usage: usageOf(usage), errand }),
      frame("message_stop"),
    ],
    fail: (error) => [{ event: "error", data: errorBody(error) }],
  };
}
