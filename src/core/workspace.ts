import type { FilePart } from "./message.ts";
import type { Caller } from "./task.ts";

export type FileContent = string | Uint8Array | Blob | ReadableStream<Uint8Array>;

/** The folder of one task, or of one context's direct tool calls. */
export interface Workspace {
  readonly owner: Caller;
  readonly id: string;
  /** Its path. The folder exists once `ensure` has been called or a file saved. */
  readonly dir: string;
  /** Whether this process has made the folder. */
  readonly touched: boolean;
  ensure(): string;
  /** Saves under a safe form of `name` that no other file has, whole or not at all. Refuses past the size limit. */
  save(name: string, content: FileContent, mediaType?: string): Promise<FilePart>;
  /** Like `save`, under exactly this plain name. If it fails, a file of that name stays as it was. */
  replace(name: string, content: FileContent, mediaType?: string): Promise<FilePart>;
  /** Like `save`, for a file that is already on disk, which is moved. */
  adopt(name: string, path: string, mediaType?: string): Promise<FilePart>;
  /** The path of an existing plain file of this workspace. Throws for any other name, and for links. */
  pathOf(name: string): string;
  /** The files that `save` and `adopt` have added, in order. */
  readonly saved: readonly FilePart[];
  /** Every plain file in it, whoever wrote it. Files in subfolders are first moved up to plain names. */
  collect(): Promise<FilePart[]>;
  /** Removes everything but these files. */
  clear(except: readonly string[]): Promise<void>;
}

/** What a task keeps in workspaces beside its own, where it is no artifact and no tool can read it. */
export const SIDE_WORKSPACES = ["trace", "request"] as const;

export function sideWorkspaceId(taskId: string, kind: (typeof SIDE_WORKSPACES)[number]): string {
  return `${taskId}.${kind}`;
}

/** The task whose retention a workspace shares, if it is a task's. */
export function taskIdOf(workspaceId: string): string {
  return workspaceId.replace(/\.(trace|request)$/, "");
}
