import type { RunContext } from "../../core/tool.ts";
import { callOf } from "../../core/tool-task.ts";
import type { Work } from "../../core/work.ts";
import type { WorkerDeps } from "../deps.ts";
import type { TurnSetup } from "../run-context.ts";

/** The tool or the template that a task's request names. */
export async function workOf({ registry, templates }: WorkerDeps, { message, options }: TurnSetup): Promise<Work> {
  const call = callOf(message);
  if (call.tool === undefined) return templates(call.task);
  const { input } = await registry.find(call.tool, "caller", options.policy);
  return { input, run: (ctx, args) => callAsTask(ctx, call.tool, args) };
}

/** Calls the tool as the caller would, but with nobody watching. Bytes become a file, since an answer is text or JSON. */
async function callAsTask(ctx: RunContext, tool: string, args: unknown): Promise<unknown> {
  const { value, mediaType } = await ctx.invoke(tool, args, { actor: "caller", unattended: true });
  return value instanceof Uint8Array ? `Saved ${await ctx.saveFile(`${tool}.bin`, value, mediaType)}` : value;
}
