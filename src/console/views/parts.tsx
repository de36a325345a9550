import type { VNode } from "preact";
import type { Part } from "../../core/message.ts";
import { type AnyFile, FileCard } from "./file-card.tsx";
import { Json } from "./widgets.tsx";

/** Past this many files of one group, images are offered for download and not fetched. */
const MAX_PREVIEWS = 24;

export function isFile(part: Part): part is AnyFile {
  return part.kind === "file" || part.kind === "bytes";
}

function contentOf(part: Part): VNode | string | null {
  if (part.kind === "text") return `${part.text}\n`;
  if (part.kind === "data") return <Json value={part.data} />;
  // A link that a caller or a page chose is shown, and never followed.
  if (part.kind === "url") return `${part.url}\n`;
  return null;
}

/** What callers and pages wrote, always as text. */
export function Parts({ parts }: { parts: readonly Part[] }): VNode {
  const files = parts.filter(isFile);
  return (
    <>
      {files.length < parts.length && <div class="prose">{parts.map(contentOf)}</div>}
      {files.length > 0 && (
        <ul class="files">
          {files.map((file, index) => (
            // biome-ignore lint/suspicious/noArrayIndexKey: parts are only ever added, and two may share a name
            <FileCard key={`${index} ${file.filename}`} file={file} preview={index < MAX_PREVIEWS} />
          ))}
        </ul>
      )}
    </>
  );
}
