// Runs a job from its flow. It learns the flow if there is none yet, and repairs it when the page has changed.
import { untilAborted } from "../../core/abort.ts";
import { ErrandError, messageOf } from "../../core/error.ts";
import { type Flow, type FlowStep, type FlowStore, MODEL_STEP, type StoredFlow } from "../../core/flow.ts";
import { type JsonSchema, outputMismatch } from "../../core/schema.ts";
import { maskValue } from "../../core/secrets.ts";
import { readTemplate, type Values, valuesFor } from "../../core/template.ts";
import type { Actor, Learner, RegisteredTool, RunContext } from "../../core/tool.ts";
import type { Work } from "../../core/work.ts";
import { startAddressOf } from "../model/initial-prompt.ts";
import { RUN_TOOL } from "../program/index.ts";
import { parseSteps } from "../steps/parse.ts";
import { hasWords } from "./patterns.ts";
import { recordSteps, unusedNames } from "./record.ts";
import { READ_TOOL, Replay, type Stop, withMessage } from "./replay.ts";
import { rememberSignIn } from "./sign-in.ts";
import { type Takeover, takeOver } from "./take-over.ts";

export interface JobDeps {
  model?: Learner;
  flows: FlowStore;
}

export interface JobSpec {
  task: string;
  parameters: string[];
  /** Absent for a job that has not run yet. */
  steps?: FlowStep[];
  /** Where what is learned is stored, and what is there now. */
  name?: string;
  stored?: StoredFlow;
  /** Whose permissions the steps run with: the caller's, except in the operator's own flow files. */
  actor?: Actor;
}

export function inputOf(parameters: readonly string[]): JsonSchema {
  return {
    type: "object",
    properties: Object.fromEntries(parameters.map((name) => [name, { type: ["string", "number"] }])),
    required: parameters,
  };
}

export class Job implements Work {
  readonly input: JsonSchema;
  #steps: FlowStep[];
  #stored?: StoredFlow;
  /** Its steps have been seen to work. */
  #isRecorded: boolean;
  /** The repair under way, which other rows wait for. */
  #repair?: Promise<unknown>;

  constructor(
    private readonly deps: JobDeps,
    private readonly spec: JobSpec,
  ) {
    this.input = inputOf(spec.parameters);
    this.#steps = spec.steps ?? this.#firstSteps();
    this.#stored = spec.stored;
    this.#isRecorded = spec.steps !== undefined;
  }

  get runsAlone(): boolean {
    return !this.#isRecorded || this.#repair !== undefined;
  }

  async run(ctx: RunContext, args: Record<string, unknown>): Promise<unknown> {
    const { model } = this.deps;
    const values = valuesFor(this.spec.parameters, args);
    const known = this.#steps;
    const [unused] = this.#isRecorded ? unusedNames(known, values) : [];
    if (unused && !model)
      throw new ErrandError(
        "failed",
        `The flow has no step for {{${unused}}}. Save it from a run that has a value for it.`,
      );
    const replay = new Replay(unused ? this.#learningSteps() : known, values, ctx, this.spec.actor ?? "caller");
    const stop = (await replay.run()) ?? this.#needsAnswer(replay);
    if (!stop) {
      await this.#afterReplay(replay, known);
      return replay.answer();
    }
    if (!model) {
      const message = `${stop.why} The page shows ${await replay.pageText()}. Set ERRAND_MODEL to let a model take over.`;
      throw withMessage(stop.error ?? new ErrandError("failed", ""), message);
    }
    if (!stop.learn) return (await takeOver(model, this.spec.task, replay, stop)).answer;
    while (this.#repair) await untilAborted(this.#repair, ctx.signal);
    if (this.#steps !== known && replay.recording.kept().length === 0) return await this.run(ctx, args);
    const learning = this.#learn(model, replay, stop);
    this.#repair = Promise.allSettled([learning]).then(() => (this.#repair = undefined));
    return await learning;
  }

  /** Plain steps are already a flow. Any other task goes to the model, if there is one. */
  #firstSteps(): FlowStep[] {
    try {
      return readTemplate(this.spec.task, parseSteps);
    } catch (error) {
      if (!this.deps.model) throw error;
      return this.#learningSteps();
    }
  }

  #learningSteps(): FlowStep[] {
    const url = readTemplate(this.spec.task, (text) => startAddressOf(text)?.href);
    return [...(url ? [{ tool: "browser.open", args: { url } }] : []), { tool: MODEL_STEP, args: { learn: true } }];
  }

  #needsAnswer(replay: Replay): Stop | undefined {
    const { outputSchema } = replay.ctx;
    if (!this.deps.model || !outputSchema || !outputMismatch(outputSchema, replay.answer())) return undefined;
    return { done: replay.steps.length, why: "Only the answer is left to give.", learn: false };
  }

