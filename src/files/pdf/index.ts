import { threadJob } from "../../thread.ts";
import { bytesOf } from "../source.ts";

export interface PdfContent {
  title: string;
  /** Each with its form fields, and a note if it is a picture. */
  pages: string[];
  links: string[];
}

const parseInThread = threadJob<Uint8Array, PdfContent>(() => import("./worker.bundle.ts"));

export async function parsePdf(pdf: Blob, name: string, signal: AbortSignal): Promise<PdfContent> {
  return await parseInThread(await bytesOf(pdf, name), name, signal);
}

export function pdfText({ pages }: PdfContent): string {
  return pages.map((text, index) => (pages.length > 1 ? `## PDF page ${index + 1}\n\n${text}` : text)).join("\n\n");
}
