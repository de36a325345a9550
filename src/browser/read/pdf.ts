import { ErrandError } from "../../core/error.ts";
import { threadJob } from "./thread.ts";

export interface PdfContent {
  title: string;
  pages: string[];
  links: string[];
}

const MAX_BYTES = 128 * 2 ** 20;

const parseInThread = threadJob<ArrayBuffer, PdfContent>(() => import("./pdf-worker.bundle.ts"));

export async function parsePdf(pdf: Blob, name: string, signal: AbortSignal): Promise<PdfContent> {
  const refuse = (why: string): ErrandError => new ErrandError("failed", `${name} cannot be read: ${why}.`);
  if (pdf.size > MAX_BYTES) throw refuse(`it is over ${MAX_BYTES / 2 ** 20} MiB`);
  const bytes = await pdf.arrayBuffer().catch(() => Promise.reject(refuse("its file is gone")));
  const reply = await parseInThread(bytes, signal);
  if ("problem" in reply) throw refuse(reply.problem);
  return reply.result;
}
