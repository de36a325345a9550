// Reads a response body for success or failure, since many sites report errors with HTTP 200.
import { parseJson } from "./payload.ts";
import { SIGN_IN_WORDS, saysRefusal } from "./words.ts";

const MESSAGE_KEYS = /^(message|msg|detail|description|error_?description|error_?message|reason|title|text)$/i;
const ERROR_KEYS = /^(errors?|err|user_?errors|error_?message|error_?code|exception|validation_?errors)$/i;
const FLAG_KEYS = /^(success|successful|succeeded|ok|saved)$/i;
const STATE_KEYS = /^(status|state|result|type|outcome|phase)$/i;
const FAILED = /^(error|fail|failed|failure|ko|nok|denied|rejected|invalid|not[-_ ]?[a-z]+ed)$/i;
const UNFINISHED =
  /^(pending|queued|waiting|running|processing|working|started|in[-_ ]?progress|generating|building|preparing|accepted)$/i;
const FINISHED = /^(ok|success|succeeded|done|complete|completed|finished|ready|saved|created)$/i;
const DONE_KEYS = /^(is_?)?(done|ready|finished|completed?)$/i;
const SHORT_TEXT = 200;
const MAX_WORDS = 8;
const MAX_RESULTS = 100;

export interface Reply {
  /** `partly` is GraphQL's answer with both data and errors. */
  says?: "yes" | "no" | "partly" | "unfinished" | "sign-in";
  /** The site's own words. */
  message?: string;
}

type JsonObject = Record<string, unknown>;

function isObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isEmpty(value: unknown): boolean {
  if (typeof value !== "object" || value === null) return !value || /^(0|ok|none|success)$/i.test(String(value));
  return Object.values(value).every(isEmpty);
}

/** The texts under keys such as `message`. With none, any text that the value has, after the name of its field. */
function wordsIn(value: unknown, depth = 0): string[] {
  if (typeof value === "string") return [value];
  if (typeof value !== "object" || value === null || depth > 4) return [];
  if (Array.isArray(value)) return value.slice(0, MAX_WORDS).flatMap((item) => wordsIn(item, depth + 1));
  const entries = Object.entries(value);
  const named = entries.filter(([key, inner]) => (MESSAGE_KEYS.test(key) || ERROR_KEYS.test(key)) && !isEmpty(inner));
  const said = named.flatMap(([, inner]) => wordsIn(inner, depth + 1));
  if (said.length > 0) return said;
  return entries
    .filter(([key]) => !STATE_KEYS.test(key))
    .flatMap(([key, inner]) => wordsIn(inner, depth + 1).map((text) => (key === "data" ? text : `${key}: ${text}`)));
}

function messageIn(value: unknown): string | undefined {
  return [...new Set(wordsIn(value))].slice(0, MAX_WORDS).join(" ") || undefined;
}

function verdictOf(body: JsonObject): Reply["says"] {
  const entries = Object.entries(body);
  const states = entries.flatMap(([key, value]) => (STATE_KEYS.test(key) && typeof value === "string" ? value : []));
  const flag = entries.find(
    ([key, value]) => FLAG_KEYS.test(key) && (typeof value === "boolean" || value === 0 || value === 1),
  )?.[1];
  if (flag !== undefined && !flag) return "no";
  const done = entries.find(([key, value]) => DONE_KEYS.test(key) && typeof value === "boolean")?.[1];
  if (done === false || states.some((state) => UNFINISHED.test(state))) return "unfinished";
  if (flag) return "yes";
  const hasErrors =
    entries.some(([key, value]) => ERROR_KEYS.test(key) && !isEmpty(value)) || /Error$/.test(String(body.__typename));
  // A record that is sent back may itself have a status such as "rejected".
  const isRecord = "id" in body && entries.length > 3;
  if (hasErrors || (!isRecord && states.some((state) => FAILED.test(state)))) return "no";
  return done || states.some((state) => FINISHED.test(state)) ? "yes" : undefined;
}

function replyOfJson(json: unknown, depth = 0): Reply {
  if (Array.isArray(json)) {
    // A batch of calls, or a socket's event and its arguments. A long list is data.
    const replies = json.length <= MAX_WORDS && depth === 0 ? json.map((item) => replyOfJson(item, depth + 1)) : [];
    return replies.find(({ says }) => says === "no") ?? replies.find(({ says }) => says) ?? {};
  }
  if (!isObject(json)) return {};
  const says = verdictOf(json);
  const results = [json.data, json.result, json.payload].filter(isObject);
  if (says === "no") {
    const hasData = Array.isArray(json.errors) && isObject(json.data) && !isEmpty(json.data);
    return { says: hasData ? "partly" : "no", message: messageIn(json.errors ?? json) };
  }
  // An envelope, or GraphQL's result for each operation.
  const inner = results.flatMap((result) => [
    result,
    ...Object.values(result).slice(0, 3).flat().slice(0, MAX_RESULTS),
  ]);
  const outcomes = inner
    .filter(isObject)
    .filter((result) => !("id" in result) && !results.some((outer) => "id" in outer));
  const refused = outcomes.filter((result) => verdictOf(result) === "no");
  // In a list of results, the other items may have succeeded.
  const isList = results.some((result) =>
    Object.values(result).some((value) => Array.isArray(value) && value.length > refused.length),
  );
  if (refused.length > 0) return { says: isList ? "partly" : "no", message: messageIn(refused) };
  const message = Object.entries(json).find(
    ([key, value]) => /^(message|msg)$/i.test(key) && typeof value === "string",
  )?.[1];
  return {
    says: outcomes.some((result) => verdictOf(result) === "unfinished") ? "unfinished" : says,
    message: "id" in json ? undefined : (message as string | undefined),
  };
}

/** `failed` means that the HTTP status is an error, so any text in the body is taken as the reason. */
export function replyOf(body: string, failed: boolean): Reply {
  const json = parseJson(body);
  if (typeof json === "object" && json) return failed ? { says: "no", message: messageIn(json) } : replyOfJson(json);
  if (/<input[^>]+type=["']?password/i.test(body) && SIGN_IN_WORDS.test(body)) return { says: "sign-in" };
  const text = body.trim();
  if (text.length > SHORT_TEXT || /[<\0]/.test(text) || !/\p{L}{2}/u.test(text)) return {};
  if (UNFINISHED.test(text)) return { says: "unfinished" };
  return failed || (/^(error|fail)/i.test(text) && saysRefusal(text)) ? { says: "no", message: text } : {};
}
