// Dates and times that are drawn as a group of segments, each of which takes its own keys.
import { clean } from "../dom.ts";

const SEGMENT = '[role="spinbutton"]:not(input)';

export type Unit = "year" | "month" | "day" | "hour" | "hour12" | "minute" | "second" | "meridiem";

/** The segments of a date or time field. Any other element has none. */
export function segmentsOf(group: Element): HTMLElement[] {
  if (group.getAttribute("role") !== "group") return [];
  const segments = [...group.querySelectorAll<HTMLElement>(SEGMENT)];
  return segments.length > 1 && segments.every((segment) => groupOf(segment) === group) ? segments : [];
}

export function groupOf(segment: Element): Element | undefined {
  return (segment.matches(SEGMENT) && segment.closest('[role="group"]')) || undefined;
}

/** By their ranges, since their labels are in the page's language. */
export function unitsOf(segments: Element[]): Unit[] {
  const limits = segments.map((segment) => Number(segment.getAttribute("aria-valuemax")));
  return limits.map((max, at): Unit => {
    const startsTime = limits[at + 1] === 59;
    if (max === 59) return limits[at - 1] === 59 ? "second" : "minute";
    if (/^[ap]\.? ?m|^aa$/i.test(clean(segments[at]?.textContent))) return "meridiem";
    if (startsTime) return max > 12 ? "hour" : "hour12";
    return max > 59 ? "year" : max >= 28 ? "day" : max === 12 && limits[at - 1] !== 59 ? "month" : "meridiem";
  });
}

/** What the field shows, or nothing while no segment has a value. */
export function segmentedValue(segments: Element[]): string {
  if (!segments.some((segment) => /\d/.test(segment.textContent))) return "";
  const range = new Range();
  range.setStartBefore(segments[0] as Element);
  range.setEndAfter(segments.at(-1) as Element);
  return clean(String(range).replace(/[\u200e\u2066-\u2069]/g, ""));
}
