import { ErrandError } from "../../core/error.ts";
import type { FilePart } from "../../core/message.ts";
import type { RunContext } from "../../core/tool.ts";
import { readTextSlice } from "../../files/read-text.ts";
import { workspaceFile } from "../../files/source.ts";
import { untrusted } from "./prompt.ts";
import { clipAll } from "./tokens.ts";

const QUOTED_TOKENS = 8000;
/** For all files together. One that was sent only to be uploaded must not hold the task up. */
const QUOTING_MS = 10_000;

/** Each file's name and the start of its text, which saves the call that would have read it. */
export async function describeFiles(files: FilePart[], ctx: RunContext): Promise<string[]> {
  if (files.length === 0) return [];
  const { workspace, secrets } = ctx;
  const signal = AbortSignal.any([ctx.signal, AbortSignal.timeout(QUOTING_MS)]);
  const starts: { text: string; whole: boolean }[] = [];
  for (const { filename } of files) {
    try {
      const slice = await readTextSlice(workspaceFile(ctx, filename), 0, QUOTED_TOKENS * 16, { workspace, signal });
      starts.push({ text: secrets.mask(slice.text), whole: !slice.nextOffset });
    } catch (error) {
      ctx.signal.throwIfAborted();
      if (error === signal.reason) starts.push({ text: "", whole: false });
      else if (!(error instanceof ErrandError)) throw error;
      else starts.push({ text: error.kind === "unsupported-media" ? "" : error.message, whole: true });
    }
  }
  const quotes = clipAll(
    starts.map(({ text }) => text),
    QUOTED_TOKENS,
  );
  return files.map(({ filename, mediaType, size }, at) => {
    const heading = `File sent with the task: ${JSON.stringify(filename)} (${mediaType}, ${size} bytes)`;
    const whole = starts[at]?.whole && starts[at].text === quotes[at];
    const rest = !whole && "It has more than is quoted: the file tools give all of it.";
    return [heading, quotes[at] && untrusted(quotes[at]), rest].filter(Boolean).join("\n");
  });
}
