const TABLE_HEAD = /^\|.*\n\|(?: :?-+:? \|)+\n/gm;

/** Cuts text into pages of about `size` characters, between lines if it can. A table that is cut repeats its head. */
export function paginate(text: string, size: number): string[] {
  const pages: string[] = [];
  let head = "";
  for (let start = 0; start < text.length; ) {
    const end = start + pageLength(text.slice(start, start + size + 1), size);
    const page = head + text.slice(start, end);
    pages.push(page.trimEnd());
    head = text[end] === "|" ? openTableHead(page, size) : "";
    start = end;
  }
  return pages.length > 0 ? pages : [""];
}

function pageLength(window: string, size: number): number {
  if (window.length <= size) return window.length;
  for (const boundary of ["\n\n", "\n", " "]) {
    const at = window.lastIndexOf(boundary, size - boundary.length);
    if (at >= size / 2) return at + boundary.length;
  }
  return window.slice(0, size).isWellFormed() ? size : size - 1;
}

function openTableHead(page: string, size: number): string {
  const head = page.endsWith("|\n") ? page.match(TABLE_HEAD)?.at(-1) : undefined;
  return head && head.length < size / 4 ? head : "";
}
