import { ErrandError } from "../../core/error.ts";
import type { RunContext, ToolResult } from "../../core/tool.ts";

export const REPORT_TOOL = "browser.extract";
export const DIALOG_TOOL = "browser.dialog";

/** Runs a step that nobody is watching, so it has no snapshot. */
export function runStep(ctx: RunContext, tool: string, args: unknown): Promise<ToolResult> {
  return ctx.invoke(tool, args, { actor: "script", quiet: "always" });
}

/** Work that ends under an open dialog, or goes on under one, has not been done. */
export function requireDialogAnswered(ctx: RunContext, { page }: ToolResult, next: { tool: string } | undefined): void {
  const dialog = ctx.browser?.page?.dialog;
  if (!dialog || next?.tool === DIALOG_TOOL) return;
  const open = ctx.secrets.mask(`A ${dialog.type} dialog is open: ${JSON.stringify(dialog.message)}.`);
  const advice = 'Follow that step with "accept the dialog" or "dismiss the dialog".';
  throw new ErrandError("failed", `${page?.summary ?? ""} ${open} ${advice}`.trim());
}
