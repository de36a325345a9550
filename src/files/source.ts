import { ErrandError } from "../core/error.ts";
import type { RunContext } from "../core/tool.ts";
import { FILE_LIMITS, inMiB } from "./limits.ts";

export interface FileSource {
  path: string;
  /** What messages call it. */
  name: string;
  /** Of a text file, if it is not UTF-8. */
  encoding?: string;
}

export function charsetOf(mediaType: string | undefined): string | undefined {
  return /;\s*charset="?([\w.:-]+)/i.exec(mediaType ?? "")?.[1];
}

/** A file of the workspace, with the encoding that its sender declared. */
export function workspaceFile(
  { workspace, message }: Pick<RunContext, "workspace" | "message">,
  name: string,
  path = workspace.pathOf(name),
): FileSource {
  const part = [...message.parts, ...workspace.saved].findLast(({ filename }) => filename === name);
  return { path, name, encoding: charsetOf(part?.mediaType) };
}

export function unreadable({ name }: Pick<FileSource, "name">, why: string): ErrandError {
  return new ErrandError("failed", `${name} cannot be read: ${why}.`);
}

/** All of a file that is about to be parsed. */
export async function bytesOf(file: Blob, name: string): Promise<Uint8Array> {
  if (file.size > FILE_LIMITS.bytes) throw unreadable({ name }, `it is over ${inMiB(FILE_LIMITS.bytes)}`);
  return await file.bytes();
}
