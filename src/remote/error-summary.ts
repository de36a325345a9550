import { ErrandError, messageOf } from "../core/error.ts";

const MAX_CHARS = 500;

/** A remote's error as one short line: client libraries put whole response bodies into their messages. */
export function errorSummary(error: unknown): string {
  if (error instanceof ErrandError) return error.message;
  const line = messageOf(error).replace(/\s+/g, " ").trim();
  return line.length > MAX_CHARS ? `${line.slice(0, MAX_CHARS)}…` : line;
}
