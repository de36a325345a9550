import { toPlainText } from "../../files/html/markdown.ts";

/** No serialised document holds this character, so it can mark places in one. */
const CUT = "\0";

/** Each element that matches, as HTML. None may hold another. */
function select(html: string, selector: string): string[] {
  const marked = new HTMLRewriter()
    .on(selector, { element: (match) => void match.before(CUT).after(CUT) })
    .transform(html);
  return marked.split(CUT).filter((_, index) => index % 2 === 1);
}

function textOf(html: string): string {
  return toPlainText(html).replace(/\s+/g, " ").trim();
}

/** The first paragraph with text, of the main content if that is marked. Empty if there is none. */
export function firstParagraph(html: string): string {
  for (const selector of ["main p, article p", "p"]) {
    const text = select(html, selector).values().map(textOf).find(Boolean);
    if (text) return text;
  }
  return "";
}

/** A `NAME: URL` for each link, without repeats. */
export function links(html: string): string[] {
  const lines = select(html, "a[href]").flatMap((link) => {
    const url = textOf(/\shref="([^"]*)"/.exec(link)?.[1] ?? "");
    if (!url || url.startsWith("data:")) return [];
    return [`${textOf(link) || url}: ${url}`];
  });
  return [...new Set(lines)];
}
