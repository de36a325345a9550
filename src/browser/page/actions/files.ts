import { ActionError, listensTo, queryDeep } from "../dom.ts";
import { isDisabled } from "../snapshot/states.ts";
import { describe, getTarget, setTarget } from "./targets.ts";

let dropped = false;

/** How the target takes files. If it is the label or the wrapper of a file input, that becomes the target. */
export function inspectUpload(): { kind: "input"; multiple: boolean } | { kind: "button" | "dropzone" } {
  const element = getTarget("target");
  const inner = queryDeep("input[type=file]", element);
  const input = [element, element.closest("label")?.control, inner.length === 1 ? inner[0] : undefined].find((at) =>
    at?.matches("input[type=file]"),
  );
  if (!(input instanceof HTMLInputElement))
    return { kind: listensTo(element, /^drop$/) && !listensTo(element, /^click$/) ? "dropzone" : "button" };
  if (isDisabled(input)) throw new ActionError(`Could not upload to ${describe(input)}: it is disabled.`);
  setTarget("target", input);
  return { kind: "input", multiple: input.multiple };
}

function onDrop(): void {
  dropped = true;
}

/** A drop event comes only where the page has said that it takes one. */
export function watchDrop(): void {
  dropped = false;
  window.addEventListener("drop", onDrop, { capture: true, once: true });
}

export function wasDropped(): boolean {
  return dropped;
}
