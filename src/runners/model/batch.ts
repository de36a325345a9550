import { schemaMismatch } from "../../core/schema.ts";
import type { RegisteredTool, RunContext } from "../../core/tool.ts";
import { VIEW_START } from "../steps/step.ts";
import type { Allowance } from "./allowance.ts";
import { type Ending, endingOf } from "./ending.ts";
import { ASK, FINISH } from "./prompt.ts";
import { type Call, fitArguments } from "./repair.ts";
import { labelOf, perform } from "./results.ts";
import type { Outcome } from "./round.ts";

export interface Workbench {
  ctx: RunContext;
  /** By the names that the model knows them by. */
  tools: ReadonlyMap<string, RegisteredTool>;
  allowance: Allowance;
}

export interface Batch {
  outcomes: Outcome[];
  ending?: Ending;
  /** Why a call could not even be tried, if that is what stopped the batch. */
  mistake?: string;
  /** The page was acted on, and no result shows it. */
  viewIsOwed: boolean;
}

/** These are meant to change the page, so what follows them was planned for the new one. */
const NAVIGATES = /^browser\.(open|back|tabs|dialog|wait)$/;
/** These do not rest on what the page showed before it changed. */
const SUITS_ANY_PAGE = /^browser\.(open|back|tabs|dialog|wait|snapshot|read|screenshot|pdf)$/;
const SHOWS_VIEW = /^browser\.(?!(read|screenshot|pdf|evaluate)$)/;

/** Runs one reply's calls in order, up to the first that fails or that was planned for a page which has gone. */
export async function runBatch(calls: readonly Call[], bench: Workbench): Promise<Batch> {
  const { ctx, allowance } = bench;
  const tools = calls.map(({ name }) => findTool(name, bench));
  const lastView = tools.findLastIndex((tool) => SHOWS_VIEW.test(tool?.name ?? ""));
  const batch: Batch = { outcomes: [], viewIsOwed: false };
  let stopped: string | undefined;
  let pageChanged = false;
  let resultUnseen = false;

  for (const [at, call] of calls.entries()) {
    const tool = tools[at];
    const record = (outcome: Outcome): void => {
      batch.outcomes.push({ ...outcome, call });
      if (!outcome.ok) stopped ??= "an earlier call failed";
    };
    const tell = (text: string, ok = false): void =>
      record({ label: labelOf(call.name, call.args), text, ok, trusted: true });
    const refuse = (mistake: string): void => {
      batch.mistake = mistake;
      tell(mistake);
    };
    if (pageChanged && tool && !SUITS_ANY_PAGE.test(tool.name)) stopped ??= "the page changed";
    if (resultUnseen && call.name === FINISH.name) stopped ??= "first check the results above, then finish";

    if (stopped) tell(`Not run: ${stopped}.`);
    else if (!call.args) refuse(`The arguments of ${call.name} are not a JSON object.`);
    else if (call.name === FINISH.name) {
      const ending = endingOf(call.args, ctx.outputSchema);
      if (typeof ending !== "string") return { ...batch, ending };
      refuse(ending);
    } else if (call.name === ASK.name) {
      const mismatch = schemaMismatch(ASK.input, call.args);
      if (mismatch) refuse(`Bad arguments for ask: ${mismatch}`);
      else tell(`The caller answers: ${ctx.secrets.mask(await ctx.ask(String(call.args.question)))}`, true);
      stopped ??= "first read the caller's answer";
    } else if (!tool) {
      refuse(`There is no tool ${call.name}. The tools are: ${[...bench.tools.keys(), "ask", "finish"].join(", ")}.`);
    } else {
      allowance.admitAction();
      const version = ctx.browser?.page?.version;
      const outcome = await perform(ctx, tool.name, fitArguments(call.args, tool.input), at < lastView);
      const moved = ctx.browser?.page?.version !== version;
      record(outcome);
      pageChanged = NAVIGATES.test(tool.name) ? false : pageChanged || moved;
      resultUnseen ||= moved || !tool.readOnly;
      if (SHOWS_VIEW.test(tool.name) && outcome.ok) batch.viewIsOwed = at < lastView;
      if (outcome.text.includes(VIEW_START)) batch.viewIsOwed = false;
    }
  }
  return batch;
}

/** Small models also write a name with its dot, in another case, or with the prefix of their training format. */
function findTool(name: string, { tools }: Workbench): RegisteredTool | undefined {
  const plain = name
    .replace(/^functions\./, "")
    .replaceAll(".", "_")
    .toLowerCase();
  return tools.get(name) ?? tools.get(plain);
}
