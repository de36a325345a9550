import { ErrandError, messageOf } from "../core/error.ts";
import { clip } from "../core/page-text.ts";

/** A remote's error as one short line: client libraries put whole response bodies into their messages. */
export function errorSummary(error: unknown): string {
  return error instanceof ErrandError ? error.message : clip(messageOf(error).replace(/\s+/g, " ").trim(), 500);
}
