import { extname } from "node:path";

const MAX_NAME_BYTES = 200;

/** Whether a name can only mean one file directly inside a folder. */
export function isPlainName(name: string): boolean {
  return name !== "." && name !== ".." && /^[^/\\\0]+$/.test(name) && Buffer.byteLength(name) <= 255;
}

/** A name that a page or caller chose, made safe to store, to put in a header and to show. */
export function safeFileName(name: string): string {
  const clean = (name.split(/[/\\]/).findLast(Boolean) ?? "")
    .toWellFormed()
    .normalize()
    .replace(/[\p{Cc}\p{Bidi_Control}<>:"|?*]/gu, "_")
    .replace(/^[.\s-]+|[.\s]+$/g, "");
  const extension = /\.\w{1,16}$/.exec(clean)?.[0] ?? "";
  const stem = [...clean.slice(0, clean.length - extension.length)].slice(0, MAX_NAME_BYTES);
  while (Buffer.byteLength(stem.join("") + extension) > MAX_NAME_BYTES) stem.pop();
  return (stem.join("") || "file") + extension;
}

/** The first of `report.pdf`, `report-2.pdf` and so on that is not taken. */
export function freeName(name: string, isTaken: (candidate: string) => boolean): string {
  const extension = extname(name);
  const stem = name.slice(0, name.length - extension.length);
  let candidate = name;
  for (let copy = 2; isTaken(candidate); copy++) candidate = `${stem}-${copy}${extension}`;
  return candidate;
}

export function mediaTypeOf(name: string): string {
  return Bun.file(name.toLowerCase()).type.replace(/;.*/, "");
}
