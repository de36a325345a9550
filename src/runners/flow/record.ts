// Turns a recorded run into a flow's steps.
import { ASK_STEP, argumentText, type FlowStep, MODEL_STEP } from "../../core/flow.ts";
import { fillText, namesUsed, PLACEHOLDER, type Values } from "../../core/template.ts";
import type { Basis, RegisteredTool, ToolTraits } from "../../core/tool.ts";
import { RUN_TOOL } from "../program/index.ts";
import { expectationsOf } from "./expectations.ts";
import { isTarget } from "./fill.ts";
import { Generalizer } from "./generalize.ts";
import { hasBranches, literalsIn, mapLiterals, usesInput } from "./program.ts";
import type { DoneStep, Recording } from "./recording.ts";

/** If a task has one of these words, we assume that the model decided by the page, unless it says otherwise. */
const DEPENDS_ON_PAGE =
  /\b(if|unless|otherwise|whichever|which|whose|all|each|every|(?:new|old|lat|earli|high|low|cheap|larg|small|bigg)est|most|least|last|first|overdue|today|tomorrow|yesterday)\b/i;

export interface Source {
  /** The template. */
  task: string;
  values: Values;
  tools: readonly RegisteredTool[];
  /** Set if a model chose the steps that were not replayed. */
  model?: { basis?: Basis; seen?: string };
}

export function recordSteps(recording: Recording, source: Source): FlowStep[] {
  return new Recorder(recording, source).steps();
}

/** The steps that worked and are worth repeating. */
export function actionsOf(recording: Recording, tools: readonly RegisteredTool[]): DoneStep[] {
  const toolOf = ({ tool }: DoneStep): RegisteredTool | undefined => tools.find(({ name }) => name === tool);
  const acts = (step: DoneStep): boolean => {
    const { traits, readOnly } = toolOf(step) ?? {};
    return step.ok && (traits ? Boolean(traits.replayable && (!traits.reports || step.args.save)) : !readOnly);
  };
  const done = recording.steps.flatMap((step, at, all) => {
    if (step.ok || step.tool !== RUN_TOOL) return step;
    // If a program failed, keep its calls that worked, unless the work was then started over.
    const next = all
      .slice(at + 1)
      .flatMap((later) => [...later.calls, later])
      .find(acts);
    if (next?.tool === "browser.open" && recording.kept(step).length === 0) return [];
    return hasBranches(String(step.args.code)) && step.calls.some(acts)
      ? { ...step, ok: true, tool: MODEL_STEP }
      : step.calls;
  });
  const lastAction = done.findLastIndex((step) => acts(step) || step.calls.some(acts));
  const isReport = (step: DoneStep): boolean => Boolean(toolOf(step)?.traits?.reports) || step.calls.length > 0;
  const lastReport = done.findLastIndex((step) => step.ok && isReport(step));
  return done.filter((step, at) => {
    const isAnswer = (at === lastReport && at > lastAction) || step.tool === "browser.extract";
    return step.ok && (step.replayed || isAnswer || acts(step) || step.calls.some(acts));
  });
}

class Recorder {
  readonly #actions: DoneStep[];
  readonly #values: Values;
  readonly #generalizer: Generalizer;
  /** A user's name is often also a word in the site's addresses, as `admin` is. */
  readonly #forAddresses: Values;

  constructor(
    private readonly recording: Recording,
    private readonly source: Source,
  ) {
    this.#actions = actionsOf(recording, source.tools);
    this.#values = { ...source.values };
    this.#forAddresses = { ...source.values };
    this.#generalizer = new Generalizer(source.task, this.#values, source.model?.seen);
  }

