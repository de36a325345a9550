import { clean } from "../dom.ts";
import { groupOf, segmentsOf, type Unit, unitsOf } from "../snapshot/segments.ts";
import { hiddenValues } from "../snapshot/states.ts";
import { getTarget } from "./targets.ts";

export interface Segment {
  unit: Unit;
  text: string;
  /** Absent while it is empty. */
  number?: number;
}

function targetSegments(): { element: HTMLElement; unit: Unit }[] {
  const target = getTarget("target");
  const all = segmentsOf(groupOf(target) ?? target);
  return unitsOf(all)
    .map((unit, at) => ({ unit, element: all[at] as HTMLElement }))
    .filter(({ element }) => target.contains(element));
}

/** The target's segments, or itself if it is one. */
export function readSegments(): Segment[] {
  return targetSegments().map(({ element, unit }) => {
    const text = clean(element.textContent);
    // A month may be shown by its name.
    const number = /\d+/.exec(text)?.[0] ?? element.getAttribute("aria-valuenow");
    return { unit, text, number: number ? Number(number) : undefined };
  });
}

export function focusSegment(at: number, secret: boolean): void {
  const element = targetSegments()[at]?.element;
  if (element && secret) hiddenValues.add(element).add(getTarget("target"));
  // Coming back to a segment starts its number afresh.
  element?.blur();
  element?.focus({ preventScroll: true });
}
