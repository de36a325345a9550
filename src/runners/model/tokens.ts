import { tokensOf } from "../../core/tokens.ts";

/** No token is taken to be longer than this, which bounds the work on a huge text. */
const MAX_CHARS_PER_TOKEN = 16;

export function estimateTokens(text: string): number {
  return text.split("\n").reduce((sum, line) => sum + tokensOf(line), 0);
}

function upTo(text: string, tokens: number): string {
  return text.slice(0, tokens * MAX_CHARS_PER_TOKEN);
}

/** The start of the text, within `tokens`, followed by a note of what was left out. */
export function clipToTokens(text: string, tokens: number): string {
  let kept = upTo(text, tokens);
  for (let size = estimateTokens(kept); kept && size > tokens; size = estimateTokens(kept)) {
    kept = kept.slice(0, (kept.length * tokens * 0.98) / size);
  }
  return kept === text ? text : `${kept.toWellFormed()}… [${text.length - kept.length} more characters were cut]`;
}

/** Cuts the longest texts, and only as far as is needed for all of them to fit. */
export function clipAll(texts: readonly string[], tokens: number): string[] {
  const sizes = texts.map((text) => estimateTokens(upTo(text, tokens))).sort((a, b) => a - b);
  let left = tokens;
  for (const [index, size] of sizes.entries()) {
    const share = left / (sizes.length - index);
    if (size > share) return texts.map((text) => clipToTokens(text, share));
    left -= size;
  }
  return texts.map((text) => clipToTokens(text, tokens));
}
