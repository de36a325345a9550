import { numberIn, ROW } from "./grid-parts.ts";

const DECLARES_SIZE = "[aria-rowcount], [aria-colcount]";
const EDITOR = "[contenteditable], textarea, .monaco-editor, .ace_editor, .xterm";
/** A virtual list draws some hundreds of elements. One with many more draws everything. */
const MAX_VIRTUAL_ELEMENTS = 4000;
const MIN_TEXTS = 5;

function declaredMore(grid: Element): string[] {
  const rows = [...grid.querySelectorAll(ROW)];
  const drawnRows = new Set(rows.map((row) => row.ariaRowIndex ?? row)).size;
  const columns = [...grid.querySelectorAll(`[aria-rowindex="${rows.at(-1)?.ariaRowIndex}"] [aria-colindex]`)];
  const drawnColumns = new Set(columns.map((cell) => cell.ariaColIndex)).size;
  const headers = new Set(
    rows.filter((row) => row.querySelector("[role=columnheader], th[scope=col]")).map((row) => row.ariaRowIndex ?? row),
  ).size;
  const [allRows, allColumns] = [numberIn(grid, "aria-rowcount"), numberIn(grid, "aria-colcount")];
  return [
    drawnRows < allRows && `${drawnRows - headers} of ${allRows - headers} rows`,
    drawnColumns > 1 && drawnColumns < allColumns && `${drawnColumns} of ${allColumns} columns`,
  ].filter((part) => part !== false);
}

/** Whether a pane is mostly empty room, kept for rows that are drawn only when they are scrolled to. */
function isVirtual(pane: Element): boolean {
  const { scrollHeight, clientHeight } = pane;
  const inside = pane.getElementsByTagName("*");
  if (scrollHeight < 2 * clientHeight || inside.length > MAX_VIRTUAL_ELEMENTS) return false;
  if (pane.closest(EDITOR) || pane.querySelector(EDITOR)) return false;
  const boxes = [...inside]
    .filter(
      (element) =>
        (element.childElementCount === 0 && element.textContent.trim()) || element.matches("img, canvas, iframe, p"),
    )
    .map((element) => element.getBoundingClientRect())
    .filter(({ height }) => height > 0);
  const drawn = Math.max(...boxes.map(({ bottom }) => bottom)) - Math.min(...boxes.map(({ top }) => top));
  return boxes.length >= MIN_TEXTS && scrollHeight - drawn > Math.max(clientHeight, scrollHeight / 3);
}

/** For whoever sees only what is drawn, and would take it for all there is. */
export function undrawnNote(panes: Element[]): string | undefined {
  const grids = [...document.querySelectorAll(DECLARES_SIZE)].filter((grid) => grid.checkVisibility());
  const parts = grids.map(declaredMore).find(({ length }) => length > 0);
  const drawn =
    parts?.some((part) => part.endsWith("rows")) || !panes.some(isVirtual) ? parts : ["some rows", ...(parts ?? [])];
  return drawn && `(A grid or list draws only ${drawn.join(" and ")} here. browser.table gives all.)`;
}
