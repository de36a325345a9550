import { ErrandError } from "../../core/error.ts";
import type { HttpLogin, Secrets } from "../../core/secrets.ts";
import { matches } from "./domains.ts";
import { readEntries, type SecretEntry } from "./file.ts";
import { spellingsOf } from "./spellings.ts";
import { type SharedState, TotpCodes } from "./totp.ts";

const PLACEHOLDER = /\{\{ ?secret:([\w-]{1,64})(:totp)? ?\}\}/gi;
/** Codes expire within minutes, and each one kept could mask an innocent number. */
const CODES_KEPT = 32;

interface Hidden {
  placeholder: string;
  spellings: RegExp[];
}

const placeholderOf = (name: string, totp = false): string => `{{secret:${name}${totp ? ":totp" : ""}}}`;

export async function loadSecrets(path: string, shared?: SharedState): Promise<Secrets> {
  const entries = await readEntries(path);
  const list = entries.flatMap(placeholdersOf);
  const values: Hidden[] = entries.flatMap(({ name, value, totp }) => [
    ...(value ? [{ placeholder: placeholderOf(name), spellings: spellingsOf(value) }] : []),
    ...(totp ? [{ placeholder: placeholderOf(name, true), spellings: spellingsOf(totp.secret.base32) }] : []),
  ]);
  const codes = new Map<string, Hidden>();
  const totpCodes = new TotpCodes(shared);

  async function codeOf({ name, totp }: SecretEntry, signal?: AbortSignal): Promise<string | undefined> {
    const code = totp && (await totpCodes.next(totp, signal));
    if (code) codes.set(code, { placeholder: placeholderOf(name, true), spellings: spellingsOf(code) });
    if (codes.size > CODES_KEPT) codes.delete(codes.keys().next().value as string);
    return code;
  }

  function forCaller(caller?: string): Secrets {
    const usable = entries.filter(({ callers }) => !callers || callers.some((allowed) => allowed === caller));
    return {
      list,
      offered: usable.flatMap(placeholdersOf),
      httpLogins: usable.flatMap(httpLoginOf),
      forCaller,
      mask: (text) => mask(text, [...values, ...codes.values()]),
      async reveal(text, origin, signal) {
        const named = [...text.matchAll(PLACEHOLDER)].map((match) => entryFor(match, usable, origin));
        const withCode = new Set(named.filter(({ wantsCode }) => wantsCode).map(({ entry }) => entry));
        const fresh = new Map<SecretEntry, string | undefined>();
        for (const entry of withCode) fresh.set(entry, await codeOf(entry, signal));
        const revealed = named.map(({ entry, wantsCode }) => (wantsCode ? fresh.get(entry) : entry.value));
        return text.replace(PLACEHOLDER, () => revealed.shift() as string);
      },
    };
  }
  return forCaller();
}

function placeholdersOf({ name, domains, value, totp }: SecretEntry): Secrets["list"] {
  const placeholders = [value && placeholderOf(name), totp && placeholderOf(name, true)];
  return placeholders.flatMap((placeholder) => (placeholder ? { name, placeholder, domains } : []));
}

function httpLoginOf({ name, httpUser: username, value: password, rules }: SecretEntry): HttpLogin[] {
  if (username === undefined || !password) return [];
  const isFor = (origin: string): boolean => rules.some((rule) => matches(rule, origin));
  return [{ label: `the secret ${name}`, username, password, hosts: rules.map(({ host }) => host), isFor }];
}

/** Another caller's entry is refused as one that does not exist. */
function entryFor(
  [placeholder, name, totp]: RegExpMatchArray,
  usable: SecretEntry[],
  origin: string,
): { entry: SecretEntry; wantsCode: boolean } {
  const entry = usable.find((known) => known.name === name);
  if (!entry || !(totp ? entry.totp : entry.value)) {
    const known = usable.flatMap(placeholdersOf).map((secret) => secret.placeholder);
    throw new ErrandError("invalid", `There is no ${placeholder}. The secrets are: ${known.join(", ") || "none"}.`);
  }
  if (entry.rules.some((rule) => matches(rule, origin))) return { entry, wantsCode: Boolean(totp) };
  const hint = origin.startsWith("http:") ? " (over https, unless its domain starts with http://)" : "";
  const allowed = `${placeholder} may be typed only on ${entry.domains.join(", ")}${hint}`;
  throw new ErrandError("forbidden", `${allowed}, and this field is on ${origin}.`);
}

/** Matches are found first and merged after, so that where two values overlap no end of either is left showing. */
function mask(text: string, hidden: readonly Hidden[]): string {
  const found: { from: number; to: number; placeholder: string }[] = [];
  for (const { placeholder, spellings } of hidden) {
    // A placeholder stands for itself, which lets text be masked twice even when a name holds a value.
    for (let at = text.indexOf(placeholder); at >= 0; at = text.indexOf(placeholder, at + 1)) {
      found.push({ from: at, to: at + placeholder.length, placeholder });
    }
    for (const spelling of spellings) {
      for (let match = spelling.exec(text); match; match = spelling.exec(text)) {
        found.push({ from: match.index, to: spelling.lastIndex, placeholder });
      }
    }
  }
  let masked = "";
  let done = 0;
  for (const { from, to, placeholder } of found.sort((a, b) => a.from - b.from || b.to - a.to)) {
    if (from >= done) masked += text.slice(done, from) + placeholder;
    done = Math.max(done, to);
  }
  return masked + text.slice(done);
}
