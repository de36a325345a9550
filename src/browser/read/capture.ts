import type { ToolContext } from "../../core/tool.ts";
import type { FileContent } from "../../core/workspace.ts";
import type { Tab } from "../tab/tab.ts";
import { withSecretsHidden } from "./hide-secrets.ts";
import { withPage } from "./source.ts";

/** Printing or painting a very long page takes this long with nothing wrong. */
const CAPTURE_TIMEOUT_MS = 120_000;

const MEDIA_TYPES = { png: "image/png", pdf: "application/pdf" };

/** Runs `take` on the page with no secret visible. */
export function capturePage<T>(ctx: ToolContext, take: (tab: Tab) => Promise<T>): Promise<T> {
  return withPage(ctx, (tab) => {
    const guarded = (): Promise<T> => tab.watchdog.guard(take(tab), CAPTURE_TIMEOUT_MS);
    if (ctx.secrets.list.length > 0) return withSecretsHidden(tab, ctx.secrets.mask, guarded);
    // A page that hangs is found out here, long before that timeout.
    return tab.evaluate(() => {}).then(guarded);
  });
}

/** Saves it under a name that ends as its type demands, and says so. */
export async function saveCapture(
  ctx: ToolContext,
  name: string,
  type: keyof typeof MEDIA_TYPES,
  content: FileContent,
): Promise<string> {
  ctx.signal.throwIfAborted();
  const wanted = name.toLowerCase().endsWith(`.${type}`) ? name : `${name}.${type}`;
  const { filename, size } = await ctx.workspace.save(wanted, content, MEDIA_TYPES[type]);
  return `Saved ${JSON.stringify(filename)} (${size} bytes).`;
}
