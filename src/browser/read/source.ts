import { LastResultCache } from "../../core/last-result-cache.ts";
import type { ToolContext } from "../../core/tool.ts";
import { type PdfContent, parsePdf } from "../../files/pdf/index.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Tab } from "../tab/tab.ts";
import { requirePage, withTab } from "../tools/perform.ts";

export interface NamedPdf extends PdfContent {
  name: string;
  /** Where it was downloaded from. */
  url?: string;
}

const parsed = new LastResultCache<NamedPdf>();

/** Runs work on the page, unless there is none or a dialog blocks it. */
export function withPage<T>(ctx: ToolContext, work: (tab: Tab) => Promise<T>): Promise<T> {
  return withTab(ctx, (tab) => {
    tab.watchdog.check();
    requirePage(tab, ctx);
    // What Chromium shows then is its own error page.
    if (tab.loadError) throw tab.loadError;
    return work(tab);
  });
}

/** The PDF that the last action downloaded, if it did. */
export async function pdfToRead(ctx: ToolContext): Promise<NamedPdf | undefined> {
  const session = sessionOf(ctx);
  const source = (await session.pages()).pdf;
  if (!source) return undefined;
  const blob = Bun.file(source.path);
  const key = `${source.path} ${blob.lastModified}`;
  const pdf = parsed.get(session, key) ?? { ...(await parsePdf(blob, source.name, ctx.signal)), ...source };
  return parsed.set(session, key, pdf);
}
