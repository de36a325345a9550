// What a caller is asked to approve, and how its answer is read.
import { isObject } from "./json.ts";
import { type Message, textOf } from "./message.ts";

/** Each is stricter than the one before. */
export const WRITE_MODES = ["allow", "ask", "deny"] as const;
export type WriteMode = (typeof WRITE_MODES)[number];

/** With secrets masked. The method is `WS` for a socket's message, and `INPUT` for typing or uploading on a page. */
export interface Approval {
  method: string;
  url: string;
  fields: Record<string, string>;
}

/** `all` also covers the like writes of a batch's later rows. */
export type Verdict = "yes" | "no" | "all";

/** Values are quoted, so that none can pass for another line of the question. */
export function approvalQuestion(reason: string, { method, url, fields }: Approval): string {
  const lines = Object.entries(fields).map(
    ([name, value]) => `  ${JSON.stringify(name).slice(1, -1)}: ${JSON.stringify(value)}`,
  );
  return [reason, `${method} ${url}`, ...lines, "Answer yes to approve. Anything else declines."].join("\n");
}

/** From a data part `{approve}`, or else from the text. */
export function verdictOf({ parts }: Message): Verdict {
  const [approve] = parts.flatMap((part) => (part.kind === "data" && isObject(part.data) ? [part.data.approve] : []));
  if (approve === "all") return "all";
  return (approve ?? /^(yes|approve)$/i.test(textOf(parts).trim())) === true ? "yes" : "no";
}
