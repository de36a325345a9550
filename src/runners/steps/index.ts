import type { RunContext, Runner } from "../../core/tool.ts";
import { parseSteps } from "./parse.ts";
import { requireDialogAnswered, runStep } from "./step.ts";

/** The runner when there is no model and no script. The answer is what was reported, or else what each step did. */
export const runPlainSteps: Runner = async (task, ctx) => runSteps(parseSteps(task), ctx);

export async function runSteps(steps: { tool: string; args: object }[], ctx: RunContext): Promise<string> {
  const reports: string[] = [];
  const done: string[] = [];
  for (const [at, { tool, args }] of steps.entries()) {
    const result = await runStep(ctx, tool, args);
    requireDialogAnswered(ctx, result, steps[at + 1]);
    const { value, page, traits } = result;
    (traits?.reports ? reports : done).push(typeof value === "string" && !page?.dialog ? value : (page?.summary ?? ""));
  }
  return (reports.length > 0 ? reports : done).join("\n");
}
