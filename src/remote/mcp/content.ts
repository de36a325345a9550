import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { readableText, type WirePart } from "../../core/message.ts";

function partOf(block: ContentBlock): WirePart {
  switch (block.type) {
    case "text":
      return { kind: "text", text: block.text };
    case "image":
    case "audio":
      return { kind: "bytes", base64: block.data, mediaType: block.mimeType };
    case "resource_link":
      if (!/^https?:/i.test(block.uri)) return { kind: "text", text: `${block.name}: ${block.uri}` };
      return { kind: "url", url: block.uri, filename: block.name, mediaType: block.mimeType };
    case "resource": {
      const { resource } = block;
      if ("text" in resource) return { kind: "text", text: resource.text };
      return {
        kind: "bytes",
        base64: resource.blob,
        mediaType: resource.mimeType,
        filename: /[^/]+\.\w+$/.exec(resource.uri)?.[0],
      };
    }
  }
}

/** Structured content stands in for text that only repeats it. */
export function partsOf({ content, structuredContent: data }: CallToolResult): WirePart[] {
  const parts = content.map(partOf);
  if (data === undefined) return parts;
  const compact = (text: string): string => text.replace(/\s/g, "");
  const text = compact(readableText(parts));
  if (text && text !== compact(JSON.stringify(data))) return parts;
  return [{ kind: "data", data }, ...parts.filter(({ kind }) => kind !== "text")];
}
