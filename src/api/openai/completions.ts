import { Type } from "@sinclair/typebox";
import { type BlockReaders, blockReader, Content, chatMessage, filePart, optional, textPart } from "../chat/content.ts";
import { MODEL_ID } from "../chat/models.ts";
import type { ChatReply } from "../chat/reply.ts";
import type { ChatApi, Encoder } from "../chat/route.ts";
import type { SseFrame } from "../http/sse.ts";
import { errorBody, FileData, fileDataPart, nowSecs, outputSchemaOf, Schema } from "./shared.ts";

const Body = Type.Object({
  model: optional(Type.String()),
  messages: Type.Array(Type.Object({ role: Type.String(), content: optional(Content) })),
  stream: optional(Type.Boolean()),
  stream_options: optional(Type.Object({ include_usage: optional(Type.Boolean()) })),
  n: optional(Type.Integer({ maximum: 1 })),
  response_format: optional(
    Type.Object({ type: Type.String(), json_schema: optional(Type.Object({ schema: Schema })) }),
  ),
});

const READERS: BlockReaders = {
  text: textPart,
  image_url: blockReader(Type.Object({ image_url: Type.Object({ url: Type.String() }) }), ({ image_url }, field) =>
    filePart(image_url.url, field),
  ),
  file: blockReader(Type.Object({ file: FileData }), ({ file }, field) => fileDataPart(file, field)),
};

export const completions: ChatApi<typeof Body> = {
  path: "/v1/chat/completions",
  summary: "Run a task as an OpenAI chat completion",
  body: Body,
  errorBody,
  decode(body) {
    return {
      field: "messages",
      messages: body.messages.map((message, index) => chatMessage(message, `messages.${index}`, READERS)),
      stream: body.stream ?? false,
      outputSchema: outputSchemaOf(body.response_format?.type, body.response_format?.json_schema?.schema),
      encoder: (id) => encoder(id, body.model ?? MODEL_ID, body.stream_options?.include_usage ?? false),
    };
  },
};

function usageOf({ usage }: ChatReply): object {
  return {
    prompt_tokens: usage.inputTokens,
    completion_tokens: usage.outputTokens,
    total_tokens: usage.inputTokens + usage.outputTokens,
    prompt_tokens_details: { cached_tokens: usage.cachedInputTokens },
  };
}

function encoder(id: string, model: string, usageChunk: boolean): Encoder {
  const head = { id: `chatcmpl-${id}`, created: nowSecs(), model };
  const chunk = (fields: object): SseFrame => ({ data: { ...head, object: "chat.completion.chunk", ...fields } });
  const choice = (fields: object): object => ({
    choices: [{ index: 0, logprobs: null, finish_reason: null, ...fields }],
  });
  return {
    whole: (reply) => ({
      ...head,
      object: "chat.completion",
      ...choice({ message: { role: "assistant", content: reply.text, refusal: null }, finish_reason: "stop" }),
      usage: usageOf(reply),
      errand: reply.errand,
    }),
    open: () => [chunk(choice({ delta: { role: "assistant", content: "" } }))],
    // Chat front ends show this field as thinking; `content` stays the answer alone.
    progress: (line) => [chunk(choice({ delta: { reasoning_content: line } }))],
    finish(reply) {
      const stop = { ...choice({ delta: {}, finish_reason: "stop" }), errand: reply.errand };
      const usage = usageOf(reply);
      const closing = usageChunk ? [stop, { choices: [], usage }] : [{ ...stop, usage }];
      return [chunk(choice({ delta: { content: reply.text } })), ...closing.map(chunk), { data: "[DONE]" }];
    },
    fail: (error) => [{ data: errorBody(error) }],
  };
}