  async #afterReplay(replay: Replay, known: FlowStep[]): Promise<void> {
    const { ctx, recording, values } = replay;
    if (!this.#isRecorded) {
      const recorded = recordSteps(recording, { task: this.spec.task, values, tools: await toolsOf(ctx) });
      // With no name, plain steps stay as they were written. Only their sign-in is noted, for the next row to skip.
      const steps = this.spec.name ? recorded : recorded.map(({ expect, ...step }) => step);
      await this.#store(steps, ctx);
    } else if (this.#steps === known && !Bun.deepEquals(replay.steps, known))
      await this.#store(replay.steps, ctx, true);
    rememberSignIn(this.#steps, values, ctx);
  }

  async #learn(model: Learner, replay: Replay, stop: Stop): Promise<unknown> {
    const { ctx, recording, values } = replay;
    const { task } = this.spec;
    const isRepair = replay.steps[stop.done]?.tool !== MODEL_STEP;
    if (isRepair) ctx.progress(`${stop.why} The model takes over.`);
    const result = await takeOver(model, task, replay, stop);
    const steps = recordSteps(recording, { task, values, tools: await toolsOf(ctx), model: result });
    const last = steps.at(-1);
    const leavesPart = last?.tool === MODEL_STEP;
    if (!leavesPart && last?.tool !== RUN_TOOL && answersFromPage(result, replay))
      steps.push({ tool: READ_TOOL, args: {} });
    const saved = await this.#store(steps, ctx);
    rememberSignIn(steps, values, ctx);
    const version = saved ? `, and the mended flow is version ${saved.version} of ${saved.name}` : "";
    if (isRepair) ctx.warn(`${stop.why} The model took over and repaired the flow${version}.`);
    if (leavesPart && !last.args.learn)
      ctx.warn(
        `From step ${steps.length} on, this job depends on what the page says, so the model does that part on each run.`,
      );
    return result.answer;
  }

  /** The work is done by now, so a flow that cannot be stored does not fail it. */
  async #store(steps: FlowStep[], ctx: RunContext, minor = false): Promise<StoredFlow | undefined> {
    const { flows } = this.deps;
    const { task, name } = this.spec;
    const [old, isFirst] = [this.#stored, !this.#isRecorded];
    this.#steps = steps;
    this.#isRecorded = true;
    if (!name || (!old && !isFirst) || Bun.deepEquals(old?.steps, steps)) return undefined;
    const flow: Flow = maskValue(ctx.secrets, { task, description: old?.description, steps });
    try {
      this.#stored = await (old ? flows.replace(ctx.owner, old, flow, minor) : flows.save(ctx.owner, name, flow));
      return this.#stored;
    } catch (error) {
      return void ctx.warn(`The flow ${name} was not saved: ${messageOf(error)}`);
    }
  }
}

async function toolsOf(ctx: RunContext): Promise<RegisteredTool[]> {
  return [...(await ctx.tools("script")), ...(await ctx.tools("model"))];
}

/** Whether replays should answer with the page: the job only reads, or its answer had a number from the page. */
function answersFromPage({ answer }: Takeover, { recording, values }: Replay): boolean {
  const known = `${recording.kept().at(-1)?.message} ${Object.values(values as Values).join(" ")}`;
  const numbers = JSON.stringify(answer).match(/\d+/g) ?? [];
  return recording.kept().length === 0 || numbers.some((number) => !hasWords(known, number));
}
