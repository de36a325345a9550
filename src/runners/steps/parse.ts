import { webAddress } from "../../core/addresses.ts";
import { ErrandError } from "../../core/error.ts";
import { type Clause, clausesOf, hasUnclosedQuote, isQuoted, join, literalOf, slice, VERBS } from "./clauses.ts";
import { REPORT_TOOL } from "./step.ts";

export interface PlainStep {
  tool: string;
  args: Record<string, string>;
}

const REPORTABLE = /^(?:the\s+)?(?:page\s+)?(title|text|links|url|first\s+paragraph)$/i;
const STARTS_WITH_VERB = new RegExp(`^(?:${VERBS})(?:\\s|$)`, "i");
const ENDS_SENTENCE = /[^.]\.$/;
/** The word that parts the two halves of a step. */
const KEYWORD: Record<string, RegExp> = { fill: /(?<=\s)with(?=\s)/gi, select: /(?<=\s)in(?=\s)/gi };
const MAX_STEPS = 1000;

const HELP = `With no model set, a task must be plain steps: open URL, click NAME, fill NAME with TEXT, \
select TEXT in NAME, press KEY, wait for TEXT, report the title (or text, links, url, first paragraph), \
take a screenshot, save as pdf. Join them with "and", "then", commas or line ends, and put quotes around a name or \
text that holds one of those. For tasks in your own words, set ERRAND_MODEL (such as anthropic/NAME or openai/NAME) \
and its key.`;

/** A step, or why the clause is not one if there is more to say than that. */
type ParsedStep = PlainStep | string | undefined;

/** The whole task as tool calls. Throws `rejected` unless every word of it is understood. */
export function parseSteps(task: string): PlainStep[] {
  const clauses = clausesOf(task);
  if (clauses.length === 0) throw new ErrandError("rejected", `The task names no step. ${HELP}`);
  if (clauses.length > MAX_STEPS) throw new ErrandError("rejected", `The task has over ${MAX_STEPS} steps. ${HELP}`);
  const inSentences = clauses.some(({ masked }) => ENDS_SENTENCE.test(masked) && !/^fill\s/i.test(masked));
  const steps: PlainStep[] = [];
  const unknown: string[] = [];
  for (const clause of withWholeNames(clauses)) {
    // A full stop after a value is the value's own, unless the other steps end with one too.
    const keepsStop = !inSentences && /^fill\s/i.test(clause.masked) && !isQuoted(slice(clause, -2, -1));
    const bare = ENDS_SENTENCE.test(clause.masked) && !keepsStop ? slice(clause, 0, -1) : clause;
    const parsed = (steps.at(-1)?.tool === REPORT_TOOL && readReport(bare)) || readStep(bare);
    if (typeof parsed === "object") steps.push(parsed);
    else unknown.push(`"${shorten(clause.text)}"${parsed ? ` (${parsed})` : ""}`);
  }
  if (unknown.length === 0) return steps;
  const more = unknown.length > 5 ? ` and ${unknown.length - 5} more` : "";
  throw new ErrandError(
    "rejected",
    `Not understood: ${unknown.slice(0, 5).join(", ")}${more}. Nothing was run. ${HELP}`,
  );
}

function shorten(text: string): string {
  return text.length > 200 ? `${text.slice(0, 200)}…` : text;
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
    open = Object.hasOwn(KEYWORD, verbOf(next)) && keywordsOf(next, verbOf(next)).length === 0;
    whole.push(next);
  }
  return whole;
}

function keywordsOf({ masked }: Clause, verb: string): RegExpExecArray[] {
  return [...masked.matchAll(KEYWORD[verb] as RegExp)];
}

function after(clause: Clause, start: RegExp): Clause | undefined {
  const length = start.exec(clause.masked)?.[0].length;
  return length === undefined ? undefined : slice(clause, length);
}

function readStep(clause: Clause): ParsedStep {
  if (hasUnclosedQuote(clause)) return "a quote is not closed";
  if (/^take\s+(?:a\s+)?screenshot$/i.test(clause.masked)) return { tool: "browser.screenshot", args: {} };
  if (/^save\s+as\s+(?:a\s+)?pdf$/i.test(clause.masked)) return { tool: "browser.pdf", args: {} };
  const rest = after(clause, /^\S+\s+/);
  if (!rest) return undefined;
  const verb = verbOf(clause);
  switch (verb) {
    case "open":
      return readOpen(rest);
    case "click":
      return { tool: "browser.click", args: { target: literalOf(rest) } };
    case "fill":
    case "select":
      return readPair(rest, verb);
    case "press":
      return /\s/.test(rest.masked)
        ? "press takes one key, such as Enter or Control+A"
        : { tool: "browser.press", args: { key: literalOf(rest) } };
    case "wait":
      return readWait(after(rest, /^for\s+/i));
    case "report":
      return readReport(rest);
    default:
      return undefined;
  }
}

function readOpen(address: Clause): ParsedStep {
  if (/\s/.test(address.masked)) return "open takes one web address";
  const typed = literalOf(address).replace(/^<(.*)>$/, "$1");
  // Other schemes go on to the browser, whose refusal says why.
  const url = webAddress(typed)?.href ?? (URL.canParse(typed) ? typed : undefined);
  return url ? { tool: "browser.open", args: { url } } : "that is not a web address";
}

function readPair(rest: Clause, verb: "fill" | "select"): ParsedStep {
  const [keyword, ...others] = keywordsOf(rest, verb);
  if (!keyword) return undefined;
  if (others.length > 0) return `it can be read in two ways: put quotes around the part that holds "${keyword[0]}"`;
  const first = literalOf(slice(rest, 0, rest.masked.slice(0, keyword.index).trimEnd().length));
  const second = literalOf(after(slice(rest, keyword.index), /^\S+\s+/) as Clause);
  const args = verb === "fill" ? { target: first, value: second } : { target: second, value: first };
  return { tool: `browser.${verb}`, args };
}

function readWait(text: Clause | undefined): ParsedStep {
  if (!text) return undefined;
  return /^[\d.]+\s*(?:ms|s|secs?|seconds?|minutes?)$/i.test(text.masked)
    ? "wait for takes text that the page will show, not a time"
    : { tool: "browser.wait", args: { text: literalOf(text) } };
}

function readReport({ masked }: Clause): PlainStep | undefined {
  const what = REPORTABLE.exec(masked)?.[1];
  return what ? { tool: REPORT_TOOL, args: { what: what.toLowerCase().replace(/\s+/, " ") } } : undefined;
}
