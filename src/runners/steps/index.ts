import type { Runner } from "../../core/tool.ts";
import { parseSteps } from "./parse.ts";
import { DIALOG_TOOL, requireDialogAnswered, runStep } from "./step.ts";

/** The runner when there is no model and no script. The answer is what was reported, or else what each step did. */
export const runPlainSteps: Runner = async (task, ctx) => {
  const steps = parseSteps(task);
  const reports: string[] = [];
  const done: string[] = [];
  let alertClosed = false;
  for (const [at, { tool, args }] of steps.entries()) {
    // An alert is closed at once, but whoever wrote the steps saw a dialog to answer.
    if (tool === DIALOG_TOOL && alertClosed) continue;
    const result = await runStep(ctx, tool, args);
    requireDialogAnswered(result, steps[at + 1]);
    const { value, page, traits } = result;
    alertClosed = page !== undefined && !page.dialog && page.events.some(({ type }) => type === "alert");
    (traits?.reports ? reports : done).push(typeof value === "string" ? value : (page?.summary ?? ""));
  }
  return (reports.length > 0 ? reports : done).join("\n");
};
