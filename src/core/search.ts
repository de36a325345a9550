import { withoutTokens } from "./credentials.ts";
import { LIMITS } from "./limits.ts";
import { fileNamesIn, type Message, readableText } from "./message.ts";
import type { Task } from "./task.ts";

export const MAX_SEARCH_CHARS = LIMITS.searchChars;

/** Of the request, and again of the answer or error. */
const SEARCHED_CHARS = 10_000;
const MAX_WORD_CHARS = 64;
const MIN_PREFIX_CHARS = 3;
const SHORT_ID_CHARS = 8;

/** Scripts that put no spaces between words, in which each character is searched for by itself. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const UUID = String.raw`[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}`;
const WORD = new RegExp(String.raw`${UUID}|[${UNSPACED}]|[[\p{L}\p{N}]--[${UNSPACED}]]+`, "gv");

/** A text's distinct words, without case or accents. None holds an underscore, which marks the tokens that are not words. */
function wordsIn(text: string): string[] {
  const plain = text.normalize("NFKD").toLowerCase().replace(/\p{M}/gu, "").replaceAll("ς", "σ").normalize();
  return [...new Set(plain.match(WORD))].map((word) =>
    word.replaceAll("-", "").slice(0, MAX_WORD_CHARS).toWellFormed(),
  );
}

function searchedText(message: Message | undefined): string {
  const parts = message?.parts ?? [];
  return `${readableText(parts).slice(0, SEARCHED_CHARS)} ${fileNamesIn(parts).join(" ")}`;
}

/** What a task is found by, with a space on both sides of each token. */
export function searchTokens({ id, history, statusMessage, options, rowText = "" }: Task): string {
  const labels = Object.entries(options.labels ?? {}).flat();
  const text = [searchedText(history[0]), searchedText(statusMessage), rowText, ...labels].join(" ");
  const words = wordsIn(withoutTokens(text));
  return ` ${words.join(" ")} _${id.replaceAll("-", "")} _${id.slice(-SHORT_ID_CHARS)} `;
}

/** One word of a search. A task must have one of its tokens. */
export type SearchTerm = { token: string; isPrefix: boolean }[];

/** The last word may be unfinished, unless it is a number or very short. An id may be its last 8 characters. */
export function searchTerms(query: string): SearchTerm[] {
  return wordsIn(query).map((word, index, words) => [
    { token: word, isPrefix: index === words.length - 1 && word.length >= MIN_PREFIX_CHARS && /\D/.test(word) },
    ...(/^[\da-f]{8,}$/.test(word) ? [{ token: `_${word}`, isPrefix: false }] : []),
  ]);
}

/** Tests what `searchTokens` gave. A search with no word in it, such as "?", finds nothing. */
export function searchMatcher(query: string): (tokens: string) => boolean {
  const terms = searchTerms(query).map((term) => term.map(({ token, isPrefix }) => ` ${token}${isPrefix ? "" : " "}`));
  return (tokens) => terms.length > 0 && terms.every((term) => term.some((text) => tokens.includes(text)));
}
