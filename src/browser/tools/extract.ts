import { ErrandError } from "../../core/error.ts";
import { oneOf } from "../../core/schema.ts";
import { convert } from "../read/convert.ts";
import { type NamedPdf, pdfToRead, withPage } from "../read/source.ts";
import type { Tab } from "../tab/tab.ts";
import { browserTool } from "./define.ts";
import { pageResult } from "./report.ts";

const PARTS = ["title", "url", "text", "links", "first paragraph"] as const;
type Part = (typeof PARTS)[number];

export const extractTool = browserTool("extract", {
  description: "Give one part of the page, or of a PDF just downloaded, as bare text.",
  args: { what: oneOf(PARTS) },
  needs: "browse",
  actors: ["script"],
  readOnly: true,
  traits: { replayable: true, reports: true },
  async handler({ what }, ctx) {
    const pdf = await pdfToRead(ctx);
    const value = pdf ? fromPdf(pdf, what) : await withPage(ctx, (tab) => fromPage(tab, what, ctx.signal));
    return pageResult(ctx, { summary: `Read the ${what}.`, value });
  },
});

async function fromPage(tab: Tab, what: Part, signal: AbortSignal): Promise<string> {
  if (what === "url") return tab.url;
  if (what === "title") return await tab.evaluate(() => document.title);
  const text = await convert(await tab.html(), what, signal);
  if (text || what !== "first paragraph") return text;
  throw new ErrandError("failed", "The page has no paragraph; report its text instead.");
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
