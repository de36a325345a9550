import { ErrandError } from "../core/error.ts";
import type { WirePart } from "../core/message.ts";
import type { FileContent } from "../core/workspace.ts";
import { errorSummary } from "./error-summary.ts";

export interface FileSink {
  download(url: string): Promise<Response>;
  /** Gives the name that the file was saved under. */
  save(name: string, content: FileContent, mediaType?: string): Promise<string>;
}

export interface SavedFiles {
  saved: string[];
  /** For each file that stayed where it was: its link, and why. */
  links: string[];
}

const EXTENSIONS: Record<string, string> = { plain: "txt", jpeg: "jpg", markdown: "md", "octet-stream": "bin" };

function nameOf({ filename, mediaType, ...part }: WirePart): string {
  const linked = part.kind === "url" && /^https?:/.test(part.url) && URL.parse(part.url)?.pathname.split("/").at(-1);
  const [, type, subtype = "bin"] = /^(\w+)\/([\w-]+)/.exec(mediaType ?? "") ?? [];
  return filename || linked || `${type === "image" ? type : "file"}.${EXTENSIONS[subtype] ?? subtype}`;
}

/** Saves the parts that are files. One that cannot be fetched stays a link, so that the answer is not lost with it. */
export async function saveFiles(parts: readonly WirePart[], sink: FileSink): Promise<SavedFiles> {
  const kept: SavedFiles = { saved: [], links: [] };
  for (const part of parts) {
    const save = async (content: FileContent, mediaType = part.mediaType): Promise<void> => {
      kept.saved.push(await sink.save(nameOf({ ...part, mediaType }), content, mediaType));
    };
    if (part.kind === "bytes") await save(Buffer.from(part.base64, "base64"));
    if (part.kind !== "url") continue;
    try {
      const response = await (part.url.startsWith("data:") ? fetch(part.url) : sink.download(part.url));
      if (!response.ok) throw new ErrandError("failed", `Its server answered ${response.status}.`);
      await save(response.body ?? "", part.mediaType ?? response.headers.get("content-type") ?? undefined);
    } catch (error) {
      kept.links.push(`${nameOf(part)}: ${part.url.slice(0, 2000)} (not saved. ${errorSummary(error)})`);
    }
  }
  return kept;
}
