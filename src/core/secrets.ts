import { ErrandError } from "./error.ts";
import { mapStrings } from "./json.ts";

/** A user name and password that answer HTTP Basic and Digest challenges. */
export interface HttpLogin {
  /** Names it in messages. */
  label: string;
  username: string;
  password: string;
  /** Every origin that it is for has one of these hosts, or a subdomain of one. */
  hosts: readonly string[];
  isFor(origin: string): boolean;
}

interface SecretInfo {
  name: string;
  placeholder: string;
  domains: readonly string[];
}

/** Values that a runner may type and never see. Text names one by a placeholder: `{{secret:NAME}}`. */
export interface Secrets {
  /** All that are masked, whoever may use them. */
  readonly list: readonly SecretInfo[];
  /** Those that this caller may have typed. */
  readonly offered: readonly SecretInfo[];
  readonly httpLogins: readonly HttpLogin[];
  /**
   * Fills in placeholders for text about to be typed into a frame at `origin`. Throws if one is not for it.
   * A TOTP code is given once, so a second call waits for the next.
   */
  reveal(text: string, origin: string, signal?: AbortSignal): Promise<string>;
  /** Puts the placeholder in place of every value, however a page has encoded it. */
  mask(text: string): string;
  /** With the entries that are kept to this caller as well. */
  forCaller(caller: string): Secrets;
}

export const NO_SECRETS: Secrets = {
  list: [],
  offered: [],
  httpLogins: [],
  mask: (text) => text,
  forCaller: () => NO_SECRETS,
  async reveal(text) {
    if (!/\{\{ ?secret:[\w:-]+ ?\}\}/i.test(text)) return text;
    // Typed as it stands, it would be a wrong password.
    throw new ErrandError("invalid", "The text names a secret, but ERRAND_SECRETS_FILE is not set. Nothing was typed.");
  },
};

/** Masks every string in a JSON value. */
export function maskValue<T>(secrets: Secrets, value: T): T {
  return secrets.list.length === 0 ? value : mapStrings(value, secrets.mask, secrets.mask);
}
