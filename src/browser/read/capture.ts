import type { ToolContext } from "../../core/tool.ts";
import type { FileContent } from "../../core/workspace.ts";
import type { Tab } from "../tab/tab.ts";

interface Capture {
  name: string;
  extension: string;
  mediaType: string;
  content: FileContent;
}

/** Runs `capture` with no secret on show. */
export function capturing<T>(tab: Tab, { secrets }: ToolContext, capture: () => Promise<T>): Promise<T> {
  return secrets.list.length > 0 ? tab.concealing((text) => secrets.mask(text), capture) : capture();
}

/** Saves it under a name that ends as its type demands, and says so. */
export async function saveCapture(ctx: ToolContext, tab: Tab, capture: Capture): Promise<string> {
  const { name, extension, mediaType, content } = capture;
  ctx.signal.throwIfAborted();
  const wanted = name.toLowerCase().endsWith(extension) ? name : name + extension;
  const { filename, size } = await ctx.workspace.save(wanted, content, mediaType);
  ctx.note({ url: tab.url });
  return `Saved ${JSON.stringify(filename)} (${size} bytes).`;
}
