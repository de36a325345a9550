import { ErrandError } from "../core/error.ts";
import { LIMITS } from "../core/limits.ts";
import { type Part, partOf, plainValue } from "../core/message.ts";
import type { ResolvedOptions } from "../core/options.ts";
import { type JsonSchema, outputMismatch } from "../core/schema.ts";
import { maskValue, type Secrets } from "../core/secrets.ts";
import { isWaiting, type Task, type TaskState } from "../core/task.ts";

/** What a runner returned, as the parts of an answer. */
export async function answerParts(
  returned: unknown,
  schema: JsonSchema | undefined,
  secrets: Secrets,
): Promise<Part[] | undefined> {
  const value = maskValue(secrets, await plainValue(returned));
  if (!schema) return value === undefined ? undefined : [partOf(value)];
  const mismatch = outputMismatch(schema, value ?? null);
  if (mismatch) throw new ErrandError("failed", `The answer does not fit the output schema. ${mismatch}`);
  return [{ kind: "data", data: value ?? null, mediaType: "application/json" }];
}

export function stateAfter(error: ErrandError): TaskState {
  return error.kind === "canceled" || error.kind === "rejected" ? error.kind : "failed";
}

/** The retry rule: a transient fault, attempts left, and nothing done that must not be done twice. */
export function mayRetry(
  { state, attempts, hadSideEffect, rows }: Task,
  { retry }: ResolvedOptions,
  { kind }: ErrandError,
): boolean {
  // An attempt at `each` repeats no row, and each row that has ended earns one more.
  const safe = retry === "always" || (retry === "before-side-effect" && (!hadSideEffect || rows !== undefined));
  const limit = LIMITS.attempts + (rows ? rows.succeeded + rows.failed + rows.unknown : 0);
  return safe && (attempts < limit || isWaiting(state)) && (kind === "unavailable" || kind === "internal");
}
