import { type JsonSchema, outputMismatch } from "../../core/schema.ts";
import { parseJson } from "./repair.ts";

export type FinalAnswer = { done: true; answer: unknown } | { done: false; reason: string };

/** What a call of `finish` says, or the words that send it back for repair. */
export function finalAnswerOf(
  { outcome, answer }: Record<string, unknown>,
  schema: JsonSchema | undefined,
): FinalAnswer | string {
  const verdict = String(outcome).toLowerCase();
  const text = typeof answer === "string" ? answer : JSON.stringify(answer);
  if (verdict === "failed") return { done: false, reason: text?.trim() || "The model gave up, and gave no reason." };
  if (verdict !== "done") return 'finish needs an outcome of "done" or "failed".';
  if (answer === undefined || (!schema && (answer === null || !text.trim()))) return "finish needs an answer.";
  if (!schema) return { done: true, answer: text };
  const parsed = typeof answer === "string" ? parseJson(answer) : undefined;
  const readings = parsed === undefined ? [answer] : [parsed, answer];
  const fitting = readings.findIndex((reading) => !outputMismatch(schema, reading));
  if (fitting >= 0) return { done: true, answer: readings[fitting] };
  return `The answer does not fit the output schema: ${outputMismatch(schema, readings[0])}`;
}
