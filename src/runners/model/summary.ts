import { fitting } from "../../core/tokens.ts";
import { NOTE, untrusted } from "./prompt.ts";
import type { CallResult, Round } from "./round.ts";
import { clipToTokens, estimateTokens } from "./tokens.ts";

/** What is kept of a result once it is compacted: a short one whole, the start of any data, else what happened and on which page. */
export function abridge({ text, trusted, page }: CallResult): string {
  if (trusted) return text;
  if (text.length <= 240 || !page) return clipToTokens(text.replaceAll("\n", " "), 200);
  const [first = ""] = text.split("\n", 1);
  return clipToTokens(page?.snapshot && page.summary ? `${first} ${page.snapshot.split("\n", 1)[0]}` : first, 80);
}

/** Holds all of the model's notes, once they no longer fit in the conversation. */
export const NOTES_FILE = "errand-notes.txt";

/** The newest lines that fit. */
function newest(lines: string[], tokens: number): string[] {
  return fitting(lines.toReversed(), tokens, estimateTokens).reverse();
}

/**
 * Compacted rounds as notes. The model's own words and the caller's answers come first, since they mostly grow at
 * their end and so stay cached; of the actions, the newest that fit in `logTokens`. No note is ever cut.
 */
export function summarize(
  rounds: readonly Round[],
  logTokens: number,
  canReadFiles: boolean,
): { text: string; notesForFile?: string } {
  const said = new Set<string>();
  const actions: string[] = [];
  for (const { note, results } of rounds) {
    if (note) said.add(note);
    for (const { label, text, ok, trusted } of results) {
      if (!trusted) actions.push(`${label} → ${ok ? "" : "failed: "}${text}`);
      else if (ok && label !== NOTE.name) said.add(`${label} → ${text}`);
    }
  }
  const notes = [...said];
  const shownNotes = canReadFiles ? newest(notes, logTokens * 2.5) : notes;
  const moved = notes.length - shownNotes.length;
  const shownActions = newest(actions, logTokens);
  const dropped = actions.length - shownActions.length;
  const lines = [
    notes.length > 0 &&
      `Your notes so far${moved ? `, after ${moved} earlier ones (files_read ${NOTES_FILE} has all)` : ""}:`,
    ...shownNotes,
    actions.length > 0 && `Your actions so far${dropped ? `, after ${dropped} earlier ones` : ""}:`,
    actions.length > 0 && untrusted(shownActions.join("\n")),
    "The latest results:",
  ];
  return { text: lines.filter(Boolean).join("\n"), notesForFile: moved ? notes.join("\n") : undefined };
}
