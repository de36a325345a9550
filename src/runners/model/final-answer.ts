import { ErrandError } from "../../core/error.ts";
import { LIMITS } from "../../core/limits.ts";
import { outputMismatch } from "../../core/schema.ts";
import { BASES, type Basis, type RunContext } from "../../core/tool.ts";
import { readText } from "../../files/read-text.ts";
import { readRows } from "../../files/rows.ts";
import { workspaceFile } from "../../files/source.ts";
import { parseJson } from "./repair.ts";

export type FinalAnswer =
  { done: true; answer: unknown; basis?: Basis } | { done: false; reason: string; cause?: Error };

/** What a call of `finish` says, or the words that send it back for repair. */
export async function finalAnswerOf(args: Record<string, unknown>, ctx: RunContext): Promise<FinalAnswer | string> {
  const verdict = String(args.outcome).toLowerCase();
  if (verdict === "failed") {
    return { done: false, reason: textOf(args.answer)?.trim() || "The model gave up, and gave no reason." };
  }
  if (verdict !== "done") return 'finish needs an outcome of "done" or "failed".';
  const basis = BASES.find((it) => it === args.basis);
  if (!args.file) return checked(args.answer, ctx, basis);
  try {
    return checked(await contentOf(String(args.file), ctx), ctx, basis);
  } catch (error) {
    if (ctx.signal.aborted || !(error instanceof ErrandError)) throw error;
    return error.message;
  }
}

function textOf(answer: unknown): string | undefined {
  return typeof answer === "string" ? answer : JSON.stringify(answer);
}

/** A file as text. Where the answer is to be data, a file that is not JSON gives its rows. */
async function contentOf(name: string, ctx: RunContext): Promise<unknown> {
  const file = workspaceFile(ctx, name);
  const text = await readText(file, ctx);
  if (Buffer.byteLength(text) > LIMITS.bodyBytes) {
    throw new ErrandError(
      "too-large",
      `${name} is too large for an answer. The caller gets the file: name it instead.`,
    );
  }
  const isData = ctx.outputSchema && parseJson(text) === undefined && outputMismatch(ctx.outputSchema, text);
  return isData ? await readRows({ ...file, warn: ctx.warn }, ctx.signal) : text;
}

function checked(answer: unknown, { outputSchema: schema }: RunContext, basis?: Basis): FinalAnswer | string {
  const text = textOf(answer);
  if (answer === undefined || (!schema && (answer === null || !text?.trim()))) return "finish needs an answer.";
  if (!schema) return { done: true, answer: text, basis };
  const parsed = typeof answer === "string" ? parseJson(answer) : undefined;
  const readings = parsed === undefined ? [answer] : [parsed, answer];
  const fitting = readings.findIndex((reading) => !outputMismatch(schema, reading));
  if (fitting >= 0) return { done: true, answer: readings[fitting], basis };
  return `The answer does not fit the output schema: ${outputMismatch(schema, readings[0])}`;
}
