import { webAddressesIn } from "../../core/addresses.ts";
import type { FilePart } from "../../core/message.ts";
import { maskValue } from "../../core/secrets.ts";
import type { RunContext } from "../../core/tool.ts";
import { imagesAmong } from "./images.ts";
import { systemPrompt, untrusted } from "./prompt.ts";
import { callForModel } from "./results.ts";
import type { CallResult, InitialPrompt } from "./round.ts";
import { clipAll } from "./tokens.ts";

const TEXT_TYPE = /^text\/|json|xml|yaml/;
const ATTACHED_TOKENS = 8000;

/** All that the model is told before its first reply. */
export async function initialPromptOf(task: string, ctx: RunContext, instructions?: string): Promise<InitialPrompt> {
  const { parts } = ctx.message;
  const data = parts.flatMap((part) => (part.kind === "data" ? JSON.stringify(part.data) : []));
  const files = parts.filter((part) => part.kind === "file");
  const lines = [
    task,
    ...data.filter((json) => !task.includes(json)).map((json) => `Data sent with the task: ${json}`),
    ...(await describe(files, ctx)),
    ctx.outputSchema && `If done, the answer must be JSON that fits this schema: ${JSON.stringify(ctx.outputSchema)}`,
    ctx.pagesReloaded && "The pages were reloaded since the last turn: anything unsaved in them is gone.",
    `(Today is ${new Date().toDateString()}.)`,
  ];
  return {
    system:
      systemPrompt(ctx.secrets) +
      (instructions ? `\n\nThe operator's standing instructions:\n${ctx.secrets.mask(instructions)}` : ""),
    history: maskValue(ctx.secrets, ctx.history),
    task: ctx.secrets.mask(lines.filter(Boolean).join("\n\n")),
    images: await imagesAmong(files, ctx),
  };
}

/** Text files are quoted, since outside agent mode no tool could read them. */
async function describe(files: FilePart[], ctx: RunContext): Promise<string[]> {
  const start = async ({ filename, mediaType }: FilePart): Promise<string> => {
    if (!TEXT_TYPE.test(mediaType) || mediaType.includes("officedocument")) return "";
    return ctx.secrets.mask(
      await Bun.file(ctx.workspace.pathOf(filename))
        .slice(0, ATTACHED_TOKENS * 16)
        .text(),
    );
  };
  const texts = clipAll(await Promise.all(files.map(start)), ATTACHED_TOKENS);
  return files.map(({ filename, mediaType, size }, at) => {
    const heading = `File sent with the task: ${JSON.stringify(filename)} (${mediaType}, ${size} bytes)`;
    return texts[at] ? `${heading}\n${untrusted(texts[at])}` : heading;
  });
}

export function hasPage({ browser }: RunContext): boolean {
  return (browser?.page?.url ?? "about:blank") !== "about:blank";
}

/** The page that the work starts on, which saves the call that would only have asked for it. */
export async function openFirstPage(task: string, ctx: RunContext): Promise<CallResult[]> {
  if (!ctx.browser) return [];
  if (hasPage(ctx) || ctx.pagesReloaded) return [await callForModel(ctx, "browser.snapshot", {})];
  const [address, ...others] = webAddressesIn(task);
  return address && others.length === 0 ? [await callForModel(ctx, "browser.open", { url: address.href })] : [];
}
