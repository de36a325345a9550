import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import { parseSteps } from "./parse.ts";
import { REPORT_TOOL, runStep } from "./step.ts";

const DIALOG_OPEN = "Answer it with browser.dialog.";

/** The runner when there is no model and no script. The answer is what was reported, or else what each step did. */
export const runPlainSteps: Runner = async (task, ctx) => {
  const reports: string[] = [];
  const done: string[] = [];
  for (const { tool, args } of parseSteps(task)) {
    const text = await runStep(ctx, tool, args);
    if (tool !== REPORT_TOOL && text.endsWith(DIALOG_OPEN)) {
      throw new ErrandError("failed", `${text} Plain steps cannot: use a direct tool call, a script or a model.`);
    }
    (tool === REPORT_TOOL ? reports : done).push(text);
  }
  return (reports.length > 0 ? reports : done).join("\n");
};
