import { segmentsOf } from "./segments.ts";

const INPUT_ROLES: Record<string, string> = {
  button: "button",
  submit: "button",
  reset: "button",
  image: "button",
  checkbox: "checkbox",
  radio: "radio",
  range: "slider",
  number: "spinbutton",
  search: "searchbox",
  file: "file",
};

export const FIELD_ROLES = new Set(["textbox", "searchbox", "combobox", "spinbutton", "slider"]);
export const TOGGLE_ROLES = new Set(["checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio"]);
export const OPTION_ROLES = new Set(["option", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem"]);
const ARIA_ROLES = new Set([...FIELD_ROLES, ...TOGGLE_ROLES, ...OPTION_ROLES, "button", "link", "tab", "listbox"]);

/** Roles for what has no markup to say that it can be acted on. */
export const INFERRED_ROLES = new Set(["clickable", "hoverable", "draggable", "dropzone", "scrollable", "canvas"]);
export const ROLES = new Set([...ARIA_ROLES, ...INFERRED_ROLES, "file"]);

export function isEditor(element: Element): element is HTMLElement {
  if ((element as { editContext?: unknown }).editContext) return true;
  const editable = element instanceof HTMLElement && element.isContentEditable;
  return editable && (element === document.body || !element.parentElement?.isContentEditable);
}

export function isNativeField(element: Element): element is HTMLInputElement | HTMLTextAreaElement | HTMLSelectElement {
  const tag = element.localName;
  return tag === "input" || tag === "textarea" || tag === "select";
}

function nativeRole(element: Element, tag: string, attributes: ReadonlySet<string>): string | undefined {
  switch (tag) {
    case "a":
      return attributes.has("href") || attributes.has("xlink:href") ? "link" : undefined;
    case "button":
    case "summary":
      return "button";
    case "input":
      return INPUT_ROLES[(element as HTMLInputElement).type] ?? "textbox";
    case "textarea":
      return "textbox";
    case "select":
      return (element as HTMLSelectElement).multiple ? "listbox" : "combobox";
    default:
      return (tag === "body" || attributes.has("contenteditable")) && isEditor(element) ? "textbox" : undefined;
  }
}

/** The role that the markup gives, if it is one that can be acted on. `attributes` are the attribute names. */
export function declaredRole(
  element: Element,
  tag: string,
  aria: string | null,
  attributes: ReadonlySet<string>,
): string | undefined {
  if (aria === "group" && segmentsOf(element).length > 0) return "textbox";
  // Select2 shows its value in what it calls a text box.
  if (aria === "textbox" && !isNativeField(element) && element.matches('[role="combobox"] > [aria-readonly="true"]'))
    return undefined;
  return aria?.split(" ").find((role) => ARIA_ROLES.has(role)) ?? nativeRole(element, tag, attributes);
}
