import type { RunContext } from "../../core/tool.ts";
import type { ToolTaskCall } from "../../core/tool-task.ts";

/** Calls the tool as the caller would, but with nobody watching. Bytes become a file, since an answer is text or JSON. */
export async function callAsTask(ctx: RunContext, { tool, args }: ToolTaskCall): Promise<unknown> {
  const { value, mediaType } = await ctx.invoke(tool, args, { actor: "caller", unattended: true });
  return value instanceof Uint8Array ? `Saved ${await ctx.saveFile(`${tool}.bin`, value, mediaType)}` : value;
}
