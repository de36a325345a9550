// A password in a web address (https://ann:PASSWORD@host) is never stored. A request's is encrypted until its task runs.
import { decrypt, encrypt, type Keying } from "./encryption.ts";
import { ErrandError } from "./error.ts";
import { mapStrings } from "./json.ts";

export const HIDDEN_PASSWORD = "***";

/** As URLs are read, the last @ before the path ends the password. */
const WITH_PASSWORD = /(https?:\/\/[^\s/?#:"<>]{0,256}:)([^\s/?#"<>]{1,2048})(@[\w.:[\]-]+)/gi;
const ENCRYPTED = "encrypted-";
const TYPED = "typed-password-";

function mapPasswords<T>(value: T, change: (password: string, around: string) => string): T {
  // Most values have none, and are not copied.
  if (!/:\/\/[^\s/?#]{1,2400}@/.test(JSON.stringify(value) ?? "")) return value;
  return mapStrings(value, (text) =>
    text.replace(WITH_PASSWORD, (_, user, password, host) => user + change(password, user + host) + host),
  );
}

export function passwordsIn(value: unknown): Set<string> {
  const found = new Set<string>();
  mapPasswords(value, (password) => found.add(password) && password);
  return found;
}

/** All of them, or `only` these. */
export function hidePasswords<T>(value: T, only?: ReadonlySet<string>): T {
  return only?.size === 0
    ? value
    : mapPasswords(value, (password) => (!only || only.has(password) ? HIDDEN_PASSWORD : password));
}

/** Each is bound to its caller, user and host, so it cannot be sent anywhere else. */
export function encryptPasswords<T>(value: T, settings: Keying, caller: string): T {
  return mapPasswords(value, (password, around) =>
    password.startsWith(ENCRYPTED) ? password : ENCRYPTED + encrypt(password, settings, `${caller} ${around}`),
  );
}

/** For a request whose task has ended: the passwords that it turned out to hold. It can still be run again. */
export function encryptTyped(text: string, typed: Iterable<string>, settings: Keying, caller: string): string {
  const longestFirst = [...typed].sort((a, b) => b.length - a.length).map(RegExp.escape);
  const pattern = new RegExp(String.raw`(?<![\w-])(?:${longestFirst.join("|")})(?![\w-])`, "g");
  return text.replace(pattern, (password) => `${TYPED}${encrypt(password, settings, caller)}--`);
}

function decryptTyped<T>(value: T, settings: Keying, caller: string): T {
  if (!JSON.stringify(value).includes(TYPED)) return value;
  const lost = (): never => {
    throw new ErrandError("failed", "A password in this request was not kept. Send it again, or use a secret.");
  };
  return mapStrings(value, (text) =>
    text.replace(
      new RegExp(String.raw`${TYPED}([\w-]{38,})--`, "g"),
      (_, it) => decrypt(it, settings, caller) ?? lost(),
    ),
  );
}

export function decryptPasswords<T>(value: T, settings: Keying, caller: string): T {
  return mapPasswords(decryptTyped(value, settings, caller), (password, around) => {
    if (!password.startsWith(ENCRYPTED)) return password;
    const decrypted = decrypt(password.slice(ENCRYPTED.length), settings, `${caller} ${around}`);
    if (decrypted !== undefined) return decrypted;
    const why =
      "A password in a URL is not stored, so it does not outlast a restart, nor reach another node without ERRAND_FLEET_KEY.";
    throw new ErrandError("failed", `${why} Send the task again, or use a secret with http_user.`);
  });
}
