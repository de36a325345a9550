// Flows as tools and as a task's work, and the flow of a finished task.
import { type Static, Type } from "@sinclair/typebox";
import { invalid } from "../../core/error.ts";
import type { TaskEvent } from "../../core/event.ts";
import { ASK_STEP, type Flow, FlowSchema, MODEL_STEP, type StoredFlow } from "../../core/flow.ts";
import { textOf } from "../../core/message.ts";
import type { Caller, Task } from "../../core/task.ts";
import { fillText, namesIn, type Values, valuesFor } from "../../core/template.ts";
import type { Counters, RegisteredTool, Runner } from "../../core/tool.ts";
import { callOf } from "../../core/tool-task.ts";
import { HIDDEN_PASSWORD } from "../../core/url-passwords.ts";
import type { Jobs, Work } from "../../core/work.ts";
import { RUN_TOOL } from "../program/index.ts";
import { Generalizer } from "./generalize.ts";
import { inputOf, Job, type JobDeps } from "./job.ts";
import { parametersIn } from "./parameters.ts";
import { actionsOf, recordSteps } from "./record.ts";
import { Recording } from "./recording.ts";
import { READ_TOOL } from "./replay.ts";

export const REPLAY_TOOL = "errand.replay";

const TYPED_PASSWORD = /(\bpass\w*(?:[^,\n]{0,20}?\s(?:with|is)|:)?\s+)(?!\{\{)(?:"[^"]*"|\S*[^\s,;])/gi;

const ReplayInput = Type.Object(
  {
    goal: Type.String(),
    steps: FlowSchema.properties.steps,
    /** Files that versions up to 0.2.0 wrote fill their own steps, and give none. */
    values: Type.Optional(Type.Object({})),
  },
  { additionalProperties: false },
);

/** The tool that the operator's flow files call. What their runs learn lasts until the server stops. */
export function replayTool(deps: JobDeps): RegisteredTool<Static<typeof ReplayInput>> {
  const jobs = new Map<string, Job>();
  return {
    name: REPLAY_TOOL,
    description: "Runs a saved flow's steps, checking the page after each, and returns what the page then shows.",
    input: ReplayInput,
    source: "builtin",
    needs: "browse",
    actors: ["script"],
    // Each step declares its own side effects.
    readOnly: true,
    handler({ goal: task, steps, values }, ctx) {
      const spec = { task, steps: withAnswer(steps), parameters: Object.keys(values ?? {}), actor: "script" as const };
      if (!values) return new Job(deps, spec).run(ctx, {});
      return jobs.getOrInsertComputed(JSON.stringify([ctx.owner, spec]), () => new Job(deps, spec)).run(ctx, values);
    },
  };
}

/** If no step reports anything, adds one that reads the page, so that the flow has an answer. */
function withAnswer(steps: Flow["steps"]): Flow["steps"] {
  const reports = steps.some(({ tool }) =>
    [READ_TOOL, "browser.extract", "browser.table", RUN_TOOL, MODEL_STEP].includes(tool),
  );
  return reports ? steps : [...steps, { tool: READ_TOOL, args: {} }];
}

/** `runner` is the operator's script, or the fallback of a server with no browser. It gets the filled-in task text. */
export function createJobs(deps: JobDeps, runner?: Runner): Jobs {
  const jobOf = (stored: StoredFlow): Job => new Job(deps, { ...stored, stored });
  const running = new WeakSet<Counters>();
  const toolOf = (flow: StoredFlow): RegisteredTool => ({
    name: flow.name,
    description: flow.description ?? `A saved flow: ${flow.task.slice(0, 500)}`,
    input: { ...inputOf(flow.parameters), additionalProperties: false },
    source: "flow",
    needs: "browse",
    async handler(args, ctx) {
      if (running.has(ctx.counters)) throw invalid("A flow cannot call a flow.");
      running.add(ctx.counters);
      return await jobOf(flow)
        .run(ctx, args)
        .finally(() => running.delete(ctx.counters));
    },
  });
  return {
    tools: async (caller) => (await deps.flows.list(caller)).map(toolOf),
    flowOf: (task, events, tools) => flowOfTask(task, events, tools).flow,
    async work(caller: Caller, { task, isTemplate, flow: name }): Promise<Work> {
      const stored = name === undefined ? undefined : await deps.flows.get(caller, name);
      if (task === undefined) {
        if (!stored) throw invalid(`The flow ${name} has been deleted.`, "tool");
        return jobOf(stored);
      }
      const parameters = isTemplate ? namesIn(task) : [];
      if (stored?.task === task)
        return new Job(deps, { ...stored, stored, parameters: isTemplate ? stored.parameters : [] });
      if (!runner) return new Job(deps, { task, parameters, name });
      if (name) throw invalid("This server runs tasks with its operator's code, so it cannot learn a flow.", "flow");
      return {
        input: inputOf(parameters),
        run: async (ctx, args) => runner(fillText(task, valuesFor(parameters, args)), ctx),
      };
    },
  };
}

/** `leftOut` names the tools that the task called and a flow cannot hold. */
export function flowOfTask(
  { id, state, history, options, usage }: Task,
  events: readonly TaskEvent[],
  tools: readonly RegisteredTool[],
): { flow: Flow; leftOut: string[] } {
  if (state !== "succeeded")
    throw invalid(`Task ${id} is ${state}; only a task that succeeded can be saved as a flow.`);
  if (options.toolCall === "each")
    throw invalid(`Task ${id} is a batch. Save a task that ran once, or give the batch a flow option.`);
  const parts = history[0]?.parts ?? [];
  const call = options.toolCall ? callOf({ parts }) : undefined;
  const recording = Recording.of(events);
  // Any other placeholders are those of a flow that the task called.
  if (call?.task === undefined) for (const step of recording.steps) step.template = step.replayed = undefined;
  const actions = actionsOf(recording, tools);
  const text = call?.task ?? textOf(parts);
  const values = call?.task
    ? valuesFor(namesIn(text), { ...(call.args as object) })
    : parametersIn(text, actions, tools);
  const task = call?.task ?? text.replace(/\S*:\/\/\S*|(?:(?!\S*:\/\/)\S+\s*)+/g, (it) => templateOf(it, values));
  const isOther = (tool: string): boolean =>
    !/^(browser|errand)\./.test(tool) && tool !== ASK_STEP && tool !== MODEL_STEP;
  const leftOut = [...new Set(actions.map(({ tool }) => tool).filter(isOther))];
  const steps = recordSteps(recording, { task, values, tools, model: usage.modelCalls > 0 ? {} : undefined });
  if (steps.length === 0) throw invalid("The task did nothing in the browser, so there is no flow to save.");
  return { flow: { task, steps: withAnswer(steps) }, leftOut };
}

/** In an address, only a query's values are taken for parameters. */
function templateOf(text: string, values: Values): string {
  const generalizer = new Generalizer("", values);
  // A stored step has its password masked, so we find it in the task by the words before it.
  const password = Object.keys(values).find((name) => values[name] === HIDDEN_PASSWORD);
  if (password && !text.includes("://")) return generalizer.text(text.replace(TYPED_PASSWORD, `$1{{${password}}}`));
  return text.includes("://")
    ? text.replace(/(?<=[?&][\w-]+=)[^&#,]+/g, (it) => generalizer.text(it))
    : generalizer.text(text);
}
