import { existsSync, readdirSync, rmSync } from "node:fs";
import { rm } from "node:fs/promises";
import { join } from "node:path";
import { isPlainName } from "../core/file-names.ts";
import type { FileStore, StoredFile } from "../core/store.ts";
import { type Caller, COMMAND_LINE_CALLER } from "../core/task.ts";
import type { Workspace } from "../core/workspace.ts";
import { DiskWorkspace, plainFileSize } from "./disk-workspace.ts";

let latest: { owner: Caller; folder: string } | undefined;

/** A caller's name is any text, so its folder is named by a hash. Every turn asks, mostly for the same caller. */
function folderOf(owner: Caller): string {
  if (latest?.owner !== owner) latest = { owner, folder: Bun.SHA256.hash(owner, "hex").slice(0, 32) };
  return latest.folder;
}

/** Workspaces as folders under their owner's, so that a path alone settles whose a file is. */
export class DiskFiles implements FileStore {
  readonly #root: string;
  readonly #maxWorkspaceBytes: number;

  constructor(root: string, maxWorkspaceBytes: number) {
    this.#root = root;
    this.#maxWorkspaceBytes = maxWorkspaceBytes;
  }

  workspace(owner: Caller, id: string): Workspace {
    return new DiskWorkspace(owner, id, this.#dir(owner, id), this.#maxWorkspaceBytes);
  }

  // On one machine the workspace is the kept copy, so these three have nothing to move.
  async keep(): Promise<void> {}
  async restore(): Promise<void> {}
  async release(): Promise<void> {}

  async open(owner: Caller, id: string, name: string): Promise<StoredFile | undefined> {
    const dir = this.#dir(owner, id);
    const size = isPlainName(id) ? plainFileSize(dir, name) : undefined;
    return size === undefined ? undefined : { size, read: (start, end) => Bun.file(join(dir, name)).slice(start, end) };
  }

  remove(owner: Caller, id: string): Promise<void> {
    return rm(this.#dir(owner, id), { recursive: true, force: true });
  }

  /** Clears what a killed server left: workspaces of direct calls, and of tasks that were never stored. */
  removeOrphans(isTask: (id: string) => boolean): void {
    const folders = existsSync(this.#root) ? readdirSync(this.#root, { withFileTypes: true }) : [];
    for (const folder of folders) {
      if (!folder.isDirectory() || folder.name === folderOf(COMMAND_LINE_CALLER)) continue;
      const dir = join(this.#root, folder.name);
      for (const id of readdirSync(dir)) if (!isTask(id)) rmSync(join(dir, id), { recursive: true, force: true });
    }
  }

  #dir(owner: Caller, id: string): string {
    return `${this.#root}/${folderOf(owner)}/${id}`;
  }
}
