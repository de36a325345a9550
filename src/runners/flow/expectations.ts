// Records what each step is expected to do, and checks a replay against that.
import type { ExpectedWrite, FlowStep } from "../../core/flow.ts";
import { clip } from "../../core/page-text.ts";
import type { Write } from "../../core/receipt.ts";
import type { Values } from "../../core/template.ts";
import { RUN_TOOL } from "../program/index.ts";
import { addressPattern, fitsAddress, fitsText, hasWords, pageOf, textPattern, wordsOf } from "./patterns.ts";
import { hasBranches } from "./program.ts";
import type { DoneStep, Recording } from "./recording.ts";

const SEEN_LINES = 3;
/** A receipt cuts long values short. */
const COMPARED_CHARS = 40;

/** A program with branches may send different writes on each run. */
export function mayVary({ tool, args }: Pick<FlowStep, "tool" | "args">): boolean {
  return tool === RUN_TOOL && hasBranches(String(args.code));
}

export function expectationsOf(
  step: DoneStep,
  before: DoneStep | undefined,
  recording: Recording,
  values: Values,
): FlowStep["expect"] {
  const { url, title, shown = [] } = step;
  const hasMoved = url && pageOf(url) !== pageOf(before?.url ?? "") && step.tool !== "browser.open";
  const kept = recording.kept(step);
  // A choice in a list is often sent as a code, which may equal its text only by chance.
  const typed = recording.all.filter(({ tool }) => /\.(fill|type)$/.test(tool));
  const names = Object.keys(values).filter((name) =>
    typed.some(({ args }) => hasWords(String(args.value ?? args.text), values[name] as string)),
  );
  const writes = kept.map((write): ExpectedWrite => {
    const carried = names.filter((name) => carries(write, values[name] as string, true));
    const { method, status } = write;
    return { method, url: addressPattern(write.url, values), status, ...(carried.length > 0 && { carries: carried }) };
  });
  const statements = shown.filter((line) => /[^.][.!]$/.test(line) || hasAnyValue(line, values) || shown.length === 1);
  const seen = statements
    .map((line) => textPattern(line, values))
    .filter((it) => /\p{L}/u.test(it) && !/(…|\.\.\.)$/.test(it));
  const expect = {
    ...(hasMoved && { url: addressPattern(url, values) }),
    // The title is checked only where it alone shows that the step worked.
    ...(!hasMoved &&
      title &&
      before &&
      before.title !== title &&
      kept.length === 0 &&
      step.observed && { title: textPattern(title, values) }),
    ...(writes.length > 0 && { writes }),
    ...(writes.length > 0 && seen.length > 0 && { seen: [...new Set(seen)].slice(0, SEEN_LINES) }),
  };
  return Object.keys(expect).length > 0 ? expect : undefined;
}

const hasAnyValue = (line: string, values: Values): boolean =>
  Object.values(values).some((value) => hasWords(line, value));

/** Whether the write contains the value. With `exact`, a short value must equal a whole field. */
export function carries({ fields = {}, url }: Write, value: string, exact = false): boolean {
  const wanted = wordsOf(value).join("").slice(0, COMPARED_CHARS);
  const sent = [...Object.values(fields), ...(URL.parse(url)?.searchParams.values() ?? [])].map((it) =>
    wordsOf(it).join(""),
  );
  return sent.some((it) => (exact && wanted.length < 4 ? it === wanted : it.includes(wanted)));
}

export const describeWrite = ({ method, url }: ExpectedWrite): string => `${method} ${clip(pageOf(url), 200)}`;

const isSameEndpoint = (expected: ExpectedWrite, write: Write): boolean =>
  expected.method.trim().toUpperCase() === write.method.toUpperCase() && fitsAddress(expected.url, write.url);

/** Pairs what was sent with what was expected. A socket's messages are not counted, since pages send them as they like. */
export function compareWrites(
  expected: readonly ExpectedWrite[],
  sent: readonly Write[],
  values: Values,
): { missing: ExpectedWrite[]; problem?: string } {
  const missing = [...expected];
  const lacking = (it: ExpectedWrite, write: Write): string | undefined =>
    it.carries?.find((name) => values[name] && !carries(write, values[name]));
  for (const write of sent) {
    const candidates = missing.filter((it) => isSameEndpoint(it, write));
    const fitting = candidates.filter((it) => !lacking(it, write));
    const match = fitting.find((it) => it.carries) ?? fitting[0];
    const [closest] = candidates;
    if (match) missing.splice(missing.indexOf(match), 1);
    if (write.method === "WS" && expected.some((it) => isSameEndpoint(it, write))) continue;
    const problem = !closest
      ? "which it did not when the flow was saved"
      : !match
        ? `without the value of ${lacking(closest, write)}`
        : match.status && write.status && write.status !== match.status
          ? `and the site answered HTTP ${write.status}, not ${match.status}`
          : undefined;
    if (problem) return { missing, problem: `it sent ${describeWrite(write)}, ${problem}` };
  }
  const wroteOnSocket = sent.some(({ method }) => method === "WS");
  return { missing: missing.filter((it) => it.method !== "WS" || it.carries || !wroteOnSocket) };
}

/**
 * The expected line that the page did not show. A line that was recorded only once is required only if the page shows
 * other text instead, and that text contains none of this run's values.
 */
export function missingText(
  { text = [], seen = [] }: FlowStep["expect"] & {},
  shown: string[],
  values: Values,
): string | undefined {
  const isShown = (pattern: string): boolean => shown.some((line) => fitsText(pattern, line));
  const saysOtherwise =
    text.length === 0 && shown.length > 0 && !seen.some(isShown) && !shown.some((line) => hasAnyValue(line, values));
  return text.find((pattern) => !isShown(pattern)) ?? (saysOtherwise ? seen[0] : undefined);
}
