import { webAddress } from "../../core/addresses.ts";
import { ErrandError } from "../../core/error.ts";
import { clip } from "../../core/page-text.ts";
import { PLAIN_STEPS } from "../../core/plain-steps.ts";
import { type Clause, clausesOf, hasUnclosedQuote, isQuoted, join, literalOf, slice, VERBS } from "./clauses.ts";
import { REPORT_TOOL } from "./step.ts";

export interface PlainStep {
  tool: string;
  args: Record<string, string | number | boolean>;
}

const REPORTABLE = /^(?:the\s+)?(?:page\s+)?(title|text|links|url|first\s+paragraph)$/i;
const STARTS_WITH_VERB = new RegExp(`^(?:${VERBS})(?:\\s|$)`, "i");
const ENDS_SENTENCE = /[^.]\.$/;
/** The word that parts the two halves of a step. */
const KEYWORD: Record<string, string> = { fill: "with", select: "in", upload: "to" };
const ENDS_IN_VALUE = /^(?:fill|type)\s/i;
const MAX_STEPS = 1000;
/** The step before it has already waited for the page. */
const EXPECT_SECS = 3;

const HELP = `${PLAIN_STEPS} For tasks in your own words, set ERRAND_MODEL (such as anthropic/NAME or openai/NAME) and its key.`;

/** A step, or why the clause is not one if there is more to say than that. */
type ParsedStep = PlainStep | string | undefined;

/** The whole task as tool calls. Throws `rejected` unless every word of it is understood. */
export function parseSteps(task: string): PlainStep[] {
  const clauses = clausesOf(task);
  if (clauses.length === 0) throw new ErrandError("rejected", `The task names no step. ${HELP}`);
  if (clauses.length > MAX_STEPS) throw new ErrandError("rejected", `The task has over ${MAX_STEPS} steps. ${HELP}`);
  const inSentences = clauses.some(({ masked }) => ENDS_SENTENCE.test(masked) && !ENDS_IN_VALUE.test(masked));
  const steps: PlainStep[] = [];
  const unknown: string[] = [];
  for (const clause of withWholeNames(clauses)) {
    // A full stop after a value is the value's own, unless the other steps end with one too.
    const keepsStop = !inSentences && ENDS_IN_VALUE.test(clause.masked) && !isQuoted(slice(clause, -2, -1));
    const bare = ENDS_SENTENCE.test(clause.masked) && !keepsStop ? slice(clause, 0, -1) : clause;
    const parsed = (steps.at(-1)?.tool === REPORT_TOOL && readReport(bare)) || readStep(bare);
    if (typeof parsed === "object") steps.push(parsed);
    else unknown.push(`"${clip(clause.text, 200)}"${parsed ? ` (${parsed})` : ""}`);
  }
  if (unknown.length === 0) return steps;
  const more = unknown.length > 5 ? ` and ${unknown.length - 5} more` : "";
  throw new ErrandError(
    "rejected",
    `Not understood: ${unknown.slice(0, 5).join(", ")}${more}. Nothing was run. ${HELP}`,
  );
}

function verbOf({ masked }: Clause): string {
  return /^\S*/.exec(masked)?.[0].toLowerCase() ?? "";
}

/** In `select Trinidad and Tobago in Country` the step is still open at "and", so that cannot be a separator. */
function withWholeNames(clauses: Clause[]): Clause[] {
  const whole: Clause[] = [];
  let open = false;
  for (const clause of clauses) {
    const continues: boolean = open && !clause.separator.includes("\n") && !STARTS_WITH_VERB.test(clause.masked);
    const next: Clause = continues ? join(whole.pop() as Clause, clause) : clause;
    open = Object.hasOwn(KEYWORD, verbOf(next)) && keywordsOf(next, KEYWORD[verbOf(next)] as string).length === 0;
    whole.push(next);
  }
  return whole;
}

function keywordsOf({ masked }: Clause, keyword: string): RegExpExecArray[] {
  return [...masked.matchAll(new RegExp(`(?<=\\s)${keyword}(?=\\s)`, "gi"))];
}

function after(clause: Clause, start: RegExp): Clause | undefined {
  const length = start.exec(clause.masked)?.[0].length;
  return length === undefined ? undefined : slice(clause, length);
}

function step(tool: string, args: PlainStep["args"] = {}): PlainStep {
  return { tool: `browser.${tool}`, args };
}

