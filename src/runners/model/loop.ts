import type { LanguageModelV4FunctionTool } from "@ai-sdk/provider";
import { ErrandError } from "../../core/error.ts";
import type { RunContext } from "../../core/tool.ts";
import { safeToolNames } from "../../tools/names.ts";
import { Allowance } from "./allowance.ts";
import { type Batch, runBatch, type Workbench } from "./batch.ts";
import type { Ending } from "./ending.ts";
import { firstLook, hasPage, openingOf } from "./opening.ts";
import { ASK, FINISH, offer } from "./prompt.ts";
import type { Model } from "./providers.ts";
import { type ReadReply, readReply } from "./repair.ts";
import { Repeats } from "./repeats.ts";
import { requestReply } from "./request.ts";
import { perform } from "./results.ts";
import { clip, estimateTokens } from "./tokens.ts";
import { Transcript } from "./transcript.ts";

interface Run extends Workbench {
  model: Model;
  transcript: Transcript;
  offered: LanguageModelV4FunctionTool[];
  /** What the model has said beside its calls, for a failure's report. */
  said: Set<string>;
}

const MOST_MISTAKES = 3;
const LAST_CALL = "This is your last reply. Call finish; if the task is not done, as failed, with all that you found.";

/** By request, so that a flow which hands over to the model spends from the task that called it. */
const allowances = new WeakMap<object, Allowance>();

export async function runModel(model: Model, maxSteps: number, task: string, ctx: RunContext): Promise<unknown> {
  const [available, opening, outcomes] = await Promise.all([
    ctx.tools("model"),
    openingOf(task, ctx),
    firstLook(task, ctx),
  ]);
  const tools = safeToolNames(available);
  const offered = [...tools, [ASK.name, ASK] as const, [FINISH.name, FINISH] as const].map(([name, tool]) =>
    offer(name, tool),
  );
  const transcript = new Transcript(opening);
  transcript.add({ reply: [], note: "", outcomes, remarks: [] });
  const allowance = allowances.get(ctx.message) ?? new Allowance(maxSteps, ctx.tokenBudget);
  allowances.set(ctx.message, allowance);
  const run: Run = { ctx, tools, allowance, model, transcript, offered, said: new Set() };

  const ending = await converse(run).catch((error: unknown) => {
    if (ctx.signal.aborted || !(error instanceof ErrandError) || error.kind !== "failed") throw error;
    return { done: false as const, reason: [error.message, ...findings(run)].join("\n") };
  });
  if (!ending.done) throw new ErrandError("failed", ending.reason);
  return ending.answer;
}

function findings({ said, ctx }: Run): string[] {
  const notes = [...said].slice(-40).map((note) => clip(note, 1000));
  const url = ctx.browser?.page?.url;
  return [...(notes.length > 0 ? ["Found so far:", ...notes] : []), ...(url ? [`The last page was ${url}`] : [])];
}

async function converse(run: Run): Promise<Ending> {
  const { ctx, transcript } = run;
  const repeats = new Repeats();
  for (let mistakes = 0; ; ) {
    const reply = await nextReply(run);
    const batch: Batch = reply.problem
      ? { outcomes: [], mistake: reply.problem, viewIsOwed: false }
      : await runBatch(reply.calls, run);
    if (batch.ending) return batch.ending;

    mistakes = batch.mistake ? mistakes + 1 : 0;
    if (mistakes === MOST_MISTAKES) {
      throw new ErrandError(
        "failed",
        `The model gave ${mistakes} unusable replies in a row. The last: ${batch.mistake}`,
      );
    }
    const remark = batch.mistake ? reply.problem : repeats.check(batch.outcomes);
    // A fold drops the view that later changes were told against.
    if (hasPage(ctx) && (batch.viewIsOwed || transcript.foldIsDue)) {
      const view = await perform(ctx, "browser.snapshot", {});
      if (!batch.outcomes.some(({ text }) => text.endsWith(view.text))) batch.outcomes.push(view);
    }
    transcript.add({ reply: reply.parts, note: reply.text, outcomes: batch.outcomes, remarks: remark ? [remark] : [] });
  }
}

/** One model call, paid for and recorded. `problem` says why none of it can be used. */
async function nextReply({
  model,
  transcript,
  offered,
  allowance,
  said,
  ctx,
}: Run): Promise<ReadReply & { problem?: string }> {
  const size = (): number => transcript.tokens() + estimateTokens(JSON.stringify(offered));
  const { maxOutputTokens, last } = allowance.admitCall(size());
  if (last) transcript.remark(LAST_CALL);
  const started = performance.now();
  const { parts, usage, finishReason } = await requestReply(
    model,
    transcript,
    { tools: offered, maxOutputTokens },
    ctx,
  );
  const reply = readReply(parts);
  allowance.spend(usage, { input: size(), output: estimateTokens(reply.text + JSON.stringify(reply.calls)) });
  if (reply.text) said.add(reply.text);
  ctx.recordModelCall({
    inputTokens: usage.inputTokens.total ?? 0,
    cachedInputTokens: usage.inputTokens.cacheRead ?? 0,
    outputTokens: usage.outputTokens.total ?? 0,
    ms: Math.round(performance.now() - started),
    ...(reply.text && { note: ctx.secrets.mask(reply.text) }),
  });

  if (finishReason.unified === "content-filter") {
    throw new ErrandError("failed", `The model refused to go on (${finishReason.raw ?? "refusal"}).`);
  }
  if (finishReason.unified === "length") {
    if (finishReason.raw === "model_context_window_exceeded") transcript.shrink();
    return {
      ...reply,
      parts: [],
      problem: "The reply was cut off at the output limit, so none of it was run. Be briefer.",
    };
  }
  if (reply.calls.length > 0) return reply;
  const what = reply.text
    ? "The reply was plain text, which the caller does not see"
    : `The reply was empty (${finishReason.raw})`;
  return { ...reply, problem: `${what}. Call finish with the outcome and the whole answer, or another tool to go on.` };
}
