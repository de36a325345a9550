import { PageError } from "../../core/page.ts";
import type { RunContext, ToolResult } from "../../core/tool.ts";
import { maskError } from "../../tools/errors.ts";
import { imagesAmong } from "./images.ts";
import type { CallResult } from "./round.ts";
import { clipToTokens } from "./tokens.ts";

export function labelOf(name: string, args: unknown): string {
  return clipToTokens(`${name} ${JSON.stringify(args)}`, 80);
}

/** Calls a tool for the model, to which a failure is a result like any other. */
export async function callForModel(ctx: RunContext, name: string, args: unknown, brief = false): Promise<CallResult> {
  const label = labelOf(name, args);
  try {
    const result = await ctx.invoke(name, args, { actor: "model", quiet: brief ? "brief" : undefined });
    return {
      label,
      ok: result.ok,
      page: result.page,
      text: await textOf(result, ctx),
      images: await imagesAmong(result.files, ctx),
    };
  } catch (error) {
    ctx.signal.throwIfAborted();
    const page = error instanceof PageError ? error.page : undefined;
    return { label, ok: false, text: maskError(ctx, error).message, page };
  }
}

async function textOf({ value, files, mediaType }: ToolResult, ctx: RunContext): Promise<string> {
  if (value instanceof Uint8Array) files.push(await ctx.workspace.save("result", value, mediaType));
  const text = typeof value === "string" ? value : value instanceof Uint8Array ? "" : JSON.stringify(value ?? null);
  const unnamed = files.map(({ filename }) => ctx.secrets.mask(filename)).filter((name) => !text.includes(name));
  return [text, ...unnamed.map((name) => `Saved ${name}`)].join("\n").trim() || "(no output)";
}
