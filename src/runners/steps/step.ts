import { ErrandError } from "../../core/error.ts";
import type { RunContext } from "../../core/tool.ts";

export const REPORT_TOOL = "browser.extract";

/** In an action's result, what comes between the account of it and the view. */
export const VIEW_START = "\nPage: ";
const HTTP_ERROR = /^Error: the server answered HTTP/m;

/**
 * Runs a step that no model is watching. Gives a report whole, and for an action what happened, without the view.
 * Nobody would notice an error page, so that fails the step.
 */
export async function runStep(ctx: RunContext, tool: string, args: unknown): Promise<string> {
  const text = String((await ctx.invoke(tool, args, { actor: "script", quiet: "always" })).value);
  if (tool === REPORT_TOOL || tool === "browser.read") return text;
  const [account = ""] = text.split(VIEW_START, 1);
  if (HTTP_ERROR.test(account))
    throw new ErrandError(
      "failed",
      text.replace(account, () => account.replaceAll("\n", " ")),
    );
  return account;
}
