import { TypedPasswords } from "../../core/credentials.ts";
import { ErrandError } from "../../core/error.ts";
import type { Logger } from "../../core/log.ts";
import type { HttpLogin, Secrets } from "../../core/secrets.ts";
import { runCommand } from "./command.ts";
import { matches } from "./domains.ts";
import { isValue, parseSecretsFile, readSecretsFile, type SecretEntry, VALUE_RULE } from "./file.ts";
import { spellingsOf } from "./spellings.ts";
import { type SharedState, TotpCodes } from "./totp.ts";

const PLACEHOLDER = /\{\{ ?secret:([\w-]{1,64})(:totp)? ?\}\}/gi;
/** `{{\secret:NAME}}` is typed as it stands, less the backslash. */
const PLACEHOLDER_OR_ESCAPE = new RegExp(String.raw`${PLACEHOLDER.source}|\{\{\\(?=\\* ?secret:)`, "gi");
/** How many values that are no entry's own stay masked: codes, what commands printed, and values since replaced. */
const PASSING_VALUES_KEPT = 64;

interface Hidden {
  placeholder: string;
  spellings: RegExp[];
}

const placeholderOf = (name: string, totp = false): string => `{{secret:${name}${totp ? ":totp" : ""}}}`;

/** The operator's secrets; or, with a `parent`, one context's: those its caller sent, and the operator's that it may use. */
export class SecretStore implements Secrets {
  /** Whether one has been typed through this store. */
  typed = false;
  readonly typedPasswords = new TypedPasswords();
  #entries: SecretEntry[] = [];
  #hidden = new Map<string, Hidden>();
  readonly #passing = new Map<string, Hidden>();
  #file?: { path: string; text: string };

  constructor(
    private readonly codes: TotpCodes,
    private readonly parent?: SecretStore,
    private readonly caller?: string,
  ) {}

  forContextOf(caller: string): SecretStore {
    return new SecretStore(this.codes, this, caller);
  }

