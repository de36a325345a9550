import { untrusted } from "./prompt.ts";
import type { CallResult, Round } from "./round.ts";
import { clip, clipAll, estimateTokens } from "./tokens.ts";

/** What is kept of a result once it is compacted: a short one whole, else what happened and on which page. */
export function abridge({ text, trusted, page }: CallResult): string {
  if (trusted) return text;
  if (text.length <= 240) return text.replaceAll("\n", " ");
  const [first = ""] = text.split("\n", 1);
  return clip(page?.snapshot && page.summary ? `${first} ${page.snapshot.split("\n", 1)[0]}` : first, 80);
}

/**
 * Compacted rounds as notes. The model's own words and the caller's answers come first, since they only ever grow at
 * their end and so stay cached; of the actions, the newest that fit in `logTokens`.
 */
export function summarize(rounds: readonly Round[], logTokens: number): string {
  const notes = new Set<string>();
  const actions: string[] = [];
  for (const { note, results } of rounds) {
    if (note) notes.add(note);
    for (const { label, text, ok, trusted } of results) {
      if (!trusted) actions.push(`${label} → ${ok ? "" : "failed: "}${text}`);
      else if (ok) notes.add(`${label} → ${text}`);
    }
  }
  let left = logTokens;
  const dropped =
    actions.findLastIndex((line) => {
      left -= estimateTokens(line);
      return left < 0;
    }) + 1;
  return [
    notes.size > 0 && `Your notes so far:\n${clipAll([...notes], logTokens * 2.5).join("\n")}`,
    actions.length > 0 && `Your actions so far${dropped ? `, after ${dropped} earlier ones` : ""}:`,
    actions.length > 0 && untrusted(actions.slice(dropped).join("\n")),
    "The latest results:",
  ]
    .filter(Boolean)
    .join("\n");
}
