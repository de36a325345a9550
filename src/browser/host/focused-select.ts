import type { SelectOption } from "../../core/browser.ts";
import type { Frame } from "../tab/frame.ts";
import type { Tab } from "../tab/tab.ts";

/** Runs in the page. Gives the options of the drop-down that has the focus, after choosing one if an index is given. */
function useFocusedSelect(index?: number): SelectOption[] | undefined {
  let select = document.activeElement;
  while (select?.shadowRoot?.activeElement) select = select.shadowRoot.activeElement;
  if (!(select instanceof HTMLSelectElement) || select.multiple || select.size > 1) return undefined;
  if (index !== undefined) {
    // Losing the focus closes the browser's own list.
    select.blur();
    select.focus();
    if (index !== select.selectedIndex && select.options[index]?.matches(":enabled")) {
      select.selectedIndex = index;
      for (const type of ["input", "change"])
        select.dispatchEvent(new Event(type, { bubbles: true, composed: type === "input" }));
    }
  }
  return [...select.options].map((option) => ({
    label: option.label,
    selected: option.selected,
    disabled: option.matches(":disabled"),
  }));
}

/** Chromium draws the list of a `<select>` outside the page, so it is in no picture. */
export async function focusedSelect(tab: Tab, choose?: number): Promise<SelectOption[] | undefined> {
  const ask = async (frame: Frame): Promise<SelectOption[] | undefined> =>
    (await frame.run(String(useFocusedSelect), choose === undefined ? [] : [{ value: choose }])).value;
  return (await tab.frames.inEach(ask)).find(Boolean);
}
