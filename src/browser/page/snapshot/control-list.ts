import { lastScan, refEntryOf } from "./refs.ts";
import { FIELD_ROLES, TOGGLE_ROLES } from "./roles.ts";
import { hidesValue, isChecked, isDisabled, valueIn } from "./states.ts";

/** A control of a snapshot, as data for a program. */
export interface ListedControl {
  /** Such as `e12`, which any tool takes as a target. */
  ref: string;
  role: string;
  name: string;
  disabled: boolean;
  checked?: boolean;
  /** Absent for a password or a secret. */
  value?: string;
  options?: string[];
  href?: string;
}

/** The controls of the frame's last snapshot. */
export function listControls(): ListedControl[] {
  return lastScan().controls.flatMap(({ element, role, name }) => {
    const ref = refEntryOf(element)?.ref;
    if (ref === undefined) return [];
    const control: ListedControl = { ref: `e${ref}`, role, name, disabled: isDisabled(element) };
    if (TOGGLE_ROLES.has(role)) control.checked = isChecked(element);
    if (element instanceof HTMLAnchorElement && element.href) control.href = element.href;
    if (hidesValue(element)) return control;
    if (FIELD_ROLES.has(role) || element instanceof HTMLSelectElement) control.value = valueIn(element);
    if (element instanceof HTMLSelectElement) control.options = [...element.options].map(({ label }) => label);
    return control;
  });
}
