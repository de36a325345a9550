import type { TypedPasswords } from "./credentials.ts";
import { mapStrings } from "./json.ts";

/** A user name and password that answer HTTP Basic and Digest challenges. */
export interface HttpLogin {
  /** Names it in messages. */
  label: string;
  username: string;
  password(): Promise<string>;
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
  /** Whether one has been typed in this context, so that its pages may show it. */
  readonly typed: boolean;
  /** No secrets, since their runner knows them. They are masked only in what is stored. */
  readonly typedPasswords: TypedPasswords;
}

/** Masks every string in a JSON value. */
export function maskValue<T>(secrets: Secrets, value: T): T {
  return secrets.list.length === 0 ? value : mapStrings(value, secrets.mask, secrets.mask);
}
