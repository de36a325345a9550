import { type Static, Type } from "@sinclair/typebox";
import { ErrandError } from "../../core/error.ts";
import type { RegisteredTool, ToolContext } from "../../core/tool.ts";
import { type NamedPdf, pdfToRead, visibleTab } from "../read/source.ts";

const PARTS = ["title", "url", "text", "links", "first paragraph"] as const;
type Part = (typeof PARTS)[number];

const input = Type.Object({ what: Type.Unsafe<Part>({ type: "string", enum: PARTS }) });

export const extractTool: RegisteredTool<Static<typeof input>> = {
  name: "browser.extract",
  description: "Give one part of the page, or of a PDF just downloaded, as bare text.",
  input,
  source: "builtin",
  needs: "browse",
  actors: ["script"],
  readOnly: true,
  async handler({ what }, ctx): Promise<string> {
    const pdf = await pdfToRead(ctx);
    const text = pdf ? fromPdf(pdf, what) : await fromPage(ctx, what);
    if (text === undefined) throw new ErrandError("failed", "The page has no paragraph; report its text instead.");
    return text;
  },
};

async function fromPage(ctx: ToolContext, what: Part): Promise<string | undefined> {
  const tab = await visibleTab(ctx);
  ctx.note({ url: tab.url });
  if (what === "url") return tab.url;
  if (what === "title") return await tab.evaluate(() => document.title);
  const html = await tab.html();
  if (what === "text") return (await import("../read/markdown.ts")).toPlainText(html);
  const { firstParagraph, links } = await import("../read/outline.ts");
  return what === "links" ? links(html).join("\n") : firstParagraph(html);
}

function fromPdf({ name, url, title, pages, links }: NamedPdf, what: Part): string {
  const text = pages.join("\n\n").trim();
  // A PDF marks no paragraphs, so the first ends with the first line that ends a sentence.
  const paragraph = (/^.*?(?:[.!?]$|\n\n)/ms.exec(text)?.[0] ?? text).replace(/\s+/g, " ").trim();
  return {
    title: title || name,
    url: url ?? name,
    text,
    links: [...new Set(links)].join("\n"),
    "first paragraph": paragraph,
  }[what];
}
