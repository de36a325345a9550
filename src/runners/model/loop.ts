import { ErrandError } from "../../core/error.ts";
import type { Learner } from "../../core/tool.ts";
import type { Environment } from "../../read-settings.ts";
import type { Settings } from "../../settings.ts";
import { safeToolNames } from "../../tools/names.ts";
import { Batch, type LoopContext } from "./batch.ts";
import { Budget, type LoopLimits } from "./budget.ts";
import type { FinalAnswer } from "./final-answer.ts";
import { hasPage, initialPromptOf, openFirstPage } from "./initial-prompt.ts";
import { abridged, LEARNING_TOOLS, LOOP_TOOLS } from "./prompt.ts";
import { ModelClient } from "./provider/client.ts";
import { loadModel, type Model } from "./provider/model.ts";
import { tokenCounts } from "./provider/stream.ts";
import { type ParsedReply, parseReply } from "./repair.ts";
import { RepetitionDetector } from "./repetition.ts";
import { callForModel } from "./results.ts";
import { NOTES_FILE } from "./summary.ts";
import { clipToTokens, estimateTokens } from "./tokens.ts";
import { Transcript } from "./transcript.ts";

interface Run extends LoopContext {
  client: ModelClient;
  transcript: Transcript;
  /** What the model has said beside its calls, for a failure's report. */
  said: Set<string>;
}

const MAX_MISTAKES = 3;
const LAST_CALL = "This is your last reply. Call finish; if the task is not done, as failed, with all that you found.";

/** Throws at once for a model setting that cannot work. Makes no request. */
export async function createModelRunner(settings: Settings, env: Environment): Promise<Learner> {
  const model = await loadModel(settings, env);
  return (...job) => runModel(model, settings, ...job);
}

async function runModel(
  model: Model,
  limits: LoopLimits,
  ...[task, ctx, onBasis]: Parameters<Learner>
): Promise<unknown> {
  const [available, initial, results] = await Promise.all([
    ctx.tools("model"),
    initialPromptOf(task, ctx, limits, model.instructions),
    openFirstPage(task, ctx),
  ]);
  const tools = safeToolNames(available.map(abridged));
  const transcript = new Transcript(
    initial,
    available.some(({ name }) => name === "files.read"),
  );
  transcript.add({ reply: [], note: "", results, notices: [] });
  using client = new ModelClient(
    model,
    transcript,
    [...tools, ...(onBasis ? LEARNING_TOOLS : LOOP_TOOLS).map((tool) => [tool.name, tool] as const)],
    ctx,
  );
  const budget = new Budget(limits, ctx);
  const run: Run = { ctx, tools, budget, client, transcript, said: new Set() };

  const final = await runLoop(run).catch((error: unknown) => {
    if (ctx.signal.aborted || !(error instanceof ErrandError) || error.kind !== "failed") throw error;
    return { done: false as const, reason: [error.message, ...findings(run)].join("\n"), cause: error };
  });
  if (!final.done) throw new ErrandError("failed", final.reason, { cause: final.cause });
  if (final.basis) onBasis?.(final.basis);
  return final.answer;
}

function findings({ said, ctx }: Run): string[] {
  const notes = [...said].slice(-40).map((note) => clipToTokens(note, 1000));
  const url = ctx.browser?.page?.url;
  return [...(notes.length > 0 ? ["Found so far:", ...notes] : []), ...(url ? [`The last page was ${url}`] : [])];
}

async function runLoop(run: Run): Promise<FinalAnswer> {
  const { ctx, transcript } = run;
  const repetition = new RepetitionDetector();
  for (let mistakes = 0; ; ) {
    const reply = await nextReply(run);
    const notes = transcript.takeNotesForFile();
    if (notes) await ctx.workspace.replace(NOTES_FILE, notes);
    const batch = new Batch(run);
    if (reply.problem) batch.mistake = reply.problem;
    else await batch.run(reply.calls);
    if (batch.final) return batch.final;

    mistakes = batch.mistake ? mistakes + 1 : 0;
    if (mistakes === MAX_MISTAKES) {
      throw new ErrandError(
        "failed",
        `The model gave ${mistakes} unusable replies in a row. The last: ${batch.mistake}`,
      );
    }
    const notice = batch.mistake ? reply.problem : repetition.check(batch.results);
    // Compaction drops the snapshot that later changes were told against.
    if (hasPage(ctx) && (batch.needsSnapshot || transcript.compactionIsDue)) {
      const shown = await callForModel(ctx, "browser.snapshot", {});
      if (!batch.results.some(({ text }) => text.endsWith(shown.text))) batch.results.push(shown);
    }
    transcript.add({ reply: reply.parts, note: reply.note, results: batch.results, notices: notice ? [notice] : [] });
  }
}

/** One model call, paid for and recorded. `problem` says why none of it can be used. */
async function nextReply({ client, transcript, budget, said, ctx }: Run): Promise<ParsedReply & { problem?: string }> {
  const { maxOutputTokens, last } = budget.admitCall(client.tokens());
  if (last) transcript.notify(LAST_CALL);
  const started = performance.now();
  const { parts, usage, finishReason } = await client.reply(maxOutputTokens);
  const reply = parseReply(parts);
  budget.spend(usage, { input: client.tokens(), output: estimateTokens(reply.text + JSON.stringify(reply.calls)) });
  if (reply.note) said.add(reply.note);
  ctx.recordModelCall({
    model: client.model.name,
    ...tokenCounts(usage),
    ms: Math.round(performance.now() - started),
    ...(reply.note && { note: ctx.secrets.mask(reply.note) }),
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
  if (finishReason.unified === "error") {
    return {
      ...reply,
      parts: [],
      problem: `The reply ended in an error (${finishReason.raw}), so none of it was run.`,
    };
  }
  if (reply.calls.length > 0) return reply;
  const what = reply.text
    ? "The reply was plain text, which the caller does not see"
    : `The reply was empty (${finishReason.raw})`;
  return { ...reply, problem: `${what}. Call finish with the outcome and the whole answer, or another tool to go on.` };
}
