// Addresses and texts with `*` in place of what will differ on another run.
import type { Values } from "../../core/template.ts";

export const SECRET = /\{\{ ?secret:[^{}]*\}\}/gi;

const CALENDAR_WORD =
  /(?<!\p{L})(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]m)(?!\p{L})/u;
const ID = /(?<![a-z\d-])[a-z-]*\d[a-z\d-]*/;

export const wordsOf = (text: string): string[] => text.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? [];

/** Whether the text has these words together, whatever stands between them. */
export function hasWords(text: string, words: string): boolean {
  const wanted = wordsOf(words).join(" ");
  return wanted !== "" && ` ${wordsOf(text).join(" ")} `.includes(` ${wanted} `);
}

/** The part of a URL that says which page it is: no query, and a fragment only where it is a route. */
export function pageOf(url: string): string {
  const [, page = "", route = ""] = /^([^?#]*)[^#]*(#!?\/[^?]*)?/.exec(url) ?? [];
  return page + route;
}

export function addressPattern(url: string, values: Values): string {
  const varying = varyingPart(values);
  const [, origin = "", path = ""] = /^([a-z]+:\/\/[^/]*)?(.*)$/.exec(pageOf(url)) ?? [];
  return origin + path.replace(/[^/#]+/g, (part) => (part.includes("%") || part.search(varying) >= 0 ? "*" : part));
}

export function textPattern(text: string, values: Values): string {
  return text.replace(varyingPart(values), "*").replace(/\*(\W{0,3}\*)+/g, "*");
}

export function fitsAddress(pattern: string, url: string): boolean {
  const [wanted, given] = [pattern.split("/"), pageOf(url).split("/")];
  return wanted.length === given.length && wanted.every((part, at) => fitsText(part, given[at] as string));
}

/** No regular expression, since a caller writes the pattern and a page the text. */
export function fitsText(pattern: string, text: string): boolean {
  const [first = "", ...rest] = pattern.split("*");
  const last = rest.pop();
  if (last === undefined) return text === first;
  let at = text.startsWith(first) ? first.length : Number.POSITIVE_INFINITY;
  for (const piece of rest) at = text.includes(piece, at) ? text.indexOf(piece, at) + piece.length : text.length + 1;
  return at <= text.length - last.length && text.endsWith(last);
}

/** Secrets, values and the slugs that sites make of them, dates, and numbers or ids. */
function varyingPart(values: Values): RegExp {
  const slugs = Object.values(values).flatMap((value) => wordsOf(value.slice(0, 500)).join(".{0,3}") || []);
  const whole = slugs.sort((a, b) => b.length - a.length).map((it) => `(?<![\\p{L}\\p{N}])${it}(?![\\p{L}\\p{N}])`);
  return new RegExp([SECRET.source, ...whole, CALENDAR_WORD.source, ID.source].join("|"), "giu");
}
