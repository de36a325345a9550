export type Metadata = Record<string, unknown>;

interface PartBase {
  mediaType?: string;
  filename?: string;
  metadata?: Metadata;
}

export interface TextPart extends PartBase {
  kind: "text";
  text: string;
}

export interface DataPart extends PartBase {
  kind: "data";
  data: unknown;
}

export interface BytesPart extends PartBase {
  kind: "bytes";
  base64: string;
}

export interface UrlPart extends PartBase {
  kind: "url";
  url: string;
}

/** A file in a workspace. It becomes bytes or a link on its way out to a caller. */
export interface FilePart extends PartBase {
  kind: "file";
  workspaceId: string;
  filename: string;
  mediaType: string;
  size: number;
}

/** The parts that a protocol can carry. */
export type WirePart = TextPart | DataPart | BytesPart | UrlPart;
export type Part = WirePart | FilePart;

export interface Message<P extends Part = Part> {
  id: string;
  role: "user" | "agent";
  parts: P[];
  contextId?: string;
  taskId?: string;
  metadata?: Metadata;
  extensions?: string[];
  referenceTaskIds?: string[];
}

/** In an answer's metadata: the id of the message that asked the question. */
export const QUESTION_ID_KEY = "questionId";

export interface Artifact<P extends Part = Part> {
  id: string;
  name?: string;
  description?: string;
  parts: P[];
  metadata?: Metadata;
}

/** One finished exchange of a context's conversation. */
export interface Turn {
  task: string;
  answer: string;
}

export function textMessage(role: Message["role"], text: string): Message<WirePart> {
  return { id: crypto.randomUUID(), role, parts: [{ kind: "text", text }] };
}

export function fileNamesIn(parts: readonly Part[]): string[] {
  return parts.flatMap((part) => (part.kind === "file" ? [part.filename] : []));
}

/** The text parts alone. */
export function textOf(parts: readonly Part[]): string {
  return parts.flatMap((part) => (part.kind === "text" ? [part.text] : [])).join("\n");
}

/** Text and data parts, for readers that take nothing but text. */
export function readableText(parts: readonly Part[]): string {
  return parts
    .flatMap((part) => (part.kind === "text" ? [part.text] : part.kind === "data" ? [JSON.stringify(part.data)] : []))
    .join("\n");
}

/** What a tool or runner returned, as a part: a string is text, bytes are raw, anything else is data. */
export function partOf(value: unknown, mediaType?: string): WirePart {
  if (typeof value === "string") return { kind: "text", text: value, mediaType: mediaType ?? "text/plain" };
  if (value instanceof Uint8Array) {
    return { kind: "bytes", base64: value.toBase64(), mediaType: mediaType ?? "application/octet-stream" };
  }
  return { kind: "data", data: value ?? null, mediaType: "application/json" };
}

/** A returned value as it can be stored and sent: text, bytes or plain JSON. Throws for what JSON cannot hold. */
export async function plainValue(value: unknown): Promise<unknown> {
  if (value instanceof Blob) return await value.bytes();
  if (value instanceof ArrayBuffer) return new Uint8Array(value);
  return typeof value === "string" || value instanceof Uint8Array ? value : asJson(value);
}

export function asJson(value: unknown): unknown {
  const json = JSON.stringify(value);
  return json === undefined ? undefined : JSON.parse(json);
}
