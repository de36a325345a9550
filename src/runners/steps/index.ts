import type { Runner } from "../../core/tool.ts";
import { parseSteps, REPORT_TOOL } from "./parse.ts";

/** The runner when there is no model and no script. The answer is what was reported, or else what each step did. */
export const runPlainSteps: Runner = async (task, ctx) => {
  const reports: string[] = [];
  const done: string[] = [];
  for (const { tool, args } of parseSteps(task)) {
    const text = String((await ctx.invoke(tool, args, { actor: "script", quiet: true })).value);
    if (tool === REPORT_TOOL) reports.push(text);
    else done.push(text.split("\n", 1)[0] ?? "");
  }
  return (reports.length > 0 ? reports : done).join("\n");
};
