import { createWriteStream, existsSync, lstatSync, mkdirSync, renameSync } from "node:fs";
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

/** Writes a file's content to `path`, and reports its bytes to `count`, which throws past the limit. */
type FileWriter = (path: string, count: (bytes: number) => void) => Promise<void>;

function writing(content: FileContent): FileWriter {
  const chunks = content instanceof ReadableStream ? content : new Blob([content as BlobPart]).stream();
  return async (path, count) => {
    const counted = async function* (): AsyncIterable<Uint8Array> {
      for await (const chunk of chunks) {
        count(chunk.length);
        yield chunk;
      }
    };
    await pipeline(counted, createWriteStream(path, { mode: 0o600 }));
  };
}

export class DiskWorkspace implements Workspace {
  readonly saved: FilePart[] = [];
  touched = false;
  /** The size of each file that was saved here. `#bytes` also counts those on their way. */
  readonly #sizes = new Map<string, number>();
  #bytes = 0;

  constructor(
    readonly owner: Caller,
    readonly id: string,
    readonly dir: string,
    private readonly maxBytes: number,
  ) {}

  ensure(): string {
    mkdirSync(this.dir, { recursive: true, mode: 0o700 });
    this.touched = true;
    return this.dir;
  }

  save(name: string, content: FileContent, mediaType?: string): Promise<FilePart> {
    return this.#add(name, mediaType, writing(content));
  }

  async replace(name: string, content: FileContent, mediaType?: string): Promise<FilePart> {
    if (!isPlainName(name)) throw new ErrandError("invalid", `${JSON.stringify(name)} is not a plain file name.`);
    return await this.#add(name, mediaType, writing(content), true);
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
      const name = isPlainName(path) ? path : this.#freeName(path.replace(/[/\\]/g, "-"));
      if (name !== path) renameSync(entry, join(this.dir, name));
      names.push(name);
    }
    const saved = new Map(this.saved.map((file) => [file.filename, file.mediaType]));
    const present = new Set(names.sort());
    const inOrder = new Set([...saved.keys(), ...names].filter((name) => present.has(name)));
    return [...inOrder].map((name) => this.#part(name, plainFileSize(this.dir, name) ?? 0, saved.get(name)));
  }

  async clear(except: readonly string[]): Promise<void> {
    for (const name of existsSync(this.dir) ? await readdir(this.dir) : []) {
      if (except.includes(name)) continue;
      await rm(join(this.dir, name), { recursive: true, force: true });
      this.#bytes -= this.#sizes.get(name) ?? 0;
      this.#sizes.delete(name);
    }
    this.saved.splice(0, this.saved.length, ...this.saved.filter(({ filename }) => this.#sizes.has(filename)));
  }

  /** The file is written beside the folder and then renamed, which also never follows a link that was planted in it. */
  async #add(name: string, mediaType: string | undefined, write: FileWriter, replaces = false): Promise<FilePart> {
    if (this.#sizes.size >= LIMITS.filesPerWorkspace && !(replaces && this.#sizes.has(name))) {
      throw new ErrandError("too-large", `A workspace holds at most ${LIMITS.filesPerWorkspace} files.`);
    }
    const draft = `${this.dir}.${crypto.randomUUID()}`;
    let size = 0;
    try {
      this.ensure();
      await write(draft, (bytes) => {
        size += bytes;
        this.#bytes += bytes;
        if (this.#bytes - ((replaces && this.#sizes.get(name)) || 0) <= this.maxBytes) return;
        const limit = `${this.maxBytes} bytes (ERRAND_MAX_WORKSPACE_BYTES)`;
        throw new ErrandError(
          "too-large",
          `${safeFileName(name)} would take the workspace past its limit of ${limit}.`,
        );
      });
      const file = this.#part(replaces ? name : this.#freeName(name), size, mediaType);
      renameSync(draft, join(this.dir, file.filename));
      this.#bytes -= this.#sizes.get(file.filename) ?? 0;
      this.#sizes.set(file.filename, size);
      this.saved.push(file);
      return file;
    } catch (error) {
      this.#bytes -= size;
      await rm(draft, { force: true });
      if (error instanceof ErrandError) throw error;
      // The system's message ends with a path of this machine.
      const reason = messageOf(error).replace(/, \w+ '.*$/, "");
      throw new ErrandError("failed", `${safeFileName(name)} could not be saved: ${reason}`, { cause: error });
    }
  }

  /** It stays free only until the next `await`. */
  #freeName(wanted: string): string {
    const isTaken = (name: string): boolean => lstatSync(join(this.dir, name), { throwIfNoEntry: false }) !== undefined;
    return freeName(safeFileName(wanted), isTaken);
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
