import { existsSync, readdirSync, rmSync } from "node:fs";
import { open, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { isPlainName } from "../core/file-names.ts";
import type { FileStore, StoredFile } from "../core/store.ts";
import { type Caller, COMMAND_LINE_CALLER } from "../core/task.ts";
import { sideWorkspaceId, taskIdOf, type Workspace } from "../core/workspace.ts";
import { DiskWorkspace, plainFileSize } from "./disk-workspace.ts";

const OWNER_FOLDER = /^[\da-f]{32}$/;
/** A workspace, a side workspace, or a file that was being written. */
const OWN_ENTRY = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}(\.(trace|request))?(\.[\da-f-]{36})?$/;

/** What Errand has made under `root`. Anything else there is somebody's own, and is never touched. */
export function* ownEntries(root: string): Generator<{ folder: string; name: string }> {
  for (const entry of existsSync(root) ? readdirSync(root, { withFileTypes: true }) : []) {
    if (!entry.isDirectory() || !OWNER_FOLDER.test(entry.name)) continue;
    const names = readdirSync(join(root, entry.name)).filter((name) => OWN_ENTRY.test(name));
    for (const name of names) yield { folder: entry.name, name };
  }
}

export async function syncToDisk(path: string): Promise<void> {
  await using handle = await open(path);
  await handle.sync();
}

let latest: { owner: Caller; folder: string } | undefined;

/** A caller's name is any text, so its folder is named by a hash. Every turn asks, mostly for the same caller. */
function folderOf(owner: Caller): string {
  if (latest?.owner !== owner) latest = { owner, folder: Bun.SHA256.hash(owner, "hex").slice(0, 32) };
  return latest.folder;
}

/** Workspaces as folders under their owner's, so that a path alone settles whose a file is. */
export class DiskFiles implements FileStore {
  constructor(
    private readonly root: string,
    private readonly maxWorkspaceBytes: number,
  ) {}

  workspace(owner: Caller, id: string): Workspace {
    // A stored request has met the limit on a body already, and is none of its task's files.
    const isRequest = id === sideWorkspaceId(taskIdOf(id), "request");
    return new DiskWorkspace(
      owner,
      id,
      this.#dir(owner, id),
      isRequest ? Number.POSITIVE_INFINITY : this.maxWorkspaceBytes,
    );
  }

  /** A file outlasts a power cut only if the folders that lead to it do. */
  async keep({ dir }: Workspace, names: readonly string[]): Promise<void> {
    const files = names.filter((name) => plainFileSize(dir, name) !== undefined);
    for (const name of files) await syncToDisk(join(dir, name));
    if (files.length > 0) await Promise.all([dir, dirname(dir), this.root, dirname(this.root)].map(syncToDisk));
  }

  // On one machine the workspace is the kept copy, so these two have nothing to move.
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

  /** Clears what a killed server left: half-written files, and workspaces of no stored task. Gives their number. */
  removeOrphans(isTask: (id: string) => boolean): number {
    const commands = folderOf(COMMAND_LINE_CALLER);
    // All are chosen first, so that a database which turns out to be damaged costs no file.
    const orphans = [...ownEntries(this.root)].filter(({ folder, name }) => folder !== commands && !isTask(name));
    for (const { folder, name } of orphans) rmSync(join(this.root, folder, name), { recursive: true, force: true });
    return orphans.length;
  }

  #dir(owner: Caller, id: string): string {
    return `${this.root}/${folderOf(owner)}/${id}`;
  }
}
