import { closeSync, createWriteStream, existsSync, lstatSync, mkdirSync, openSync } from "node:fs";
import { copyFile, readdir, rename, rm, stat } from "node:fs/promises";
import { join, relative } from "node:path";
import { pipeline } from "node:stream/promises";
import { ErrandError, messageOf } from "../core/error.ts";
import { freeName, isPlainName, mediaTypeOf, safeFileName } from "../core/file-names.ts";
import { LIMITS } from "../core/limits.ts";
import type { FilePart } from "../core/message.ts";
import type { Caller } from "../core/task.ts";
import type { FileContent, Workspace } from "../core/workspace.ts";

/** The size of a regular file, or undefined for anything else, links included. */
export function plainFileSize(dir: string, name: string): number | undefined {
  const stats = isPlainName(name) ? lstatSync(join(dir, name), { throwIfNoEntry: false }) : undefined;
  return stats?.isFile() ? stats.size : undefined;
}

export class DiskWorkspace implements Workspace {
  readonly owner: Caller;
  readonly id: string;
  readonly dir: string;
  readonly saved: FilePart[] = [];
  touched = false;
  readonly #maxBytes: number;
  #bytes = 0;

  constructor(owner: Caller, id: string, dir: string, maxBytes: number) {
    this.owner = owner;
    this.id = id;
    this.dir = dir;
    this.#maxBytes = maxBytes;
  }

  ensure(): string {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    this.touched = true;
    return this.dir;
  }

  save(name: string, content: FileContent, mediaType?: string): Promise<FilePart> {
    const chunks = content instanceof ReadableStream ? content : new Blob([content as BlobPart]).stream();
    return this.#add(name, mediaType, async (path, count) => {
      const counted = async function* (): AsyncIterable<Uint8Array> {
        for await (const chunk of chunks) {
          count(chunk.length);
          yield chunk;
        }
      };
      await pipeline(counted, createWriteStream(path));
    });
  }

  adopt(name: string, source: string, mediaType?: string): Promise<FilePart> {
    return this.#add(name, mediaType, async (path, count) => {
      count((await stat(source)).size);
      // A rename cannot cross file systems.
      await rename(source, path).catch(() => copyFile(source, path));
    }).finally(() => rm(source, { force: true }));
  }

  pathOf(name: string): string {
    if (plainFileSize(this.dir, name) !== undefined) return join(this.dir, name);
    throw new ErrandError("not-found", `The workspace has no file named ${JSON.stringify(name)}.`);
  }

  async collect(): Promise<FilePart[]> {
    if (!existsSync(this.dir)) return [];
    const names: string[] = [];
    for (const entry of await filesUnder(this.dir)) {
      const path = relative(this.dir, entry);
      const name = isPlainName(path) ? path : this.#claim(path.replace(/[/\\]/g, "-"));
      if (name !== path) await rename(entry, join(this.dir, name));
      names.push(name);
    }
    const saved = new Map(this.saved.map((file) => [file.filename, file.mediaType]));
    const present = new Set(names.sort());
    const inOrder = new Set([...saved.keys(), ...names].filter((name) => present.has(name)));
    return [...inOrder].map((name) => this.#part(name, plainFileSize(this.dir, name) ?? 0, saved.get(name)));
  }

  async #add(
    name: string,
    mediaType: string | undefined,
    write: (path: string, count: (bytes: number) => void) => Promise<void>,
  ): Promise<FilePart> {
    if (this.saved.length >= LIMITS.filesPerWorkspace) {
      throw new ErrandError("too-large", `A workspace holds at most ${LIMITS.filesPerWorkspace} files.`);
    }
    let size = 0;
    let filename: string | undefined;
    try {
      filename = this.#claim(name);
      await write(join(this.dir, filename), (bytes) => {
        size += bytes;
        this.#bytes += bytes;
        if (this.#bytes <= this.#maxBytes) return;
        const limit = `${this.#maxBytes} bytes (ERRAND_MAX_WORKSPACE_BYTES)`;
        throw new ErrandError("too-large", `${filename} would take the workspace past its limit of ${limit}.`);
      });
    } catch (error) {
      this.#bytes -= size;
      if (filename) await rm(join(this.dir, filename), { force: true });
      if (error instanceof ErrandError) throw error;
      throw new ErrandError("failed", `${safeFileName(name)} could not be saved: ${messageOf(error)}`);
    }
    const file = this.#part(filename, size, mediaType);
    this.saved.push(file);
    return file;
  }

  /** Takes a free name by creating the file, which also never follows a link that was planted there. */
  #claim(wanted: string): string {
    const dir = this.ensure();
    const isTaken = (name: string): boolean => lstatSync(join(dir, name), { throwIfNoEntry: false }) !== undefined;
    const name = freeName(safeFileName(wanted), isTaken);
    closeSync(openSync(join(dir, name), "wx", 0o600));
    return name;
  }

  #part(filename: string, size: number, mediaType = mediaTypeOf(filename)): FilePart {
    return { kind: "file", workspaceId: this.id, filename, mediaType, size };
  }
}

/** Never goes through a link, which a recursive `readdir` may. */
async function filesUnder(dir: string): Promise<string[]> {
  const entries = await readdir(dir, { withFileTypes: true });
  const files = entries.filter((entry) => entry.isFile()).map(({ name }) => join(dir, name));
  const nested = entries.filter((entry) => entry.isDirectory()).map(({ name }) => filesUnder(join(dir, name)));
  return files.concat(...(await Promise.all(nested)));
}
