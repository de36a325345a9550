import { ErrandError } from "../../core/error.ts";
import { threadJob } from "../../thread.ts";

export interface PdfContent {
  title: string;
  pages: string[];
  links: string[];
}

const MAX_BYTES = 128 * 2 ** 20;

const parseInThread = threadJob<ArrayBuffer, PdfContent>(() => import("./pdf-worker.bundle.ts"));

export async function parsePdf(pdf: Blob, name: string, signal: AbortSignal): Promise<PdfContent> {
  if (pdf.size > MAX_BYTES) throw new ErrandError("failed", `${name} cannot be read: it is over 128 MiB.`);
  return await parseInThread(await pdf.arrayBuffer(), name, signal);
}
