import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import { LastResultCache } from "../../core/last-result-cache.ts";
import type { ToolContext } from "../../core/tool.ts";
import { pdfText } from "../../files/pdf/index.ts";
import { readText } from "../../files/read-text.ts";
import { workspaceFile } from "../../files/source.ts";
import { convert } from "../read/convert.ts";
import { paginate } from "../read/paginate.ts";
import { pdfToRead, withPage } from "../read/source.ts";
import type { Tab } from "../tab/tab.ts";
import { browserTool } from "./define.ts";
import { pageResult } from "./report.ts";

const PAGE_CHARS = 20_000;

interface PagedText {
  subject: string;
  pages: string[];
}

const lastRead = new LastResultCache<PagedText>();

export const readTool = browserTool("read", {
  description: "Read the page, or a file, as Markdown.",
  args: {
    page: Type.Optional(Type.Integer({ minimum: 1 })),
    file: Type.Optional(Type.String()),
  },
  needs: "browse",
  readOnly: true,
  traits: { anyPage: true },
  async handler({ page = 1, file }, ctx) {
    const { subject, pages } =
      (await readFile(file, ctx)) ?? (await withPage(ctx, (tab) => readCached(tab, page, ctx)));
    const text = pages[page - 1];
    if (text === undefined) throw new ErrandError("invalid", `There is no page ${page}; the last is ${pages.length}.`);
    const position = pages.length > 1 ? `, page ${page} of ${pages.length}` : "";
    const more = page < pages.length ? [`(For more, browser.read ${JSON.stringify({ page: page + 1, file })})`] : [];
    const content = [text || "(It has no text.)", ...more].join("\n\n");
    return pageResult(ctx, { summary: `Read ${subject}${position}.`, content });
  },
});

/** The next page comes from the same reading as the last, unless something was done in the tab in between. */
async function readCached(tab: Tab, page: number, ctx: ToolContext): Promise<PagedText> {
  const keyFor = (wanted: number): string => `${tab.version} ${tab.navigations.actions} ${wanted}`;
  const reading = lastRead.get(tab, keyFor(page)) ?? (await readPage(tab, ctx));
  return page < reading.pages.length ? lastRead.set(tab, keyFor(page + 1), reading) : reading;
}

async function readPage(tab: Tab, ctx: ToolContext): Promise<PagedText> {
  const [html, title] = await Promise.all([tab.html(), tab.evaluate(() => document.title)]);
  // Masked before Markdown's escapes change its spelling.
  const pages = pagesOf(await convert(ctx.secrets.mask(html), "markdown", ctx.signal), ctx);
  return { subject: title ? `${JSON.stringify(title)} at ${tab.url}` : tab.url, pages };
}

/** With no name, the PDF that the last action downloaded, if it did. */
async function readFile(name: string | undefined, ctx: ToolContext): Promise<PagedText | undefined> {
  if (name)
    return { subject: JSON.stringify(name), pages: pagesOf(await readText(workspaceFile(ctx, name), ctx), ctx) };
  const pdf = await pdfToRead(ctx);
  return pdf && { subject: `the PDF ${JSON.stringify(pdf.name)}`, pages: pagesOf(pdfText(pdf), ctx) };
}

/** Masks before it cuts, since half a secret would not be recognised. */
function pagesOf(markdown: string, { secrets }: ToolContext): string[] {
  return paginate(secrets.mask(markdown), PAGE_CHARS);
}