/** Each step by how it starts, and how to read the rest of it. */
const FORMS: [start: RegExp, read: (rest: Clause) => ParsedStep][] = [
  [/^open\s+/i, readOpen],
  [/^go\s+back$/i, () => step("back")],
  [/^click\s+/i, (name) => step("click", { target: literalOf(name) })],
  [/^hover\s+(?:over\s+)?/i, (name) => step("hover", { target: literalOf(name) })],
  [/^fill\s+/i, (rest) => readPair(rest, "with", (target, value) => step("fill", { target, value }))],
  [/^type\s+/i, (text) => step("type", { text: literalOf(text) })],
  [/^select\s+/i, (rest) => readPair(rest, "in", (value, target) => step("select", { target, value }))],
  [/^check\s+/i, (name) => step("check", { target: literalOf(name), checked: true })],
  [/^uncheck\s+/i, (name) => step("check", { target: literalOf(name), checked: false })],
  [/^press\s+/i, readPress],
  [/^upload\s+/i, (rest) => readPair(rest, "to", (files, target) => step("upload", { target, files }))],
  [/^download\s+/i, (name) => step("download", { target: literalOf(name) })],
  [/^accept\s+(?:the\s+)?dialog$/i, () => step("dialog", { accept: true })],
  [/^accept\s+(?:the\s+)?dialog\s+with\s+/i, (text) => step("dialog", { accept: true, text: literalOf(text) })],
  [/^dismiss\s+(?:the\s+)?dialog$/i, () => step("dialog", { accept: false })],
  [/^wait\s+for\s+/i, readWait],
  [/^expect\s+/i, readExpect],
  [/^report\s+/i, readReport],
  [/^take\s+(?:a\s+)?screenshot$/i, () => step("screenshot")],
  [/^save\s+as\s+(?:a\s+)?pdf$/i, () => step("pdf")],
  [/^save\s+(?:the\s+)?table\s+as\s+/i, readTable],
  [/^save\s+(?:the\s+)?whole\s+table\s+as\s+/i, (rest) => readTable(rest, { next: "auto" })],
];

function readStep(clause: Clause): ParsedStep {
  if (hasUnclosedQuote(clause)) return "a quote is not closed";
  for (const [start, read] of FORMS) {
    const rest = after(clause, start);
    if (rest) return read(rest);
  }
  return undefined;
}

function readPress(key: Clause): ParsedStep {
  return /\s/.test(key.masked)
    ? "press takes one key, such as Enter or Control+A"
    : step("press", { key: literalOf(key) });
}

function readTable(rest: Clause, args: PlainStep["args"] = {}): ParsedStep {
  if (keywordsOf(rest, "following").length === 0) return step("table", { save: literalOf(rest), ...args });
  return readPair(rest, "following", (save, next) => step("table", { save, next }));
}

function readOpen(address: Clause): ParsedStep {
  if (/\s/.test(address.masked)) return "open takes one web address";
  const typed = literalOf(address).replace(/^<(.*)>$/, "$1");
  // Other schemes go on to the browser, whose refusal says why.
  const url = webAddress(typed)?.href ?? (URL.canParse(typed) ? typed : undefined);
  return url ? step("open", { url }) : "that is not a web address";
}

function readPair(rest: Clause, word: string, make: (first: string, second: string) => PlainStep): ParsedStep {
  const [keyword, ...others] = keywordsOf(rest, word);
  if (!keyword) return undefined;
  if (others.length > 0) return `it can be read in two ways: put quotes around the part that holds "${keyword[0]}"`;
  const first = literalOf(slice(rest, 0, rest.masked.slice(0, keyword.index).trimEnd().length));
  const second = literalOf(after(slice(rest, keyword.index), /^\S+\s+/) as Clause);
  return make(first, second);
}

function readWait(text: Clause): ParsedStep {
  return /^[\d.]+\s*(?:ms|s|secs?|seconds?|minutes?)$/i.test(text.masked)
    ? "wait for takes text that the page will show, not a time"
    : step("wait", { text: literalOf(text) });
}

/** In `expect No results`, the capital marks the page's own words. */
function readExpect(text: Clause): ParsedStep {
  const absent = after(text, /^(?:no|NO)\s+/);
  return step("wait", { text: literalOf(absent ?? text), seconds: EXPECT_SECS, ...(absent && { gone: true }) });
}

function readReport({ masked }: Clause): PlainStep | undefined {
  const what = REPORTABLE.exec(masked)?.[1];
  return what ? { tool: REPORT_TOOL, args: { what: what.toLowerCase().replace(/\s+/, " ") } } : undefined;
}
