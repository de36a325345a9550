import type { Part } from "./message.ts";

/** An artifact's parts with each run of text as one part: a streamed chunk may end in the middle of a word. */
export function joinChunks<P extends Part>(parts: readonly P[]): P[] {
  const joined: P[] = [];
  for (const part of parts) {
    const last = joined.at(-1);
    if (last?.kind === "text" && part.kind === "text") last.text += part.text;
    else joined.push({ ...part });
  }
  return joined;
}
