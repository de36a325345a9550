// What a recorded step must be seen to do again.
import type { Step } from "../../core/event.ts";
import { type FlowStep, pageOf } from "./flow.ts";
import type { Parameter } from "./template.ts";

export const SECRET = /\{\{ ?secret:[^{}]*\}\}/gi;

const FIRST_LINES = 3;
const CALENDAR_WORD =
  /(?<!\p{L})(?:(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)(?:r?uary|ch|il|e|y|ust|t|t?ember|ober)?|(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|[ap]m)(?!\p{L})/u;

/** The title is checked only where it alone shows that the step worked. */
export function expectedPage(
  step: Step,
  before: Step | undefined,
  parameters: readonly Parameter[],
): FlowStep["expect"] {
  if (!step.url) return undefined;
  const varying = variablePart(parameters);
  const [, origin = "", path = ""] = /^([a-z]+:\/\/[^/]*)?(.*)$/.exec(pageOf(step.url)) ?? [];
  const varies = (segment: string): boolean => segment.replaceAll("%20", " ").search(varying) >= 0;
  const url = origin + path.replace(/[^/#]+/g, (segment) => (varies(segment) ? "*" : segment));
  const onlyTitleChanged =
    step.title && before?.url && pageOf(before.url) === pageOf(step.url) && before.title !== step.title;
  return { url, ...(onlyTitleChanged && { title: patternOf(step.title as string, varying) }) };
}

/** Of what a write brought onto the page: the first lines, and the first that repeats what was typed. */
export function expectedText(shown: readonly string[], parameters: readonly Parameter[]): string[] {
  const echo = shown.find((line) => parameters.some(({ recorded }) => line.includes(recorded)));
  const varying = variablePart(parameters);
  const patterns = [...shown.slice(0, FIRST_LINES), echo ?? ""].map((line) => patternOf(line, varying));
  return [...new Set(patterns.filter((pattern) => /\p{L}/u.test(pattern)))];
}

function patternOf(text: string, varying: RegExp): string {
  return text.replace(varying, "*").replace(/\*(\W{0,2}\*)+/g, "*");
}

/** What will differ on another run: secrets, typed values and the slugs that sites make of them, dates, and numbers or ids. */
function variablePart(parameters: readonly Parameter[]): RegExp {
  const slugs = parameters.flatMap(({ recorded }) => recorded.match(/[\p{L}\p{N}]+/gu)?.join(".{0,3}") ?? []);
  const words = slugs.map((slug) => String.raw`(?<![\p{L}\p{N}])${slug}(?![\p{L}\p{N}])`);
  const id = String.raw`(?<![a-z\d-])[a-z-]*\d[a-z\d-]*`;
  return new RegExp([SECRET.source, ...words, CALENDAR_WORD.source, id].join("|"), "giu");
}
