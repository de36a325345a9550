import { ErrandError } from "../core/error.ts";
import { LastResultCache } from "../core/last-result-cache.ts";
import type { RunContext } from "../core/tool.ts";
import { threadJob } from "../thread.ts";
import { formatOf } from "./format.ts";
import { parsePdf, pdfText } from "./pdf/index.ts";
import { bytesOf, type FileSource, unreadable } from "./source.ts";
import { spreadsheetJob } from "./spreadsheet/index.ts";
import { decodeText, encodingOf } from "./text.ts";
import { Unreadable } from "./unreadable.ts";

type Context = Pick<RunContext, "workspace" | "signal">;

export interface TextSlice {
  text: string;
  /** In bytes of UTF-8, as the offsets are. */
  size: number;
  /** Absent in the last slice. */
  nextOffset?: number;
}

const docxToMarkdown = threadJob<Uint8Array, string>(() => import("./docx/worker.bundle.ts"));
const converted = new LastResultCache<Blob>();

const isContinuation = (byte: number): boolean => (byte & 0xc0) === 0x80;

function decode(source: FileSource, bytes: Uint8Array, encoding: string): string {
  try {
    return decodeText(bytes, encoding);
  } catch (error) {
    throw error instanceof Unreadable ? unreadable(source, error.message) : error;
  }
}

/** A file's text in UTF-8. If it is that already, it is the file itself, which may then have any size. */
async function asUtf8(source: FileSource, { workspace, signal }: Context): Promise<Blob> {
  const { path, name } = source;
  const file = Bun.file(path);
  const format = await formatOf(file);
  if (format === "binary") {
    throw new ErrandError("unsupported-media", `${name} cannot be read: it is not text, PDF, DOCX or XLSX.`);
  }
  const encoding = encodingOf(await file.slice(0, 2).bytes(), source.encoding);
  if (format === "text" && /^utf-?8$/i.test(encoding)) return file;
  const convert = {
    text: async () => decode(source, await bytesOf(file, name), encoding),
    pdf: async () => pdfText(await parsePdf(file, name, signal)),
    docx: async () => docxToMarkdown(await bytesOf(file, name), name, signal),
    spreadsheet: async () => spreadsheetJob("text", { bytes: await bytesOf(file, name) }, name, signal),
  }[format];
  const key = `${path} ${file.size} ${file.lastModified} ${encoding}`;
  return converted.set(workspace, key, converted.get(workspace, key) ?? new Blob([await convert()]));
}

/** The whole of a text, CSV, JSON, XLSX, DOCX or PDF file as text. */
export async function readText(source: FileSource, ctx: Context): Promise<string> {
  return decode(source, await bytesOf(await asUtf8(source, ctx), source.name), "utf-8");
}

/** At most `maxBytes` of the same. */
export async function readTextSlice(
  source: FileSource,
  offset: number,
  maxBytes: number,
  ctx: Context,
): Promise<TextSlice> {
  const whole = await asUtf8(source, ctx);
  const { size } = whole;
  if (offset > size) throw new ErrandError("invalid", `${source.name} has only ${size} bytes.`);
  const bytes = await whole.slice(offset, offset + maxBytes).bytes();
  const start =
    offset > 0
      ? Math.max(
          0,
          bytes.findIndex((byte) => !isContinuation(byte)),
        )
      : 0;
  if (offset + bytes.length >= size) return { text: decode(source, bytes.subarray(start), "utf-8"), size };
  // Ending at a line or word splits neither a character nor a secret, which could then not be masked.
  const breaks = [bytes.lastIndexOf(0x0a) + 1, bytes.lastIndexOf(0x20) + 1];
  const end = breaks.find((at) => at > maxBytes / 2) ?? bytes.findLastIndex((byte) => !isContinuation(byte));
  return { text: decode(source, bytes.subarray(start, end), "utf-8"), size, nextOffset: offset + end };
}
