import { createOpenAICompatible } from "@ai-sdk/openai-compatible";
import type { JSONObject, JSONValue, LanguageModelV4Message, LanguageModelV4StreamPart } from "@ai-sdk/provider";
import { isObject } from "../../../core/json.ts";
import type { ModelApi, ProviderSettings } from "./provider.ts";

/** Each server has its own field for reasoning, and many refuse the others'. */
const TEXT_FIELDS = ["reasoning", "reasoning_content"];
const LIST_FIELDS = ["reasoning_details", "thinking_blocks"];
const BLOCK_TEXTS = ["text", "summary", "thinking"];

interface WireMessage {
  role: string;
  content: string | JSONObject[] | null;
  reasoning_content?: string;
}

/** A Chat Completions model that sends reasoning back in the fields that it came in. */
export function compatibleModel(id: string, name: string, settings: ProviderSettings & { baseURL: string }): ModelApi {
  const model = createOpenAICompatible({
    ...settings,
    name,
    includeUsage: true,
    transformRequestBody({ cacheMarks, alwaysReasoning, ...body }) {
      const messages: WireMessage[] = body.messages.map(joinTexts);
      if (alwaysReasoning || messages.some((message) => message.reasoning_content !== undefined)) {
        for (const message of messages) if (message.role === "assistant") message.reasoning_content ??= "";
      }
      if (cacheMarks) for (const message of [messages[0], messages.at(-1)]) markForCache(message as WireMessage);
      return { ...body, messages };
    },
  })(id);
  return {
    async doStream(options) {
      const prompt = options.prompt.map(withReasoningFields);
      const { stream } = await model.doStream({ ...options, prompt, includeRawChunks: true });
      return { stream: stream.pipeThrough(recordReasoningFields()) };
    },
  };
}

/** Servers for text-only models take only a string. */
function joinTexts(message: WireMessage): WireMessage {
  const { content } = message;
  if (!Array.isArray(content) || content.some(({ type }) => type !== "text")) return message;
  return { ...message, content: content.map(({ text }) => text).join("\n") };
}

/** Gateways pass a mark on a content part through to Claude, which caches nothing without one. */
function markForCache(message: WireMessage): void {
  const parts = Array.isArray(message.content) ? message.content : [{ type: "text", text: message.content }];
  message.content = parts.with(-1, { ...parts.at(-1), cache_control: { type: "ephemeral" } });
}

function withReasoningFields(message: LanguageModelV4Message): LanguageModelV4Message {
  if (message.role !== "assistant") return message;
  const fields = message.content.find((part) => part.providerOptions?.reasoningFields)?.providerOptions;
  const content = message.content.filter(({ type }) => type !== "reasoning");
  return { role: "assistant", content, providerOptions: { openaiCompatible: fields?.reasoningFields ?? {} } };
}

/** Ends the reply with an empty reasoning part that holds the fields. */
function recordReasoningFields(): TransformStream<LanguageModelV4StreamPart, LanguageModelV4StreamPart> {
  const texts: Record<string, string> = {};
  const lists: Record<string, JSONObject[]> = {};
  return new TransformStream({
    transform(chunk, output) {
      if (chunk.type === "finish") {
        const providerMetadata = { reasoningFields: { ...texts, ...lists } };
        output.enqueue({ type: "reasoning-start", id: "fields", providerMetadata });
      }
      if (chunk.type !== "raw") return output.enqueue(chunk);
      const delta: Record<string, JSONValue> = Object(chunk.rawValue).choices?.[0]?.delta ?? {};
      for (const [field, value] of Object.entries(delta)) {
        if (TEXT_FIELDS.includes(field) && typeof value === "string") texts[field] = (texts[field] ?? "") + value;
        if (!LIST_FIELDS.includes(field) || !Array.isArray(value)) continue;
        lists[field] ??= [];
        for (const piece of value) if (isObject(piece)) appendPiece(lists[field], piece as JSONObject);
      }
    },
  });
}

/** A block of text is streamed in pieces, and its signature holds only for the whole. */
function appendPiece(blocks: JSONObject[], piece: JSONObject): void {
  const last = blocks.at(-1);
  const key = BLOCK_TEXTS.find((name) => typeof last?.[name] === "string");
  if (!last || !key || last.type !== piece.type || last.index !== piece.index || (last.signature && piece[key])) {
    blocks.push({ ...piece });
    return;
  }
  const given = Object.entries(piece).filter(([, value]) => value !== null && value !== "");
  Object.assign(last, Object.fromEntries(given), { [key]: `${last[key]}${piece[key] ?? ""}` });
}
