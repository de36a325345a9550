import { ErrandError, invalid } from "../../core/error.ts";
import { safeFileName } from "../../core/file-names.ts";
import { isObject } from "../../core/json.ts";
import { LIMITS } from "../../core/limits.ts";
import type { Message, Part, WirePart } from "../../core/message.ts";
import type { ResolvedOptions } from "../../core/options.ts";
import { schemaMismatch } from "../../core/schema.ts";
import type { Caller } from "../../core/task.ts";
import { namesIn, valuesFor } from "../../core/template.ts";
import { callOf, type ToolTaskCall } from "../../core/tool-task.ts";
import type { ToolRegistry } from "../../tools/registry.ts";

export const RESULTS_FILE = "results.csv";
export const SENT_RESULTS_FILE = "sent-results.csv";

export function checkRows(rows: unknown): Record<string, unknown>[] {
  if (!Array.isArray(rows) || !rows.every(isObject)) {
    throw invalid("each must be an array of argument objects, or the name of a file sent with the task.", "each");
  }
  if (rows.length === 0) throw invalid("each has no rows.", "each");
  if (rows.length <= LIMITS.rowsPerTask) return rows;
  const message = `each takes at most ${LIMITS.rowsPerTask} rows, not ${rows.length}. Send them as several tasks.`;
  throw new ErrandError("too-large", message, { field: "each" });
}

/** Refuses a template if one of its names has no value, in any row. */
export function requireValues({ task = "", args, each }: ToolTaskCall, rows: readonly object[]): void {
  const names = namesIn(task);
  for (const [at, row] of rows.entries()) {
    const source = typeof each === "string" ? each : each ? `row ${at + 1}` : "args";
    valuesFor(names, { ...(args as object), ...row }, source);
  }
}

/** The place among the parts of the file with this name. */
function indexOfFile(parts: Part[], name: string): number {
  const nameOf = (part: Part): string | undefined =>
    part.filename ?? (part.kind === "url" ? part.url.replace(/[?#].*/s, "") : undefined);
  const names = parts.map((part) => ("data" in part || "text" in part ? undefined : safeFileName(nameOf(part) ?? "")));
  const index = names.indexOf(safeFileName(name));
  if (index >= 0) return index;
  const sent = names.filter(Boolean).join(", ") || "none";
  throw invalid(
    `each names ${JSON.stringify(name.slice(0, 255))}, which was not sent. The task's files: ${sent}.`,
    "each",
  );
}

/** Refuses a call that could never run. In the request that it gives back, a file of rows is the second part. */
export async function checkToolTask(
  registry: ToolRegistry,
  { policy, flow }: ResolvedOptions,
  message: Message<WirePart>,
  caller: Caller,
): Promise<Message<WirePart>> {
  const call = callOf(message);
  const { tool: name, args = {}, each } = call;
  if (name !== undefined) {
    if (flow) throw invalid('"flow" needs a "task". To run a flow by its name, give that as "tool".', "flow");
    const tool = await registry.find(name, "caller", policy, caller).catch((error) => {
      throw error instanceof ErrandError && error.kind === "not-found" ? invalid(error.message, "tool") : error;
    });
    const mismatch = schemaMismatch((each === undefined && tool.input) || { type: "object" }, args);
    if (mismatch) throw invalid(`Bad arguments for ${name}. ${mismatch}`, "args");
  }
  if (typeof each !== "string") requireValues(call, each ? checkRows(each) : [{}]);
  if (each === undefined) return message;
  const parts = [...message.parts];
  if (typeof each === "string") parts.splice(1, 0, ...parts.splice(indexOfFile(parts, each), 1));
  // The results of an earlier task are often sent back, to run its failed rows again.
  const renamed = (part: WirePart): WirePart =>
    part.filename === RESULTS_FILE ? { ...part, filename: SENT_RESULTS_FILE } : part;
  return { ...message, parts: parts.map(renamed) };
}
