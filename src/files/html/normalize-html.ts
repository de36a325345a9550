const MAX_SPAN = 1000;

/** Which tables, by their order in the document, lay a page out and hold no data. */
function layoutTables(html: string): Set<number> {
  const layout = new Set<number>();
  const open: number[] = [];
  let count = 0;
  const markOpenTable = (): void => void layout.add(open.at(-1) ?? -1);
  new HTMLRewriter()
    .on("table", {
      element(table) {
        markOpenTable();
        open.push(count++);
        table.onEndTag(() => void open.pop());
      },
    })
    .on("td h1, td h2, td pre", { element: markOpenTable })
    .transform(html);
  return layout;
}

interface Grid {
  layout: boolean;
  row: number;
  column: number;
  /** For each column, the last row that a cell from above still covers. */
  coveredTo: number[];
}

/** Makes layout tables plain blocks, and gives data tables an empty cell wherever a row span reaches. */
function normalizeTables(rewriter: HTMLRewriter, layout: Set<number>): HTMLRewriter {
  const open: Grid[] = [];
  let count = 0;
  return rewriter.on("table, caption, thead, tbody, tfoot, tr, td, th", {
    element(element) {
      const tag = element.tagName;
      if (tag === "table") {
        open.push({ layout: layout.has(count++), row: 0, column: 0, coveredTo: [] });
        element.onEndTag(() => void open.pop());
      }
      const grid = open.at(-1);
      if (!grid) return;
      if (grid.layout) element.tagName = "div";
      else if (tag === "tr") Object.assign(grid, { row: grid.row + 1, column: 0 });
      else if (tag === "td" || tag === "th") placeCell(element, grid);
      else grid.coveredTo = [];
    },
  });
}

function placeCell(cell: HTMLRewriterTypes.Element, grid: Grid): void {
  const span = (name: string): number =>
    Math.min(Math.max(Number.parseInt(cell.getAttribute(name) ?? "", 10) || 1, 1), MAX_SPAN);
  for (; (grid.coveredTo[grid.column] ?? 0) >= grid.row; grid.column++) cell.before("<td></td>", { html: true });
  const lastRow = grid.row + span("rowspan") - 1;
  for (let left = span("colspan"); left > 0; left--) grid.coveredTo[grid.column++] = lastRow;
}

/** Rewrites what the converter would get wrong, run together, or pass through as HTML. */
export function normalizeHtml(html: string): string {
  const rewriter = new HTMLRewriter()
    .on("details, summary, dl, dt, dd, address, a h1, a h2, a h3, a h4, a h5, a h6", {
      element(block) {
        block.tagName = "div";
      },
    })
    .on("img", {
      element(image) {
        const alt = image.getAttribute("alt")?.trim();
        if (!alt) image.remove();
        else if (!image.hasAttribute("src")) image.replace(alt, { html: true });
      },
    })
    .on("a", {
      element(link) {
        if (/^(data|blob):|^$/i.test(link.getAttribute("href") ?? "")) link.removeAndKeepContent();
      },
    });
  return (html.includes("<table") ? normalizeTables(rewriter, layoutTables(html)) : rewriter).transform(html);
}
