import { invalidField } from "../../core/error.ts";

const DAY_MS = 86_400_000;
/** A `+` that was not escaped in a query arrives as a space. */
const ISO_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+ -]\d\d:?\d\d)?)?$/i;

/** One end of a range, in milliseconds. A date alone covers its whole day, and a time with no zone is UTC. */
export function parseTime(field: "since" | "until", text: string | undefined): number | undefined {
  if (!text) return undefined;
  const [, date = "", time, zone = "Z"] = ISO_TIME.exec(text) ?? [];
  const ms = Date.parse(`${date}T${time ?? "00:00"}${zone.replace(" ", "+").toUpperCase()}`);
  // The parser would read 30 February as 2 March.
  if (!Number.isNaN(ms) && new Date(date).toISOString().startsWith(date))
    return time || field === "since" ? ms : ms + DAY_MS - 1;
  throw invalidField(field, "expected an ISO 8601 date or time, such as 2027-01-31 or 2027-01-31T09:00:00Z");
}
