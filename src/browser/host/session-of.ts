import { ErrandError } from "../../core/error.ts";
import type { RunContext } from "../../core/tool.ts";
import type { ChromiumSession } from "./session.ts";

/** The whole session, of which the rest of Errand sees only the `BrowserSession`. */
export function sessionOf({ browser }: Pick<RunContext, "browser">): ChromiumSession {
  if (!browser) throw new ErrandError("forbidden", "There is no browser when ERRAND_TASK_MODE is tools.");
  return browser as ChromiumSession;
}
