// A password in a web address (https://ann:PASSWORD@host) is never stored. A request's is encrypted until its task runs.
import { decrypt, encrypt, type Keying } from "./encryption.ts";
import { ErrandError } from "./error.ts";
import { mapStrings } from "./json.ts";

export const HIDDEN_PASSWORD = "***";

/** As URLs are read, the last @ before the path ends the password. */
const WITH_PASSWORD = /(https?:\/\/[^\s/?#:"<>]{0,256}:)([^\s/?#"<>]{1,2048})(@[\w.:[\]-]+)/gi;
const ENCRYPTED = "encrypted-";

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

export function decryptPasswords<T>(value: T, settings: Keying, caller: string): T {
  return mapPasswords(value, (password, around) => {
    if (!password.startsWith(ENCRYPTED)) return password;
    const decrypted = decrypt(password.slice(ENCRYPTED.length), settings, `${caller} ${around}`);
    if (decrypted !== undefined) return decrypted;
    const why =
      "A password in a URL is not stored, so it does not outlast a restart, nor reach another node without ERRAND_FLEET_KEY.";
    throw new ErrandError("failed", `${why} Send the task again, or use a secret with http_user.`);
  });
}
