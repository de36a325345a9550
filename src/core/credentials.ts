// Credentials that nobody declared as secrets: what is typed into a password field, and tokens in addresses.
import { ErrandError } from "./error.ts";
import { mapStrings } from "./json.ts";
import { HIDDEN_PASSWORD, hidePasswords } from "./url-passwords.ts";

/** Names of fields and parameters whose values are masked. */
export const CREDENTIAL_NAME =
  /pass(word|wd|phrase|code)?\d?(\b|_)|pwd|secret|token|csrf|xsrf|nonce|sesskey|sectok|api[-_]?key|authoriz|credential|signature|otp\b|\bpin\b|cv[cv]/i;
/** These hold a credential only if the value is long, as OAuth's `code` is and a product's is not. */
const MAYBE_CREDENTIAL = /^(code|key|sig|ticket|auth|jwt|sid|j?session(_?id)?)$/i;
const TOKEN_CHARS = 16;
/** A shorter password, such as `admin`, is masked only where it stands alone. */
const DISTINCTIVE_CHARS = 6;
const KEPT_PASSWORDS = 64;
/** Their values are Errand's own words, even if a password happens to be the same. */
const OWN_KEY = /^(type|kind|state|status|role|tool|method|outcome|context|errorKind|id|\w+Id)$/;

/** Masks the tokens in an address, or in the addresses of a text. */
export function withoutTokens(text: string): string {
  return text.replace(/(?<=[?&#;])([\w%.[\]-]{1,100})=([^\s&#?"'<>]*[^\s&#?"'<>.,)])/g, (all, name, value) =>
    CREDENTIAL_NAME.test(name) || (MAYBE_CREDENTIAL.test(name) && value.length >= TOKEN_CHARS)
      ? `${name}=${HIDDEN_PASSWORD}`
      : all,
  );
}

/** Changes each string of a JSON value that may be somebody's text. */
export function mapTexts<T>(value: T, change: (text: string) => string): T {
  return mapStrings(value, (text, key = "") => (OWN_KEY.test(key) ? text : change(text)));
}

/** The latest texts that one context has typed into password fields. */
export class TypedPasswords {
  readonly all = new Set<string>();

  /** Refuses a mask that has come back from a trace or from results, since a site would take it as the password. */
  add(typed: string): void {
    const password = typed.replace(/\n$/, "");
    if (password === HIDDEN_PASSWORD)
      throw new ErrandError("invalid", `${password} is a masked password. Give the password itself, or a secret.`);
    if (password && !/\{\{ ?secret:/i.test(password)) this.all.add(password);
    if (this.all.size > KEPT_PASSWORDS) this.all.delete(this.all.values().next().value as string);
  }

  readonly mask = (text: string): string => {
    if (this.all.has(text.replace(/\n$/, ""))) return HIDDEN_PASSWORD;
    let masked = text;
    for (const password of this.all) {
      if (password.length < DISTINCTIVE_CHARS) continue;
      const inForm = new URLSearchParams({ "": password }).toString().slice(1);
      for (const spelling of [password, inForm, encodeURIComponent(password.toWellFormed())])
        masked = masked.replaceAll(spelling, HIDDEN_PASSWORD);
    }
    return masked;
  };
}

/** Masks typed passwords, and the passwords and tokens of addresses. */
export function withoutCredentials<T>(value: T, typed: TypedPasswords): T {
  return mapTexts(hidePasswords(value), (text) => withoutTokens(typed.mask(text)));
}