  get list(): Secrets["list"] {
    return [...(this.parent?.list ?? []), ...this.#entries.flatMap(placeholdersOf)];
  }

  get offered(): Secrets["offered"] {
    return this.#usable.flatMap(placeholdersOf);
  }

  get httpLogins(): HttpLogin[] {
    return this.#usable.flatMap((entry) => {
      const { name, httpUser: username, rules } = entry;
      if (username === undefined) return [];
      const isFor = (origin: string): boolean => rules.some((rule) => matches(rule, origin));
      const password = (): Promise<string> => this.#valueOf(entry, false);
      return { label: `the secret ${name}`, username, password, hosts: rules.map(({ host }) => host), isFor };
    });
  }

  /** The operator's go first. Otherwise a caller could test guesses at one, by sending them as secrets of its own. */
  readonly mask = (text: string): string => {
    const masked = this.parent?.mask(text) ?? text;
    if (this.#hidden.size + this.#passing.size === 0) return masked;
    const kept = (this.parent?.list ?? []).map(({ placeholder }) => ({ placeholder, spellings: [] }));
    return mask(masked, [...kept, ...this.#hidden.values(), ...this.#passing.values()]);
  };

  readonly reveal = async (text: string, origin: string, signal?: AbortSignal): Promise<string> => {
    const named = [...text.matchAll(PLACEHOLDER)].map((match) => entryFor(match, this.#usable, origin));
    const values = new Map<string, string>();
    for (const { entry, wantsCode, placeholder } of named) {
      if (!values.has(placeholder)) values.set(placeholder, await this.#valueOf(entry, wantsCode, signal));
      this.typed = true;
    }
    return text.replace(PLACEHOLDER_OR_ESCAPE, (_, name, totp) =>
      name ? (values.get(placeholderOf(name, Boolean(totp))) as string) : "{{",
    );
  };

  /** They take the place of any with their names. */
  add(entries: SecretEntry[]): void {
    this.#replace([...this.#entries.filter(({ name }) => entries.every((entry) => entry.name !== name)), ...entries]);
  }

  async load(path: string): Promise<void> {
    const text = await readSecretsFile(path);
    if (text === this.#file?.text) return;
    // First, so that a mistake is reported once.
    this.#file = { path, text };
    this.#replace(parseSecretsFile(path, text));
  }

  /** Takes up any change to the file. While that has a mistake, its last good version holds. */
  async reload(log: Logger): Promise<void> {
    if (this.#file)
      await this.load(this.#file.path).catch((error) => log.error(`${error.message} It was not reloaded.`));
  }

  get #usable(): SecretEntry[] {
    const inherited = (this.parent ? this.parent.#entries : []).filter(({ name }) =>
      this.#entries.every((own) => own.name !== name),
    );
    return [...this.#entries, ...inherited].filter(
      ({ callers }) => !callers || callers.some((it) => it === this.caller),
    );
  }

  #replace(entries: SecretEntry[]): void {
    const hidden = new Map<string, Hidden>();
    for (const { name, value, totp } of entries) {
      if (value) hidden.set(`${name} ${value}`, hiddenAs(placeholderOf(name), value));
      if (totp) hidden.set(`${name} ${totp.secret.base32}`, hiddenAs(placeholderOf(name, true), totp.secret.base32));
    }
    // An open page may still show a value that has been replaced.
    for (const [key, old] of this.#hidden) if (!hidden.has(key)) this.#keepMasked(key, old);
    this.#entries = entries;
    this.#hidden = hidden;
  }

  async #valueOf(entry: SecretEntry, wantsCode: boolean, signal?: AbortSignal): Promise<string> {
    const { name, value, command, totp } = entry;
    const fresh = wantsCode
      ? totp && (await this.codes.next(totp, signal))
      : command && (await runCommand(name, command, signal));
    if (fresh === undefined) return value as string;
    if (!isValue(fresh)) throw new ErrandError("failed", `The command of the secret ${name} must print ${VALUE_RULE}.`);
    // Kept here too, so that other contexts' codes cannot push it out while this one's pages may show it.
    const inherited = this.parent && !this.#entries.includes(entry) ? [this.parent] : [];
    const hidden = hiddenAs(placeholderOf(name, wantsCode), fresh);
    for (const store of [this, ...inherited]) store.#keepMasked(`${name} ${fresh}`, hidden);
    return fresh;
  }

  #keepMasked(key: string, hidden: Hidden): void {
    this.#passing.delete(key);
    this.#passing.set(key, hidden);
    if (this.#passing.size > PASSING_VALUES_KEPT) this.#passing.delete(this.#passing.keys().next().value as string);
  }
}

export async function loadSecrets(path: string | undefined, shared?: SharedState): Promise<SecretStore> {
  const store = new SecretStore(new TotpCodes(shared));
  if (path) await store.load(path);
  return store;
}

function hiddenAs(placeholder: string, value: string): Hidden {
  return { placeholder, spellings: spellingsOf(value) };
}

function placeholdersOf({ name, domains, value, command, totp }: SecretEntry): Secrets["list"] {
  const placeholders = [(value ?? command) && placeholderOf(name), totp && placeholderOf(name, true)];
  return placeholders.flatMap((placeholder) => (placeholder ? { name, placeholder, domains } : []));
}

/** Another caller's entry is refused as one that does not exist. */
function entryFor(
  [, name = "", totp]: RegExpMatchArray,
  usable: SecretEntry[],
  origin: string,
): { entry: SecretEntry; wantsCode: boolean; placeholder: string } {
  const placeholder = placeholderOf(name, Boolean(totp));
  const entry = usable.find((known) => known.name === name);
  if (!entry || !(totp ? entry.totp : (entry.value ?? entry.command))) {
    const known = usable.flatMap(placeholdersOf).map((secret) => secret.placeholder);
    const others = known.length > 0 ? `The secrets are: ${known.join(", ")}.` : "Nothing was typed.";
    const advice = "Add it to ERRAND_SECRETS_FILE, or send it in secrets: those end with their context, or a restart.";
    throw new ErrandError("invalid", `There is no ${placeholder}. ${others} ${advice}`);
  }
  if (entry.rules.some((rule) => matches(rule, origin))) return { entry, wantsCode: Boolean(totp), placeholder };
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
