import { ErrandError } from "../../core/error.ts";
import type { Step, TaskEvent } from "../../core/event.ts";
import { holdsRef, TARGET_ARGS } from "../../core/targets.ts";
import type { RegisteredTool, ToolTraits } from "../../core/tool.ts";
import { RUN_TOOL } from "../program/index.ts";
import { expectedPage, expectedText, SECRET } from "./expectations.ts";
import { type FlowStep, pageOf, REPLAY_TOOL, type Recording } from "./flow.ts";
import { literalsIn, replayableCode } from "./program.ts";
import { INPUT } from "./source.ts";
import { addressTemplate, type Parameter, Template, targetTemplate, textTemplate } from "./template.ts";

/** A step, with the calls that it made if it ran a program. */
type RecordedStep = Step & { calls: Step[] };
type TraitsOf = (step: Step) => ToolTraits | undefined;

/** The actions of a task's last attempt, with refs gone and typed values made parameters. */
export function record(task: string, events: readonly TaskEvent[], tools: readonly RegisteredTool[]): Recording {
  const traitsOf: TraitsOf = ({ tool }) => tools.find(({ name }) => name === tool)?.traits;
  const done = stepsOfLastAttempt(events);
  const kept = done.filter((step) => traitsOf(step) || step.tool === RUN_TOOL);
  const actions = kept.filter((step) => step.tool === RUN_TOOL || traitsOf(step)?.replayable);
  // A task that began on a page left open by an earlier turn.
  const [first] = kept;
  if (first?.url && first !== actions[0] && actions[0]?.tool !== "browser.open") {
    actions.unshift({ ...first, tool: "browser.open", args: { url: first.url } });
  }
  if (actions.length === 0) {
    throw new ErrandError("invalid", "The task did nothing in the browser, so there is no flow to save.");
  }

  const parameters: Parameter[] = [];
  const typed = actions.map((step) => typedIn(step, task, traitsOf).map((field) => parameterFor(field, parameters)));
  const lastWrite = actions.findLastIndex(({ shown }, at) => shown?.length && !signsIn(actions, at));
  const steps = actions.map((step, at): FlowStep => {
    // Of two fields that got one value, the one typed into last is meant.
    const known = [...parameters, ...typed.slice(0, at + 1).flat()];
    if (step.tool === RUN_TOOL) return programStep(step, known);
    const text = at === lastWrite ? expectedText(step.shown ?? [], parameters) : [];
    const expect = { ...expectedPage(step, actions[at - 1], parameters), ...(text.length > 0 && { text }) };
    const args = argumentsOf(step, known, typed[at]?.[0], traitsOf(step)?.typedArg);
    return { tool: step.tool, args, ...(Object.keys(expect).length > 0 && { expect }) };
  });
  const others = done.flatMap((step) => (kept.includes(step) || step.tool === REPLAY_TOOL ? [] : step.tool));
  return { goal: textTemplate(task, parameters), parameters, steps, leftOut: [...new Set(others)] };
}

/** Those that worked. Of a program that failed, what it did before that is kept, as single steps. */
function stepsOfLastAttempt(events: readonly TaskEvent[]): RecordedStep[] {
  const start = events.findLastIndex((event) => event.type === "status" && event.attempt);
  const steps: RecordedStep[] = [];
  let calls: Step[] = [];
  for (const event of events.slice(Math.max(0, start))) {
    if (event.type !== "step") continue;
    const { step } = event;
    if (step.tool === RUN_TOOL) {
      steps.push(...(step.ok ? [{ ...step, calls }] : calls.map((call) => ({ ...call, calls: [] }))));
      calls = [];
    } else if (step.ok && step.inProgram) calls.push(step);
    else if (step.ok) steps.push({ ...step, calls: [] });
  }
  return steps;
}

function argsOf({ args, targets }: Step): FlowStep["args"] {
  return { ...(args as object), ...targets };
}

function labelOf(step: Step): string {
  const { target = step.tool.replace(/^.*\./, "") } = argsOf(step);
  return /"(.+?)"(?!\w)/.exec(String(target))?.[1] ?? String(target);
}

/** What a step typed. In a program, only a value that the task gave, the code spells out, and a field always got. */
function typedIn(step: RecordedStep, task: string, traitsOf: TraitsOf): Omit<Parameter, "name">[] {
  const fields = [step, ...step.calls].flatMap((call) => {
    const recorded = argsOf(call)[traitsOf(call)?.typedArg ?? ""];
    const isValue = typeof recorded === "string" && recorded && recorded.search(SECRET) < 0;
    return isValue ? { label: labelOf(call), recorded } : [];
  });
  if (step.tool !== RUN_TOOL) return fields;
  const literals = literalsIn(String(argsOf(step).code));
  return [...Map.groupBy(fields, ({ label }) => label).values()].flatMap(([field, ...others]) => {
    const isConstant = field && others.every(({ recorded }) => recorded === field.recorded);
    return isConstant && literals.has(field.recorded) && task.includes(field.recorded) ? field : [];
  });
}

/** The address shows that a login worked, and what the page then says is that user's own. */
function signsIn(steps: readonly Step[], at: number): boolean {
  const page = pageOf(steps[at - 1]?.url ?? "");
  const form = steps.slice(0, at).filter(({ url = "" }) => pageOf(url) === page);
  return pageOf(steps[at]?.url ?? "") !== page && /^password$/im.test(form.map(labelOf).join("\n"));
}

function programStep(step: RecordedStep, parameters: readonly Parameter[]): FlowStep {
  const { code, input } = argsOf(step);
  // One that was given its own input keeps it, in place of the flow's.
  const replayable = replayableCode(String(code), step.calls, input ? [] : parameters);
  return { tool: RUN_TOOL, args: { code: replayable, input: input ?? INPUT } };
}

function argumentsOf(step: Step, parameters: readonly Parameter[], typed?: Parameter, typedArg = ""): FlowStep["args"] {
  const args = argsOf(step);
  const others = parameters.filter((parameter) => parameter !== typed);
  for (const [key, text] of Object.entries(args)) {
    if (typeof text !== "string") continue;
    if (key === typedArg) args[key] = typed ? new Template([{ parameter: typed, escaping: "none" }]) : text;
    else if (key === "url" || key === "open") args[key] = addressTemplate(text, others);
    else if (key === "text") args[key] = textTemplate(text, others);
    else if (TARGET_ARGS.some((name) => name === key)) {
      if (holdsRef(text)) {
        throw new ErrandError(
          "invalid",
          `A ${step.tool} step was recorded with only the ref ${text}, which cannot be replayed.`,
        );
      }
      args[key] = targetTemplate(text, others);
    }
  }
  return args;
}

function parameterFor({ label, recorded }: Omit<Parameter, "name">, parameters: Parameter[]): Parameter {
  const same = parameters.find((known) => known.label === label && known.recorded === recorded);
  if (same) return same;
  const words = label
    .normalize("NFKD")
    .replace(/\p{M}|^css=/gu, "")
    .toLowerCase()
    .match(/[a-z][a-z\d]*/g);
  const base = words?.slice(0, 4).join("_") ?? "value";
  let name = base;
  for (let count = 2; parameters.some((known) => known.name === name); count++) name = `${base}_${count}`;
  const parameter = { name, label, recorded };
  parameters.push(parameter);
  return parameter;
}
