import { ErrandError } from "../../core/error.ts";
import type { Runner } from "../../core/tool.ts";
import { parseSteps } from "./parse.ts";
import { runStep } from "./step.ts";

/** The runner when there is no model and no script. The answer is what was reported, or else what each step did. */
export const runPlainSteps: Runner = async (task, ctx) => {
  const reports: string[] = [];
  const done: string[] = [];
  for (const { tool, args } of parseSteps(task)) {
    const { value, page, traits } = await runStep(ctx, tool, args);
    if (page?.dialog) {
      throw new ErrandError("failed", `${value} Plain steps cannot: use a direct tool call, a script or a model.`);
    }
    (traits?.reports ? reports : done).push(String(value));
  }
  return (reports.length > 0 ? reports : done).join("\n");
};
