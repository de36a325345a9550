import { PageError } from "../../core/page.ts";
import { failureText } from "../../core/page-text.ts";
import type { RunContext, ToolResult } from "../../core/tool.ts";

export const REPORT_TOOL = "browser.extract";

/** Runs a step that no model is watching, so it has no snapshot. Nobody would notice an error page, so that fails it. */
export async function runStep(ctx: RunContext, tool: string, args: unknown): Promise<ToolResult> {
  const result = await ctx.invoke(tool, args, { actor: "script", quiet: "always" });
  const { page } = result;
  if (page?.events.some(({ type }) => type === "http-error")) throw new PageError(failureText(page), page);
  return result;
}
