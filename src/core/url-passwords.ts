// A password in a web address (https://ann:PASSWORD@host) is never stored. A request's is encrypted until its task runs.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";
import { ErrandError } from "./error.ts";
import { mapStrings } from "./json.ts";

export const HIDDEN_PASSWORD = "***";

/** As URLs are read, the last @ before the path ends the password. */
const WITH_PASSWORD = /(https?:\/\/[^\s/?#:"<>]{0,256}:)([^\s/?#"<>]{1,2048})(@[\w.:[\]-]+)/gi;
const ENCRYPTED = "encrypted-";
const [NONCE_BYTES, TAG_BYTES] = [12, 16];
const PROCESS_KEY = randomBytes(32);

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

interface Keying {
  /** With none, the key is in this process's memory alone. */
  fleetKey: readonly string[];
}

function keysOf({ fleetKey }: Keying): Buffer[] {
  return fleetKey.length > 0
    ? fleetKey.map((key) => createHash("sha256").update(`url-password ${key}`).digest())
    : [PROCESS_KEY];
}

/** Each is bound to its caller, user and host, so it cannot be sent anywhere else. */
export function encryptPasswords<T>(value: T, settings: Keying, caller: string): T {
  return mapPasswords(value, (password, around) => {
    if (password.startsWith(ENCRYPTED)) return password;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", keysOf(settings)[0] as Buffer, nonce).setAAD(
      Buffer.from(`${caller} ${around}`),
    );
    return (
      ENCRYPTED +
      Buffer.concat([nonce, cipher.update(password), cipher.final(), cipher.getAuthTag()]).toString("base64url")
    );
  });
}

export function decryptPasswords<T>(value: T, settings: Keying, caller: string): T {
  return mapPasswords(value, (password, around) => {
    if (!password.startsWith(ENCRYPTED)) return password;
    const bytes = Buffer.from(password.slice(ENCRYPTED.length), "base64url");
    for (const key of keysOf(settings)) {
      try {
        const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES));
        decipher.setAAD(Buffer.from(`${caller} ${around}`)).setAuthTag(bytes.subarray(-TAG_BYTES));
        return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
      } catch {
        // Another key's.
      }
    }
    const why =
      "A password in a URL is not stored, so it does not outlast a restart, nor reach another node without ERRAND_FLEET_KEY.";
    throw new ErrandError("failed", `${why} Send the task again, or use a secret with http_user.`);
  });
}
