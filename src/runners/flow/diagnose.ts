// Decides whether a step failed because the page has changed. Only then may a model repair the flow: if the run's
// values or the site are at fault, a model could only invent a value or pick a similar record.

import type { BrowserSession } from "../../core/browser.ts";
import type { ErrandError } from "../../core/error.ts";
import { isFailure } from "../../core/page.ts";
import type { Values } from "../../core/template.ts";
import { partsOf } from "./generalize.ts";
import { hasWords, wordsOf } from "./patterns.ts";
import type { DoneStep, Recording } from "./recording.ts";

const ASKS_FOR_A_VALUE = /required|blank|empty|missing|fill|select|choose|check/i;

export async function pageHasChanged(
  error: ErrandError,
  recording: Recording,
  values: Values,
  browser: BrowserSession | undefined,
): Promise<boolean> {
  const isUncertain = recording
    .sent()
    .some((it) => it.outcome === "unknown" || (it.signsIn && it.outcome === "refused"));
  if (error.kind !== "failed" || isUncertain) return false;
  const step = recording.steps.at(-1) as DoneStep;
  // For a program, look at the call that failed, if there is one.
  const { tool, args, events = [], summary } = step.calls.findLast(({ ok }) => !ok) ?? step;
  const valuesIn = (text: unknown): string[] => Object.values(values).filter((it) => hasWords(String(text ?? ""), it));
  const failure = events.find(isFailure);
  if (failure?.type === "http-error")
    return failure.status === 404 && tool === "browser.open" && valuesIn(args.url).length === 0;
  if (failure?.type === "form-rejected") {
    const said = `${failure.field} ${failure.reason}`;
    const filled = recording.all.flatMap((it) => ("value" in it.args ? [it.targets?.target, it.args.target] : []));
    return ASKS_FOR_A_VALUE.test(said) && !filled.some((target) => hasWords(said, partsOf(String(target)).name));
  }
  if (failure || tool === "browser.open" || tool === "browser.wait") return false;
  if (args.code !== undefined) return valuesIn(summary.replace(/^.*?:/, "")).length === 0;
  if (summary.includes(" is ambiguous: ")) return true;
  if (!summary.startsWith("Nothing on the page matches")) return valuesIn(args.value).length === 0;

  const { name, row } = partsOf(String(args.target));
  const wanted = valuesIn(`${name}\n${row ?? ""}`);
  if (wanted.length === 0) return true;
  const { lines = [], states = [] } = (await browser?.visibleText()) ?? {};
  const hasControl = states.some((state) => wordsOf(state).slice(1).join() === wordsOf(name).join());
  // The step names a record. If that record is simply missing, the value is at fault and the page has not changed.
  if (wanted.includes(name)) return hasControl;
  return name !== "" && !hasControl && wanted.every((value) => lines.some((line) => hasWords(line, value)));
}
