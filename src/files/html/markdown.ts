import { htmlToMarkdown } from "@mdream/js/core";
import { normalizeHtml } from "./normalize-html.ts";

/** Code is matched only to be passed over. */
const CODE_OR_INNER_UNDERSCORE = /^```.*?^```|`[^`\n]*`|(?<=[\p{L}\p{N}])(\\_)(?=[\p{L}\p{N}])/gmsu;

export function toMarkdown(html: string): string {
  // An underscore inside a word means nothing to Markdown, and a reader would copy its backslash.
  return htmlToMarkdown(normalizeHtml(html)).replace(CODE_OR_INNER_UNDERSCORE, (match, inner) => (inner ? "_" : match));
}

export function toPlainText(html: string): string {
  return htmlToMarkdown(normalizeHtml(html), { format: "text" });
}
