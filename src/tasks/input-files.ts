import { basename } from "node:path";
import { unescape as unescapePath } from "node:querystring";
import { ErrandError } from "../core/error.ts";
import type { FilePart, Message, Part, UrlPart } from "../core/message.ts";
import type { NetworkPolicy } from "../core/policy.ts";
import type { Workspace } from "../core/workspace.ts";
import type { WorkerDeps } from "./deps.ts";

export interface InputFileDeps {
  workspace: Workspace;
  egress: WorkerDeps["egress"];
  policy: NetworkPolicy;
  signal: AbortSignal;
}

async function replaceParts<Kind extends Part["kind"]>(
  message: Message,
  kind: Kind,
  save: (part: Extract<Part, { kind: Kind }>) => Promise<FilePart>,
): Promise<Message> {
  if (!message.parts.some((part) => part.kind === kind)) return message;
  const parts = await Array.fromAsync(message.parts, async (part) =>
    part.kind === kind ? { ...(await save(part as Extract<Part, { kind: Kind }>)), metadata: part.metadata } : part,
  );
  return { ...message, parts };
}

/** The message with its inline files moved into the workspace, which keeps them out of the journal. */
export function saveInlineFiles(message: Message, workspace: Workspace): Promise<Message> {
  return replaceParts(message, "bytes", ({ filename = "attachment", base64, mediaType }) =>
    workspace.save(filename, Buffer.from(base64, "base64"), mediaType),
  );
}

async function download(part: UrlPart, { workspace, egress, policy, signal }: InputFileDeps): Promise<FilePart> {
  const response = await egress.fetch(part.url, { signal }, policy);
  if (!response.ok) {
    await response.body?.cancel();
    throw new ErrandError("failed", `The file at ${part.url} could not be fetched: HTTP ${response.status}.`);
  }
  const name = part.filename ?? unescapePath(basename(new URL(part.url).pathname));
  // The charset says how a text file is to be read.
  const mediaType = part.mediaType ?? response.headers.get("content-type")?.replace(/;(?!\s*charset=)[^;]*/gi, "");
  return await workspace.save(name || "attachment", response.body ?? "", mediaType);
}

/** The message with all its files in the workspace, those given by URL too. */
export async function saveInputFiles(message: Message, deps: InputFileDeps): Promise<Message> {
  return replaceParts(await saveInlineFiles(message, deps.workspace), "url", (part) => download(part, deps));
}
