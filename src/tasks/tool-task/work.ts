import { textOf } from "../../core/message.ts";
import type { RunContext } from "../../core/tool.ts";
import { callOf } from "../../core/tool-task.ts";
import type { Work } from "../../core/work.ts";
import type { WorkerDeps } from "../deps.ts";
import type { TurnSetup } from "../run-context.ts";

/** The tool, the flow or the template that a task's request names. */
export async function workOf({ registry, jobs }: WorkerDeps, { message, options, turn }: TurnSetup): Promise<Work> {
  const { owner } = turn.context;
  const { flow, toolCall, policy } = options;
  const call = toolCall ? callOf(message) : { task: textOf(message.parts) };
  if (call.tool === undefined) return await jobs.work(owner, { task: call.task, isTemplate: Boolean(toolCall), flow });
  const { input, source } = await registry.find(call.tool, "caller", policy, owner);
  if (source === "flow") return await jobs.work(owner, { flow: call.tool });
  return { input, run: (ctx, args) => callAsTask(ctx, call.tool, args) };
}

/** Calls the tool as the caller would, but with nobody watching. Bytes become a file, since an answer is text or JSON. */
async function callAsTask(ctx: RunContext, tool: string, args: unknown): Promise<unknown> {
  const { value, mediaType } = await ctx.invoke(tool, args, { actor: "caller", unattended: true });
  return value instanceof Uint8Array ? `Saved ${await ctx.saveFile(`${tool}.bin`, value, mediaType)}` : value;
}
