import { webAddressesIn } from "../../core/addresses.ts";
import { maskValue } from "../../core/secrets.ts";
import type { RunContext } from "../../core/tool.ts";
import type { LoopLimits } from "./budget.ts";
import { imagesAmong } from "./images.ts";
import { systemPrompt } from "./prompt.ts";
import { callForModel } from "./results.ts";
import type { CallResult, InitialPrompt } from "./round.ts";
import { describeFiles } from "./sent-files.ts";

/** All that the model is told before its first reply. */
export async function initialPromptOf(
  task: string,
  ctx: RunContext,
  limits: LoopLimits,
  instructions?: string,
): Promise<InitialPrompt> {
  const { parts, metadata } = ctx.message;
  const data = parts.flatMap((part) => (part.kind === "data" ? JSON.stringify(part.data) : []));
  const files = parts.filter((part) => part.kind === "file");
  const lines = [
    task,
    // A chat client's system message has its caller's authority, so it stands with the task and not in the system prompt.
    typeof metadata?.instructions === "string" && `The caller's instructions for this task:\n${metadata.instructions}`,
    ...data.filter((json) => !task.includes(json)).map((json) => `Data sent with the task: ${json}`),
    ...(await describeFiles(files, ctx)),
    ctx.outputSchema && `If done, the answer must be JSON that fits this schema: ${JSON.stringify(ctx.outputSchema)}`,
    ctx.pagesReloaded && "The pages were reloaded since the last turn: anything unsaved in them is gone.",
    `(Today is ${new Date().toDateString()}.)`,
  ];
  return {
    system:
      systemPrompt(ctx, limits) +
      (instructions ? `\n\nThe operator's standing instructions:\n${ctx.secrets.mask(instructions)}` : ""),
    history: maskValue(ctx.secrets, ctx.history),
    task: ctx.secrets.mask(lines.filter(Boolean).join("\n\n")),
    images: await imagesAmong(files, ctx),
  };
}

export function hasPage({ browser }: RunContext): boolean {
  return (browser?.page?.url ?? "about:blank") !== "about:blank";
}

/** The words with which a task says where to work, and the word after them. */
const PLACE = /(?:^ |\b(?:at|on|in|into|open|visit|use|(?:go|navigate|log ?in|sign ?in) to):?\s+)(?=(\S+))/gi;
const OPENING_WORDS = 2;

/** Of several addresses, the one that the task opens by naming as its place, or else the only one that it names so. */
export function startAddressOf(task: string): URL | undefined {
  const all = webAddressesIn(task);
  if (all.length <= 1) return all[0];
  // The space lets the first word be both a place and the words before one.
  const text = ` ${task.trim()}`;
  const places = [...text.matchAll(PLACE)].flatMap(({ 1: word = "", index }) =>
    webAddressesIn(word).map((url) => ({ url, index })),
  );
  const [first] = places;
  if (!first) return undefined;
  const opens = text.slice(0, first.index).trim().split(/\s+/).length <= OPENING_WORDS;
  return opens || places.length === 1 ? first.url : undefined;
}

/** The page that the work starts on, which saves the call that would only have asked for it. */
export async function openFirstPage(task: string, ctx: RunContext): Promise<CallResult[]> {
  if (!ctx.browser) return [];
  const named = startAddressOf(task);
  // A page that was closed is not loaded again for a task that names another.
  if (ctx.pagesReloaded ? !named : hasPage(ctx)) return [await callForModel(ctx, "browser.snapshot", {})];
  return named ? [await callForModel(ctx, "browser.open", { url: named.href })] : [];
}
