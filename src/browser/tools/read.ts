import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { ToolContext } from "../../core/tool.ts";
import { convert } from "../read/convert.ts";
import { LastResultCache } from "../read/last-result-cache.ts";
import { paginate } from "../read/paginate.ts";
import { type NamedPdf, pdfToRead, withPage } from "../read/source.ts";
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
  description: "Read the page, or a PDF just downloaded, as Markdown.",
  args: {
    page: Type.Optional(Type.Integer({ minimum: 1 })),
    file: Type.Optional(Type.String({ description: "a saved PDF" })),
  },
  needs: "browse",
  readOnly: true,
  traits: { anyPage: true },
  async handler({ page = 1, file }, ctx) {
    const pdf = await pdfToRead(ctx, file);
    const { subject, pages } = pdf ? readPdf(pdf, ctx) : await withPage(ctx, (tab) => readCached(tab, page, ctx));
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

function readPdf({ name, pages }: NamedPdf, ctx: ToolContext): PagedText {
  const subject = `the PDF ${JSON.stringify(name)}`;
  if (!pages.some((text) => text.trim())) return { subject, pages: ["(It has no text; it may be a scan.)"] };
  const sheets = pages.map((text, index) => (pages.length > 1 ? `## PDF page ${index + 1}\n\n${text}` : text));
  return { subject, pages: pagesOf(sheets.join("\n\n"), ctx) };
}

/** Masks before it cuts, since half a secret would not be recognised. */
function pagesOf(markdown: string, { secrets }: ToolContext): string[] {
  return paginate(secrets.mask(markdown), PAGE_CHARS);
}
