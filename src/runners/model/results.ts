import { messageOf } from "../../core/error.ts";
import type { FilePart } from "../../core/message.ts";
import { PageError } from "../../core/page.ts";
import type { RunContext, ToolResult } from "../../core/tool.ts";
import type { CallResult, Image } from "./round.ts";
import { clip } from "./tokens.ts";

const IMAGE_TYPE = /^image\/(png|jpeg|gif|webp)$/;
/** Anthropic's limit, the lowest, is 5 MiB of base64. */
const MAX_IMAGE_BYTES = 3_750_000;
const MAX_IMAGES = 4;

export function labelOf(name: string, args: unknown): string {
  return clip(`${name} ${JSON.stringify(args)}`, 80);
}

/** Calls a tool for the model, to which a failure is a result like any other. */
export async function callForModel(ctx: RunContext, name: string, args: unknown, quiet = false): Promise<CallResult> {
  const label = labelOf(name, args);
  try {
    const result = await ctx.invoke(name, args, { actor: "model", quiet: quiet ? "unless-moved" : undefined });
    return {
      label,
      ok: result.ok,
      page: result.page,
      text: await textOf(result, ctx),
      images: await imagesAmong(result.files, ctx),
    };
  } catch (error) {
    ctx.signal.throwIfAborted();
    return { label, ok: false, text: messageOf(error), page: error instanceof PageError ? error.page : undefined };
  }
}

async function textOf({ value, files, mediaType }: ToolResult, ctx: RunContext): Promise<string> {
  if (value instanceof Uint8Array) files.push(await ctx.workspace.save("result", value, mediaType));
  const text = typeof value === "string" ? value : value instanceof Uint8Array ? "" : JSON.stringify(value ?? null);
  const unnamed = files.map(({ filename }) => ctx.secrets.mask(filename)).filter((name) => !text.includes(name));
  return [text, ...unnamed.map((name) => `Saved ${name}`)].join("\n").trim() || "(no output)";
}

export function imagesAmong(files: readonly FilePart[], ctx: RunContext): Promise<Image[]> {
  const images = files.filter(({ mediaType, size }) => IMAGE_TYPE.test(mediaType) && size <= MAX_IMAGE_BYTES);
  return Promise.all(
    images.slice(0, MAX_IMAGES).map(async ({ filename, mediaType }) => {
      const bytes = await Bun.file(ctx.workspace.pathOf(filename)).bytes();
      return { mediaType, base64: bytes.toBase64() };
    }),
  );
}
