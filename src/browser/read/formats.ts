import { toMarkdown, toPlainText } from "../../files/html/markdown.ts";
import { firstParagraph, links } from "./excerpts.ts";

/** What a page's HTML can be turned into. */
export const FORMATS = {
  markdown: toMarkdown,
  text: toPlainText,
  links: (html: string): string => links(html).join("\n"),
  "first paragraph": firstParagraph,
};

export type Format = keyof typeof FORMATS;
