import { ErrandError, messageOf } from "../../../core/error.ts";
import { threadJob } from "../../../thread.ts";
import type { PageText } from "./capture.ts";

const REGEX_MS = 3000;

// A pattern can backtrack for any length of time.
const testLines = threadJob<{ pattern: RegExp; lines: string[] }, boolean[]>(
  () => import("./regex-worker.bundle.ts"),
  REGEX_MS,
);

/** The line as it reads on the screen, with each control as its bare name. */
function withoutRefs(line: string): string {
  return line.replace(/\[e\d+\] \w+ "((?:[^"\\]|\\.)*)"(?: href=\S+)?/g, "$1");
}

function patternOf(find: string): RegExp | undefined {
  const [, source, flags = ""] = /^\/(.+)\/([gimsu]*)$/s.exec(find) ?? [];
  try {
    return source ? new RegExp(source, flags.includes("u") ? "iu" : "i") : undefined;
  } catch (error) {
    throw new ErrandError("invalid", `find: ${messageOf(error)}.`, { field: "find" });
  }
}

/** The indexes of the lines that hold a text or match a `/regex/`, in any letter case. */
export async function findLines({ lines }: PageText, find: string, signal: AbortSignal): Promise<number[]> {
  const plain = (words: string): string => words.toLowerCase().replace(/\s+/g, " ");
  const pattern = patternOf(find.trim());
  const wanted = plain(find.trim());
  const forms = lines.flatMap(({ text }) => [text, withoutRefs(text)]);
  const found = pattern
    ? await testLines({ pattern, lines: forms }, `The page, searched for ${find},`, signal)
    : forms.map((line) => plain(line).includes(wanted));
  return [...lines.keys()].filter((at) => found[2 * at] || found[2 * at + 1]);
}
