import { threadJob } from "../../thread.ts";
import type { Format } from "./formats.ts";

/** Less than this takes about as long to convert as a thread does to start. */
const THREAD_CHARS = 200_000;

const convertInThread = threadJob<{ html: string; format: Format }, string>(() => import("./convert-worker.bundle.ts"));

export async function convert(html: string, format: Format, signal: AbortSignal): Promise<string> {
  if (html.length < THREAD_CHARS) return (await import("./formats.ts")).FORMATS[format](html);
  return await convertInThread({ html, format }, "The page", signal);
}
