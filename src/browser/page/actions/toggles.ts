import { ActionError, isWithin } from "../dom.ts";
import { controlOf, currentScan, rescan } from "../snapshot/refs.ts";
import { TOGGLE_ROLES } from "../snapshot/roles.ts";
import { isChecked, isMixed } from "../snapshot/states.ts";
import { describe, getTarget, lastTarget, setTarget } from "./targets.ts";

export type ToggleState = "checked" | "unchecked" | "mixed";

function isToggle(element: Element): boolean {
  return TOGGLE_ROLES.has(controlOf(element)?.role ?? "") || element.matches("[aria-checked], [aria-pressed]");
}

/** The toggle that an element stands for: itself, its label's, or the only one in it or in its row. */
export function toggleFor(element: Element): Element | undefined {
  const own = [element, element.closest("label")?.control].find((at) => at && isToggle(at));
  if (own) return own;
  const toggles = currentScan().controls.filter(({ role }) => TOGGLE_ROLES.has(role));
  const around = toggles.find((toggle) => isWithin(element, toggle.element));
  if (around) return around.element;
  const isButton = /^(button|link)$/.test(controlOf(element)?.role ?? "");
  const rows = currentScan().items.flatMap((item) =>
    (item.kind === "row" || item.kind === "card") && !isButton && item.box.element.contains(element)
      ? item.box.element
      : [],
  );
  for (const container of [element, ...rows.reverse()]) {
    const inner = toggles.filter((toggle) => container.contains(toggle.element));
    if (inner.length > 0) return inner.length === 1 ? inner[0]?.element : undefined;
  }
  return undefined;
}

function stateOf(toggle: Element): ToggleState {
  return isMixed(toggle) ? "mixed" : isChecked(toggle) ? "checked" : "unchecked";
}

/** Makes the target the toggle that it stands for. Gives a label if that is another element. */
export function inspectToggle(wanted: boolean): { state: ToggleState; label?: string } {
  const element = getTarget("target");
  const toggle = toggleFor(element);
  if (!toggle)
    throw new ActionError(`${describe(element)} is not a checkbox, radio button or switch. Use browser.click.`);
  const state = stateOf(toggle);
  if (!wanted && state === "checked" && controlOf(toggle)?.role.endsWith("radio"))
    throw new ActionError(`${describe(toggle)} cannot be unchecked. Check another of its group.`);
  if (toggle === element) return { state };
  const { label, again } = setTarget("target", toggle);
  return { state, label: again?.within ? `${label} in ${JSON.stringify(again.within)}` : label };
}

/** Gives nothing if the toggle has gone, or a dialog that the click opened is over it. */
export function readToggle(): ToggleState | undefined {
  rescan();
  const toggle = lastTarget("target");
  return toggle && controlOf(toggle) ? stateOf(toggle) : undefined;
}
