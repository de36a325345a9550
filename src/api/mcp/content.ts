import { isUtf8 } from "node:buffer";
import {
  type CallToolResult,
  type ContentBlock,
  type ReadResourceResult,
  ResourceNotFoundError,
} from "@modelcontextprotocol/server";
import { ErrandError, shownError } from "../../core/error.ts";
import { mediaTypeOf } from "../../core/file-names.ts";
import { isObject } from "../../core/json.ts";
import { type FilePart, type Part, readableText } from "../../core/message.ts";
import type { StoredFile } from "../../core/store.ts";
import type { ApiDeps } from "../http/deps.ts";
import type { McpClient, ToolRequest } from "./client.ts";

/** As base64 this still fits the 10 MB that stdio clients take in one message. */
const INLINE_BYTES = 7_000_000;
const INLINE_IMAGE_TYPES = /^image\/(png|jpeg|gif|webp)$/;
const FIRST_REVISION_WITH_LINKS = "2025-06-18";

export function failure(text: string): CallToolResult {
  return { content: [{ type: "text", text }], isError: true };
}

async function bytesOf(file: StoredFile): Promise<Uint8Array> {
  return await new Response(file.read(0, file.size)).bytes();
}

/** Images come inline while they fit, and other files as links. */
export async function toResult({ deps, client, server }: ToolRequest, parts: Part[]): Promise<CallToolResult> {
  const hasLinks = (server.getNegotiatedProtocolVersion() ?? client.revision ?? "") >= FIRST_REVISION_WITH_LINKS;
  const link = (name: string, uri: string, about: object): ContentBlock =>
    hasLinks ? { type: "resource_link", name, uri, ...about } : { type: "text", text: `${name}: ${uri}` };
  let room = INLINE_BYTES;

  async function fileBlock(file: FilePart): Promise<ContentBlock> {
    const { workspaceId, filename, mediaType: mimeType, size } = file;
    if (!INLINE_IMAGE_TYPES.test(mimeType) || size > room)
      return link(filename, await client.link(file), { mimeType, size });
    room -= size;
    const bytes = await bytesOf(await deps.service.openFile(client.caller, workspaceId, filename));
    return { type: "image", data: bytes.toBase64(), mimeType };
  }

  function blockOf(part: Part): ContentBlock | Promise<ContentBlock> {
    const mimeType = part.mediaType ?? "application/octet-stream";
    if (part.kind === "file") return fileBlock(part);
    if (part.kind === "url") return link(part.filename ?? "file", part.url, { mimeType: part.mediaType });
    if (part.kind !== "bytes") return { type: "text", text: readableText([part]) };
    if (INLINE_IMAGE_TYPES.test(mimeType)) return { type: "image", data: part.base64, mimeType };
    if (hasLinks && mimeType.startsWith("audio/")) return { type: "audio", data: part.base64, mimeType };
    return {
      type: "resource",
      resource: { uri: `errand:${encodeURIComponent(part.filename ?? "result")}`, mimeType, blob: part.base64 },
    };
  }

  const content = await Promise.all(parts.map(blockOf));
  const [only] = parts;
  // Some clients show their model nothing but the structured content, so it is sent only when it is everything.
  const data = parts.length === 1 && only?.kind === "data" && only.data;
  return isObject(data) ? { content, structuredContent: data } : { content };
}

/** Reads a file by the link that a result gave for it. Every such link ends in its workspace and its name. */
export async function readResource(
  { service, log }: ApiDeps,
  client: McpClient,
  uri: string,
): Promise<ReadResourceResult> {
  const [, workspaceId = "", name = ""] =
    /([^/]+)\/(?:artifacts\/)?([^/]+)$/.exec(URL.parse(uri)?.pathname ?? "") ?? [];
  let file: StoredFile;
  try {
    file = await service.openFile(client.caller, decodeURIComponent(workspaceId), decodeURIComponent(name));
  } catch (error) {
    if (!(error instanceof URIError)) shownError(error, log);
    throw new ResourceNotFoundError(uri);
  }
  if (file.size > INLINE_BYTES) {
    throw new ErrandError(
      "too-large",
      `The file is over ${INLINE_BYTES} bytes, too large for an MCP message. Open its link instead.`,
    );
  }
  const bytes = Buffer.from(await bytesOf(file).catch((error) => Promise.reject(shownError(error, log))));
  const mimeType = mediaTypeOf(name);
  const isText = /^text\/|json|xml/.test(mimeType) && isUtf8(bytes);
  return {
    contents: [{ uri, mimeType, ...(isText ? { text: bytes.toString() } : { blob: bytes.toString("base64") }) }],
  };
}
