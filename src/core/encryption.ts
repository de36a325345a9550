// For credentials that come with a request, and have to wait with it in the journal until its task runs.
import { createCipheriv, createDecipheriv, createHash, randomBytes } from "node:crypto";

const [NONCE_BYTES, TAG_BYTES] = [12, 16];
const PROCESS_KEY = randomBytes(32);

export interface Keying {
  /** With none, the key is in this process's memory alone. */
  fleetKey: readonly string[];
}

function keysOf({ fleetKey }: Keying): Buffer[] {
  return fleetKey.length > 0
    ? fleetKey.map((key) => createHash("sha256").update(`url-password ${key}`).digest())
    : [PROCESS_KEY];
}

/** The result can be decrypted only with the same `scope`. */
export function encrypt(text: string, settings: Keying, scope: string): string {
  const nonce = randomBytes(NONCE_BYTES);
  const cipher = createCipheriv("aes-256-gcm", keysOf(settings)[0] as Buffer, nonce).setAAD(Buffer.from(scope));
  return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64url");
}

/** Undefined if this process does not have the key. */
export function decrypt(encrypted: string, settings: Keying, scope: string): string | undefined {
  const bytes = Buffer.from(encrypted, "base64url");
  for (const key of keysOf(settings)) {
    try {
      const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES));
      decipher.setAAD(Buffer.from(scope)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      // Another key's.
    }
  }
}
