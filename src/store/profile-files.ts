import { mkdir, readdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import type { StorageState } from "../core/browser.ts";
import { ErrandError } from "../core/error.ts";
import { checkProfileName } from "../core/profile-name.ts";
import { syncToDisk } from "./disk-files.ts";
import { parseStorageState } from "./storage-state.ts";

/** The operator's profiles: a NAME.json each, in a folder that only its owner may read. */
export class ProfileFiles {
  constructor(private readonly dir: string) {}

  async names(): Promise<string[]> {
    const files = await readdir(this.dir).catch((error) => (isMissing(error) ? [] : Promise.reject(error)));
    const names = files.filter((file) => file.endsWith(".json")).map((file) => file.slice(0, -".json".length));
    return names.filter((name) => !name.startsWith(".")).sort();
  }

  async read(name: string): Promise<StorageState> {
    return parseStorageState(await readFile(this.#pathOf(name)).catch(explainFor(name)), `The profile ${name}`);
  }

  /** A server that reads it meanwhile gets the old one or the new, whole. */
  async write(name: string, state: StorageState): Promise<void> {
    const path = this.#pathOf(name);
    const draft = `${path}.${crypto.randomUUID()}`;
    await mkdir(this.dir, { recursive: true, mode: 0o700 });
    try {
      await writeFile(draft, `${JSON.stringify(state, null, 2)}\n`, { mode: 0o600, flush: true });
      await rename(draft, path);
      await syncToDisk(this.dir);
    } finally {
      await rm(draft, { force: true });
    }
  }

  async remove(name: string): Promise<void> {
    await rm(this.#pathOf(name)).catch(explainFor(name));
  }

  #pathOf(name: string): string {
    return join(this.dir, `${checkProfileName(name)}.json`);
  }
}

function isMissing(error: NodeJS.ErrnoException): boolean {
  return error.code === "ENOENT";
}

/** A caller may see this, so it names no path. */
function explainFor(name: string): (error: NodeJS.ErrnoException) => never {
  return (error) => {
    if (isMissing(error))
      throw new ErrandError("not-found", `There is no profile named ${name}; see \`errand profile list\`.`);
    throw new ErrandError("failed", `The file of the profile ${name} cannot be used (${error.code}).`, {
      cause: error,
    });
  };
}
