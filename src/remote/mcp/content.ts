import type { CallToolResult, ContentBlock } from "@modelcontextprotocol/client";
import { isObject } from "../../core/json.ts";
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

/** Structured content stands in for text that only repeats it, and follows any other text. */
export function partsOf({ content, structuredContent: data }: CallToolResult): WirePart[] {
  const parts = content.map(partOf);
  if (data === undefined) return parts;
  const compact = (text: string): string => text.replace(/\s/g, "");
  const text = compact(readableText(parts));
  const repeats = (value: unknown): boolean =>
    text === compact(typeof value === "string" ? value : JSON.stringify(value));
  // Python servers wrap a value that is no object as `{result}`, which says nothing more than the text.
  const isWrapper = isObject(data) && Object.keys(data).join() === "result" && repeats(data.result);
  if (text && !repeats(data)) return isWrapper ? parts : [...parts, { kind: "data", data }];
  return [{ kind: "data", data }, ...parts.filter(({ kind }) => kind !== "text")];
}
