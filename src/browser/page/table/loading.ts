import { clean, isRendered, parentOf } from "../dom.ts";
import type { Cells, DrawnRow } from "./source.ts";

const LOADING_TEXT = /^(loading|fetching|please wait)\b.{0,24}$/i;
const ELLIPSIS = /(…|\.\.\.)$/;
const BUSY = "[aria-busy=true], [role=progressbar]:not([aria-valuenow]), progress:indeterminate";

/** A `placeholder` stands for a row that is still to come. A `blank` row may be one, or be truly empty. */
export function rowStateOf({ element }: DrawnRow, cells: Cells): "placeholder" | "blank" | "filled" {
  const texts = [...cells.values()].map(({ text }) => text).filter((text) => text !== "false" && /[^\s.…]/.test(text));
  const saysLoading = texts.some((text) => LOADING_TEXT.test(text) && (ELLIPSIS.test(text) || cells.size === 1));
  if (saysLoading || element.ariaBusy === "true") return "placeholder";
  // Such as "No records found", across an empty table.
  const [only, ...others] = element.children;
  const isNote =
    others.length === 0 &&
    only?.matches("[colspan]") &&
    cells.size > 1 &&
    element.parentElement?.querySelectorAll("td").length === 1;
  if (texts.length > 0) return isNote ? "blank" : "filled";
  return element.querySelector(`${BUSY}, [class*=skeleton i]`) ? "placeholder" : "blank";
}

/** Whether a sign in or beside the list says that more is on its way. */
export function showsLoading(root: Element): boolean {
  if (root.closest("[aria-busy=true]")) return true;
  const beside = [
    root.lastElementChild,
    root.previousElementSibling,
    root.nextElementSibling,
    root.nextElementSibling?.nextElementSibling,
  ];
  const says = (element: Element | null | undefined): boolean =>
    Boolean(
      element && element.childElementCount < 4 && LOADING_TEXT.test(clean(element.textContent)) && isRendered(element),
    );
  const signs = [...(parentOf(root) ?? root).querySelectorAll(BUSY)];
  return beside.some(says) || signs.some((sign) => !sign.closest("tr, [role=row], li") && isRendered(sign));
}
