import { type Static, Type } from "@sinclair/typebox";
import { invalidField } from "../core/error.ts";
import type { WirePart } from "../core/message.ts";

export const SentFile = Type.Object(
  {
    name: Type.Optional(Type.String({ minLength: 1 })),
    base64: Type.Optional(Type.String({ description: "The content; or give url" })),
    url: Type.Optional(Type.String({ description: "Fetched when the task starts, under its network policy" })),
    media_type: Type.Optional(Type.String()),
  },
  { additionalProperties: false },
);
export type SentFile = Static<typeof SentFile>;

/** Takes either alphabet, padded or not, and gives the standard padded form. */
export function readBase64(text: string, field: string): string {
  try {
    return Uint8Array.fromBase64(text, { alphabet: /[-_]/.test(text) ? "base64url" : "base64" }).toBase64();
  } catch {
    throw invalidField(field, "expected base64");
  }
}

export function sentFilePart({ name, base64, url, media_type }: SentFile, index: number): WirePart {
  const field = `files.${index}`;
  const about = { filename: name, mediaType: media_type || undefined };
  if (base64 !== undefined && url === undefined)
    return { kind: "bytes", base64: readBase64(base64, `${field}.base64`), ...about };
  if (url === undefined || base64 !== undefined) throw invalidField(field, "expected exactly one of base64 and url");
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) throw invalidField(`${field}.url`, "expected an http(s) URL");
  return { kind: "url", url, ...about };
}
