import { untilAborted } from "../../core/abort.ts";
import { ErrandError } from "../../core/error.ts";

export interface PdfContent {
  title: string;
  pages: string[];
  links: string[];
}

export type PdfReply = PdfContent | { problem: string };

const MAX_BYTES = 128 * 2 ** 20;
const TIMEOUT_MS = 60_000;

let workerUrl: Promise<string> | undefined;

/** Parses in a worker, since a PDF can be made to take any time, and the server must go on meanwhile. */
export async function parsePdf(pdf: Blob, name: string, signal: AbortSignal): Promise<PdfContent> {
  const refuse = (why: string): ErrandError => new ErrandError("failed", `${name} cannot be read: ${why}.`);
  if (pdf.size > MAX_BYTES) throw refuse(`it is over ${MAX_BYTES / 2 ** 20} MiB`);
  const bytes = await pdf.bytes().catch(() => Promise.reject(refuse("its file is gone")));
  workerUrl ??= import("./pdf-worker.bundle.ts").then((code) =>
    URL.createObjectURL(new Blob([code.default], { type: "text/javascript" })),
  );
  const { promise, resolve } = Promise.withResolvers<PdfReply>();
  const worker = new Worker(await workerUrl);
  const timer = setTimeout(resolve, TIMEOUT_MS, { problem: `it takes over ${TIMEOUT_MS / 1000} s` });
  try {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = ({ message }) => resolve({ problem: message });
    worker.postMessage(bytes, [bytes.buffer]);
    const reply = await untilAborted(promise, signal);
    if ("problem" in reply) throw refuse(reply.problem);
    return reply;
  } finally {
    clearTimeout(timer);
    worker.terminate();
  }
}
