// The secrets that a caller sends with a task.
import { decrypt, encrypt, type Keying } from "../../core/encryption.ts";
import { ErrandError, invalid } from "../../core/error.ts";
import type { Caller } from "../../core/task.ts";
import type { WireOptions } from "../../core/task-options.ts";
import { entryOf, type SecretEntry } from "./file.ts";

type SentSecrets = NonNullable<WireOptions["secrets"]>;

function entriesOf(sent: SentSecrets): SecretEntry[] {
  return Object.entries(sent).map(([name, fields]) =>
    entryOf(name, fields, (problem) => {
      throw invalid(`The secret ${name.slice(0, 64)} has a mistake: ${problem}.`, "secrets");
    }),
  );
}

/** Checks them, and gives the only form in which they may be stored or sent to another node. */
export function encryptSecrets(sent: SentSecrets, settings: Keying, caller: Caller): string {
  entriesOf(sent);
  return encrypt(JSON.stringify(sent), settings, `secrets ${caller}`);
}

export function decryptSecrets(encrypted: string, settings: Keying, caller: Caller): SecretEntry[] {
  const json = decrypt(encrypted, settings, `secrets ${caller}`);
  if (json !== undefined) return entriesOf(JSON.parse(json));
  const why = "Without ERRAND_FLEET_KEY they do not outlast a restart, nor reach another node.";
  throw new ErrandError("failed", `The secrets that were sent with this task are lost. ${why} Send the task again.`);
}
