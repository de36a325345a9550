/** A stretch of the task between two joining words, which is usually one step. */
export interface Clause {
  text: string;
  /** The same length as `text`, with all that stands in quotes blanked out, so that patterns see only the grammar. */
  masked: string;
  /** The words that joined it to the clause before. */
  separator: string;
}

const CLOSERS: Record<string, string> = { '"': '"', "'": "'", "`": "`", "“": "”", "‘": "’", "„": "“", "«": "»" };
const QUOTED = "\uE000";
const UNCLOSED = "\uE001";

export const VERBS =
  "open|go|click|hover|fill|type|select|check|uncheck|press|upload|download|accept|dismiss|wait|expect|report|take|save";

/** A mark with no space after it joins only before a verb, so `1,000` and the commas of a URL stay whole. */
const SEPARATOR = new RegExp(
  [
    String.raw`\n`,
    String.raw`[,;](?=\s|$|(?:${VERBS}|and|then)\s)`,
    String.raw`(?<![^\s,;])(?:and|then)(?![^\s,])`,
    String.raw`(?<=\.) (?=\s{0,8}(?:${VERBS})\s)`,
    String.raw`(?<=^|\n)[ \t]{0,16}(?:[-*•]|\d{1,3}[.)])[ \t]`,
  ].join("|"),
  "gi",
);

export function clausesOf(task: string): Clause[] {
  const text = task.trim().replace(/\r\n?/g, "\n");
  const masked = maskQuoted(text);
  const clauses: Clause[] = [];
  let start = 0;
  let lastEnd = 0;
  for (const { index, 0: separator } of [...masked.matchAll(SEPARATOR), { index: text.length, 0: "" }]) {
    const from = index - masked.slice(start, index).trimStart().length;
    const to = from + masked.slice(from, index).trimEnd().length;
    if (to > from) {
      clauses.push({
        text: text.slice(from, to),
        masked: masked.slice(from, to),
        separator: text.slice(lastEnd, from),
      });
      lastEnd = to;
    }
    start = index + separator.length;
  }
  return clauses;
}

/** A quote opens only at the start of a word and closes only at the end of one, which leaves `O'Brien` alone. */
function maskQuoted(text: string): string {
  let masked = "";
  let closer: string | undefined;
  let openedAt = 0;
  for (let at = 0; at < text.length; at++) {
    const char = text.charAt(at);
    if (!closer) {
      closer = /\s/.test(text.charAt(at - 1)) ? CLOSERS[char] : undefined;
      openedAt = at;
      masked += closer ? QUOTED : char;
      continue;
    }
    masked += QUOTED;
    if (char === closer && text.charAt(at - 1) !== "\\" && /^[\s,;.]?$/.test(text.charAt(at + 1))) closer = undefined;
  }
  return closer ? masked.slice(0, openedAt).padEnd(text.length, UNCLOSED) : masked;
}

export function hasUnclosedQuote({ masked }: Clause): boolean {
  return masked.endsWith(UNCLOSED);
}

export function isQuoted({ masked }: Clause): boolean {
  return masked !== "" && masked.replaceAll(QUOTED, "") === "";
}

/** What the clause says, without the quotes around it. */
export function literalOf(clause: Clause): string {
  const { text } = clause;
  const closer = text.slice(-1);
  return isQuoted(clause) ? text.slice(1, -1).replaceAll(`\\${closer}`, closer) : text;
}

export function slice(clause: Clause, from: number, to?: number): Clause {
  return { text: clause.text.slice(from, to), masked: clause.masked.slice(from, to), separator: clause.separator };
}

export function join(first: Clause, second: Clause): Clause {
  const { separator } = second;
  return {
    text: first.text + separator + second.text,
    masked: first.masked + separator + second.masked,
    separator: first.separator,
  };
}
