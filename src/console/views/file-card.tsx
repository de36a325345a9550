import type { VNode } from "preact";
import type { BytesPart, FilePart } from "../../core/message.ts";
import { request } from "../lib/api.ts";
import { formatBytes } from "../lib/format.ts";
import { useAction } from "../lib/hooks.ts";
import { Icon } from "./icon.tsx";
import { ImagePreview } from "./image-preview.tsx";
import { ErrorMessage } from "./widgets.tsx";

export type AnyFile = FilePart | BytesPart;

// No SVG: opened in a tab of its own, it would be a page of this origin.
const IMAGE = /^image\/(png|jpeg|gif|webp|avif)$/;
const MAX_IMAGE_BYTES = 20e6;

/** The blob takes a type chosen here, never one that a page or a caller gave. */
async function objectUrlOf(file: AnyFile, type: string): Promise<string> {
  const content =
    file.kind === "bytes"
      ? Uint8Array.from(atob(file.base64), (character) => character.charCodeAt(0))
      : await (
          await request(`tasks/${encodeURIComponent(file.workspaceId)}/artifacts/${encodeURIComponent(file.filename)}`)
        ).blob();
  return URL.createObjectURL(new Blob([content], { type }));
}

async function download(file: AnyFile, name: string): Promise<void> {
  const href = await objectUrlOf(file, "application/octet-stream");
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

export function FileCard({ file, preview }: { file: AnyFile; preview: boolean }): VNode {
  const name = file.filename ?? "file";
  const size = file.kind === "file" ? file.size : Math.floor((file.base64.replaceAll("=", "").length * 3) / 4);
  const save = useAction(() => download(file, name));
  return (
    <li class="card">
      {preview && IMAGE.test(file.mediaType ?? "") && size <= MAX_IMAGE_BYTES && (
        <ImagePreview name={name} load={() => objectUrlOf(file, file.mediaType ?? "")} />
      )}
      <button type="button" class="download" title={`Download ${name}`} disabled={save.busy} onClick={() => save.run()}>
        <Icon name="file" />
        <span class="grow clip">{name}</span>
        <span class="muted small">{formatBytes(size)}</span>
      </button>
      <ErrorMessage text={save.error} />
    </li>
  );
}
