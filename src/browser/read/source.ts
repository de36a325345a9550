import { ErrandError } from "../../core/error.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import type { Tab } from "../tab/tab.ts";
import { type PdfContent, parsePdf } from "./pdf.ts";

export interface NamedPdf extends PdfContent {
  name: string;
  /** Where it was downloaded from. */
  url?: string;
}

const KEEP_PARSED_MS = 120_000;

/** The last PDF that each session parsed, so that paging through one parses it once. */
const parsed = new WeakMap<object, { key: string; pdf: NamedPdf }>();

/** The tab to read or capture. Throws if it cannot be looked at now. */
export async function visibleTab(ctx: ToolContext): Promise<Tab> {
  const tab = await sessionOf(ctx).currentTab();
  if (tab.dialog) {
    const shown = `A dialog (${tab.dialog.type}) blocks the page: ${JSON.stringify(tab.dialog.message)}.`;
    throw new ErrandError("failed", `${shown} Answer it with browser.dialog first.`);
  }
  return tab;
}

/** The workspace's PDF of that name; with no name, the PDF that the last action downloaded, if it did. */
export async function pdfToRead(ctx: ToolContext, file?: string): Promise<NamedPdf | undefined> {
  const session = sessionOf(ctx);
  const source = file ? { name: file, path: ctx.workspace.pathOf(file) } : (await session.pages()).pdf;
  if (!source) return undefined;
  const blob = Bun.file(source.path);
  const key = `${source.path} ${blob.lastModified}`;
  const last = parsed.get(session);
  if (last?.key === key) return last.pdf;
  const pdf = { ...(await parsePdf(blob, source.name, ctx.signal)), ...source };
  parsed.set(session, { key, pdf });
  setTimeout(() => parsed.delete(session), KEEP_PARSED_MS).unref();
  return pdf;
}
