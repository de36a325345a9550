/** Roughly what today's tokenizers make one token of. It errs on the high side, so limits set with it hold. */
const TOKEN = /[A-Z]?[a-z]{1,7}|[A-Z]{1,2}|\d{1,3}|[\u0370-\u06ff]{1,2}| (?=\d)|[ \t]{2,16}|[^ ]/g;

export function estimateTokens(text: string): number {
  return text.match(TOKEN)?.length ?? 0;
}

/** The start of the text, within `tokens`, followed by a note of what was left out. */
export function clip(text: string, tokens: number): string {
  let count = 0;
  for (const { index } of text.matchAll(TOKEN)) {
    if (++count <= tokens) continue;
    return `${text.slice(0, index).toWellFormed()}… [${text.length - index} more characters were cut]`;
  }
  return text;
}

/** Cuts the longest texts, and only as far as is needed for all of them to fit. */
export function clipAll(texts: readonly string[], tokens: number): string[] {
  const sizes = texts.map((text) => estimateTokens(text.slice(0, tokens * 16))).sort((a, b) => a - b);
  let left = tokens;
  let share = tokens;
  for (const [index, size] of sizes.entries()) {
    share = left / (sizes.length - index);
    if (size > share) break;
    left -= size;
    share = tokens;
  }
  return texts.map((text) => clip(text, share));
}
