import { maskEvents } from "../../core/page.ts";
import { BrowserWorkError } from "../../core/page-text.ts";
import { allows } from "../../core/policy.ts";
import { schemaMismatch } from "../../core/schema.ts";
import { holdsRef, TARGET_ARGS } from "../../core/targets.ts";
import type { RegisteredTool, RunContext } from "../../core/tool.ts";
import { RUN_TOOL } from "../program/index.ts";
import type { Budget } from "./budget.ts";
import { Expectation } from "./expectation.ts";
import { type FinalAnswer, finalAnswerOf } from "./final-answer.ts";
import { ASK, FINISH, LOOP_TOOLS, NOTE } from "./prompt.ts";
import { coerceArguments, type RequestedCall } from "./repair.ts";
import { callForModel, labelOf } from "./results.ts";
import type { CallResult } from "./round.ts";

type Arguments = NonNullable<RequestedCall["args"]>;

export interface LoopContext {
  ctx: RunContext;
  /** By the names that the model knows them by. */
  tools: ReadonlyMap<string, RegisteredTool>;
  budget: Budget;
}

/** After such an answer, the model cannot write without showing the caller what it would send. */
const REFUSAL = /^\W*(no|nope|nein|non|never|stop|cancel|abort|wait|decline|deny|reject)\b|\b(do not|don['’]t)\b/i;
const BY_POSITION = / #\d+\s*$/;

/** One reply's calls. They run in order, up to the first that fails or that was planned for a page which has gone. */
export class Batch {
  readonly results: CallResult[] = [];
  final?: FinalAnswer;
  /** Why a call could not even be tried, if that is what stopped the batch. */
  mistake?: string;
  /** The page was acted on, and no result shows it. */
  needsSnapshot = false;
  #expectation?: Expectation;
  #stopped?: string;
  /** An action has changed the page; once a later one has found its target there, the new page is as was foreseen. */
  #pageChange?: "unforeseen" | "foreseen";
  #resultUnseen = false;
  #programFailures = 0;
  /** What the last call returned, if it was a program. A `finish` with no answer of its own gives this. */
  #programResult?: string;

  constructor(private readonly loop: LoopContext) {}

  async run(calls: readonly RequestedCall[]): Promise<void> {
    const { ctx } = this.loop;
    const tools = calls.map(({ name }) => this.#findTool(name));
    const expected = calls.find(({ name }) => name === FINISH.name)?.args?.expect;
    if (expected) this.#expectation = new Expectation(String(expected), ctx);
    this.#programFailures = ctx.counters.caughtFailures;
    ctx.counters.replyResults = [];
    const lastShown = tools.findLastIndex((tool) => tool?.traits?.returnsSnapshot);
    for (const [at, call] of calls.entries()) {
      // A page that is left without being used was opened to be read.
      const next = tools.slice(at + 1).find(Boolean);
      const onlyRead = next?.traits?.navigates && next.readOnly && !tools[at]?.traits?.typedArg;
      const result = await this.#runCall(call, tools[at], at < lastShown && !onlyRead);
      if (!result) return;
      this.results.push({ ...result, call });
      if (!result.ok) this.#stopped ??= "an earlier call failed";
    }
  }

  /** Gives nothing if the call ended the task. */
  async #runCall(
    call: RequestedCall,
    tool: RegisteredTool | undefined,
    brief: boolean,
  ): Promise<CallResult | undefined> {
    const { ctx, tools, budget } = this.loop;
    const { name, args } = call;
    const tell = (text: string, ok = false): CallResult => ({ label: labelOf(name, args), text, ok, trusted: true });
    const refuse = (mistake: string): CallResult => {
      this.mistake = mistake;
      return tell(mistake);
    };
    // The transcript has it already, whatever became of the calls before it.
    if (name === NOTE.name && args?.text) return { label: name, text: "Noted.", ok: true, trusted: true };
    if (name === FINISH.name) this.#stopped ??= await this.#whyNotFinish(args);
    else if (tool && args) this.#stopped ??= budget.whyNoAction() ?? this.#whyStale(tool, args);

    if (this.#stopped) return tell(`Not run: ${this.#stopped}.`);
    if (!args) return refuse(`The arguments of ${name} are not a JSON object.`);
    if (name === FINISH.name) {
      const final = await finalAnswerOf({ answer: this.#programResult, ...args }, ctx);
      if (typeof final === "string") return refuse(final);
      // What its actions sent may have failed since it last looked.
      const events = (final.done && (await ctx.browser?.finishWork())) || [];
      const cause = events.length > 0 ? new BrowserWorkError(maskEvents(ctx.secrets, events)) : undefined;
      // Shown a write that is still open, it could only send it again.
      if (cause && ctx.browser?.unansweredWrites().length === 0) {
        return {
          label: labelOf(name, args),
          text: `Not finished, since this has happened: ${cause.message}`,
          ok: false,
        };
      }
      this.final = cause ? { done: false, reason: cause.message, cause } : final;
      return undefined;
    }
    if (name === NOTE.name) return refuse("note needs a text.");
    if (name === ASK.name) {
      const mismatch = schemaMismatch(ASK.input, args);
      if (mismatch) return refuse(`Bad arguments for ask: ${mismatch}`);
      if (args.hold && allows(ctx.policy, "act")) {
        await ctx.invoke("browser.ask_first", {}, { actor: "script", unattended: false });
        return tell("Go on: the caller will be asked before your next write is sent.", true);
      }
      if (!args.question) return refuse("Bad arguments for ask: it needs a question, or hold.");
      this.#stopped = "first read the caller's answer";
      const answer = await ctx.ask(String(args.question));
      if (REFUSAL.test(answer)) await ctx.browser?.askFirst();
      return tell(`The caller answers: ${ctx.secrets.mask(answer)}`, true);
    }
    if (tool) return await this.#act(tool, args, brief);
    return refuse(
      `There is no tool ${name}. The tools are: ${[...tools.keys(), ...LOOP_TOOLS.map(({ name }) => name)].join(", ")}.`,
    );
  }

  async #act(tool: RegisteredTool, args: Arguments, brief: boolean): Promise<CallResult> {
    const { ctx } = this.loop;
    const { traits } = tool;
    const actions = ++ctx.counters.actions;
    const version = ctx.browser?.page?.version;
    if (!this.#resultUnseen || !tool.readOnly) await this.#expectation?.beforeAction();
    const result = await callForModel(ctx, tool.name, coerceArguments(args, tool.input), brief);
    if (result.page) ctx.counters.replyResults?.push(result.page);
    this.#programResult = tool.name === RUN_TOOL && result.ok ? result.text : undefined;

    const moved = ctx.browser?.page?.version !== version;
    if (traits?.navigates) this.#pageChange = undefined;
    else if (moved) this.#pageChange = "unforeseen";
    else if (this.#pageChange && targetsIn(args).length > 0) this.#pageChange = "foreseen";
    const madeCalls = ctx.counters.actions > actions;
    this.#resultUnseen ||= moved || madeCalls || !tool.readOnly;
    const { snapshot, changes } = result.page ?? {};
    if (snapshot ?? changes) this.needsSnapshot = brief && result.ok && !snapshot;
    return result;
  }

  /** A name is looked up on the new page, where it must match one thing. Any other call was aimed at the old page. */
  #whyStale({ traits }: RegisteredTool, args: Arguments): string | undefined {
    if (!this.#pageChange || !traits || traits.anyPage) return undefined;
    const targets = targetsIn(args);
    const byName = targets.every((target) => !holdsRef(target) && !BY_POSITION.test(target));
    const mayRun = targets.length > 0 ? byName : this.#pageChange === "foreseen";
    return mayRun ? undefined : "the page changed, and only a target given by name can follow that";
  }

  async #whyNotFinish(args: RequestedCall["args"]): Promise<string | undefined> {
    // Giving up claims nothing, unless something was sent that may have worked after all.
    const givesUp =
      args?.outcome === "failed" && this.results.every(({ page, trusted }) => trusted || page?.writes.length === 0);
    if (args?.outcome !== "failed" && this.loop.ctx.browser?.page?.dialog) return "first answer the open dialog";
    if (!this.#resultUnseen || givesUp) return undefined;
    const check = "first check the results above, then finish";
    const { caughtFailures, replyResults = [] } = this.loop.ctx.counters;
    const unsure = replyResults.some(({ events }) =>
      events.some(({ type }) => type === "request-pending" || type === "download-pending"),
    );
    if (!this.#expectation || unsure || caughtFailures > this.#programFailures) return check;
    const problem = await this.#expectation.problem();
    return problem && `${problem}; ${check}`;
  }

  /** Small models also write a name with its dot, in another case, or with the prefix of their training format. */
  #findTool(name: string): RegisteredTool | undefined {
    const plain = name
      .replace(/^functions\./, "")
      .replaceAll(".", "_")
      .toLowerCase();
    return this.loop.tools.get(name) ?? this.loop.tools.get(plain);
  }
}

function targetsIn(args: Arguments): string[] {
  return TARGET_ARGS.flatMap((key) => (args[key] ? String(args[key]) : []));
}
