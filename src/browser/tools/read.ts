import { Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { ToolContext } from "../../core/tool.ts";
import { sessionOf } from "../host/session-of.ts";
import { paginate } from "../read/paginate.ts";
import { type NamedPdf, pdfToRead, withPage } from "../read/source.ts";
import type { Tab } from "../tab/tab.ts";
import { browserTool } from "./define.ts";

const PAGE_CHARS = 20_000;

interface Reading {
  subject: string;
  markdown: string;
}

export const readTool = browserTool("read", {
  description: "Read the page, or a PDF just downloaded, as Markdown.",
  args: {
    page: Type.Optional(Type.Integer({ minimum: 1 })),
    file: Type.Optional(Type.String({ description: "a saved PDF" })),
  },
  needs: "browse",
  readOnly: true,
  async handler({ page = 1, file }, ctx): Promise<string> {
    const pdf = await pdfToRead(ctx, file);
    const { subject, markdown } = pdf ? readPdf(pdf) : await withPage(ctx, (tab) => readPage(tab, ctx));
    // Masked before it is cut, since half a secret would not be recognised.
    const pages = paginate(ctx.secrets.mask(markdown), PAGE_CHARS);
    const text = pages[page - 1];
    if (text === undefined) throw new ErrandError("invalid", `There is no page ${page}; the last is ${pages.length}.`);
    const position = pages.length > 1 ? `, page ${page} of ${pages.length}` : "";
    const more = page < pages.length ? [`(For more, browser.read ${JSON.stringify({ page: page + 1, file })})`] : [];
    const headline = [`Read ${subject}${position}.`, ...sessionOf(ctx).takeNotices()].join("\n");
    return [headline, text || "(It has no text.)", ...more].join("\n\n");
  },
});

async function readPage(tab: Tab, ctx: ToolContext): Promise<Reading> {
  const [html, title, { toMarkdown }] = await Promise.all([
    tab.html(),
    tab.evaluate(() => document.title),
    import("../read/markdown.ts"),
  ]);
  // Masked before Markdown's escapes change its spelling.
  const markdown = toMarkdown(ctx.secrets.mask(html));
  return { subject: title ? `${JSON.stringify(title)} at ${tab.url}` : tab.url, markdown };
}

function readPdf({ name, pages }: NamedPdf): Reading {
  const subject = `the PDF ${JSON.stringify(name)}`;
  if (!pages.some((text) => text.trim())) return { subject, markdown: "(It has no text; it may be a scan.)" };
  const sheets = pages.map((text, index) => (pages.length > 1 ? `## PDF page ${index + 1}\n\n${text}` : text));
  return { subject, markdown: sheets.join("\n\n") };
}
