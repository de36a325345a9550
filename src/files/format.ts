import { encodingOf } from "./text.ts";

export type FileFormat = "pdf" | "docx" | "spreadsheet" | "text" | "binary";

/** A ZIP archive lists its entries at its end. */
const ZIP_LISTING_BYTES = 2 ** 20;
const START_BYTES = 4096;
/** The container of XLS, and of any Office file with a password. */
const COMPOUND_FILE = "\xd0\xcf\x11\xe0";

const latin1 = async (blob: Blob): Promise<string> => Buffer.from(await blob.arrayBuffer()).toString("latin1");

/** What a file is, by its content alone. Names and media types are too often wrong. */
export async function formatOf(file: Blob): Promise<FileFormat> {
  const start = await latin1(file.slice(0, START_BYTES));
  if (/^[\s\0\xef\xbb\xbf]*%PDF-\d/.test(start)) return "pdf";
  if (start.startsWith(COMPOUND_FILE)) return "spreadsheet";
  if (start.startsWith("PK\x03\x04")) {
    const listing = await latin1(file.slice(Math.max(0, file.size - ZIP_LISTING_BYTES)));
    const hasEntry = (name: string): boolean => new RegExp(`PK\x01\x02.{42}${name}`, "si").test(listing);
    if (hasEntry(String.raw`word[/\\]document`)) return "docx";
    const isOds = start.includes("opendocument.spreadsheet");
    // With no listing it was cut short, and the parser will say so.
    return isOds || hasEntry(String.raw`xl[/\\]workbook`) || !hasEntry("") ? "spreadsheet" : "binary";
  }
  if (encodingOf(Buffer.from(start, "latin1")).startsWith("utf-16")) return "text";
  // Text may have a stray one, and tabs, line breaks and escapes.
  const controls = start.match(/[^\t-\r -\xff]/g)?.filter((char) => char !== "\x1b").length ?? 0;
  return controls > 1 + start.length / 50 ? "binary" : "text";
}
