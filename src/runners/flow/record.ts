import { ErrandError } from "../../core/error.ts";
import type { Step, TaskEvent } from "../../core/event.ts";
import type { RegisteredTool, ToolTraits } from "../../core/tool.ts";
import { type FlowStep, pageOf, REPLAY_TOOL } from "./flow.ts";

export interface Parameter {
  name: string;
  /** The field that it is typed into. */
  label: string;
  recorded: string;
}

/** A string that has parameters in it. */
export class Template {
  constructor(readonly pieces: (string | Parameter)[]) {}
}

export interface Recording {
  goal: Template;
  parameters: Parameter[];
  steps: FlowStep[];
  /** Tools that the task called and a flow does not replay. */
  leftOut: string[];
}

const SECRET = /\{\{ ?secret:[^{}]*\}\}/gi;

/** The actions of a task's last attempt, with refs gone and typed values made parameters. */
export function record(task: string, events: readonly TaskEvent[], tools: readonly RegisteredTool[]): Recording {
  const traitsOf = (tool: string): ToolTraits | undefined => tools.find(({ name }) => name === tool)?.traits;
  const attempt = events.slice(
    Math.max(
      0,
      events.findLastIndex((event) => event.type === "status" && event.attempt),
    ),
  );
  const done = attempt.flatMap((event) => (event.type === "step" && event.step.ok ? event.step : []));
  const inBrowser = done.filter(({ tool }) => traitsOf(tool));
  const actions = inBrowser.filter(({ tool }) => traitsOf(tool)?.replayable);
  // A task that began on a page left open by an earlier turn.
  const [first] = inBrowser;
  if (first?.url && first !== actions[0] && actions[0]?.tool !== "browser.open") {
    actions.unshift({ ...first, tool: "browser.open", args: { url: first.url } });
  }
  if (actions.length === 0)
    throw new ErrandError("invalid", "The task did nothing in the browser, so there is no flow to save.");

  const parameters: Parameter[] = [];
  const steps = actions.map((step, at) => {
    const args = argumentsOf(step, parameters, traitsOf(step.tool)?.typedArg);
    const expect = expectationOf(step, actions[at - 1], parameters);
    return { tool: step.tool, args, ...(expect && { expect }) };
  });
  const others = done.flatMap(({ tool }) => (traitsOf(tool) || tool === REPLAY_TOOL ? [] : tool));
  return { goal: templateOf(task, parameters, "word"), parameters, steps, leftOut: [...new Set(others)] };
}

/** Adds to `parameters` if the step types a value. */
function argumentsOf(
  { tool, args: given, targets = {} }: Step,
  parameters: Parameter[],
  typedArg = "",
): FlowStep["args"] {
  const args: FlowStep["args"] = { ...(given as object), ...targets };
  const label = /"(.+?)"(?!\w)/.exec(String(args.target))?.[1] ?? String(args.target ?? "dialog");
  for (const key of ["target", "to", "text"]) {
    const text = args[key];
    if (typeof text !== "string" || key === typedArg) continue;
    if (key !== "text" && /^\[?e\d+\]?$/.test(text)) {
      throw new ErrandError(
        "invalid",
        `A ${tool} step was recorded with only the ref ${text}, which cannot be replayed.`,
      );
    }
    args[key] = templateOf(text, parameters, key === "text" ? "word" : "name");
  }
  const recorded = args[typedArg];
  if (typeof recorded === "string" && recorded && recorded.search(SECRET) < 0) {
    args[typedArg] = new Template([parameterFor(label, recorded, parameters)]);
  }
  return args;
}

function parameterFor(label: string, recorded: string, parameters: Parameter[]): Parameter {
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

/** Puts parameters where their recorded values stand: as a whole word, or as the whole of a quoted name. */
function templateOf(text: string, parameters: readonly Parameter[], as: "word" | "name"): Template {
  if (parameters.length === 0) return new Template([text]);
  const values = parameters.map(({ recorded }) => recorded).sort((a, b) => b.length - a.length);
  const any = `(${values.map(RegExp.escape).join("|")})`;
  const whole =
    as === "word" ? String.raw`(?<![\p{L}\p{N}]|\d[.:])${any}(?![\p{L}\p{N}]|[.:]\d)` : `(?<=^|")${any}(?="|$)`;
  const pieces = text.split(new RegExp(whole, "u"));
  return new Template(
    pieces.map((piece, at) => (at % 2 ? (parameters.findLast(({ recorded }) => recorded === piece) ?? piece) : piece)),
  );
}

/** The title is checked only where it alone shows that the step worked. */
function expectationOf(step: Step, before: Step | undefined, parameters: readonly Parameter[]): FlowStep["expect"] {
  if (!step.url) return undefined;
  const varying = variablePart(parameters);
  const [, origin = "", path = ""] = /^([a-z]+:\/\/[^/]*)?(.*)$/.exec(pageOf(step.url)) ?? [];
  const varies = (segment: string): boolean => segment.replaceAll("%20", " ").search(varying) >= 0;
  const url = origin + path.replace(/[^/#]+/g, (segment) => (varies(segment) ? "*" : segment));
  const onlyTitleChanged =
    step.title && before?.url && pageOf(before.url) === pageOf(step.url) && before.title !== step.title;
  return { url, ...(onlyTitleChanged && { title: step.title?.replace(varying, "*").replace(/\*(\W?\*)+/g, "*") }) };
}

/** What will differ on another run: numbers, secrets, and typed values, also as the slugs that sites make of them. */
function variablePart(parameters: readonly Parameter[]): RegExp {
  const slugs = parameters.flatMap(({ recorded }) => recorded.match(/[\p{L}\p{N}]+/gu)?.join(".{0,3}") ?? []);
  const words = slugs.map((slug) => String.raw`(?<!\p{L})${slug}(?!\p{L})`);
  return new RegExp([SECRET.source, ...words, String.raw`\d+`].join("|"), "giu");
}
