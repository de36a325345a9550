import { type Static, type TSchema, Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { WirePart } from "../../core/message.ts";
import { checked } from "../http/validation.ts";
import { type ChatMessage, plainMessage } from "./conversation.ts";

export type Block = { type: string; text?: unknown };

/** How an API's blocks become parts, by their `type`. */
export type BlockReaders = Record<string, (block: Block, field: string) => WirePart>;

export const optional = Type.Optional;

/** Text, or a list of these. The `type` gives a plainer error than the union alone. */
export const textOr = <T extends TSchema>(item: T) =>
  Type.Union([Type.String(), Type.Array(item)], { type: ["string", "array"] });

export const Content = textOr(Type.Object({ type: Type.String() }));

export function blockReader<T extends TSchema>(
  schema: T,
  read: (block: Static<T>, field: string) => WirePart,
): BlockReaders[string] {
  return (block, field) => read(checked(schema, block, field), field);
}

export const textPart = blockReader(Type.Object({ text: Type.String() }), ({ text }) => ({ kind: "text", text }));

/** A file given as a link, a data URL or bare base64. */
export function filePart(
  source: string,
  field: string,
  about: { filename?: string; mediaType?: string } = {},
): WirePart {
  if (/^https?:/i.test(source)) return { kind: "url", url: source, ...about };
  const [prefix = "", mediaType = about.mediaType] = /^data:([^;,]+)?[^,]{0,200};base64,/.exec(source) ?? [];
  const base64 = source.slice(prefix.length);
  if (/[^\w+/=\s-]/.test(base64)) {
    throw new ErrandError("invalid", `${field} is neither an http(s) URL nor base64 data.`, { field });
  }
  return { kind: "bytes", base64, ...about, mediaType };
}

export function chatMessage(
  { role, content }: { role: string; content?: string | Block[] },
  field: string,
  readers: BlockReaders,
): ChatMessage {
  if (!Array.isArray(content)) return plainMessage(role, content ?? "");
  const read = (block: Block, index: number): WirePart => {
    const at = `${field}.content.${index}`;
    if (Object.hasOwn(readers, block.type)) return (readers[block.type] as BlockReaders[string])(block, at);
    throw new ErrandError("invalid", `${at}.type must be one of ${Object.keys(readers).join(", ")}.`, { field: at });
  };
  const texts = content.flatMap(({ text }) => (typeof text === "string" ? [text] : []));
  return { role, text: texts.join("\n"), parts: () => content.map(read) };
}
