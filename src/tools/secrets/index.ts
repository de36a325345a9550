import { ErrandError } from "../../core/error.ts";
import type { Secrets } from "../../core/secrets.ts";
import { type Entry, readEntries } from "./file.ts";
import { isAt } from "./sites.ts";
import { spellingsOf } from "./spellings.ts";

const PLACEHOLDER = /\{\{ ?secret:([\w-]{1,64})(:totp)? ?\}\}/gi;
/** Codes expire within minutes, and each one kept could mask an innocent number. */
const CODES_KEPT = 32;

interface Hidden {
  placeholder: string;
  spellings: RegExp[];
}

const placeholderOf = (name: string, totp = false): string => `{{secret:${name}${totp ? ":totp" : ""}}}`;

export async function loadSecrets(path: string): Promise<Secrets> {
  const entries = await readEntries(path);
  const offered = entries.flatMap((entry) => [
    ...(entry.value ? [{ entry, placeholder: placeholderOf(entry.name), text: entry.value }] : []),
    ...(entry.totp ? [{ entry, placeholder: placeholderOf(entry.name, true), text: entry.totp.secret.base32 }] : []),
  ]);
  const values: Hidden[] = offered.map(({ placeholder, text }) => ({ placeholder, spellings: spellingsOf(text) }));
  const codes = new Map<string, Hidden>();

  function codeOf({ name, totp }: Entry): string | undefined {
    const code = totp?.generate();
    if (code) codes.set(code, { placeholder: placeholderOf(name, true), spellings: spellingsOf(code) });
    if (codes.size > CODES_KEPT) codes.delete(codes.keys().next().value as string);
    return code;
  }

  return {
    list: offered.map(({ entry: { name, domains }, placeholder }) => ({ name, placeholder, domains })),
    reveal: (text, origin) =>
      text.replace(PLACEHOLDER, (placeholder, name: string, totp?: string) => {
        const entry = entries.find((known) => known.name === name);
        if (entry && !entry.sites.some((site) => isAt(site, origin))) {
          const domains = entry.domains.join(", ");
          const hint = origin.startsWith("http:") ? " (over https, unless its domain starts with http://)" : "";
          throw new ErrandError(
            "forbidden",
            `${placeholder} may be typed only on ${domains}${hint}, and this field is on ${origin}.`,
          );
        }
        const value = entry && (totp ? codeOf(entry) : entry.value);
        if (value) return value;
        const known = offered.map((secret) => secret.placeholder).join(", ") || "none";
        throw new ErrandError("invalid", `There is no ${placeholder}. The secrets are: ${known}.`);
      }),
    mask: (text) => mask(text, [...values, ...codes.values()]),
  };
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
