import { ErrandError, messageOf } from "../../core/error.ts";
import { nestsDeeper } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";

// The form type is what `curl -d` sends when it is not told otherwise.
const JSON_TYPES = /^application\/(([\w.-]+\+)?json|x-www-form-urlencoded)\s*(;|$)/i;

function requireSize(bytes: number): void {
  if (bytes > LIMITS.bodyBytes) {
    throw new ErrandError("too-large", `A request body is at most ${LIMITS.bodyBytes} bytes; send large files by URL.`);
  }
}

export function requireShallow(body: unknown): void {
  if (nestsDeeper(body, LIMITS.jsonDepth)) {
    throw new ErrandError("too-large", `The body nests more than ${LIMITS.jsonDepth} levels deep.`);
  }
}

function requireJsonType(type: string | null): void {
  if (!type || JSON_TYPES.test(type)) return;
  throw new ErrandError("unsupported-media", "Send the body with Content-Type: application/json.");
}

/** Refuses before reading if the length is declared, and else as soon as the limit is passed. */
export async function readBytes(request: Request): Promise<Buffer<ArrayBuffer>> {
  requireSize(Number(request.headers.get("content-length")));
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  for await (const chunk of request.body ?? []) {
    bytes += chunk.length;
    requireSize(bytes);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A body from a file in Windows-1252 must not be typed into a page with replacement characters. */
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** What an empty body is read as. */
export const NO_BODY = Object.freeze({});

export async function readJson(request: Request): Promise<unknown> {
  let body: unknown;
  try {
    const declared = request.headers.get("content-length");
    requireSize(Number(declared));
    const text = UTF8.decode(declared === null ? await readBytes(request) : await request.bytes());
    if (!text.trim()) return NO_BODY;
    requireJsonType(request.headers.get("content-type"));
    body = JSON.parse(text);
  } catch (error) {
    if (error instanceof ErrandError) throw error;
    const isUtf8 = (error as { code?: string }).code !== "ERR_ENCODING_INVALID_ENCODED_DATA";
    throw new ErrandError("invalid", `The body is not valid JSON: ${isUtf8 ? messageOf(error) : "it is not UTF-8."}`, {
      cause: error,
    });
  }
  requireShallow(body);
  return body;
}
