import type { LanguageModelV4Prompt } from "@ai-sdk/provider";
import { estimateTokens } from "../tokens.ts";

/** The smallest window that a server is set to in practice. */
const SMALLEST_WINDOW = 4096;
/** No tokenizer counts text at less than this share of our estimate. */
const LEAST_SHARE = 0.45;
const SLACK = 20;

/** The tokens that any chat template must render. It may leave out reasoning, and images vary too much to count. */
function textTokens(prompt: LanguageModelV4Prompt): number {
  const texts = prompt.flatMap(({ content }) =>
    typeof content === "string"
      ? content
      : content.map((part) => {
          if (part.type === "tool-result") return "value" in part.output ? String(part.output.value) : "";
          return part.type === "text" ? part.text : "";
        }),
  );
  const text = texts.join("\n");
  return Math.min(estimateTokens(text), text.length / 3.5);
}

function windowOf(count: number): number {
  return Math.max(SMALLEST_WINDOW, 2 ** Math.ceil(Math.log2(count)));
}

/** Tells from a server's token counts that it dropped part of a prompt, which Ollama does without an error. */
export class TruncationDetector {
  #last?: { messages: number; tokens: number; estimate: number; count: number };

  /** Whether a request of about this size may be the first to pass a common window. A small cut shows in no count. */
  mayOverflow(tokens: number): boolean {
    const last = this.#last;
    return last !== undefined && last.count + (tokens - last.tokens) * 1.5 > windowOf(last.count);
  }

  /** If the prompt was cut, gives the context window that the counts point to. */
  check(
    prompt: LanguageModelV4Prompt,
    { tokens, toolTokens }: { tokens: number; toolTokens: number },
    count: number,
  ): number | undefined {
    const estimate = textTokens(prompt) + toolTokens;
    const last = this.#last;
    this.#last = { messages: prompt.length, tokens, estimate, count };
    // The system prompt and the tools are never dropped, so a count below theirs measures something else.
    if (count < (textTokens(prompt.slice(0, 1)) + toolTokens) * LEAST_SHARE) return undefined;
    const window = windowOf(Math.max(count, last?.count ?? 0));
    // A new user message lets a template drop earlier reasoning, so only a new tool result must add to the count.
    const grew = last && prompt.length > last.messages && prompt.at(-1)?.role === "tool";
    const isConstant = count === last?.count && count < SMALLEST_WINDOW / 2;
    const least = grew ? last.count + (estimate - last.estimate) * LEAST_SHARE - SLACK : 0;
    const isFull = window - count <= 2 && estimate > count * 0.9;
    if (!isFull && (isConstant || count >= Math.max(least, estimate * LEAST_SHARE))) return undefined;
    this.#last = undefined;
    return window;
  }
}
