import type {
  LanguageModelV4CallOptions,
  LanguageModelV4FinishReason,
  LanguageModelV4ReasoningPart,
  LanguageModelV4StreamPart,
  LanguageModelV4TextPart,
  LanguageModelV4ToolCallPart,
  LanguageModelV4Usage,
} from "@ai-sdk/provider";
import { untilAborted } from "../../core/abort.ts";
import type { Model } from "./providers.ts";

type TextBlock = LanguageModelV4TextPart | LanguageModelV4ReasoningPart;
export type ReplyPart = TextBlock | LanguageModelV4ToolCallPart;

export interface Reply {
  /** Ready to be sent back, with the signatures and encrypted reasoning that the provider wants to see again. */
  parts: ReplyPart[];
  finishReason: LanguageModelV4FinishReason;
  usage: LanguageModelV4Usage;
}

export type ModelRequest = Pick<LanguageModelV4CallOptions, "prompt" | "tools" | "maxOutputTokens">;

/** One request, read to its end. It is streamed so that a silent provider can be told from a slow answer. */
export async function streamReply(model: Model, request: ModelRequest, signal: AbortSignal): Promise<Reply> {
  const connection = new AbortController();
  const timer = setTimeout(
    () =>
      connection.abort(new Error(`it sent nothing for ${model.timeoutSecs} s, the ERRAND_MODEL_TIMEOUT_SECS limit`)),
    model.timeoutSecs * 1000,
  );
  const abortSignal = AbortSignal.any([signal, connection.signal]);
  const read = async (): Promise<Reply> => {
    const options = { ...request, abortSignal, providerOptions: model.options, includeRawChunks: true };
    return collect((await model.api.doStream(options)).stream, () => timer.refresh());
  };
  try {
    return await untilAborted(read(), abortSignal);
  } finally {
    clearTimeout(timer);
    connection.abort();
  }
}

async function collect(stream: ReadableStream<LanguageModelV4StreamPart>, onChunk: () => void): Promise<Reply> {
  const parts: ReplyPart[] = [];
  const blocks = new Map<string, TextBlock>();
  let reply: Reply | undefined;
  for await (const chunk of stream) {
    onChunk();
    switch (chunk.type) {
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
        reply = { parts, finishReason: chunk.finishReason, usage: chunk.usage };
        break;
    }
  }
  // A stream that just stops still gets a finish part from some providers' decoders, with no reason in it.
  if (!reply || (reply.finishReason.unified === "other" && !reply.finishReason.raw)) {
    throw new Error("its answer broke off before the end");
  }
  return reply;
}
