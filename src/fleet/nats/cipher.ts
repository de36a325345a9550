import { createCipheriv, createDecipheriv, randomBytes, scryptSync } from "node:crypto";
import { ErrandError } from "../../core/error.ts";

const PREFIX = "sealed:";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export const UNKNOWN_KEY = new ErrandError(
  "failed",
  "A stored value was encrypted with a key that this node lacks. Give every node the same ERRAND_FLEET_KEY.",
);

/** AES-256-GCM under the fleet key. A value is bound to its place, so it cannot be moved to another caller's. */
export class Cipher {
  readonly #keys: Buffer[];

  constructor(secrets: readonly string[], fleetName: string) {
    this.#keys = secrets.map((secret) => scryptSync(secret, `errand fleet ${fleetName}`, 32));
  }

  get hasKey(): boolean {
    return this.#keys.length > 0;
  }

  /** With no key, it is plain JSON. */
  encrypt(value: unknown, place: string): string {
    const json = JSON.stringify(value);
    const [key] = this.#keys;
    if (!key) return json;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", key, nonce).setAAD(Buffer.from(place));
    const body = Buffer.concat([cipher.update(json), cipher.final()]);
    return PREFIX + Buffer.concat([nonce, cipher.getAuthTag(), body]).toBase64();
  }

  decrypt<T>(text: string, place: string): T {
    if (!text.startsWith(PREFIX)) return JSON.parse(text);
    const bytes = Buffer.from(text.slice(PREFIX.length), "base64");
    for (const key of this.#keys) {
      try {
        const decipher = createDecipheriv("aes-256-gcm", key, bytes.subarray(0, NONCE_BYTES))
          .setAAD(Buffer.from(place))
          .setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
        const body = decipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES));
        return JSON.parse(Buffer.concat([body, decipher.final()]).toString());
      } catch {
        // The next key may be the one.
      }
    }
    throw UNKNOWN_KEY;
  }
}
