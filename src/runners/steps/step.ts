import type { RunContext, ToolResult } from "../../core/tool.ts";

export const REPORT_TOOL = "browser.extract";

/** Runs a step that nobody is watching, so it has no snapshot. */
export function runStep(ctx: RunContext, tool: string, args: unknown): Promise<ToolResult> {
  return ctx.invoke(tool, args, { actor: "script", quiet: "always" });
}
