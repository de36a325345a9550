import { invalid } from "../../../core/error.ts";
import type { FieldReading } from "../../page/actions/filled-values.ts";
import type { Segment } from "../../page/actions/segments.ts";
import type { Unit } from "../../page/snapshot/segments.ts";
import { unlessGone } from "../errors.ts";
import type { Action } from "./action.ts";
import { type TextEntry, typeKeys } from "./type.ts";

const MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"];
/** The year and the month come first, since they decide which days there are. */
const TYPING_ORDER: Unit[] = ["year", "month", "day", "hour", "hour12", "minute", "second", "meridiem"];

/**
 * What each segment should hold, given a value in the field's own order or in ISO form. A time without AM or PM is on the
 * 24-hour clock. Gives nothing if the value does not fit the segments.
 */
export function partsFor(units: Unit[], value: string): string[] | undefined {
  const words =
    value
      .toLowerCase()
      .replace(/(?<=\d)t(?=\d)/g, " ")
      .replaceAll(".m.", "m")
      .match(/\d+|\p{L}+/gu) ?? [];
  const given = words.map((word) => String(MONTHS.indexOf(word.slice(0, 3)) + 1 || word));
  if (units.length === 1) return given.length === 1 ? given : undefined;
  const parts: string[] = [];
  let date: Partial<Record<Unit, string>> = {};
  let afternoon = false;
  for (const [at, unit] of units.entries()) {
    const isDate = TYPING_ORDER.indexOf(unit) < 3;
    if (isDate && !date[unit] && unit !== "year" && /^\d{4}$/.test(given[0] ?? ""))
      date = { year: given.shift(), month: given.shift(), day: units.includes("day") ? given.shift() : undefined };
    let part = date[unit] ?? given.shift();
    date[unit] = undefined;
    if (unit.startsWith("hour")) {
      const half = given.slice(0, 3).findIndex((word) => /^[ap]m$/.test(word));
      const hour = half < 0 ? Number(part) : (Number(part) % 12) + (given.splice(half, 1)[0] === "pm" ? 12 : 0);
      afternoon = hour >= 12;
      part = hour < 24 ? String(unit === "hour" ? hour : hour % 12 || 12) : undefined;
    } else if (unit === "meridiem") {
      if (part) given.unshift(part);
      part = afternoon ? "pm" : "am";
    } else if (unit === "second") part ??= "0";
    if (!part || (unit !== "meridiem" && !/^\d+$/.test(part))) return undefined;
    parts[at] = part;
  }
  return given.every((rest) => Number(rest) === 0) ? parts : undefined;
}

function keysFor({ unit, text }: Segment, part: string): string {
  if (unit === "meridiem") return part.slice(0, 1);
  return unit === "year" && text.length === 2 ? part.slice(-2) : part.padStart(2, "0");
}

function holds(segment: Segment, part: string | undefined): boolean {
  if (part === undefined) return !/\d/.test(segment.text);
  const keys = keysFor(segment, part);
  return segment.unit === "meridiem" ? segment.text.toLowerCase().startsWith(keys) : segment.number === Number(keys);
}

/** Types a date or a time into its segments. Gives a function that reads them back. */
export async function fillSegments(
  action: Action,
  entry: TextEntry,
  label: string,
): Promise<() => Promise<FieldReading | undefined>> {
  const { frame, text, secret } = entry;
  const segments = await frame.call("readSegments");
  const units = segments.map(({ unit }) => unit);
  const parts = text.trim() === "" ? [] : partsFor(units, text);
  if (!parts)
    throw invalid(
      `${label} takes ${units.join(", ").replace("hour12", "hour")}: in that order, or as in 2030-12-31 and 23:59.`,
      "value",
    );
  const rank = (at: number): number => TYPING_ORDER.indexOf(units[at] as Unit);
  for (const at of [...units.keys()].sort((a, b) => rank(a) - rank(b))) {
    const [segment, part] = [segments[at] as Segment, parts[at]];
    await frame.call("focusSegment", at, secret);
    if (part) await typeKeys(action, { ...entry, text: keysFor(segment, part) });
    else for (const _ of segment.text.match(/\d/g) ?? "x") await action.input.press("Delete");
  }
  return async () => {
    const now = await frame.call("readSegments").catch(unlessGone);
    const same = now?.every((segment, at) => holds(segment, parts[at]));
    return now && { same: Boolean(same), shown: same ? text : now.map((segment) => segment.text).join(" ") };
  };
}
