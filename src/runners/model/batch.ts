import { schemaMismatch } from "../../core/schema.ts";
import type { RegisteredTool, RunContext } from "../../core/tool.ts";
import type { Budget } from "./budget.ts";
import { type FinalAnswer, finalAnswerOf } from "./final-answer.ts";
import { ASK, FINISH } from "./prompt.ts";
import { coerceArguments, type RequestedCall } from "./repair.ts";
import { callForModel, labelOf } from "./results.ts";
import type { CallResult } from "./round.ts";

export interface LoopContext {
  ctx: RunContext;
  /** By the names that the model knows them by. */
  tools: ReadonlyMap<string, RegisteredTool>;
  budget: Budget;
}

export interface Batch {
  results: CallResult[];
  final?: FinalAnswer;
  /** Why a call could not even be tried, if that is what stopped the batch. */
  mistake?: string;
  /** The page was acted on, and no result shows it. */
  needsSnapshot: boolean;
}

/** Runs one reply's calls in order, up to the first that fails or that was planned for a page which has gone. */
export async function runBatch(calls: readonly RequestedCall[], loop: LoopContext): Promise<Batch> {
  const { ctx, budget } = loop;
  const tools = calls.map(({ name }) => findTool(name, loop));
  const lastSnapshot = tools.findLastIndex((tool) => tool?.traits?.returnsSnapshot);
  const batch: Batch = { results: [], needsSnapshot: false };
  let stopped: string | undefined;
  let pageChanged = false;
  let resultUnseen = false;

  for (const [at, call] of calls.entries()) {
    const tool = tools[at];
    const record = (result: CallResult): void => {
      batch.results.push({ ...result, call });
      if (!result.ok) stopped ??= "an earlier call failed";
    };
    const tell = (text: string, ok = false): void =>
      record({ label: labelOf(call.name, call.args), text, ok, trusted: true });
    const refuse = (mistake: string): void => {
      batch.mistake = mistake;
      tell(mistake);
    };
    if (pageChanged && tool && !tool.traits?.anyPage) stopped ??= "the page changed";
    if (resultUnseen && call.name === FINISH.name) stopped ??= "first check the results above, then finish";

    if (stopped) tell(`Not run: ${stopped}.`);
    else if (!call.args) refuse(`The arguments of ${call.name} are not a JSON object.`);
    else if (call.name === FINISH.name) {
      const final = finalAnswerOf(call.args, ctx.outputSchema);
      if (typeof final !== "string") return { ...batch, final };
      refuse(final);
    } else if (call.name === ASK.name) {
      const mismatch = schemaMismatch(ASK.input, call.args);
      if (mismatch) refuse(`Bad arguments for ask: ${mismatch}`);
      else tell(`The caller answers: ${ctx.secrets.mask(await ctx.ask(String(call.args.question)))}`, true);
      stopped ??= "first read the caller's answer";
    } else if (!tool) {
      refuse(`There is no tool ${call.name}. The tools are: ${[...loop.tools.keys(), "ask", "finish"].join(", ")}.`);
    } else {
      budget.admitAction();
      const version = ctx.browser?.page?.version;
      const result = await callForModel(ctx, tool.name, coerceArguments(call.args, tool.input), at < lastSnapshot);
      const moved = ctx.browser?.page?.version !== version;
      record(result);
      pageChanged = tool.traits?.navigates ? false : pageChanged || moved;
      resultUnseen ||= moved || !tool.readOnly;
      if (tool.traits?.returnsSnapshot && result.ok) batch.needsSnapshot = at < lastSnapshot;
      if (result.page?.snapshot ?? result.page?.changes) batch.needsSnapshot = false;
    }
  }
  return batch;
}

/** Small models also write a name with its dot, in another case, or with the prefix of their training format. */
function findTool(name: string, { tools }: LoopContext): RegisteredTool | undefined {
  const plain = name
    .replace(/^functions\./, "")
    .replaceAll(".", "_")
    .toLowerCase();
  return tools.get(name) ?? tools.get(plain);
}
