import { toMarkdown, toPlainText } from "./markdown.ts";
import { firstParagraph, links } from "./outline.ts";

/** What a page's HTML can be turned into. */
export const FORMS = {
  markdown: toMarkdown,
  text: toPlainText,
  links: (html: string): string => links(html).join("\n"),
  "first paragraph": firstParagraph,
};

export type Form = keyof typeof FORMS;
