import { ErrandError } from "../../core/error.ts";
import type { RunContext } from "../../core/tool.ts";
import { ChromiumSession } from "./session.ts";

export function sessionOf({ browser }: Pick<RunContext, "browser">): ChromiumSession {
  if (browser instanceof ChromiumSession) return browser;
  throw new ErrandError("forbidden", "There is no browser when ERRAND_TASK_MODE is tools.");
}
