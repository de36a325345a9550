import { readableText, type WirePart } from "../core/message.ts";
import type { ToolContext } from "../core/tool.ts";
import { saveFiles } from "./files.ts";
import type { Fetch } from "./origin-fetch.ts";

/** A remote's reply as a tool's value: its one data part, or else its text. Its files go to the workspace. */
export async function toolValue(parts: readonly WirePart[], ctx: ToolContext, download: Fetch): Promise<unknown> {
  const { saved, links } = await saveFiles(parts, {
    download: (url) => download(url, { signal: ctx.signal }),
    save: async (name, content, mediaType) => (await ctx.workspace.save(name, content, mediaType)).filename,
  });
  const readable = parts.filter(({ kind }) => kind === "text" || kind === "data");
  const [only] = readable;
  if (only?.kind === "data" && readable.length === 1 && links.length === 0) return only.data;
  const text = readableText(readable) || (saved.length > 0 ? `Saved ${saved.join(", ")}.` : "");
  return [text, ...links].filter(Boolean).join("\n");
}
