import { stat } from "node:fs/promises";
import { basename } from "node:path";
import { ErrandError, messageOf } from "../core/error.ts";
import type { Settings } from "../settings.ts";
import type { SentFile } from "./files.ts";

/** A file of this machine, to send with a task. Only for a caller on this machine who may read it. */
export async function readLocalFile(path: string, { maxWorkspaceBytes }: Settings): Promise<SentFile> {
  try {
    const found = await stat(path);
    if (!found.isFile()) throw new Error("it is not a plain file");
    if (found.size > maxWorkspaceBytes)
      throw new Error(`it is over ${maxWorkspaceBytes} bytes (ERRAND_MAX_WORKSPACE_BYTES)`);
    return { name: basename(path), base64: (await Bun.file(path).bytes()).toBase64() };
  } catch (error) {
    throw new ErrandError("invalid", `Cannot send ${path}: ${messageOf(error)}.`);
  }
}
