// Which writes need no approval. Unlike the ledger's roles, these rules must hold against a model that looks for a way
// round them, so whatever they do not recognise is held.
import type { Approval } from "../../core/approval.ts";
import { CREDENTIAL_NAME, withoutTokens } from "../../core/credentials.ts";
import type { Action, Entry, Input } from "../ledger/entries.ts";
import { carries, isDistinctive, MAX_FIELDS, type Payload, parseJson } from "../ledger/payload.ts";
import { INCIDENTAL_ADDRESS, KEEP_ALIVE, SIGN_IN_WORDS } from "../ledger/words.ts";
import { isText, protobufFields } from "./protobuf.ts";

const SHOWN_CHARS = 4000;
const KEPT_TRAFFIC = 500;
const GRAPHQL_FIELD = /^(\d+\.|payload\.)?(query$|operationName$|id$|type$|(variables|extensions)(\.|$))/;
const SECRET = /\{\{secret:[\w-]+(:totp)?\}\}/;

/** A request or a socket's message that has not left the browser. */
export interface Outgoing {
  method: string;
  url: string;
  bytes: Buffer;
  /** The same, read as UTF-8. */
  body: string;
  payload: Payload;
  /** It is a form that loads a page or a frame. */
  navigates?: boolean;
  /** Absent for a socket's message, and for some requests of workers. */
  entry?: Entry;
}

export function isGraphqlQuery({ method, body, payload: { graphql, fields } }: Outgoing): boolean {
  const isOnlyQueries =
    graphql === "query" &&
    fields.length < MAX_FIELDS &&
    fields.every(([name, value]) => GRAPHQL_FIELD.test(name) && !(/query$/.test(name) && /\bmutation\b/.test(value)));
  if (!isOnlyQueries || !/^(POST|WS)$/.test(method)) return false;
  // In a batch, an operation that gives only its hash may be a mutation.
  const operations = [parseJson(body)].flat() as ({ query?: string; payload?: { query?: string } } | undefined)[];
  return operations.every((operation) => operation?.query ?? operation?.payload?.query);
}

/** The latest input may have set it off, as far as the page's tracker can tell. */
export function mayBeCaused({ entry, navigates }: Outgoing): boolean {
  return Boolean(navigates) || !entry || (entry.cause === "action" && !entry.own);
}

/** Usage data or a heartbeat, which the page can do without. */
export function isDispensable(write: Outgoing): boolean {
  const { method, url, body, entry } = write;
  if (method !== "POST" || write.navigates) return false;
  if (mayBeCaused(write) && entry) return !entry.sameSite && INCIDENTAL_ADDRESS.test(url);
  return INCIDENTAL_ADDRESS.test(url) || KEEP_ALIVE.test(`${url} ${body.slice(0, 1000)}`);
}

export function carriedBy({ payload, url }: Outgoing, inputs: Input[]): Input[] {
  return inputs.filter((input) => isDistinctive(input) && carries(payload, url, input));
}

/** It sends a sign-in form whose password is a secret, or the one-time code that follows one. */
export function signsIn(
  write: Outgoing,
  action: Action,
  mask: (text: string) => string,
  isSigningIn: boolean,
): boolean {
  const { url, payload } = write;
  const [secret, isCode] = SECRET.exec(mask(payload.fields.map(([, value]) => value).join(" "))) ?? [];
  if (!secret || write.method === "DELETE") return false;
  if (isCode && isSigningIn) return action.inputs.every(({ text }) => SECRET.test(mask(text)));
  // A form that asks for the password before it deletes something does not speak of signing in.
  const untyped = payload.fields.filter(([, value]) => !action.inputs.some(({ text }) => value.includes(text)));
  const words = [new URL(url).pathname, action.kind === "commit" && action.summary(), ...untyped.flat()];
  const hasPassword = action.inputs.some(({ password, text }) => password && SECRET.test(mask(text)));
  return Boolean(action.onSignIn) && hasPassword && SIGN_IN_WORDS.test(words.join(" "));
}

/** What pages sent before any input. They may send the same later, with other times and counters. */
export class OwnTraffic {
  /** By its text without numbers: the text, or true if its numbers have varied. */
  readonly #seen = new Map<unknown, unknown>();

  add(write: Outgoing): void {
    const [shape, text] = keysOf(write);
    if (this.#seen.size < KEPT_TRAFFIC && this.#seen.getOrInsert(shape, text) !== text) this.#seen.set(shape, true);
  }

  has(write: Outgoing): boolean {
    const [shape, text] = keysOf(write);
    return !write.payload.opaque && [text, true].includes(this.#seen.get(shape));
  }
}

function keysOf({ method, url, bytes }: Outgoing): [shape: unknown, text: unknown] {
  // As UTF-8, two binary messages could read the same.
  const text = `${method} ${url} ${bytes.toString("latin1").replace(/WebKitFormBoundary\w+/g, "")}`;
  return [Bun.hash(text.replace(/\d+/g, "0")), Bun.hash(text.replace(/\b1\d{9}(\d{3})?\b/g, "0"))];
}

/** Every field, since the one left out could be the one that matters. A value that is cut says so. */
export function approvalOf({ method, url, bytes, body, payload }: Outgoing, mask: (text: string) => string): Approval {
  const isBinary = payload.fields.length === 0 && !isText(bytes);
  const given = ((isBinary && protobufFields(bytes)) || payload.fields).slice(0, MAX_FIELDS);
  const isWhole = given.length > 0 && given.length < MAX_FIELDS;
  if (!isWhole && body) given.push(["(body)", withoutTokens(body.replace(/[\p{Cc}\uFFFD]+/gu, " "))]);
  // Bytes that cannot be shown must still tell one write from another.
  if (isBinary && (!isWhole || given.some(([, value]) => value.includes("\uFFFD"))))
    given.push(["(binary)", `${bytes.length} bytes, hash ${Bun.hash(bytes).toString(36)}`]);
  if (payload.opaque) given.push(["(not shown)", "a file or a stream"]);
  const fields = [...Map.groupBy(given, ([name]) => name)].map(([name, all]) => {
    const value = all.map(([, text]) => text).join(", ");
    const masked = mask(value);
    if (value && masked === value && CREDENTIAL_NAME.test(name)) return [name, "***"];
    const rest = masked.slice(SHOWN_CHARS);
    const cut = rest && `… (${rest.length} more characters, hash ${Bun.hash(rest).toString(36)})`;
    return [mask(name), masked.slice(0, SHOWN_CHARS).toWellFormed() + cut];
  });
  return { method, url: mask(withoutTokens(url)), fields: Object.fromEntries(fields) };
}