  steps(): FlowStep[] {
    const { recording, source } = this;
    const generalizer = this.#generalizer;
    const steps: FlowStep[] = [];
    const signIn = this.#actions.findIndex((step) => recording.sent(step).some(({ signsIn }) => signsIn));
    for (const step of this.#actions.slice(0, signIn + 1))
      for (const [name, value] of Object.entries(source.values))
        if (step.args.value === value) delete this.#forAddresses[name];

    // If the run began on a page that was already open, the flow must open it first.
    const [first, start] = [this.#actions[0], recording.steps.find(({ url }) => url)];
    if (start && start !== first && (first?.calls[0] ?? first)?.tool !== "browser.open")
      this.#actions.unshift({ ...start, tool: "browser.open", args: { url: start.url }, template: undefined });

    const modelFrom = Math.max(
      this.#actions.findLastIndex(({ replayed }) => replayed) + 1,
      first?.tool === "browser.open" ? 1 : 0,
    );
    const endWithModel = (from: number, args = {}): FlowStep[] => [...steps.slice(0, from), { tool: MODEL_STEP, args }];
    for (const [at, done] of this.#actions.entries()) {
      const args = done.replayed ? (done.template ?? done.args) : this.#argumentsOf(done, at);
      if (source.model && generalizer.isAmbiguous) return endWithModel(modelFrom, { learn: true });
      if (source.model && (generalizer.isChoice || !args)) return endWithModel(this.#dependsOnPage() ? modelFrom : at);
      if (!args) continue;
      const before = this.#actions.slice(0, at).findLast(({ url }) => url);
      const signsIn = recording.sent(done).some((write) => write.signsIn && write.outcome !== "refused");
      const expect = expectationsOf(done, before, recording, { ...this.#values });
      steps.push(
        done.skipped ?? { tool: done.tool, args, ...(signsIn && { signs_in: true }), ...(expect && { expect }) },
      );
    }
    // A value that no step uses was acted on in some other way, such as by choosing which box to check.
    if (source.model && (this.#dependsOnPage() || unusedNames(steps, source.values).length > 0))
      return endWithModel(modelFrom);
    const last = steps.at(-1);
    // Versions up to 0.2.0 did not record what a task sent.
    const knowsWrites =
      recording.all.some(({ observed }) => observed) ||
      steps.every(({ tool }) => source.tools.some((it) => it.name === tool && it.readOnly));
    if (last && knowsWrites && !steps.some(({ expect }) => expect?.writes))
      last.expect = { ...last.expect, writes: [] };
    return source.model?.basis === "answer" ? endWithModel(steps.length) : steps;
  }

  #dependsOnPage(): boolean {
    const { task, model } = this.source;
    if (model?.basis) return model.basis === "actions";
    const decides = this.#actions.some(({ tool, args }) => tool === RUN_TOOL && hasBranches(String(args.code)));
    return !decides && DEPENDS_ON_PAGE.test(task.replace(PLACEHOLDER, "").replace(/\S*\/\S*|(first|last) name/gi, ""));
  }

  #traitsOf({ tool }: DoneStep): ToolTraits | undefined {
    return this.source.tools.find(({ name }) => name === tool)?.traits;
  }

  /** Gives nothing for a step that a flow cannot hold. */
  #argumentsOf(step: DoneStep, at: number): FlowStep["args"] | undefined {
    if (step.tool === ASK_STEP) return this.#question(step, at);
    if (step.tool === RUN_TOOL) return this.#program(step);
    const traits = this.#traitsOf(step);
    return traits && this.#generalizer.arguments(step, traits.typedArg, this.#forAddresses);
  }

  /** A number that was read off the page is left out of a question; the page is quoted in its place. */
  #question({ args }: DoneStep, at: number): FlowStep["args"] {
    const generalizer = this.#generalizer;
    const template = generalizer.text(String(args.question));
    const question = template.replace(/\{\{[^{}]*\}\}|\d+(?:[.,:]\d+)*/g, (it) =>
      it[0] === "{" || generalizer.isInTask(it) ? it : "…",
    );
    const answer = String(args.answer).trim();
    const later = this.#actions.slice(at + 1).flatMap((step) => [step, ...step.calls]);
    const isTyped = later.some((step) => step.args[this.#traitsOf(step)?.typedArg ?? ""] === answer);
    const quotes = question !== template && { quote_page: true };
    if (!isTyped) return { question, ...quotes, answer };
    const as = `Answer ${Object.keys(this.#values).length - Object.keys(this.source.values).length + 1}`;
    this.#values[as] = answer;
    return { question, ...quotes, as };
  }

  /** Generalizes a program's string literals as if they were a call's arguments. Computed values are left alone. */
  #program({ template, args, calls }: DoneStep): FlowStep["args"] {
    const { code, input } = template ?? args;
    const generalizer = this.#generalizer;
    const general = mapLiterals(String(code), ({ text, kind, isPiece }) => {
      for (const call of isPiece ? [] : calls) {
        const key = Object.keys(call.args).find((name) => call.args[name] === fillText(text, this.#values));
        const typedArg = this.#traitsOf(call)?.typedArg;
        if (!key || !(isTarget(key) || key === "url" || key === typedArg)) continue;
        return String(generalizer.arguments({ ...call, template: { [key]: text } }, typedArg, this.#forAddresses)[key]);
      }
      return kind === "address"
        ? generalizer.address(text, this.#forAddresses)
        : generalizer.isInTask(text)
          ? text
          : generalizer.text(text);
    });
    for (const literal of [...literalsIn(general), ...literalsIn(JSON.stringify(input) ?? "")]) {
      const own = literal.replace(PLACEHOLDER, " ").replace(/^https?:\S*/, "");
      const hasValue = generalizer.text(own) !== own && !generalizer.isInTask(own);
      generalizer.isChoice ||= hasValue || (own.match(/\d{3,}/g) ?? []).some((number) => !generalizer.isInTask(number));
    }
    return { code: general, ...(input !== undefined && { input }) };
  }
}

/** The names that have a value, and that the steps make no use of. */
export function unusedNames(steps: readonly FlowStep[], values: Values): string[] {
  const takesAll = ({ tool, args }: FlowStep): boolean => tool === MODEL_STEP || usesInput(String(args.code ?? ""));
  const used = namesUsed(argumentText(steps.filter(({ tool }) => tool !== ASK_STEP)), values);
  return steps.some(takesAll) ? [] : Object.keys(values).filter((name) => values[name] && !used.includes(name));
}
