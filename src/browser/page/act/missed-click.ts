import { focused, lineage, listensTo } from "../dom.ts";
import { controlOf, currentScan } from "../see/identity.ts";
import { OPTION_ROLES } from "../see/roles.ts";
import { isDisabled } from "../see/states.ts";
import { pressVerdict, type Verdict, wasClicked } from "./guard.ts";
import { lastHeld } from "./held.ts";

let aimed: { element: Element; surface: Element; top: number; field: Element | undefined } | undefined;

export function rememberAim(element: Element, surface: Element): void {
  aimed = { element, surface, top: surface.getBoundingClientRect().top, field: focused() };
}

function hearsPress(element: Element): boolean {
  return listensTo(element, /^(mouse|pointer)(down|up)$/);
}

/**
 * A press on the target makes no click if the target is moved, redrawn or disabled before the release. It may be made
 * again if nothing can have acted on the press alone: nothing listens to it, or leaving a field changed the page.
 */
export function clickVerdict(): Verdict {
  const verdict = pressVerdict();
  if (verdict !== "landed" || !aimed || wasClicked()) return verdict;
  currentScan();
  const element = lastHeld("target");
  const role = controlOf(element)?.role;
  if (!element?.isConnected || !role || OPTION_ROLES.has(role) || hearsPress(aimed.element)) return verdict;
  const leftField = aimed.field?.matches("input, textarea") && aimed.field !== focused();
  const changed =
    isDisabled(element) || element !== aimed.element || aimed.surface.getBoundingClientRect().top !== aimed.top;
  if (changed && (leftField || !lineage(element).some(hearsPress))) return "stopped";
  // Some menus open on the press, and want no click.
  const wantsClick =
    listensTo(element, /^click$/) || element.matches("a[href], form [type=submit], [type=checkbox], [type=radio]");
  return wantsClick && element.getAttribute("aria-expanded") !== "true" ? "diverted" : verdict;
}
