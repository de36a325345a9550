// Parses the body of a request or a socket message, and looks for the task's inputs in it.
import { CREDENTIAL_NAME } from "../../core/credentials.ts";
import type { Input } from "./entries.ts";

export const MAX_FIELDS = 200;
const MAX_DEPTH = 8;
/** A shorter input is looked for only as a field's whole value. */
const MIN_CONTAINED = 3;
const MATCHED_CHARS = 40;
const RECEIPT_FIELDS = 40;
const RECEIPT_VALUE_CHARS = 200;
const MASK = "***";

export interface Payload {
  /** Form fields by name, and JSON values by their path. */
  fields: [name: string, value: string][];
  /** Its letters and digits alone, since each format escapes the rest in its own way. */
  letters: string;
  length: number;
  hash?: number | bigint;
  /** It has a file or a stream in it, which Chromium does not show. */
  opaque: boolean;
  graphql?: "query" | "mutation";
}

export function lettersOf(text: string): string {
  return text.toLowerCase().replace(/[^\p{L}\p{N}]+/gu, "");
}

/** Socket protocols put a number or a channel before their JSON, and some servers a guard against script tags. */
export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^(\)\]\}',?\n|[\w/,]{0,20}(?=[[{]))/, ""));
  } catch {
    return undefined;
  }
}

function flatten(value: unknown, path: string, fields: Payload["fields"], depth = 0): Payload["fields"] {
  if (typeof value !== "object" || value === null) fields.push([path, String(value)]);
  else if (depth === MAX_DEPTH) fields.push([path, JSON.stringify(value)]);
  else {
    for (const [key, inner] of Object.entries(value))
      if (fields.length < MAX_FIELDS) flatten(inner, path ? `${path}.${key}` : key, fields, depth + 1);
  }
  return fields;
}

function fieldsOf(body: string): Payload["fields"] {
  const json = parseJson(body);
  if (typeof json === "object" && json) return flatten(json, "", []);
  if (body.startsWith("--")) {
    const parts = body.matchAll(/form-data; name="(.*?)"(?:; filename="(.*?)")?\r\n(?:.+\r\n)*\r\n([\s\S]*?)\r\n--/g);
    return [
      ...parts.take(MAX_FIELDS).map(([, name = "", file, value = ""]): [string, string] => [name, file ?? value]),
    ];
  }
  return /^[^\s=]+=\S*$/.test(body) ? [...new URLSearchParams(body)].slice(0, MAX_FIELDS) : [];
}

function graphqlKind(fields: Payload["fields"]): Payload["graphql"] {
  const queries = fields.flatMap(([name, value]) => (/(^|\.)query$/.test(name) && value.includes("{") ? value : []));
  if (queries.some((query) => /(^|[\s}])mutation[\s({]/.test(query))) return "mutation";
  return queries.some((query) => /^\s*(\{\s*\w|(query|subscription|fragment)\b)/.test(query)) ? "query" : undefined;
}

export function payloadOf(body: string, opaque = false): Payload {
  const fields = fieldsOf(body);
  return {
    fields,
    letters: lettersOf(
      fields.length > 0 && fields.length < MAX_FIELDS ? fields.map(([, value]) => value).join() : unescaped(body),
    ),
    length: body.length,
    hash: opaque ? undefined : Bun.hash(body.replace(/-+WebKitFormBoundary\w+/g, "")),
    opaque,
    graphql: graphqlKind(fields),
  };
}

function unescaped(body: string): string {
  return /^[^\s=]+=\S*$/.test(body) ? [...new URLSearchParams(body).values()].join() : body.replace(/\\[nrt]/g, " ");
}

export function carries(payload: Payload | undefined, url: string, { text, file }: Input): boolean {
  if (file && payload?.opaque) return true;
  const wanted = lettersOf(text.trim().split("\n", 1)[0] ?? "").slice(0, MATCHED_CHARS);
  const values = [...(payload?.fields ?? []), ...(URL.parse(url)?.searchParams ?? [])].map(([, value]) => value);
  if (wanted.length < MIN_CONTAINED) return text.trim() !== "" && values.includes(text.trim());
  return (
    Boolean(payload?.letters.includes(wanted)) || values.some((value) => lettersOf(value.slice(0, 500)) === wanted)
  );
}

/** Whether an input is long enough that a request cannot carry it by chance. */
export function isDistinctive({ text, file }: Input): boolean {
  return Boolean(file) || lettersOf(text).length >= MIN_CONTAINED;
}

/** Masks each value before truncating it, since half a secret would not be recognised. */
export function receiptFields({ fields }: Payload, mask: (text: string) => string): Record<string, string> | undefined {
  const named = Map.groupBy(fields, ([name]) => name)
    .entries()
    .filter(([name]) => !/(^|\.)query$/.test(name) || !graphqlKind(fields));
  const shown = [...named.take(RECEIPT_FIELDS)].map(([name, all]) => {
    const value = all.map(([, text]) => text).join(", ");
    const masked = value && CREDENTIAL_NAME.test(name) ? MASK : mask(value);
    return [
      mask(name),
      masked.length > RECEIPT_VALUE_CHARS ? `${masked.slice(0, RECEIPT_VALUE_CHARS).toWellFormed()}…` : masked,
    ];
  });
  return shown.length > 0 ? Object.fromEntries(shown) : undefined;
}

export function withoutPasswords(text: string, passwords: Iterable<string>): string {
  let masked = text;
  for (const password of passwords) {
    for (const spelling of [password, encodeURIComponent(password.toWellFormed())])
      masked = password.length < MIN_CONTAINED && masked !== spelling ? masked : masked.replaceAll(spelling, MASK);
  }
  return masked;
}
