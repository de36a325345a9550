import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FinishReason,
  LanguageModelV4ReasoningPart,
  LanguageModelV4StreamPart,
  LanguageModelV4TextPart,
  LanguageModelV4ToolCallPart,
  LanguageModelV4Usage,
} from "@ai-sdk/provider";
import { untilAborted } from "../../../core/abort.ts";
import type { ModelCall } from "../../../core/event.ts";
import type { Model } from "./model.ts";

type TextBlock = LanguageModelV4TextPart | LanguageModelV4ReasoningPart;
export type ReplyPart = TextBlock | LanguageModelV4ToolCallPart;

export interface ModelReply {
  /** Ready to be sent back, with the signatures and encrypted reasoning that the provider wants to see again. */
  parts: ReplyPart[];
  finishReason: LanguageModelV4FinishReason;
  usage: LanguageModelV4Usage;
  /** The options that the package left out, since this model does not take them. */
  ignoredOptions: string[];
}

export function tokenCounts({ inputTokens, outputTokens }: LanguageModelV4Usage): Omit<ModelCall, "ms"> {
  return {
    inputTokens: inputTokens.total ?? 0,
    cachedInputTokens: inputTokens.cacheRead ?? 0,
    cacheWriteTokens: inputTokens.cacheWrite ?? 0,
    outputTokens: outputTokens.total ?? 0,
  };
}

/** One request, read to its end. It is streamed so that a silent provider can be told from a slow answer. */
export async function streamReply(
  { api, provider }: Model,
  options: LanguageModelV4CallOptions,
  signal: AbortSignal,
): Promise<ModelReply> {
  const done = new AbortController();
  const abortSignal = AbortSignal.any([signal, done.signal]);
  const read = async (): Promise<ModelReply> =>
    collect((await api.doStream({ ...options, abortSignal })).stream, provider);
  return await untilAborted(read(), signal).finally(() => done.abort());
}

async function collect(
  stream: ReadableStream<LanguageModelV4StreamPart>,
  provider: Model["provider"],
): Promise<ModelReply> {
  const parts: ReplyPart[] = [];
  const blocks = new Map<string, TextBlock>();
  let ignoredOptions: string[] = [];
  let reply: ModelReply | undefined;
  for await (const chunk of stream) {
    switch (chunk.type) {
      case "stream-start":
        ignoredOptions = chunk.warnings.flatMap((warning) => (warning.type === "unsupported" ? warning.feature : []));
        break;
      case "text-start":
      case "reasoning-start": {
        const type = chunk.type === "text-start" ? "text" : "reasoning";
        const block: TextBlock = { type, text: "", providerOptions: chunk.providerMetadata };
        blocks.set(type + chunk.id, block);
        parts.push(block);
        break;
      }
      case "text-delta":
      case "reasoning-delta":
      case "text-end":
      case "reasoning-end": {
        const block = blocks.get(chunk.type.split("-", 1)[0] + chunk.id);
        if (!block) break;
        if ("delta" in chunk) block.text += chunk.delta;
        block.providerOptions = chunk.providerMetadata ?? block.providerOptions;
        break;
      }
      case "tool-call": {
        const { toolCallId, toolName, input, providerMetadata: providerOptions } = chunk;
        parts.push({ type: "tool-call", toolCallId, toolName, input, providerOptions });
        break;
      }
      case "error":
        throw chunk.error;
      case "finish":
        reply = { parts, finishReason: chunk.finishReason, usage: chunk.usage, ignoredOptions };
        break;
    }
  }
  // A stream that just stops still gets a finish part: `interrupted` from most packages, no reason from the rest.
  const { unified, raw } = reply?.finishReason ?? {};
  if (!reply || unified === "interrupted" || (!raw && (unified === "other" || provider.needsRawFinishReason))) {
    throw new Error("its answer broke off before the end");
  }
  return reply;
}
