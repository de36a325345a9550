import { focused, listensTo, selfAndAncestors } from "../dom.ts";
import { controlOf, currentScan } from "../snapshot/refs.ts";
import { OPTION_ROLES } from "../snapshot/roles.ts";
import { isDisabled } from "../snapshot/states.ts";
import { type PressResult, pressResult, wasClicked } from "./hit-target.ts";
import { lastTarget } from "./targets.ts";

let clickTarget: { element: Element; surface: Element; top: number; field: Element | undefined } | undefined;

export function rememberClickTarget(element: Element, surface: Element): void {
  clickTarget = { element, surface, top: surface.getBoundingClientRect().top, field: focused() };
}

function listensToPress(element: Element): boolean {
  return listensTo(element, /^(mouse|pointer)(down|up)$/);
}

/**
 * A press on the target makes no click if the target is moved, redrawn or disabled before the release. It may be made
 * again if nothing can have acted on the press alone: nothing listens to it, or leaving a field changed the page.
 */
export function clickResult(): PressResult {
  const result = pressResult();
  if (result !== "hit" || !clickTarget || wasClicked()) return result;
  currentScan();
  const element = lastTarget("target");
  const role = controlOf(element)?.role;
  if (!element?.isConnected || !role || OPTION_ROLES.has(role) || listensToPress(clickTarget.element)) return result;
  const leftField = clickTarget.field?.matches("input, textarea") && clickTarget.field !== focused();
  const changed =
    isDisabled(element) ||
    element !== clickTarget.element ||
    clickTarget.surface.getBoundingClientRect().top !== clickTarget.top;
  if (changed && (leftField || !selfAndAncestors(element).some(listensToPress))) return "blocked";
  // Some menus open on the press, and want no click.
  const wantsClick =
    listensTo(element, /^click$/) || element.matches("a[href], form [type=submit], [type=checkbox], [type=radio]");
  return wantsClick && element.getAttribute("aria-expanded") !== "true" ? "intercepted" : result;
}
