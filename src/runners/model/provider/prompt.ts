import type { LanguageModelV4Message, LanguageModelV4Prompt } from "@ai-sdk/provider";
import type { Model } from "./model.ts";
import type { Hint } from "./provider.ts";

const CACHE_MARK = {
  anthropic: { cacheControl: { type: "ephemeral" } },
  amazonBedrock: { cachePoint: { type: "default" } },
  openai: { promptCacheBreakpoint: { mode: "explicit" } },
  azure: { promptCacheBreakpoint: { mode: "explicit" } },
};
const BETWEEN_TOOL_AND_USER: LanguageModelV4Message = { role: "assistant", content: [{ type: "text", text: "OK." }] };

/** The conversation in the order, and with the cache marks, that this model's provider needs. */
export function promptFor(
  { id, provider }: Model,
  given: LanguageModelV4Prompt,
  marks: Hint["cacheMarks"],
): LanguageModelV4Prompt {
  const alternates = provider.alternatesRoles?.(id);
  const prompt = given.flatMap((message, at) =>
    alternates && message.role === "user" && given[at - 1]?.role === "tool"
      ? [BETWEEN_TOOL_AND_USER, message]
      : message,
  );
  if (!marks) return prompt;
  return prompt.map((message, at) => {
    if (message.role === "system") return { ...message, providerOptions: CACHE_MARK };
    if (marks === "system" || at < prompt.length - 1) return message;
    // On the message, some packages would repeat the mark for each result, and four is the limit.
    const content = message.content.map((part, index, all) =>
      index < all.length - 1 ? part : { ...part, providerOptions: CACHE_MARK },
    );
    return { ...message, content } as LanguageModelV4Message;
  });
}
